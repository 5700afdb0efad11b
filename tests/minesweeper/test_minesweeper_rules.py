from collections import Counter

import numpy as np
import pytest
import torch

from gridq import InputError
from gridq._support.devices import gpu_path
from gridq.minesweeper.batched import MinesweeperGames, flood, flood_ranks
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Batch


def test_a_game_by_hand():
    game = Minesweeper(Board(3, 4, 2), [3, 10])
    assert game.step(0) == 0
    assert game.view == [0, 0, 1, -1, 0, 1, 2, -1, 0, 1, -1, -1]
    assert (game.step(0), game.score) == (0, 1)  # an open cell does nothing
    assert (game.step(7), game.score, game.done) == (0, 2, False)
    assert (game.step(11), game.score, game.won) == (0, 5, True)


def test_a_mine_costs_one_and_scores_nothing():
    game = Minesweeper(Board(3, 4, 2), [3, 10])
    game.step(0)
    assert (game.step(3), game.score, game.lost, game.won) == (-1, 1, True, False)


def test_boards_are_rows_first():
    assert Board.parse("expert") == Board(16, 30, 99) == Board.parse("16X30/99")


@pytest.mark.parametrize("text", ["9x9", "0x5/1", "3x3/9", "3x3/0", "129x5/3", "easy", "-3x3/1"])
def test_impossible_boards_are_refused(text):
    with pytest.raises(InputError):
        Board.parse(text)


@pytest.mark.parametrize(("rule", "spared"), [("none", []), ("safe", [0]), ("zero", [0, 1, 3, 4])])
def test_mines_are_uniform_over_the_cells_that_the_first_click_allows(rule, spared):
    board, games = Board(4, 3, 3, rule), 3000
    plain = Counter()
    for number in range(games):
        game = MinesweeperTask(board).new_game(number)
        game.step(0)
        plain.update(game.mines)
    batch = MinesweeperGames(board, games, torch.Generator().manual_seed(0))
    batch.step(torch.zeros(games, dtype=torch.long))
    expected = np.array([0 if cell in spared else 3 / (12 - len(spared)) for cell in range(12)])
    for counts in ([plain[cell] for cell in range(12)], batch.state["mines"].sum(0).flatten()):
        shares = np.array(list(counts)) / games
        assert shares.sum() == pytest.approx(3) and not shares[spared].any()
        np.testing.assert_allclose(shares, expected, atol=0.035)


def test_boards_repeat_and_the_splits_differ():
    def mines(split, seed=0):
        games = [MinesweeperTask(Board(9, 9, 10), split, seed).new_game(n) for n in range(200)]
        assert not any(game.step(40) for game in games)
        return {frozenset(game.mines) for game in games}

    assert mines("test") == mines("test") and len(mines("test")) == 200
    assert not mines("test") & (mines("validation") | mines("test", seed=1))


@pytest.mark.parametrize("rule", ["safe", "zero", "none"])
@pytest.mark.parametrize("size", [(5, 5, 3), (1, 12, 2), (6, 11, 9), (20, 20, 6)])
def test_the_batched_engine_plays_like_the_plain_one(rule, size):
    board, rng = Board(*size, rule), np.random.default_rng(0)
    batch = MinesweeperGames(board, 8, torch.Generator().manual_seed(0))
    games, endings = [None] * 8, Counter()
    for _ in range(60):
        actions = (rng.random((8, board.cells)) + batch.legal(batch.observe()).numpy()).argmax(1)
        actions[0] = rng.integers(board.cells)  # open cells too
        step = batch.step(torch.from_numpy(actions))
        for at, action in enumerate(actions.tolist()):
            if games[at] is None or games[at].done:
                games[at] = Minesweeper(board, np.flatnonzero(batch.state["mines"][at]).tolist())
            game = games[at]
            first = not game.mines
            assert step.reward[at] == game.step(action)
            assert (step.done[at], step.won[at]) == (game.done, game.won)
            assert step.totals["score"][at] == game.score
            shown = batch.observe()[0][at].flatten().tolist()
            assert shown == ([-1] * board.cells if game.done else game.view)
            deadly = set() if first and rule != "none" else game.mines
            assert set(np.flatnonzero(~step.revealed["good"][at])) == deadly
            endings.update(won=game.won, lost=game.lost)
    assert endings["won"] + endings["lost"] > 8


