"""The backtracking solver as an agent, so that it can be watched and compared."""

import numpy as np

from gridq.sudoku.agents import SudokuAgent, on_grid
from gridq.sudoku.grid import Grid
from gridq.sudoku.rules import legal_moves


class SearchAgent(SudokuAgent):
    """Finds a solution before each move, and plays one of its digits.

    Those digits have the value 1, and every other legal move has 0.
    """

    aid = "a solver: it backtracks before each move"

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        from gridq.sudoku.puzzles.solver import first_solutions  # Numba is slow to import

        boards, grid = on_grid(boards, grid)
        found, _ = first_solutions(boards.reshape(-1, grid.cells), grid)
        right = (found[:, :, None] == np.arange(1, grid.size + 1)).reshape(-1, grid.actions)
        return np.where(legal_moves(boards, grid), right, np.nan)
