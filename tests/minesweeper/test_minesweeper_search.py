"""The compiled search against brute force and against the solver in whole numbers."""

from collections import defaultdict
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from test_minesweeper_exact import lattice, numbers

from gridq import InputError, load_agent
from gridq.minesweeper.rules import Board, Minesweeper, neighbours
from gridq.minesweeper.solvers import exact, lookahead
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.solvers.exact import Position, mine_probabilities
from gridq.minesweeper.solvers.guess_scoring import WEIGHTS
from gridq.minesweeper.solvers.lookahead import LookaheadAgent, Search
from gridq.minesweeper.solvers.optimal import OptimalAgent, winning_chances
from gridq.minesweeper.task import MinesweeperTask


@cache
def stuck_positions(board, games):
    """The positions in which the exact player guesses, but for the first click."""
    found = {}

    class Recorder(ExactAgent):
        def guess(self, boards, mines, risks):
            found.update({each.tobytes(): each for each in boards if (each >= 0).any()})
            return super().guess(boards, mines, risks)

    MinesweeperTask(Board.parse(board), "validation").play(Recorder(), range(games))
    return list(found.values())


def all_layouts(board, mines):
    """Each layout that fits, as what every cell would show; None is a mine."""
    around, view = neighbours(*board.shape), board.ravel().tolist()
    layouts = []
    for cells in map(set, combinations(np.flatnonzero(board < 0).tolist(), mines)):
        shows = [None if c in cells else len(cells.intersection(x)) for c, x in enumerate(around)]
        if all(seen in (-1, shown) for seen, shown in zip(view, shows, strict=True)):
            layouts.append(tuple(shows))
    return frozenset(layouts)


def parts(layouts, cell):
    by_number = defaultdict(set)
    for layout in layouts:
        by_number[layout[cell]].add(layout)
    return [frozenset(part) for shown, part in by_number.items() if shown is not None]


@cache
def most_wins(layouts):
    """Try every click that changes anything, with no pruning."""
    cells = [c for c, shows in enumerate(zip(*layouts, strict=True)) if len(set(shows)) > 1]
    return max((sum(map(most_wins, parts(layouts, cell))) for cell in cells), default=1)


@cache
def small_positions():
    boards = {"3x4/3": 3, "4x4/4": 4, "2x7/4": 4, "3x5/5": 5}
    found = [(x, mines) for board, mines in boards.items() for x in stuck_positions(board, 30)]
    found = [(board, mines, all_layouts(board, mines)) for board, mines in found]
    return [each for each in found if len(each[2]) <= 130]


def guesses_for(board, mines):
    search = Search(board, mines)
    assert not search.safe_cells()
    return search.guesses()


def test_the_end_game_finds_the_best_chance_of_winning():
    riskier = 0
    for board, mines, layouts in small_positions():
        guesses = guesses_for(board, mines)
        wins = [sum(map(most_wins, parts(layouts, cell))) for cell in guesses.cells]
        assert guesses.method == "end game" and wins[0] == most_wins(layouts)
        np.testing.assert_allclose(guesses.scores * len(layouts), wins)
        assert LookaheadAgent().act(board[None], mines)[0] == guesses.cells[0]
        riskier += guesses.risks[0] > np.nanmin(mine_probabilities(Position(board), mines)) + 1e-9
    assert len(small_positions()) > 60 and riskier > 2


def test_survival_and_free_guesses_match_brute_force(monkeypatch):
    monkeypatch.setattr(lookahead, "END_GAME", 1)
    methods = []
    for board, mines, layouts in small_positions():
        guesses = guesses_for(board, mines)
        for cell, survival in zip(guesses.cells, guesses.survivals, strict=True):
            others = [other for other in np.flatnonzero(board < 0) if other != cell]
            survivors = sum(
                max(sum(layout[other] is not None for layout in part) for other in others) or 1
                for part in parts(layouts, cell)
            )
            assert survival == pytest.approx(survivors / len(layouts))
        if guesses.method == "fifty-fifty":
            assert sum(map(most_wins, parts(layouts, guesses.cells[0]))) == most_wins(layouts)
        methods.append(guesses.method)
    assert min(methods.count("fifty-fifty"), methods.count("look-ahead")) > 10


