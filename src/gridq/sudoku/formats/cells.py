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


class Entry(NamedTuple):
    """A (9, 9) board with 0 for empty, or else the `problem` that kept it from being read."""

    place: str
    board: np.ndarray
    problem: str = ""


def broken(place: str, problem: str) -> Entry:
    return Entry(place, np.zeros((9, 9), np.int8), problem)


def from_cells(place: str, cells: Sequence[str]) -> Entry:
    """An entry from 81 marks; an empty or all-space mark is a blank too."""
    for cell in cells:
        if cell.strip() and cell not in MARKS:
            return broken(place, f"{cell[:20]!r} is neither a digit nor a blank")
    if len(cells) != 81:
        return broken(place, f"a puzzle has 81 cells, and this has {len(cells)}")
    digits = [int(cell) if cell.isdigit() else 0 for cell in cells]
    return Entry(place, np.array(digits, np.int8).reshape(9, 9))
