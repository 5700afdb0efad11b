"""An exact solver for any grid, compiled by Numba.

Inside, a board is one bit mask for each cell: bit d - 1 is set while digit d is possible there.
A search has a budget, counted in the positions that it looks at, so it always ends, and it ends
the same way on every machine.
"""

from functools import lru_cache
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from gridq._support.compiled import compiled
from gridq.errors import InputError
from gridq.sudoku.grid import Grid, as_grid, grid_of

BUDGET = 2_000_000  # positions; the hardest known 9x9 puzzles take a few thousand
OUT_OF_BUDGET = -1  # in place of a number of solutions
NO_FAILURE = -1
_EVERY_UNIT = -1  # as a set of bits


class OutOfBudget(InputError):
    """The search stopped before it knew the answer. The puzzle may well have a solution."""


class Tables(NamedTuple):
    """A grid as compiled code takes it. Unsigned indices spare Numba a test for negative ones."""

    units: np.ndarray  # (units, size) cells
    units_of: np.ndarray  # (cells,) with bit u set if the cell is in unit u


@lru_cache
def tables(grid: Grid) -> Tables:
    bits = np.array([sum(1 << unit for unit in units) for units in grid.units_of], np.uint64)
    return Tables(grid.unit_cells.astype(np.uint8), bits.view(np.int64))


def solutions(
    puzzle: np.ndarray,
    preference: np.ndarray | None = None,
    grid: Grid | str | None = None,
    budget: int = BUDGET,
) -> np.ndarray:
    """No solution, the only one, or two of several: (0, 1 or 2, size, size).

    puzzle: (size, size) or flat, with 0 for an empty cell.
    preference: (actions,). Where the search must guess, it tries the highest candidate first.
    grid: a name or a Grid. The default is the plain grid of the puzzle's size.
    budget: the most positions to look at. If they are not enough, it raises OutOfBudget.
    """
    grid = grid_of(puzzle, grid)
    if not np.isin(puzzle, range(grid.size + 1)).all():
        raise InputError(f"a puzzle holds the numbers 1 to {grid.size}, and 0 for an empty cell")
    return search(to_masks(puzzle), preference, 2, grid, budget).reshape(-1, *grid.shape)


def first_solutions(
    puzzles: np.ndarray, grid: Grid | str | None = None, budget: int = BUDGET
) -> tuple[np.ndarray, np.ndarray]:
    """(N, cells) puzzles -> a solution of each, (N, cells), and how many it has, (N,).

    That count is 0, 1, 2 for several, or OUT_OF_BUDGET. A board is empty if none was found.
    """
    puzzles = np.array(puzzles, np.int8, order="C")
    grid = as_grid(grid, isqrt(puzzles.shape[1]))
    boards, counts = np.zeros_like(puzzles), np.zeros(len(puzzles), np.int8)
    _solve_each(puzzles, np.zeros(grid.actions), tables(grid), budget, boards, counts)
    return boards, counts


def search(
    masks: np.ndarray,
    preference: np.ndarray | None,
    limit: int,
    grid: Grid | str | None = None,
    budget: int = BUDGET,
) -> np.ndarray:
    """Up to `limit` solutions from (cells,) masks: (found, cells). Otherwise as `solutions`."""
    grid = grid_of(masks, grid)
    liked = np.zeros(grid.actions) if preference is None else np.array(preference, np.float64)
    if liked.shape != (grid.actions,):
        raise InputError(f"a preference has {grid.actions} numbers, one for each action")
    found, finished = backtrack(np.array(masks, np.int32), liked, limit, tables(grid), budget)
    if not finished:
        raise OutOfBudget(f"the search gave up after {budget:,} positions")
    return found


def to_masks(board: np.ndarray) -> np.ndarray:
    """A board of any shape -> (cells,) masks."""
    return masks_of(np.array(board, np.int8).ravel(), isqrt(np.size(board)))


def propagate(masks: np.ndarray, grid: Grid | str | None = None) -> int:
    """Play all forced moves in place. Returns a constraint that cannot be met, or NO_FAILURE."""
    return _propagate(masks, _EVERY_UNIT, tables(grid_of(masks, grid)))


@compiled
def masks_of(board: np.ndarray, size: int) -> np.ndarray:
    masks = np.empty(len(board), np.int32)
    for cell in range(len(board)):
        masks[cell] = 1 << (board[cell] - 1) if board[cell] else (1 << size) - 1
    return masks


@compiled
def write_digits(masks: np.ndarray, board: np.ndarray) -> None:
    """Fill `board` with the digit of each decided cell, and 0 elsewhere."""
    for cell in range(len(board)):
        board[cell] = 0
        for digit in range(16):
            if masks[cell] == 1 << digit:
                board[cell] = digit + 1


@compiled
def _solve_each(
    puzzles: np.ndarray,
    preference: np.ndarray,
    grid: Tables,
    budget: int,
    boards: np.ndarray,
    counts: np.ndarray,
) -> None:
    limit: Any = np.int64(2)  # a literal would make Numba compile `backtrack` once more
    for at in range(len(puzzles)):
        masks = masks_of(puzzles[at], grid.units.shape[1])
        found, finished = backtrack(masks, preference, limit, grid, budget)
        counts[at] = len(found) if finished else OUT_OF_BUDGET
        for cell in range(len(masks) if len(found) else 0):
            boards[at, cell] = found[0, cell]