def test_compiled_risks_match_whole_numbers_on_expert_positions():
    boards = np.stack(stuck_positions("expert", 40))
    expected = ExactAgent().values(boards, 99)
    got = LookaheadAgent().values(boards, 99)
    np.testing.assert_allclose(got, expected, atol=1e-12)
    assert len(np.unique(expected)) > 100


def test_risks_and_refusals_match_on_any_small_position():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        mines = (rng.random(rng.integers(1, 7, 2)) < 0.3).astype(int)
        board = np.where((rng.random(mines.shape) < 0.45) & (mines == 0), numbers(mines), -1)
        board.flat[board.argmax()] += rng.random() < 0.2
        total = mines.sum() + rng.choice([0, 0, 0, -1, 1])
        try:
            expected = ExactAgent().values(board[None], total)
        except InputError:
            refused += 1
            with pytest.raises(InputError):
                LookaheadAgent().values(board[None], total)
        else:
            np.testing.assert_allclose(LookaheadAgent().values(board[None], total), expected)
            assert board.flat[LookaheadAgent().act(board[None], total)[0]] == -1
    assert 50 < refused < 250


@pytest.mark.parametrize("work", [0, 3000, 30_000, lookahead.WORK])
def test_any_budget_gives_a_move(monkeypatch, work):
    monkeypatch.setattr(lookahead, "WORK", work)
    monkeypatch.setattr(exact, "MOST_COUNTS", 5000)
    board, mines = lattice(13, 13)
    board[board == 0] = -1
    assert guesses_for(board, mines.sum()).method == "estimate"
    assert board.flat[LookaheadAgent().act(board[None], mines.sum())[0]] == -1
    outcomes = MinesweeperTask(Board(6, 6, 6), "validation").play(LookaheadAgent(), range(40))
    assert sum(outcome.won for outcome in outcomes) > 15


def board_of(rows):
    return np.array([[-1 if x == "?" else int(x) for x in row] for row in rows.split()], np.int8)


def too_wide():
    """More numbers are partly decided at once than the compiled count has slots for."""
    rows = "???1?????? ?5?????6?? ????33???? ?33?2????3 ?33?113??? 2??21???4? ?323??3??2 "
    return board_of(rows + "?2?3?3?23? ???323???? ??????2???"), 38


def too_many_layouts():
    """70 ** 169 layouts outgrow a float. The 4s take every mine, so the last column is safe."""
    board = np.full((39, 40), -1, np.int8)
    board[1::3, 1:39:3] = 4
    return board, 4 * 169


@pytest.mark.parametrize(("board", "mines"), [too_wide(), too_many_layouts()])
def test_past_the_compiled_counts_limits_it_still_opens_a_proven_cell(board, mines):
    search, risks = Search(board, mines), mine_probabilities(Position(board), mines).ravel()
    assert not search.cleared() and not search.count()
    assert risks[LookaheadAgent().act(board[None], mines)[0]] == 0
    np.testing.assert_array_equal(search.risks(), risks)


@pytest.mark.parametrize("work", [0, 1000, 10_000])
def test_with_any_budget_it_guesses_only_where_nothing_is_provably_safe(monkeypatch, work):
    monkeypatch.setattr(lookahead, "WORK", work)
    methods = []

    def checked(search, guesses=Search.guesses):
        assert not exact.has_safe_cell(search.board, 16)
        found = guesses(search)
        methods.append(found.method)
        return found

    monkeypatch.setattr(Search, "guesses", checked)
    MinesweeperTask(Board(9, 9, 16), "validation").play(LookaheadAgent(), range(30))
    assert len(methods) > 30 and ("estimate" in methods or work > 1000)


# 8x8 positions with 14 mines, and the (row, column) that the shipped weights open.
PINNED = {
    "01?????? 024????? 12?????? ??3????? ???????? ???????? ???????? ????????": (0, 7),
    "1?1????? ?221???? ??2????? 112????? 1134???? 1?2???3? 1122323? 0000001?": (2, 0),
    "1??????? ???????? ???????? ?434???? ???2?3?? 12222?21 001?2110 001?1000": (1, 2),
    "01?????? 12?2???? ??12???? ???????? ???????? ???????? ???????? ????????": (0, 3),
}


