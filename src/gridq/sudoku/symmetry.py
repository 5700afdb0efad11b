"""Telling whether two full boards are one grid in disguise."""

from itertools import permutations, product

import numpy as np

from gridq._support.compiled import compiled

# (1296, 9): every order of the columns that keeps the stacks whole.
_ORDERS = np.array(
    [
        [3 * stack + column for stack in stacks for column in within[stack]]
        for stacks, *within in product(permutations(range(3)), repeat=4)
    ]
)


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