@compiled
def _propagate(masks: np.ndarray, changed: int, grid: Tables) -> int:
    """`changed` has a bit for each unit that may have a forced move. The others are skipped."""
    size = grid.units.shape[1]
    if size == 9:  # Numba compiles a copy for the literal, whose unrolled loops save a quarter
        return _propagate_at_size(masks, changed, grid, 9)
    return _propagate_at_size(masks, changed, grid, size)


@compiled
def _propagate_at_size(masks: np.ndarray, changed: int, grid: Tables, size: int) -> int:
    units, units_of = grid
    all_digits = (1 << size) - 1
    while changed:
        for unit in range(len(units)):
            if not changed >> unit & 1:
                continue
            changed &= ~(1 << unit)
            once = twice = placed = clashing = 0
            for at in range(size):
                mask = masks[units[unit, at]]
                twice |= once & mask
                once |= mask
                decided = mask if mask & (mask - 1) == 0 else 0
                clashing |= placed & decided
                placed |= decided
            broken = clashing | (all_digits & ~once)
            if broken:
                for digit in range(size):
                    if broken >> digit & 1:
                        return len(masks) + unit * size + digit
            if placed == all_digits:
                continue
            for at in range(size):
                cell = units[unit, at]
                mask = masks[cell]
                if mask & (mask - 1):
                    only_here = mask & ~twice
                    left = only_here if only_here else mask & ~placed
                    if left == 0 or only_here & (only_here - 1):
                        return cell
                    changed |= units_of[cell] if left != mask else 0
                    masks[cell] = left
        if len(units) < 64:
            changed &= (1 << len(units)) - 1
    return NO_FAILURE


@compiled
def _tightest(masks: np.ndarray, failures: np.ndarray, units: np.ndarray) -> int:
    """The open constraint with the fewest candidates per past failure; -1 on a full board."""
    size = units.shape[1]
    tightest, tightness = -1, np.inf
    least = 2 / failures[-1]  # none can be tighter
    for cell in range(len(masks)):
        room, mask = 0, masks[cell]
        while mask:
            room, mask = room + 1, mask & (mask - 1)
        if 1 < room < tightness * failures[cell]:
            tightest, tightness = cell, room / failures[cell]
            if tightness <= least:
                return tightest
    for unit in range(len(units) if tightest >= 0 else 0):
        once = twice = 0
        for at in range(size):
            twice |= once & masks[units[unit, at]]
            once |= masks[units[unit, at]]
        for digit in range(size):
            constraint = len(masks) + unit * size + digit
            if twice >> digit & 1 and tightness * failures[constraint] > 2:
                room = 0
                for at in range(size):
                    room += masks[units[unit, at]] >> digit & 1
                if room < tightness * failures[constraint]:
                    tightest, tightness = constraint, room / failures[constraint]
                    if tightness <= least:
                        return tightest
    return tightest


@compiled
def _best_guess(
    masks: np.ndarray, constraint: int, preference: np.ndarray, units: np.ndarray
) -> int:
    """The preferred one of a constraint's candidates."""
    size, guess = units.shape[1], -1
    for at in range(size):
        cell, digit = constraint, at
        if constraint >= len(masks):
            cell, digit = units[(constraint - len(masks)) // size, at], constraint % size
        candidate = cell * size + digit
        if masks[cell] >> digit & 1 and (guess < 0 or preference[candidate] > preference[guess]):
            guess = candidate
    return guess


@compiled
def backtrack(
    masks: np.ndarray, preference: np.ndarray, limit: int, grid: Tables, budget: int
) -> tuple[np.ndarray, bool]:
    """Up to `limit` solutions, (found, cells), and whether the budget was enough.

    A puzzle can hide a small contradiction behind many free choices. So constraints that
    failed before are tried first, and a search that runs long starts again with that knowledge.
    """
    cells, size = len(masks), grid.units.shape[1]
    found = np.empty((limit, cells), np.int8)
    failures = np.ones(cells + grid.units.size + 1)  # the last entry is the largest of the others
    stack = np.empty((cells + 1, cells), np.int32)
    changed = np.empty(cells + 1, np.int64)  # at each depth, the units of the cell last guessed
    patience, any_found = 200, 0
    while budget > 0:
        count = depth = 0
        changed[0] = _EVERY_UNIT
        for cell in range(cells):
            stack[0, cell] = masks[cell]
        for _ in range(min(patience, budget)):
            board = stack[depth]
            failed = _propagate(board, changed[depth], grid)
            tightest = _tightest(board, failures, grid.units) if failed == NO_FAILURE else -1
            if failed != NO_FAILURE:
                failures[failed] += 1
                failures[-1] = max(failures[-1], failures[failed])
                depth -= 1
            elif tightest < 0:
                write_digits(board, found[count])
                count, depth, any_found = count + 1, depth - 1, 1
            else:
                guess = _best_guess(board, tightest, preference, grid.units)
                guessed, digit = guess // size, guess % size
                for cell in range(cells):
                    stack[depth + 1, cell] = board[cell]
                board[guessed] &= ~(1 << digit)  # the way on if the guess fails
                changed[depth] = changed[depth + 1] = grid.units_of[guessed]
                depth += 1
                stack[depth, guessed] = 1 << digit
            if depth < 0 or count == limit:
                return found[:count], True
        budget -= patience
        patience += patience // 2
    return found[:any_found], False
