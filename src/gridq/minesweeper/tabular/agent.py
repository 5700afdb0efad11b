"""A Q-table as a player."""

import random
from copy import copy

import numpy as np

from gridq.minesweeper.agents import MinesweeperAgent, hidden_cells
from gridq.minesweeper.tabular.table import QTable, Table


class TableAgent(MinesweeperAgent):
    """Plays greedily by a table, which it never changes. Bare values make a reference table."""

    def __init__(self, q: Table | QTable, seed: int = 0) -> None:
        if isinstance(q, QTable):
            self.table = copy(q)  # with the same values, but a generator of its own
            self.table.rng = random.Random(seed)
        else:
            self.table = QTable(random.Random(seed))
            self.table.q = q

    def reseed(self, seed: int) -> None:
        self.table.rng.seed(seed)

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        return [[self.table.play(board.ravel().tolist(), *board.shape)] for board in boards]

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """A cell's value is the best that any known window gives it."""
        values = np.full(hidden_cells(boards).shape, np.nan)
        for row, board in zip(values, boards, strict=True):
            for key, cells in self.table.states(board.ravel().tolist(), *board.shape):
                for cell, value in zip(cells, self.table.q.get(key, ()), strict=False):
                    if value > -np.inf:
                        row[cell] = np.fmax(row[cell], value)
        return values
