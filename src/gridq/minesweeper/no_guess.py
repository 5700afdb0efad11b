"""Boards that logic alone clears from their opening, so that every loss is the player's own.

A layout is drawn at random, opened at one of its zeros, and kept only if a solver then finishes it
by opening cells that the numbers and the mine total prove safe. Nothing is moved to make a layout
work, so the boards are ordinary ones, less those that need luck.
"""

from functools import lru_cache
from itertools import islice

import numpy as np

from gridq._support.compiled import compiled
from gridq.errors import InputError
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.solvers.counting import (
    CLEAR,
    SETTLED,
    UNKNOWN,
    around,
    count,
    deduce,
    settle,
)

WORK = 25_000_000  # for one count; a layout that needs more is passed over
# A size is refused unless FOUND of its first TRIES layouts work. Large ones get fewer tries.
FOUND, TRIES, TRIED_CELLS = 3, 3000, 1_500_000


def no_guess_game(board: Board, rng: np.random.Generator) -> Minesweeper:
    """A game whose opening has been made for the player, and which still has a move to make."""
    check_possible(board)
    while not (layout := _try_layout(board, rng)):
        pass
    mines, opening = layout
    game = Minesweeper(board, mines)
    game.step(opening)
    game.score = 0
    return game


def check_possible(board: Board) -> None:
    """Refuse a board by a fixed sample, so that no evaluation fails or hangs halfway through."""
    if not _common_enough(board):
        raise InputError(
            f"{board} boards can almost never be cleared without a guess, "
            "or else the opening clears them: try another number of mines, or a larger board"
        )


@lru_cache(maxsize=64)
def _common_enough(board: Board) -> bool:
    rng, tries = np.random.default_rng(0), min(TRIES, TRIED_CELLS // board.cells)
    layouts = filter(None, (_try_layout(board, rng) for _ in range(tries)))
    return len(list(islice(layouts, FOUND))) == FOUND


def _try_layout(board: Board, rng: np.random.Generator) -> tuple[list[int], int] | None:
    """The mines and the opening of one random layout, or None if it will not do."""
    rows, columns = board.rows, board.columns
    mines = rng.permutation(board.cells)[: board.mines]
    grid = np.zeros((rows + 2, columns + 2), np.int8)  # with the border that `counting` expects
    grid[mines // columns + 1, mines % columns + 1] = 1
    nearby = grid[:-2] + grid[1:-1] + grid[2:]
    zeros = np.flatnonzero(nearby[:, :-2] + nearby[:, 1:-1] + nearby[:, 2:] == 0)
    if not len(zeros):
        return None
    opening = int(rng.choice(zeros))
    state = np.full_like(grid, SETTLED)
    state[1:-1, 1:-1] = UNKNOWN
    state[opening // columns + 1, opening % columns + 1] = CLEAR
    if not _logic_clears(state.ravel(), grid.ravel(), columns + 2):
        return None
    return mines.tolist(), opening


@compiled
def _logic_clears(state: np.ndarray, is_mine: np.ndarray, stride: int) -> bool:
    """Play from a `counting` state. `is_mine` only supplies the numbers of the cells opened."""
    mines = int(is_mine.sum())
    safe_left = (state != SETTLED).sum() - mines
    safe_left -= _open_cleared(state, is_mine, stride)
    if not safe_left:
        return False  # the opening left nothing to play
    while safe_left:
        mines = deduce(state, stride, mines)
        opened = _open_cleared(state, is_mine, stride)
        if not opened:  # single numbers prove nothing, so count the layouts
            counted = count(state, stride, mines, np.array([WORK]))
            if not np.isfinite(counted.log_layouts):
                return False
            mines = settle(state, stride, mines, counted)
            opened = _open_cleared(state, is_mine, stride)
        if not opened:
            return False
        safe_left -= opened
    return True


@compiled
def _open_cleared(state: np.ndarray, is_mine: np.ndarray, stride: int) -> int:
    """Open the cells that are proven safe, and spread from zeros. Returns how many opened."""
    waiting, opened = list(np.flatnonzero(state == CLEAR)), 0
    while waiting:
        cell, shown, needed = waiting.pop(), 0, 0
        for step in around(stride):
            shown += is_mine[cell + step]
            needed += is_mine[cell + step] * (state[cell + step] == UNKNOWN)
        state[cell], opened = needed, opened + 1
        for step in around(stride):
            if not shown and state[cell + step] == UNKNOWN:
                state[cell + step] = CLEAR
                waiting.append(cell + step)
    return opened
