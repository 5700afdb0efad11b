from itertools import combinations

import ms_toollib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridq import InputError, load_agent
from gridq.minesweeper.rules import Board
from gridq.minesweeper.solvers import exact
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities
from gridq.minesweeper.task import MinesweeperTask
from gridq.tools.hints.analysis import advise


def numbers(mines):
    return np.lib.stride_tricks.sliding_window_view(np.pad(mines, 1), (3, 3)).sum(axis=(2, 3))


def brute_force(board, total):
    layouts = []
    for cells in combinations(np.flatnonzero(board < 0), total):
        mines = np.zeros(board.shape, int)
        mines.flat[list(cells)] = 1
        if (numbers(mines) == board)[board >= 0].all():
            layouts.append(mines)
    return np.where(board < 0, np.mean(layouts, axis=0), np.nan) if layouts else None


def lattice(rows, columns):
    """Every other cell of every other row open: few deductions, and very many layouts."""
    mines = (np.random.default_rng(0).random((rows, columns)) < 0.4).astype(int)
    mines[1::2, 1::2] = 0
    board = np.full(mines.shape, -1, np.int8)
    board[1::2, 1::2] = numbers(mines)[1::2, 1::2]
    return board, mines


@given(st.integers(0, 10**6), st.sampled_from([0, 0, 0, -1, 1, 3]), st.booleans())
def test_probabilities_and_refusals_match_brute_force(seed, wrong_total, wrong_number):
    rng = np.random.default_rng(seed)
    mines = (rng.random((3, 4)) < 0.3).astype(int)
    board = np.where((rng.random((3, 4)) < 0.4) & (mines == 0), numbers(mines), -1)
    board.flat[board.argmax()] += wrong_number
    total = max(int(mines.sum()) + wrong_total, 0)
    expected = brute_force(board, total)
    if expected is None:
        with pytest.raises(InputError, match="impossible"):
            mine_probabilities(Position(board), total)
    else:
        Position(board).check_total(total)
        got = mine_probabilities(Position(board), total)
        np.testing.assert_allclose(got, expected)
        assert ((got == 0) == (expected == 0)).all() and ((got == 1) == (expected == 1)).all()


def test_probabilities_match_ms_toollib_on_expert_positions():
    task, agent, compared = (
        MinesweeperTask(Board.parse("expert", "zero")),
        load_agent("minesweeper-exact"),
        0,
    )
    for number in range(6):
        game = task.new_game(number)
        for _ in range(12):
            if not game.done:
                for cell in agent.plan(*task.observe([game]))[0]:
                    game.step(cell)
        board = task.observe([game])[0][0]
        theirs = ms_toollib.cal_probability_onboard(np.where(board < 0, 10, board).tolist(), 99)[0]
        ours = mine_probabilities(Position(board), 99)
        np.testing.assert_allclose(ours[board < 0], np.array(theirs)[board < 0], atol=1e-6)
        compared += len(np.unique(ours[board < 0]))
    assert compared > 40


def test_counting_stops_at_its_deadline():
    board, mines = lattice(16, 30)
    with pytest.raises(TooHardError):
        mine_probabilities(Position(board), int(mines.sum()), seconds=0)


def test_a_position_too_hard_to_count_gets_estimates_and_only_proven_cells(monkeypatch):
    monkeypatch.setattr(exact, "MOST_COUNTS", 5000)
    board, mines = lattice(16, 30)
    solver, network = load_agent("minesweeper-exact"), load_agent("minesweeper-hindsight")
    advice = advise(board, int(mines.sum()), solver, network)
    assert not advice.exact and board[advice.move] == -1
    assert not mines[advice.safe].any() and mines[advice.mines].all()
    doubtful = advice.chances[(board < 0) & ~advice.safe & ~advice.mines]
    assert ((doubtful > 0) & (doubtful < 1)).all()
    assert board.flat[solver.act(board[None], mines=int(mines.sum()))[0]] == -1
    with pytest.raises(InputError, match="at least"):
        advise(board, 3, solver, network)


def test_the_exact_player_opens_in_a_corner():
    moves = load_agent("minesweeper-exact").act(np.full((40, 9, 9), -1), mines=10)
    assert set(moves) == {0, 8, 72, 80}
