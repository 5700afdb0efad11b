"""Random full boards, and puzzles with exactly one solution."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gridq._support.compiled import compiled
from gridq.sudoku.grid import ACTIONS, CELLS, UNITS
from gridq.sudoku.puzzles.solver import (
    ALL_DIGITS,
    NO_PREFERENCE,
    propagate,
    search,
    to_masks,
    write_digits,
)

KEPT = (28, 50)  # the commonest and the most: games are won and lost between these
_PEERS = np.array([np.unique(UNITS[np.equal(UNITS, cell).any(axis=1)]) for cell in range(CELLS)])


def full_board(rng: np.random.Generator) -> np.ndarray:
    """A random valid board, (81,). Not exactly uniform over all boards."""
    return search(np.full(CELLS, ALL_DIGITS, np.int16), rng.random(ACTIONS), 1)[0]


def partial_board(rng: np.random.Generator) -> np.ndarray:
    """A full board with a random share of its cells emptied, so that it can be won: (81,)."""
    kept = rng.permutation(CELLS) < int(rng.triangular(0, *KEPT))
    return full_board(rng) * kept


def make_puzzle(solution: np.ndarray, rng: np.random.Generator, clues: int = 0) -> np.ndarray:
    """Remove clues in random order while one solution remains, down to `clues`: (81,)."""
    puzzle = np.array(solution, dtype=np.int8).ravel()
    _remove_clues(puzzle, rng.permutation(CELLS), clues, NO_PREFERENCE)
    return puzzle


def after_forced_moves(puzzle: np.ndarray) -> np.ndarray:
    """A solvable puzzle at the point where no move is forced any more: (81,)."""
    board = np.array(puzzle, dtype=np.int8).ravel()
    masks = to_masks(board)
    propagate(masks)
    write_digits(masks, board)
    return board


def stuck_puzzle(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A minimal puzzle that forced moves alone do not solve, and its solution: (81,) each."""
    while True:
        if found := _attempt(rng.random(ACTIONS), rng.permutation(CELLS)):
            return found


def stuck_puzzles(
    rng: np.random.Generator, count: int, threads: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """What `count` calls of `stuck_puzzle` would give, made on several threads."""
    with ThreadPoolExecutor(threads) as pool:
        while count > 0:
            # No more attempts than puzzles are missing, so `rng` ends in the same state too.
            draws = [(rng.random(ACTIONS), rng.permutation(CELLS)) for _ in range(min(count, 1000))]
            for found in filter(None, pool.map(lambda drawn: _attempt(*drawn), draws)):
                count -= 1
                yield found


def _attempt(preference: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    solution = search(np.full(CELLS, ALL_DIGITS, np.int16), preference, 1)[0]
    puzzle = solution.copy()
    _remove_clues(puzzle, order, 0, NO_PREFERENCE)
    return None if after_forced_moves(puzzle).all() else (puzzle, solution)


@compiled
def _remove_clues(
    puzzle: np.ndarray, order: np.ndarray, clues: int, preference: np.ndarray
) -> None:
    left = CELLS
    for cell in order:
        if left <= clues:
            return
        digit, puzzle[cell] = puzzle[cell], 0
        masks = to_masks(puzzle)
        for peer in _PEERS[cell]:  # often this alone decides the cell, and saves a search
            if puzzle[peer]:
                masks[cell] &= ~masks[peer]
        masks[cell] &= ~(1 << (digit - 1))  # a second solution would have another digit here
        if masks[cell] and len(search(masks, preference, 1)):
            puzzle[cell] = digit
        else:
            left -= 1
