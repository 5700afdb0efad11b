"""What every Sudoku format shares: the marks for a cell, and one entry per puzzle."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

BLANKS = "0._-*xX?·•\u2013\u2014"
MARKS = frozenset("123456789" + BLANKS)
PUZZLE_NAME = re.compile(
    r"(sudoku.?)?(puzzles?|quiz(zes)?|questions?|problems?|givens|boards?|grids?|sudokus?|mission)"
    r"(.?(string|text|data))?",
    re.IGNORECASE,
)
SOLUTION_NAME = re.compile(r"solution|answer|\bsolved", re.IGNORECASE)
PLAIN_PUZZLE = re.compile(r"[0-9.]{81}")
WHAT_TO_GIVE = "give the puzzle as text: 81 cells in a line, or 9 rows of 9"
NOT_UTF8, WRONG_ENCODING = "\ufffd", "some characters are not UTF-8: save the file as UTF-8"
_DIGITS = bytes.maketrans(b".0123456789", bytes([0, *range(10)]))
_NOTHING = re.compile(r"none|null|nil|(np\.)?nan|na|<na>|-1([.,]0*)?", re.IGNORECASE)


class Entry(NamedTuple):
    """A (9, 9) board with 0 for empty, or else the `problem` that kept it from being read."""

    place: str
    board: np.ndarray
    problem: str = ""


def broken(place: str, problem: str) -> Entry:
    return Entry(place, np.zeros((9, 9), np.int8), problem)


def from_cells(place: str, cells: Sequence[str]) -> Entry:
    """An entry from 81 marks; an empty or all-space mark is a blank too."""
    if isinstance(cells, str) and PLAIN_PUZZLE.fullmatch(cells):  # most large files: be quick
        return Entry(
            place, np.ndarray((9, 9), np.int8, bytearray(cells, "ascii").translate(_DIGITS))
        )
    for cell in cells:
        if NOT_UTF8 in cell:
            return broken(place, WRONG_ENCODING)
        if cell not in MARKS and cell.strip():
            return broken(place, f"{cell[:20]!r} is neither a digit nor a blank")
    if len(cells) != 81:
        return broken(place, f"a puzzle has 81 cells, and this has {len(cells)}")
    digits = [int(cell) if cell.isdigit() else 0 for cell in cells]
    return Entry(place, np.array(digits, np.int8).reshape(9, 9))


def plain_cell(value: str) -> str:
    """A value as programs print it (`5.0`, `'5'`, `None`, `-1`), as the mark that it stands for."""
    value = value.strip().strip("'\"").strip()
    if len(value) < 2:
        return value
    return "." if _NOTHING.fullmatch(value) else re.sub(r"(?<=^\d)[.,]0*$", "", value)