@pytest.mark.parametrize("name", WEIGHTS._fields)
def test_pinned_guesses_hold_and_depend_on_the_sign_of_every_weight(name):
    agent, boards = LookaheadAgent(), np.stack(list(map(board_of, PINNED)))
    pinned = [8 * row + column for row, column in PINNED.values()]
    assert agent.act(boards, 14).tolist() == pinned
    agent.weights = WEIGHTS._replace(**{name: -getattr(WEIGHTS, name)})
    assert agent.act(boards, 14).tolist() != pinned


def test_it_never_loses_beside_a_safe_cell_and_repeats_whatever_the_batch():
    task = MinesweeperTask(Board(9, 9, 16), "validation", judge_losses=True)
    outcomes = task.play(LookaheadAgent(), range(120))
    assert not any(outcome.details["avoidable_losses"] for outcome in outcomes)
    assert outcomes[:15] == [task.play(LookaheadAgent(seed=n), [n])[0] for n in range(15)]


def test_the_opening_follows_the_rule():
    agent, boards = load_agent("minesweeper-lookahead"), np.full((1, 16, 30), -1)
    assert [agent.act(boards, 99, rule)[0] for rule in (None, "safe", "zero")] == [0, 0, 93]


def test_the_look_ahead_plays_the_best_of_its_preferences():
    agent, boards = LookaheadAgent(), np.stack(stuck_positions("expert", 40))
    moves, ranks = agent.act(boards, 99), agent.preferences(boards, 99)
    assert (ranks[range(len(moves)), moves] == np.nanmax(ranks, axis=1)).all()
    assert (np.nanargmax(agent.values(boards, 99), axis=1) != moves).any()


@pytest.mark.parametrize("rule", ["safe", "zero", "none"])
@pytest.mark.parametrize(("shape", "mines"), [((3, 3), 2), ((2, 5), 3), ((3, 4), 2), ((1, 7), 2)])
def test_the_optimum_of_each_opening_matches_brute_force(shape, mines, rule):
    board, around = np.full(shape, -1), neighbours(*shape)
    expected = []
    for cell in range(board.size):
        spared = {"none": [], "safe": [cell], "zero": [cell, *around[cell]]}[rule]
        dealt = [x for x in all_layouts(board, mines) if None not in [x[at] for at in spared]]
        expected.append(sum(map(most_wins, parts(dealt, cell))) / max(len(dealt), 1))
    agent = OptimalAgent()
    np.testing.assert_allclose(agent.values(board[None], mines, rule)[0] + 1, expected)
    assert expected[agent.act(board[None], mines, rule)[0]] == max(expected)


def test_the_optimum_of_each_cell_in_a_game_matches_brute_force():
    found = [(board_of("01?? 01?? 01?? 01??"), 2), (board_of("1? 11"), 1)]
    for board, mines, layouts in small_positions() + [(*x, all_layouts(*x)) for x in found]:
        wins = [sum(map(most_wins, parts(layouts, cell))) for cell in range(board.size)]
        expected = np.where(board.ravel() < 0, np.divide(wins, len(layouts)), np.nan)
        np.testing.assert_allclose(winning_chances(board, mines), expected)
        assert expected[OptimalAgent().act(board[None], mines)[0]] == np.nanmax(expected)


@pytest.mark.parametrize(("side", "mines", "wins"), [(4, 4, 961), (5, 3, 1798)])
def test_the_optimal_agent_wins_the_published_count_of_layouts(side, mines, wins):
    agent, board = load_agent("minesweeper-optimal"), Board(side, side, mines)
    first = agent.act(np.full((1, side, side), -1), mines)[0]
    games = [Minesweeper(board, x) for x in combinations(range(side**2), mines) if first not in x]
    while playing := [game for game in games if not game.done]:
        boards = np.reshape([game.view for game in playing], (-1, side, side))
        plans = agent.plan(boards, np.full(len(boards), mines))
        for game, cells in zip(playing, plans, strict=True):
            list(map(game.step, cells))
    assert sum(game.won for game in games) == wins


@pytest.mark.parametrize("board", ["beginner", "7x7/6", "5x7/5", "2x24/3"])
def test_past_its_reach_the_optimal_agent_refuses(board):
    with pytest.raises(InputError, match="out of reach"):
        MinesweeperTask(Board.parse(board)).play(OptimalAgent(), [0])
