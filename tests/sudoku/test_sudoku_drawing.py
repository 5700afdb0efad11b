"""A Sudoku move as a frame."""

import numpy as np
import pytest

from gridq.sudoku.drawing import frame
from gridq.sudoku.rules import Sudoku


@pytest.mark.parametrize(
    ("cell", "digit", "shown", "ending"),
    [
        (0, 3, "1", "column 1, refused: the cell is a given"),
        (1, 2, "2", "column 2, refused: the cell already holds that digit"),
        (2, 1, "1", "column 3, refused: the 1 is already in row 1"),
        (1, 3, "2", "column 2, in place of the 2"),
        (2, 3, "3", "column 3"),
    ],
)
def test_the_best_move_has_the_best_colour_and_the_caption_says_its_fate(
    cell, digit, shown, ending
):
    game = Sudoku(np.diag([1, 0, 0, 0]))
    game.step((0, 1, 2))
    action, values = 4 * cell + digit - 1, np.random.default_rng(0).random(64)
    values[action] = 2
    drawn = frame(game, values, action)
    assert drawn.chosen == (0, cell) and drawn.cells[0][cell].value == 2
    assert drawn.cells[0][cell].text == shown and drawn.caption.endswith(ending)


def test_an_action_off_the_board_is_drawn_as_refused():
    for action in (-1, 729):
        assert frame(Sudoku(), None, action).caption.endswith("refused: there is no such cell")
