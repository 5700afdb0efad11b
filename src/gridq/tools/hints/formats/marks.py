"""What each mark means. Some are an open 0 in one program and a hidden cell in another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities

HIDDEN_MARKS = frozenset([*"?#xXHhEem❓❔", "-1", "-2", "10"])
FLAG_MARKS = frozenset([*"Ff*M!🚩⚑⚐⛳", "11"])
_SHAPES = map(chr, [*range(0x2588, 0x2600), *range(0x1F7E0, 0x1F7EC)])  # blocks, squares, circles
BLANK = "␣"  # stands for a space, or an empty string, that is an item of a list
EITHER_MARKS = frozenset([*".-_/·•⬜⬛⚪⚫⏹🔲🔳🔵", BLANK, *_SHAPES])
MARKS = HIDDEN_MARKS | FLAG_MARKS | EITHER_MARKS | frozenset("012345678")
SECONDS = 1.0  # to try a reading against the numbers


def interpret(marks: np.ndarray, mines: int | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) marks -> the board and its flags."""
    board = np.full(marks.shape, HIDDEN, np.int8)
    for number in range(9):
        board[marks == str(number)] = number
    either = sorted(EITHER_MARKS.intersection(marks.ravel().tolist()))
    has_zero, has_hidden = (board == 0).any(), not HIDDEN_MARKS.isdisjoint(marks.flat)

    def read(zero: str) -> tuple[np.ndarray, np.ndarray]:
        """With the mark `zero`, if any, as the open 0, and the other such marks as hidden."""
        flags = np.isin(marks, list(FLAG_MARKS))
        if not has_hidden and set(either) <= {zero}:  # a star is a flag only beside hidden cells
            flags &= marks != "*"
        return np.where(marks == zero, 0, board).astype(np.int8), flags

    def is_plausible(zero: str) -> bool:
        opened, flags = read(zero)
        hidden = (opened == HIDDEN) & ~flags
        return bool(hidden.any()) and could_be_zeros(marks == zero, hidden)

    zeros = list(filter(is_plausible, either)) if has_hidden or not has_zero else []
    for mark, word in ((".", "dot"), (BLANK, "blank")):
        if not zeros and mark in either and has_hidden and not has_zero:
            raise InputError(
                f"{name}: a {word} could be an open 0 or a hidden cell, as {word}s touch other "
                "hidden cells; write 0 for open and ? for hidden"
            )
    if has_zero or not zeros or (len(either) == 1 and not has_hidden):
        zeros.append("")
    fitting = zeros if len(zeros) == 1 else [x for x in zeros if fits(read(x)[0], mines)]
    if len(fitting) > 1:
        raise InputError(
            f"{name}: the numbers fit whether {fitting[0]!r} is an open 0 or a hidden cell; "
            "write 0 for open and ? for hidden"
        )
    return read((fitting or zeros)[0])  # if none fits, the count of layouts will say where


def could_be_zeros(cells: np.ndarray, hidden: np.ndarray) -> bool:
    """A game opens everything round a 0, so none touches a hidden cell. Both are (H, W) masks."""
    beside = sliding_window_view(np.pad(hidden, 1), (3, 3)).any(axis=(2, 3))
    return not (cells & beside).any()


def fits(board: np.ndarray, mines: int | None) -> bool:
    """False only if it is proven that no layout of mines gives this board."""
    try:
        position = Position(board)
        if mines is not None:
            mine_probabilities(position, mines, SECONDS)
    except InputError:
        return False
    except TooHardError:
        pass
    return True
