"""What every Sudoku format shares: the marks for a cell, and one entry per puzzle."""

import re
import string
from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np

from gridq.sudoku.grid import SIZES, STANDARD, SYMBOLS, Grid

BLANKS = "0._-*xX?·•\u2013\u2014"
MARKS = frozenset("123456789" + BLANKS)
PUZZLE_NAME = re.compile(
    r"(sudoku.?)?(puzzles?|quiz(zes)?|questions?|problems?|givens|boards?|grids?|sudokus?|mission)"
    r"(.?(string|text|data))?",
    re.IGNORECASE,
)
SOLUTION_NAME = re.compile(r"solution|answer|\bsolved", re.IGNORECASE)
PLAIN_PUZZLE = re.compile(r"[0-9.]{81}")
NOT_UTF8, WRONG_ENCODING = "\ufffd", "some characters are not UTF-8: save the file as UTF-8"
_DIGITS = bytes.maketrans(b".0123456789", bytes([0, *range(10)]))
_NOTHING = re.compile(r"none|null|nil|(np\.)?nan|na|<na>|-1([.,]0*)?", re.IGNORECASE)


class Notation:
    """How a file writes the cells of a grid.

    symbols: the digits from the lowest up, such as "0123456789ABCDEF".
    """

    def __init__(self, grid: Grid, symbols: str = SYMBOLS) -> None:
        self.grid, self.size, self.cells = grid, grid.size, grid.cells
        self.symbols = symbols[: grid.size]
        self.name = f"{self.symbols[0]}-{self.symbols[-1]}"
        self.digits = dict.fromkeys(("", *BLANKS), 0)  # what each mark stands for
        if self.size > 9:  # columns are two wide, and so are their blanks
            self.digits |= dict.fromkeys(("..", "--", "__"), 0)
        if self.size > 9 and symbols == SYMBOLS:
            self.name = f"1-9A-{self.symbols[-1]}".removesuffix("-A")
            self.digits |= {x: n for n in range(self.size + 1) for x in (f"{n}", f"{n:02}")}
        for digit, symbol in enumerate(self.symbols, start=1):
            self.digits[symbol] = self.digits[symbol.lower()] = digit
        self.blanks = frozenset(mark for mark, digit in self.digits.items() if mark and not digit)
        # A 7 is meant as a cell on 6x6 too, and must be reported and not taken for a title.
        self.marks = MARKS.union(filter(None, self.digits))
        self.what_to_give = (
            f"give the puzzle as text: {self.cells} cells in a line, "
            f"or {self.size} rows of {self.size}"
        )


USUAL = Notation(STANDARD)


def notations(grid: Grid) -> list[Notation]:
    """The ways to write a grid's digits. Ours comes first."""
    others = (f"0{SYMBOLS}", string.ascii_uppercase) if grid.size > 9 else ()
    return [USUAL] if grid == STANDARD else [Notation(grid, x) for x in (SYMBOLS, *others)]


class Entry(NamedTuple):
    """A (size, size) board with 0 for empty, or else the `problem` that kept it from being read."""

    place: str
    board: np.ndarray
    problem: str = ""


def broken(place: str, problem: str) -> Entry:
    return Entry(place, np.zeros((9, 9), np.int8), problem)


def from_cells(place: str, cells: Sequence[str], notation: Notation = USUAL) -> Entry:
    """An entry from one mark for each cell; an empty or all-space mark is a blank too."""
    size = notation.size
    if size == 9 and isinstance(cells, str) and PLAIN_PUZZLE.fullmatch(cells):  # most large files
        return Entry(
            place, np.ndarray((9, 9), np.int8, bytearray(cells, "ascii").translate(_DIGITS))
        )
    digits = [notation.digits.get(cell.strip()) for cell in cells]
    miscounted = f"a puzzle has {notation.cells} cells, and this has {len(cells)}"
    if len(cells) > size and (advice := size_advice(len(cells), notation)):
        return broken(place, miscounted + advice)
    if None in digits:
        return broken(place, strange_cell(cells[digits.index(None)], notation))
    if len(cells) != notation.cells:
        return broken(place, miscounted)
    if size > 9 and "0" in cells and "0" in notation.blanks:
        blanks = {cell for cell, digit in zip(cells, digits, strict=True) if not digit}
        if blanks - {"0", "00"}:
            return broken(place, "0 seems to be a digit, as there are other blanks: count from 1")
    return Entry(place, np.array(digits, np.int8).reshape(size, size))


def strange_cell(cell: str, notation: Notation) -> str:
    digit = "a digit" if notation.size == 9 else f"a digit ({notation.name})"
    return WRONG_ENCODING if NOT_UTF8 in cell else f"{cell[:20]!r} is neither {digit} nor a blank"


def size_advice(cells: int, notation: Notation) -> str:
    """The end of a message, if this many cells would make a grid of another size."""
    size = isqrt(cells)
    other = size * size == cells and size in SIZES and size != notation.size
    return f"; if it is {size}x{size}, give --grid {size}x{size}" if other else ""


def plain_cell(value: str, notation: Notation = USUAL) -> str:
    """A value as programs print it (`5.0`, `'5'`, `None`, `-1`), as the mark that it stands for."""
    value = value.strip().strip("'\"").strip()
    if len(value) < 2:
        return value
    whole = re.fullmatch(r"(\d\d?)[.,]0*", value)
    if whole and whole[1] in notation.marks:
        return whole[1]
    return "." if _NOTHING.fullmatch(value) else value
