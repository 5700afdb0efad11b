"""Getting a Sudoku finished: the agent that suits it, and the search for when that one fails."""

from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.sudoku.grid import Grid
from gridq.tools.page.sudoku_words import BUDGET, in_order
from gridq.tools.puzzles.solving import verdict

FILLER, SOLVER, SEARCH = "sudoku-selfplay", "sudoku-hindsight", "sudoku-search"
SOLVER_GRIDS = ("4x4", "6x6", "8x8", "9x9", "10x10")  # on the others it often reaches a dead end


def suited_agent(givens: np.ndarray, grid: Grid) -> str:
    """One network has learned to fill open boards, and the other to find a single solution."""
    if verdict(givens, grid, BUDGET).status == "several":
        return FILLER
    return SOLVER if grid.name in SOLVER_GRIDS else SEARCH


def finish(
    board: np.ndarray, givens: np.ndarray, order: list[int], own: list[int], grid: Grid
) -> dict[str, Any]:
    """The moves to a solution, as one step of the page's game. The boards are (size, size).

    It keeps each of the player's `own` cells that it can, and then the agents' cells in `order`,
    up to the first that it cannot.
    """
    found = verdict(givens, grid)
    if (solution := found.solution) is None:
        raise InputError(f"the search cannot finish this puzzle: {found.message}")
    kept, replaced = givens, 0
    for cell in in_order(board, givens, own + order):
        tried = kept.copy()
        tried.flat[cell] = board.flat[cell]
        agrees = solution.flat[cell] == board.flat[cell]
        if (other := solution if agrees else verdict(tried, grid, BUDGET).solution) is not None:
            kept, solution = tried, other
        elif cell in own:
            replaced += 1
        else:
            break
    played = {"agent": SEARCH, "strict": True, "refused": [], "reward": 0}
    moves = [
        played | {"cell": cell, "digit": int(solution.flat[cell])}
        for cell in np.flatnonzero(solution != board).tolist()
    ]
    return {"search": moves, "replaced": replaced}
