"""Random full boards, and puzzles with exactly one solution. Boards are flat: (cells,)."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from gridq._support.compiled import compiled
from gridq.errors import InputError
from gridq.sudoku.grid import NAMES, STANDARD, Grid, as_grid, grid_of
from gridq.sudoku.puzzles.solver import (
    BUDGET,
    OutOfBudget,
    Tables,
    backtrack,
    masks_of,
    propagate,
    search,
    tables,
    to_masks,
    write_digits,
)

KEPT = (28, 50)  # of 81 cells, the commonest and the most: games are won and lost between these
# Above 9x9 it can take minutes to prove that a clue can go, so a clue stays if this is not enough.
REMOVAL_BUDGET = 100
SMALLEST_STUCK = 6  # forced moves solve the puzzles of a smaller grid
ATTEMPTS = 5000  # at a stuck puzzle, before a grid is taken to have none


def full_board(rng: np.random.Generator, grid: Grid | str | None = None) -> np.ndarray:
    """A random valid board. Not exactly uniform over all boards."""
    grid = as_grid(grid)
    return _preferred_board(rng.random(grid.actions), grid)


@lru_cache
def check_fillable(grid: Grid) -> None:
    """Refuse a user's own units if they allow no full board, as every game would be lost."""
    if grid.name not in NAMES:
        with suppress(OutOfBudget):  # then there may be one
            _preferred_board(np.zeros(grid.actions), grid)


def partial_board(rng: np.random.Generator, grid: Grid | str | None = None) -> np.ndarray:
    """A full board with a random share of its cells emptied, so that it can be won."""
    grid = as_grid(grid)
    kept = rng.permutation(grid.cells) < int(
        rng.triangular(0, *KEPT) * (grid.cells / STANDARD.cells)
    )
    return full_board(rng, grid) * kept


def make_puzzle(
    solution: np.ndarray, rng: np.random.Generator, clues: int = 0, grid: Grid | str | None = None
) -> np.ndarray:
    """Remove clues in random order while one solution remains, down to `clues`.

    Up to 9x9 the result is minimal if `clues` is 0: no further clue can go.
    """
    grid = grid_of(solution, grid)
    return _with_clues_removed(solution, rng.permutation(grid.cells), clues, grid)


def after_forced_moves(puzzle: np.ndarray, grid: Grid | str | None = None) -> np.ndarray:
    """A solvable puzzle at the point where no move is forced any more."""
    board = np.array(puzzle, dtype=np.int8).ravel()
    masks = to_masks(board)
    propagate(masks, grid)
    write_digits(masks, board)
    return board


def stuck_puzzle(
    rng: np.random.Generator, grid: Grid | str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A puzzle from `make_puzzle` that forced moves alone do not solve, and its solution.

    A grid smaller than 6x6 has next to none, so there it is any puzzle from `make_puzzle`.
    """
    grid = as_grid(grid)
    for _ in range(ATTEMPTS):
        if found := _attempt(*_draws(rng, grid), grid):
            return found
    raise _none_stuck(grid)


def stuck_puzzles(
    rng: np.random.Generator, count: int, threads: int, grid: Grid | str | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """What `count` calls of `stuck_puzzle` would give, made on several threads."""
    grid, failed = as_grid(grid), 0
    with ThreadPoolExecutor(threads) as pool:
        while count > 0:
            # No more attempts than puzzles are missing, so `rng` ends in the same state too.
            draws = [(*_draws(rng, grid), grid) for _ in range(min(count, 1000))]
            for found in pool.map(lambda drawn: _attempt(*drawn), draws):
                failed = 0 if found else failed + 1
                if failed == ATTEMPTS:
                    raise _none_stuck(grid)
                if found:
                    count -= 1
                    yield found


def _none_stuck(grid: Grid) -> InputError:
    return InputError(f"forced moves solved all {ATTEMPTS:,} puzzles made on {grid.name}")


def _draws(rng: np.random.Generator, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(grid.actions), rng.permutation(grid.cells)


def _attempt(
    preference: np.ndarray, order: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray] | None:
    solution = _preferred_board(preference, grid)
    puzzle = _with_clues_removed(solution, order, 0, grid)
    too_easy = grid.size >= SMALLEST_STUCK and after_forced_moves(puzzle, grid).all()
    return None if too_easy else (puzzle, solution)


def _preferred_board(preference: np.ndarray, grid: Grid) -> np.ndarray:
    try:
        found = search(to_masks(np.zeros(grid.cells)), preference, 1, grid)
    except OutOfBudget as error:
        raise OutOfBudget(f"found no full board of the grid {grid.name}: {error}") from None
    if not len(found):
        raise InputError(f"the grid {grid.name} has no full board: check its units")
    return found[0]


def _with_clues_removed(
    solution: np.ndarray, order: np.ndarray, clues: int, grid: Grid
) -> np.ndarray:
    puzzle = np.array(solution, dtype=np.int8).ravel()
    budget = BUDGET if grid.size <= 9 else REMOVAL_BUDGET
    _remove_clues(puzzle, order, clues, _peers(grid), tables(grid), budget)
    return puzzle


@lru_cache
def _peers(grid: Grid) -> np.ndarray:
    """(cells, most): the cells that share a unit with each cell, repeated to fill the row."""
    peers = [np.unique(grid.unit_cells[list(units)]) for units in grid.units_of]
    return np.array([np.resize(cells, max(map(len, peers))) for cells in peers], np.uint8)


@compiled
def _remove_clues(
    puzzle: np.ndarray, order: np.ndarray, clues: int, peers: np.ndarray, grid: Tables, budget: int
) -> None:
    left, size = len(puzzle), grid.units.shape[1]
    no_preference = np.zeros(left * size)
    for cell in order:
        if left <= clues:
            return
        digit, puzzle[cell] = puzzle[cell], 0
        masks = masks_of(puzzle, size)
        for peer in peers[cell]:  # often this alone decides the cell, and saves a search
            if puzzle[peer]:
                masks[cell] &= ~masks[peer]
        masks[cell] &= ~(1 << (digit - 1))  # a second solution would have another digit here
        if masks[cell]:
            limit: Any = np.int64(1)  # a literal would make Numba compile `backtrack` once more
            found, finished = backtrack(masks, no_preference, limit, grid, budget)
            if len(found) or not finished:
                puzzle[cell] = digit
                continue
        left -= 1
