"""The windows through which a table sees a board, and their flips and rotations."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from math import isqrt
from operator import itemgetter

from gridq.minesweeper.rules import HIDDEN

State = tuple[str, Sequence[int]]  # a window's key, and the board cell in each of its places

OFF_BOARD = -1  # as a cell number; it picks the BEYOND that `states` appends to the board
BEYOND = 9
SYMBOLS = {HIDDEN: "E"} | {number: str(number) for number in range(9)}


def states(
    view: Sequence[int], rows: int, columns: int, side: int = 3, symmetries: bool = False
) -> list[State]:
    """The window round every square that sees a hidden cell other than itself.

    With `symmetries`, each window is turned to its `canonical` form, and its cells with it.
    """
    board = [*view, BEYOND]
    found: list[State] = []
    for read, turned_cells in _squares(rows, columns, side):
        key, turn = _key(read(board), symmetries)
        if key:
            found.append((key, turned_cells[turn]))
    return found


def cells_round(centre: int, rows: int, columns: int, side: int) -> list[int]:
    """The cells of the window round `centre`, in row order."""
    (row, column), reach = divmod(centre, columns), side // 2
    return [
        r * columns + c if 0 <= r < rows and 0 <= c < columns else OFF_BOARD
        for r in range(row - reach, row + reach + 1)
        for c in range(column - reach, column + reach + 1)
    ]


@cache
def turns(side: int) -> list[list[int]]:
    """The eight flips and rotations. Each lists, for every place, the place that moves there."""
    found = [list(range(side * side))]
    places = [divmod(place, side) for place in found[0]]
    for _ in range(3):
        found.append([found[-1][(side - 1 - column) * side + row] for row, column in places])
    return found + [[turn[column * side + row] for row, column in places] for turn in found]


def turned_keys(key: str) -> list[str]:
    """The key under each of `turns`."""
    symbols = key.split(".")
    return [".".join(itemgetter(*turn)(symbols)) for turn in turns(isqrt(len(symbols)))]


def canonical(key: str) -> tuple[str, int]:
    """The one key that stands for all eight forms of a window, and the turn that gives it."""
    keys = turned_keys(key)
    return min(keys), keys.index(min(keys))


@lru_cache(maxsize=2**15)
def twins(key: str, place: int) -> set[int]:
    """`place`, and its mirror images in a window that is symmetric in itself."""
    moves = zip(turns(isqrt(key.count(".") + 1)), turned_keys(key), strict=True)
    return {turn[place] for turn, turned in moves if turned == key}


@lru_cache(maxsize=2**17)  # training meets the same few thousand windows millions of times
def _key(shown: tuple[int, ...], symmetries: bool) -> tuple[str, int]:
    """A window's key and the turn that gave it. The key is empty if the window is no state."""
    if shown.count(HIDDEN) <= (shown[len(shown) // 2] == HIDDEN):
        return "", 0
    key = ".".join([SYMBOLS.get(number, "-1") for number in shown])
    return canonical(key) if symmetries else (key, 0)


@lru_cache(maxsize=8)
def _squares(
    rows: int, columns: int, side: int
) -> list[tuple[Callable[..., tuple[int, ...]], list[list[int]]]]:
    """For each square, a function that reads its window, and the window's cells under each turn."""
    windows = [cells_round(centre, rows, columns, side) for centre in range(rows * columns)]
    return [
        (itemgetter(*cells), [[cells[place] for place in turn] for turn in turns(side)])
        for cells in windows
    ]
