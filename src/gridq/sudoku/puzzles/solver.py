"""An exact Sudoku solver, compiled by Numba.

Inside, a board is 81 bit masks: bit d - 1 of a cell is set while digit d is possible there.
"""

from typing import Any

import numpy as np

from gridq._support.compiled import compiled
from gridq.sudoku.grid import ACTIONS, CELLS, CONSTRAINTS, UNITS

ALL_DIGITS = 0b111111111
NO_FAILURE = -1
NO_PREFERENCE = np.zeros(ACTIONS)
# Unsigned indices spare Numba a test for negative ones in the inner loops.
_UNITS = UNITS.astype(np.uint8)
_CELL_OF, _BIT_OF = (CONSTRAINTS // 9).astype(np.uint8), (1 << CONSTRAINTS % 9).astype(np.int16)


def solutions(puzzle: np.ndarray, preference: np.ndarray = NO_PREFERENCE) -> np.ndarray:
    """No solution, the only one, or two of several: (0, 1 or 2, 9, 9).

    Where the search must guess, it tries the candidate with the highest (729,) `preference`.
    """
    masks = to_masks(np.asarray(puzzle, dtype=np.int8).flatten())
    found = search(masks, np.array(preference, dtype=np.float64), 2)
    return found.reshape(-1, 9, 9)


def first_solutions(puzzles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 81) puzzles -> a solution of each, (N, 81), and whether it has 0, 1 or more, (N,)."""
    boards, counts = np.zeros((len(puzzles), CELLS), np.int8), np.zeros(len(puzzles), np.int8)
    _solve_each(np.array(puzzles, np.int8, order="C"), NO_PREFERENCE, boards, counts)
    return boards, counts


@compiled
def _solve_each(
    puzzles: np.ndarray, preference: np.ndarray, boards: np.ndarray, counts: np.ndarray
) -> None:
    limit: Any = np.int64(2)  # a literal would make Numba compile `search` once more
    for at in range(len(puzzles)):
        found = search(to_masks(puzzles[at]), preference, limit)
        counts[at] = len(found)
        for cell in range(CELLS if len(found) else 0):
            boards[at, cell] = found[0, cell]


@compiled
def to_masks(board: np.ndarray) -> np.ndarray:
    masks = np.empty(CELLS, np.int16)
    for cell in range(CELLS):
        masks[cell] = 1 << (board[cell] - 1) if board[cell] else ALL_DIGITS
    return masks


@compiled
def write_digits(masks: np.ndarray, board: np.ndarray) -> None:
    """Fill `board` with the digit of each decided cell, and 0 elsewhere."""
    for cell in range(CELLS):
        board[cell] = 0
        for digit in range(9):
            if masks[cell] == 1 << digit:
                board[cell] = digit + 1


@compiled
def propagate(masks: np.ndarray) -> int:
    """Play all forced moves in place. Returns a constraint that cannot be met, or NO_FAILURE."""
    changed = True
    while changed:
        changed = False
        for unit in range(27):
            once = twice = placed = clashing = 0
            for at in range(9):
                mask = masks[_UNITS[unit, at]]
                twice |= once & mask
                once |= mask
                decided = mask if mask & (mask - 1) == 0 else 0
                clashing |= placed & decided
                placed |= decided
            broken = clashing | (ALL_DIGITS & ~once)
            if broken:
                for digit in range(9):
                    if broken >> digit & 1:
                        return CELLS + unit * 9 + digit
            if placed == ALL_DIGITS:
                continue
            for at in range(9):
                cell = _UNITS[unit, at]
                mask = masks[cell]
                if mask & (mask - 1):
                    only_here = mask & ~twice
                    left = only_here if only_here else mask & ~placed
                    if left == 0 or only_here & (only_here - 1):
                        return cell
                    changed |= left != mask
                    masks[cell] = left
    return NO_FAILURE


@compiled
def _best_guess(masks: np.ndarray, failures: np.ndarray, preference: np.ndarray) -> int:
    """The preferred candidate of the tightest open constraint; -1 on a full board."""
    tightest, tightness = -1, np.inf
    for constraint in range(len(CONSTRAINTS)):
        size = 0
        for at in range(9):
            size += masks[_CELL_OF[constraint, at]] & _BIT_OF[constraint, at] != 0
        if 1 < size < tightness * failures[constraint]:
            tightest, tightness = constraint, size / failures[constraint]
            if tightness <= 2 / failures[-1]:  # none can be tighter
                break
    guess = -1
    if tightest >= 0:
        for candidate in CONSTRAINTS[tightest]:
            possible = masks[candidate // 9] >> candidate % 9 & 1
            if possible and (guess < 0 or preference[candidate] > preference[guess]):
                guess = candidate
    return guess


@compiled
def search(masks: np.ndarray, preference: np.ndarray, limit: int) -> np.ndarray:
    """Up to `limit` solutions, (found, 81), by backtracking.

    A puzzle can hide a small contradiction behind many free choices. So constraints that
    failed before are tried first, and a search that runs long starts again with that knowledge.
    """
    found = np.empty((limit, CELLS), np.int8)
    failures = np.ones(len(CONSTRAINTS) + 1)  # the last entry is the largest of the others
    stack = np.empty((CELLS + 1, CELLS), np.int16)
    patience = 200
    while True:
        count = depth = 0
        for cell in range(CELLS):
            stack[0, cell] = masks[cell]
        for _ in range(patience):
            failed = propagate(stack[depth])
            guess = -1
            if failed != NO_FAILURE:
                failures[failed] += 1
                failures[-1] = max(failures[-1], failures[failed])
            else:
                guess = _best_guess(stack[depth], failures, preference)
                if guess < 0:
                    write_digits(stack[depth], found[count])
                    count += 1
            if guess >= 0:
                for cell in range(CELLS):
                    stack[depth + 1, cell] = stack[depth, cell]
                stack[depth, guess // 9] &= ~(1 << guess % 9)  # the way on if the guess fails
                depth += 1
                stack[depth, guess // 9] = 1 << guess % 9
            else:
                depth -= 1
            if depth < 0 or count == limit:
                return found[:count]
        patience += patience // 2
