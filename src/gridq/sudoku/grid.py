"""The shape of a Sudoku, as data: a size and a list of units.

A unit is a set of N cells that must hold each of the N digits once, such as a row or a box.
A candidate is a (row, column, digit), numbered like the action that plays it. A constraint is a
set of N candidates of which a full board holds exactly one.
"""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import isqrt
from typing import Any
from zlib import crc32

import numpy as np

from gridq.errors import InputError

SIZES = (4, 6, 8, 9, 10, 12, 16)
NAMES = (*(f"{n}x{n}{variant}" for variant in ("", "/diagonal") for n in SIZES), "9x9/windoku")
SYMBOLS = "123456789ABCDEFG"  # how the digits are written
MOST_UNITS = 64  # the solver keeps a set of units in one integer

Units = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, init=False, repr=False)
class Grid:
    """A kind of Sudoku. `as_grid` gives the named ones, and this makes one of your own.

    size: the number of rows, columns and digits, from 4 to 16.
    units: each is `size` cells, as numbers `row * size + column` or as (row, column) pairs, all
        counted from 0. The rows and columns are always units, so they may be left out. The boxes
        are units only if you list them.
    """

    size: int
    units: Units  # the rows, then the columns, then the others

    def __init__(self, size: int, units: Iterable[Any]) -> None:
        if not isinstance(size, int | np.integer) or not 4 <= size <= 16:
            raise InputError(f"a grid's size is a whole number from 4 to 16, not {size!r:.20}")
        if isinstance(units, str) or not isinstance(units, Iterable):
            raise InputError(f"a grid's units are a list of lists of cells, not {units!r:.40}")
        size = int(size)
        given = [_checked_unit(unit, size, number) for number, unit in enumerate(units, start=1)]
        distinct = tuple(dict.fromkeys([*_lines(size), *given]))
        if len(distinct) > MOST_UNITS:
            raise InputError(f"a grid has at most {MOST_UNITS} units, with its rows and columns")
        # A named grid is the same grid in whatever order its units come.
        named = (_named_units(name) for name in NAMES if name.startswith(f"{size}x"))
        object.__setattr__(self, "size", size)
        object.__setattr__(
            self, "units", next((x for x in named if set(x) == set(distinct)), distinct)
        )

    @classmethod
    def jigsaw(cls, regions: "str | Sequence[Sequence[Any]] | np.ndarray") -> "Grid":
        """The grid whose boxes give way to these regions.

        regions: N rows of N labels, such as "AABB AABB CCDD CCDD". Equal labels make one unit.
        """
        rows = regions.split() if isinstance(regions, str) else regions
        return cls(len(rows), _units_of_map(rows, len(rows)))

    def __hash__(self) -> int:
        return self._hash  # grids are the keys of caches, which are asked at every step

    def __repr__(self) -> str:
        return f"<Grid {self.name}>"

    def __str__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, object]:
        return {"size": self.size, "units": self.units}  # the rest is worked out when it is needed

    @cached_property
    def _hash(self) -> int:
        return hash(self.units)

    @cached_property
    def name(self) -> str:
        """One of NAMES, or a short label such as "6x6/own-3fa2". To store a grid, use `text`."""
        own = f"{self.size}x{self.size}/own-{crc32(self.text.encode()) % 65536:04x}"
        return self.text if self.text in NAMES else own

    @cached_property
    def text(self) -> str:
        """What `as_grid` reads back: the name, or maps such as "4x4/AAAB-CABB-CCDB-CDDD".

        Equal letters in a map make one unit, and a dot is in none. Units that overlap the earlier
        ones start another map, after another slash.
        """
        if name := next((x for x in NAMES if _named_units(x) == self.units), None):
            return name
        maps = [np.full(self.cells, ".")]
        for unit in map(list, self.units[2 * self.size :]):
            if (maps[-1][unit] != ".").any():
                maps.append(np.full(self.cells, "."))
            maps[-1][unit] = string.ascii_uppercase[(maps[-1] != ".").sum() // self.size]
        drawn = ["-".join(map("".join, each.reshape(self.shape))) for each in maps]
        return "/".join([f"{self.size}x{self.size}", *drawn])

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @cached_property
    def cells(self) -> int:
        return self.size**2

    @cached_property
    def actions(self) -> int:
        """How many there are. One is `(row * size + column) * size + digit - 1`."""
        return self.size**3

    @cached_property
    def unit_cells(self) -> np.ndarray:
        """`units` as an array: (units, size)."""
        return np.array(self.units)

    @cached_property
    def units_of(self) -> Units:
        """The numbers of each cell's units: its row, its column, and then any others."""
        return tuple(
            tuple(np.flatnonzero(np.equal(self.unit_cells, cell).any(axis=1)).tolist())
            for cell in range(self.cells)
        )

    @cached_property
    def constraints(self) -> np.ndarray:
        """(cells + units * size, size): each cell's digits, then each unit's places for a digit."""
        candidates = np.arange(self.actions).reshape(self.cells, self.size)
        places = candidates[self.unit_cells].swapaxes(1, 2).reshape(-1, self.size)
        return np.concatenate([candidates, places])

    @cached_property
    def constraints_of(self) -> np.ndarray:
        """(actions, most): each candidate's constraints, in the order cell, row, column, others.

        In a variant some cells are in more units than others. The shorter rows are then padded
        with `len(constraints)`, which is one past the last constraint.
        """
        most = 1 + max(map(len, self.units_of))
        table = np.full((self.cells, self.size, most), len(self.constraints))
        for cell, units in enumerate(self.units_of):
            table[cell, :, 0] = cell
            first = self.cells + self.size * np.array(units)
            table[cell, :, 1 : 1 + len(units)] = first + np.arange(self.size)[:, None]
        return table.reshape(self.actions, most)

    @cached_property
    def box(self) -> tuple[int, int] | None:
        """A box's height and width, or None if the grid does not have the usual boxes."""
        usual = self.size in SIZES and set(_boxes(self.size)) <= set(self.units)
        return _box_shape(self.size) if usual else None

    @cached_property
    def regions(self) -> np.ndarray:
        """(size, size): each cell's box or jigsaw piece, from 0. All 0 if there are none."""
        regions = np.zeros(self.cells, int)
        for number, unit in enumerate(self._pieces):
            regions[list(unit)] = number
        return regions.reshape(self.shape)

    @cached_property
    def shaded(self) -> np.ndarray:
        """(size, size): whether a cell is in a unit that is no row, column or region."""
        further = set(self.units[2 * self.size :]) - set(self._pieces)
        return np.isin(np.arange(self.cells), list(further)).reshape(self.shape)

    @cached_property
    def unit_names(self) -> list[str]:
        """What messages call each unit, such as "row 3" or "diagonal 1"."""
        further = {"diagonal": "diagonal", "windoku": "window"}.get(self.name.split("/")[-1])
        kinds = ["row"] * self.size + ["column"] * self.size
        for unit in self.units[2 * self.size :]:
            piece = "box" if self.box else "region"
            kinds.append(piece if unit in self._pieces else further or "extra unit")
        return [f"{kind} {kinds[: at + 1].count(kind)}" for at, kind in enumerate(kinds)]

    @cached_property
    def _pieces(self) -> Units:
        """Units that tile the board and are drawn with heavy lines round them, if any do."""
        if self.box:
            return _boxes(self.size)
        for start in range(2 * self.size, len(self.units)):
            pieces = self.units[start : start + self.size]
            if len(set().union(*pieces)) == self.cells:
                return pieces
        return ()


def as_grid(grid: "Grid | str | None" = None, size: int | None = None) -> Grid:
    """A Grid from whatever stands for one.

    grid: a Grid, one of NAMES, a Grid's `text`, or None for the plain grid of `size`.
    size: the size of the boards at hand, which the grid must fit. With neither, it is 9x9.
    """
    if grid is None:
        if size is not None and size not in SIZES:
            sizes = ", ".join(f"{n}x{n}" for n in SIZES)
            raise InputError(f"there is no {size}x{size} Sudoku with boxes; the sizes are {sizes}")
        grid = f"{size or 9}x{size or 9}"
    if isinstance(grid, str):
        grid = _from_text(grid)
    if not isinstance(grid, Grid):
        raise InputError(f"a grid is a name such as 6x6, or a Grid, not {grid!r:.40}")
    if size not in (None, grid.size):
        raise InputError(f"the boards are {size}x{size}, but the grid is {grid.name}")
    return grid


def grid_of(board: np.ndarray, grid: "Grid | str | None" = None) -> Grid:
    """`as_grid` for one board, (N, N) or flat."""
    size = isqrt(np.size(board))
    if size * size != np.size(board):
        raise InputError(f"a Sudoku board is square, and this has shape {np.shape(board)}")
    return as_grid(grid, size)


@lru_cache(maxsize=256)
def _from_text(text: str) -> Grid:
    name = text.strip().lower().replace("\N{MULTIPLICATION SIGN}", "x")
    if name in NAMES:
        return Grid(int(name.split("x")[0]), _named_units(name))
    if drawn := re.fullmatch(r"(\d\d?)x\1/(\S+[-\s].*)", text.strip(), re.DOTALL):
        size, maps = int(drawn[1]), [x.replace("-", " ").split() for x in drawn[2].split("/")]
        if len(maps[0]) > 2:
            return Grid(size, [unit for rows in maps for unit in _units_of_map(rows, size)])
    plain = ", ".join(NAMES[: len(SIZES)])
    raise InputError(
        f"unknown grid '{text:.40}'; choose from {plain}, each also with /diagonal, and 9x9/windoku"
    )


def _checked_unit(unit: Any, size: int, number: int) -> tuple[int, ...]:
    """A unit's cells as sorted numbers."""
    try:
        cells = np.array(list(unit))
    except (TypeError, ValueError):
        cells = np.array([])
    if cells.dtype.kind not in "iu" or cells.shape[1:] not in ((), (2,)):
        raise InputError(
            f"unit {number} must list cell numbers or (row, column) pairs, not {unit!r:.40}"
        )
    past = size if cells.ndim == 2 else size * size
    if cells.min() < 0 or cells.max() >= past:
        what = "rows and columns" if cells.ndim == 2 else "cells"
        raise InputError(f"unit {number} leaves the board: {what} count from 0 to {past - 1}")
    numbers = set((cells @ [size, 1] if cells.ndim == 2 else cells).tolist())
    if not len(cells) == len(numbers) == size:
        found = "a cell twice" if len(numbers) < len(cells) else len(cells)
        raise InputError(f"unit {number} must have {size} different cells, and has {found}")
    return tuple(sorted(numbers))


def _units_of_map(rows: Any, size: int) -> list[list[int]]:
    """The cells of each label, in the labels' order. A dot is no label."""
    if len(rows) != size or any(np.isscalar(x) and not isinstance(x, str) for x in rows):
        raise InputError(f"a map of regions needs {size} rows of {size} labels")
    for number, row in enumerate(rows, start=1):
        if len(row) != size:
            raise InputError(f"the map has {size} rows, but row {number} has {len(row)} labels")
    labels = np.array([list(row) for row in rows]).ravel()
    units = {str(x): np.flatnonzero(labels == x).tolist() for x in np.unique(labels)}
    units.pop(".", None)
    for label, unit in units.items():
        if len(unit) != size:
            raise InputError(f"region {label} has {len(unit)} cells, and needs {size}")
    return list(units.values())


@lru_cache
def _named_units(name: str) -> Units:
    size = int(name.split("x")[0])
    cells = np.arange(size * size).reshape(size, size)
    further = []
    if name.endswith("/diagonal"):
        further = [cells.diagonal(), cells[:, ::-1].diagonal()]
    if name.endswith("/windoku"):
        further = [cells[top : top + 3, left : left + 3] for top in (1, 5) for left in (1, 5)]
    return _lines(size) + _boxes(size) + _as_units(further)


def _lines(size: int) -> Units:
    cells = np.arange(size * size).reshape(size, size)
    return _as_units([*cells, *cells.T])


def _boxes(size: int) -> Units:
    height, width = _box_shape(size)
    cells = np.arange(size * size).reshape(width, height, height, width)
    return _as_units(cells.swapaxes(1, 2).reshape(size, size))


def _box_shape(size: int) -> tuple[int, int]:
    """As square as it can be, and no taller than wide."""
    height = max(n for n in range(1, isqrt(size) + 1) if size % n == 0)
    return height, size // height


def _as_units(arrays: Iterable[np.ndarray]) -> Units:
    return tuple(tuple(array.ravel().tolist()) for array in arrays)


STANDARD = as_grid("9x9")

_CHARACTERS = bytes.maketrans(bytes(range(17)), f".{SYMBOLS}".encode())


def to_line(board: np.ndarray) -> str:
    """A board as one character for each cell: 1-9 and A-G, or a dot if it is empty."""
    return np.asarray(board, np.int8).tobytes().translate(_CHARACTERS).decode()


def find_clash(board: np.ndarray, grid: Grid | str | None = None) -> str | None:
    """Name two equal digits in one unit, counting rows and columns from 1; None if valid."""
    grid, digits = grid_of(board, grid), np.ravel(board).tolist()
    for name, unit in zip(grid.unit_names, grid.units, strict=True):
        seen: dict[int, int] = {}
        for cell in unit:
            if (digit := digits[cell]) and seen.setdefault(digit, cell) != cell:
                first, second = (
                    f"row {at // grid.size + 1}, column {at % grid.size + 1}"
                    for at in (seen[digit], cell)
                )
                return f"{name} has {digit_name(digit)} twice, at {first} and {second}"
    return None


def digit_name(digit: int) -> str:
    """A digit in a message. Above 9 it may have been typed as a number or a letter, so say both."""
    return f"{digit} ({SYMBOLS[digit - 1]})" if 9 < digit <= 16 else str(digit)


def is_solution(board: np.ndarray, puzzle: np.ndarray, grid: Grid | str | None = None) -> bool:
    """Whether `board` is full, valid and keeps the givens of `puzzle`."""
    return bool(are_solutions(np.reshape(board, (1, -1)), np.reshape(puzzle, (1, -1)), grid)[0])


def are_solutions(
    boards: np.ndarray, puzzles: np.ndarray, grid: Grid | str | None = None
) -> np.ndarray:
    """`is_solution` for each pair: (N, cells) twice -> (N,)."""
    grid = as_grid(grid, isqrt(boards.shape[1]))
    seen = np.bitwise_or.reduce((1 << boards.T.astype(np.int32))[grid.unit_cells], axis=1)
    kept = ((puzzles == 0) | (puzzles == boards)).all(axis=1)
    return np.asarray((seen == (2 << grid.size) - 2).all(axis=0) & kept)
