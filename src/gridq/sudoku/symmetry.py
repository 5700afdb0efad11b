"""Telling whether two boards are one in disguise: relabelled, shuffled or transposed."""

from itertools import permutations, product

import numpy as np

from gridq._support.compiled import compiled
from gridq.sudoku.grid import Grid

ROUNDS, AT_ONCE = 4, 10_000

# (1296, 9): every order of the columns that keeps the stacks whole.
_ORDERS = np.array(
    [
        [3 * stack + column for stack in stacks for column in within[stack]]
        for stacks, *within in product(permutations(range(3)), repeat=4)
    ]
)


def fingerprints(puzzles: np.ndarray, grid: Grid) -> np.ndarray:
    """(N, size, size) -> (N,) hashes, which are equal for a puzzle and its disguises.

    Each cell is hashed again and again with those that share its units or its digit (Weisfeiler
    and Leman, 1968). Nothing else goes in, so no symmetry of the grid changes the result.
    """
    member = np.zeros((len(grid.units), grid.cells), np.uint64)
    np.put_along_axis(member, grid.unit_cells, 1, axis=1)
    found = np.zeros(len(puzzles), np.uint64)
    for start in range(0, len(puzzles), AT_ONCE):
        digits = puzzles[start : start + AT_ONCE].reshape(-1, grid.cells).astype(np.intp)
        cells, boards = (digits > 0).astype(np.uint64), np.arange(len(digits))[:, None]
        if grid.size == 4:  # it has so few puzzles that all are disguises of a handful
            cells = (digits + 5 * np.arange(grid.cells)).astype(np.uint64)
        for _ in range(ROUNDS):
            cells, alike = _mixed(cells), np.zeros((len(digits), grid.size + 1), np.uint64)
            np.add.at(alike, (boards, digits), cells)
            cells += _mixed(cells @ member.T) @ member + _mixed(~alike)[boards, digits]
        found[start : start + AT_ONCE] = _mixed(cells).sum(axis=1)
    return found


def _mixed(hashes: np.ndarray) -> np.ndarray:
    """So that sums of them are equal only if their terms are."""
    hashes = (hashes ^ hashes >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    return (hashes ^ hashes >> 27) * np.uint64(0x94D049BB133111EB)


def canonical(board: np.ndarray) -> np.ndarray:
    """The least (9, 9) board that relabelling, shuffling and transposing can make of a full one."""
    grids = np.stack([board, board.T]).astype(np.int64) - 1
    rows = _least_rows(grids, _ORDERS)
    return np.asarray(rows[:, None] // 9 ** np.arange(8, -1, -1) % 9 + 1, np.int8)


@compiled
def _least_rows(grids: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Each row as a number in base 9. One row is relabelled into order, and the rest are sorted."""
    least, labels, rows = np.full(9, 9**9), np.empty(9, np.int64), np.empty((3, 3), np.int64)
    for grid in grids:
        for order in orders:
            for top in range(9):
                for column in range(9):
                    labels[grid[top, order[column]]] = column
                # The second row decides nearly every comparison, so look at that band first.
                second = 9**9
                for row in range(top // 3 * 3, top // 3 * 3 + 3):
                    if row != top:
                        second = min(second, _number(grid[row], order, labels))
                if second > least[1]:
                    continue
                for row in range(9):
                    rows[row // 3, row % 3] = _number(grid[row], order, labels)
                for band in rows:
                    band.sort()
                found = rows[rows[:, 0].argsort()].ravel()
                differing = np.flatnonzero(found != least)
                if len(differing) and found[differing[0]] < least[differing[0]]:
                    least = found
    return least


@compiled
def _number(row: np.ndarray, order: np.ndarray, labels: np.ndarray) -> int:
    number = 0
    for column in order:
        number = 9 * number + labels[row[column]]
    return number
