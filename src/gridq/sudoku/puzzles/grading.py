"""How hard a puzzle is, by the techniques that a person needs to solve it."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from gridq.sudoku.grid import STANDARD, Grid, as_grid, grid_of
from gridq.sudoku.puzzles.solver import propagate, to_masks

LEVELS = ("easy", "medium", "hard", "expert")


def levels(grid: Grid | str | None = None) -> tuple[str, ...]:
    """The levels that can be made on a grid. The smallest have next to no harder puzzles."""
    return LEVELS[:1] if as_grid(grid).size == 4 else LEVELS


def grade(puzzle: np.ndarray, grid: Grid | str | None = None) -> str:
    """The level of a puzzle that has one solution.

    easy: singles. medium: also locked candidates. hard: also naked and hidden pairs and
    triples, X-wings and swordfish. expert: these are not enough.
    """
    grid = grid_of(puzzle, grid)
    masks, bits = to_masks(puzzle), 1 << np.arange(grid.size, dtype=np.int32)
    hardest = 0
    while True:
        propagate(masks, grid)
        possible = (masks[:, None] & bits).ravel() > 0
        if possible.sum() == grid.cells:
            return LEVELS[hardest]
        for level, technique in ((1, _locked_candidates), (2, _subsets_and_fish)):
            ruled_out = technique(possible, grid) & possible
            if ruled_out.any():
                hardest = max(hardest, level)
                masks &= ~(ruled_out.reshape(grid.cells, grid.size) @ bits)
                break
        else:
            return LEVELS[-1]


def _locked_candidates(possible: np.ndarray, grid: Grid = STANDARD) -> np.ndarray:
    """If all of one constraint's candidates lie in another, the other's remaining ones are out."""
    past = len(grid.constraints)
    of = grid.constraints_of[possible]
    # How many possible candidates each pair of constraints has in common.
    pairs, common = np.unique(of[:, :, None] * (past + 1) + of[:, None, :], return_counts=True)
    inner, outer = np.divmod(pairs, past + 1)
    room = np.append(possible[grid.constraints].sum(axis=1), 0)  # none in the padding
    locked = (common == room[inner]) & (common > 1) & (common < room[outer])
    others = grid.constraints[outer[locked]]
    outside = (grid.constraints_of[others] != inner[locked, None, None]).all(axis=2)
    ruled_out = np.zeros(grid.actions, bool)
    ruled_out[others[outside]] = True
    return ruled_out


def _subsets_and_fish(possible: np.ndarray, grid: Grid = STANDARD) -> np.ndarray:
    """If k rows of a slice use only k columns, the other rows cannot use those columns."""
    slices, row_sets = _slices(grid), _row_sets(grid.size)
    used = row_sets @ possible[slices] > 0  # (slices, row sets, columns)
    closed = used.sum(axis=2) == row_sets.sum(axis=1)
    taken = (1 - row_sets).T @ (used & closed[:, :, None]) > 0  # (slices, rows, columns)
    ruled_out = np.zeros(grid.actions, bool)
    ruled_out[slices[taken]] = True
    return ruled_out


@lru_cache
def _slices(grid: Grid) -> np.ndarray:
    """Squares of candidates in which each row and each column holds exactly one.

    They are a unit's cells against digits (subsets), and a digit's rows against columns (fish),
    both ways round.
    """
    by_unit = grid.constraints[grid.cells :].reshape(-1, *grid.shape)
    by_digit = np.arange(grid.actions).reshape(-1, *grid.shape).transpose(2, 0, 1)
    slices = np.concatenate([by_unit, by_digit])
    return np.concatenate([slices, slices.swapaxes(1, 2)])


@lru_cache
def _row_sets(size: int) -> np.ndarray:
    """Every pair and triple of rows, as ones and zeros: (sets, size)."""
    sets = [*combinations(range(size), 2), *combinations(range(size), 3)]
    return np.array([[row in rows for row in range(size)] for rows in sets], np.float32)
