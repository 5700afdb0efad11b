from itertools import combinations

import pytest

import gridq
from gridq import InputError
from gridq.minesweeper.game import make_task
from gridq.minesweeper.rules import neighbours
from gridq.minesweeper.solvers.agent import ExactAgent


def task(board, split="test", **options):
    return make_task(split, 0, board=board, no_guess=True, **options)


def test_brute_force_always_finds_a_safe_cell():
    around = [set(cells) for cells in neighbours(4, 4)]
    for number in range(40):
        game = task("4x4/3").new_game(number)
        assert 0 in game.view and not game.done and game.score == 0 and len(game.mines) == 3
        while not game.done:
            safe = {cell for cell in range(16) if game.view[cell] < 0}
            for layout in map(set, combinations(sorted(safe), 3)):
                if all(game.view[at] in (-1, len(layout & around[at])) for at in range(16)):
                    safe -= layout
            game.step(min(safe))
        assert game.won


@pytest.mark.parametrize(("board", "games"), [("beginner", 100), ("expert", 10), ("1x12/2", 20)])
def test_the_exact_solver_wins_without_a_guess(board, games):
    class NoGuesses(ExactAgent):
        def guess(self, boards, mines, risks):
            raise AssertionError(boards)

    assert all(outcome.won for outcome in task(board).play(NoGuesses(), range(games)))


def test_the_boards_are_the_same_for_all_and_the_splits_differ():
    def starts(boards):
        return [(frozenset(x.mines), tuple(x.view)) for x in map(boards.new_game, range(50))]

    assert starts(task("beginner")) == starts(task("beginner", first_click="zero"))
    assert len({*starts(task("beginner")), *starts(task("beginner", "validation"))}) == 100


def test_a_result_names_the_rule_and_every_loss_is_avoidable():
    result = gridq.evaluate("minesweeper-random", board="beginner", games=30, no_guess=True)
    assert "no-guess" in result["rules"] and result["mean_forced_losses"] == 0
    assert result["mean_avoidable_losses"] == pytest.approx(1 - result["win_rate"])


@pytest.mark.parametrize("board", ["9x9/55", "2x2/1", "1x3/1"])
def test_a_size_without_such_boards_is_refused(board):
    with pytest.raises(InputError, match="without a guess"):
        task(board)


def test_a_first_click_that_may_be_a_mine_is_refused():
    with pytest.raises(InputError, match="starts opened"):
        task("beginner", first_click="none")
