import numpy as np
import pytest
import torch
from helpers import fits, pattern_board

from gridq import InputError
from gridq.sudoku.batched import Starts, SudokuGames
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import STANDARD
from gridq.sudoku.puzzles.generator import after_forced_moves, full_board, make_puzzle
from gridq.sudoku.rules import Rewards, Sudoku, legal_moves

LAYOUT = layout_of(STANDARD, torch.device("cpu"))


def moves_of(board):
    return [(row, column, int(digit)) for (row, column), digit in np.ndenumerate(board)]


@pytest.mark.parametrize(
    ("move", "reward"),
    [
        ((8, 8, 5), -1),
        ((4, 0, 5), -101),
        ((0, 4, 5), -101),
        ((3, 3, 5), -51),
        ((4, 5, 5), -151),
        ((4, 4, 5), -151),  # the cell's own digit
        ((4, 4, 6), -1),  # overwriting
        ((9, 0, 1), -201),
        ((0, -1, 1), -201),
        ((0, 0, 0), -201),
        ((0, 0, 10), -201),
        (729, -201),
        (-1, -201),
    ],
)
def test_rewards_after_a_five_in_the_centre(move, reward):
    game = Sudoku()
    game.step(4 * 81 + 4 * 9 + 4)
    before = game.board.copy()
    assert game.step(move) == reward
    assert (game.board == before).all() == (reward != -1)
    assert not game.done


def test_the_box_check_reads_the_whole_box():
    for row, column in np.ndindex(3, 3):
        game = Sudoku()
        game.step((3 + row, 6 + column, 7))
        assert game.step((3 + (row + 1) % 3, 6 + (column + 1) % 3, 7)) == -51


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("time_limit", [81, 500])
def test_a_complete_board_is_noticed_and_scores_919(strict, time_limit):
    game = Sudoku(strict=strict, time_limit=time_limit)
    rewards = [game.step(move) for move in moves_of(pattern_board())]
    assert rewards == [-1] * 80 + [999]
    assert (game.won, game.lost, game.score) == (True, False, 919)


def test_a_time_out_pays_no_win():
    game = Sudoku()
    rewards = [game.step((0, 0, 1 + turn % 2)) for turn in range(500)]
    assert rewards == [-1] * 499 + [-1001]
    assert game.lost and not game.won


def test_observations_are_one_hot_copies():
    game = Sudoku()
    game.step((1, 2, 3))
    seen = game.observe()
    game.step((5, 5, 5))
    assert seen.shape == (9, 9, 9) and np.argwhere(seen).tolist() == [[1, 2, 2]]


def test_givens_stay_and_must_not_clash():
    puzzle = np.zeros((9, 9), int)
    puzzle[0, 0] = 1
    assert Sudoku(puzzle).step((0, 0, 2)) == -201
    puzzle[0, 7] = 1
    with pytest.raises(InputError, match="row 1, column 1 and row 1, column 8"):
        Sudoku(puzzle)


def test_rewards_are_settings_and_the_score_is_not():
    game = Sudoku(rewards=Rewards(move=0, line_clash=-2, box_clash=-3))
    assert [game.step(0), game.step(0)] == [0, -5]
    assert game.score == -152


@pytest.mark.parametrize(
    "moves",
    [
        [(0, column, column + 1) for column in range(8)] + [(5, 8, 9)],  # a cell without a digit
        [(0, 0, 2), (0, 1, 3), (1, 3, 1), (2, 6, 1), (0, 2, 4)],  # a digit without a place
    ],
)
def test_a_strict_dead_end_counts_as_a_time_out(moves):
    game = Sudoku(strict=True)
    assert [game.step(move) for move in moves] == [-1] * (len(moves) - 1) + [-1001]


def test_strict_rules_take_nothing_back():
    game = Sudoku(strict=True)
    game.step((0, 0, 1))
    assert game.step((0, 0, 2)) == -201


@pytest.mark.parametrize("overwrite", [False, True])
def test_masks_match_a_direct_check(overwrite):
    board = pattern_board() * (np.random.default_rng(0).random((9, 9)) < 0.3)
    expected = [
        fits(board, r, c, d + 1) and (overwrite or not board[r, c])
        for r, c, d in np.ndindex(9, 9, 9)
    ]
    assert LAYOUT.options(torch.from_numpy(board[None]), overwrite).legal[0].tolist() == expected


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("kept", [0.0, 0.5, 0.93])
def test_the_batched_engine_plays_like_the_plain_one(strict, kept):
    rng = np.random.default_rng(1)
    starts = np.stack([full_board(rng) * (rng.permutation(81) < 81 * kept) for _ in range(6)])
    starts = Starts(torch.from_numpy(starts).view(-1, 9, 9))
    batch = SudokuGames(6, torch.Generator().manual_seed(0), strict, time_limit=70, starts=starts)
    games, wins, ends = [None] * 6, 0, 0
    for _ in range(150):
        actions = []
        for at, board in enumerate(batch.observe()[0].numpy()):
            if games[at] is None or games[at].done:
                games[at] = Sudoku(board, strict, time_limit=70)
            assert (games[at].board == board).all()
            legal = np.flatnonzero(legal_moves(board))
            wild = rng.random() < 0.3 or not len(legal)
            actions.append(int(rng.integers(-20, 750) if wild else rng.choice(legal)))
        step = batch.step(torch.tensor(actions))
        assert step.reward.tolist() == [g.step(a) for g, a in zip(games, actions, strict=True)]
        assert step.done.tolist() == [game.done for game in games]
        assert step.won.tolist() == [game.won for game in games]
        assert step.totals["score"].tolist() == [game.score for game in games]
        assert step.totals["refused_moves"].tolist() == [game.refused for game in games]
        wins, ends = wins + step.won.sum(), ends + step.done.sum()
    assert ends >= 12 and (wins or kept < 0.9)


def test_batched_forced_moves_agree_with_the_solver():
    rng = np.random.default_rng(2)
    puzzles = np.stack([make_puzzle(full_board(rng), rng) for _ in range(20)])
    chosen = torch.arange(20) % 5 > 0
    played = LAYOUT.play_forced_moves(torch.from_numpy(puzzles).view(-1, 9, 9), chosen).flatten(1)
    for puzzle, board, was_chosen in zip(puzzles, played.numpy(), chosen, strict=True):
        assert (board == (after_forced_moves(puzzle) if was_chosen else puzzle)).all()


def test_forced_moves_never_break_the_rules():
    batch = SudokuGames(8, torch.Generator().manual_seed(0), strict=True, forced_moves=1.0)
    torch.manual_seed(0)
    for _ in range(60):
        (boards,) = batch.observe()
        action = (torch.rand(8, 729) + batch.legal((boards,))).argmax(dim=1)
        for board in LAYOUT.play_forced_moves(batch._place(action)[0], torch.ones(8, dtype=bool)):
            assert board.max() <= 9 and not Sudoku(board.numpy()).refused  # clashes would raise
        batch.step(action)


def test_hindsight_labels_are_the_solution_and_a_wrong_digit_ends_the_game():
    solution = torch.from_numpy(pattern_board())[None]
    batch = SudokuGames(2, torch.Generator(), True, starts=Starts(solution * 0, solution))
    step = batch.step(torch.tensor([0, 1]))
    assert step.done.tolist() == [False, True]
    assert (step.revealed["good"][0].view(9, 9, 9).int().argmax(dim=2) + 1 == solution[0]).all()