def test_sure_cells_open_together_but_not_on_the_first_click():
    batch = MinesweeperGames(Board(8, 8, 30), 2, torch.Generator().manual_seed(0))
    corner = torch.zeros(2, dtype=torch.long)
    assert not batch.step(corner, torch.ones(2, 64, dtype=bool)).done.any()
    sure = torch.stack([~batch.state["mines"][0].flatten(), torch.ones(64, dtype=bool)])
    step = batch.step(corner, sure)
    assert step.won.tolist() == [True, False] and step.reward.tolist() == [0, -1]


def test_sure_cells_score_and_count_as_they_would_one_by_one():
    board, rng = Board(7, 9, 7), np.random.default_rng(0)
    batch = MinesweeperGames(board, 300, torch.Generator().manual_seed(0))
    first = batch.step(torch.zeros(300, dtype=torch.long))
    mines = batch.state["mines"].flatten(1).numpy()
    sure = rng.random(mines.shape) < np.where(mines, 0.05, 0.5)
    actions = (rng.random(mines.shape) + batch.legal(batch.observe()).numpy()).argmax(axis=1)
    step = batch.step(torch.from_numpy(actions), torch.from_numpy(sure))
    for at in np.flatnonzero(~first.done.numpy()):
        game, moves = Minesweeper(board, np.flatnonzero(mines[at]).tolist()), 0
        game.step(0)
        for cell in [actions[at], *np.flatnonzero(sure[at])]:
            moves += not game.done and game.view[cell] == -1
            game.step(int(cell))
        assert (step.totals["score"][at], step.moves[at]) == (game.score, moves)
        assert (step.done[at], step.won[at]) == (game.done, game.won)
    assert 50 < step.done.sum() < 250


def test_openings_spread_alike_on_a_gpu_even_through_a_maze():
    zero = torch.rand(20, 9, 9, generator=torch.Generator().manual_seed(0)) < 0.5
    zero[0] = False
    zero[0, ::2] = zero[0, 1::4, -1] = zero[0, 3::4, 0] = True  # one path, 41 steps long
    rank = torch.zeros(20, 9, 9)
    rank[:, 0, 0], rank[1:, 6, 6] = 1, 2
    opened, ranks = flood(rank > 0, zero), flood_ranks(rank, zero)
    assert opened[0].all()
    with gpu_path():
        assert flood(rank > 0, zero).equal(opened) and flood_ranks(rank, zero).equal(ranks)


@pytest.mark.parametrize(("rows", "columns", "views"), [(4, 4, 8), (3, 5, 4)])
def test_a_symmetry_moves_boards_actions_and_labels_together(rows, columns, views):
    games = MinesweeperGames(Board(rows, columns, 2), 1, torch.Generator())
    board = torch.arange(rows * columns).view(1, rows, columns)
    one = torch.ones(1)
    notes = {"good": board.flatten(1) == 2, "value": one}
    batch = Batch((board, one), torch.tensor([1]), one, one, (board, one), one, one, notes, notes)
    seen = set()
    for turn in range(8):
        varied = games.vary(batch, turn)
        cells = varied.observation[0].flatten()
        assert cells[varied.action] == 1 and cells[varied.notes["good"][0]] == 2
        assert cells[varied.next_notes["good"][0]] == 2 and varied.notes["value"] is one
        assert torch.equal(varied.observation[0], varied.next_observation[0])
        assert set(varied.observation[0].diff(dim=2).abs().flatten().tolist()) in ({1}, {columns})
        seen.add(tuple(cells.tolist()))
    assert len(seen) == views
