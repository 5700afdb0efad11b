"""A Q-table as a player."""

import random
from copy import copy

import numpy as np

from gridq.minesweeper.player import MinesweeperAgent, hidden_cells
from gridq.minesweeper.tabular.table import QTable


class TableAgent(MinesweeperAgent):
    """Plays greedily by a table, which it never changes."""

    def __init__(self, table: QTable, seed: int = 0) -> None:
        self.table = copy(table)  # with the same values, but a generator of its own
        self.table.rng = random.Random(seed)
        self.discount, self.rewards = table.gamma, table.rewards

    def reseed(self, seed: int) -> None:
        self.table.rng.seed(seed)

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        return [[self.table.play(board.ravel().tolist(), *board.shape)] for board in boards]

    def prefer(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """Its values. Where it knows no window at all, every hidden cell is as good as another."""
        values = self.judge(boards, mines)
        return np.where(np.isnan(values).all(axis=1, keepdims=True), self.table.start_value, values)

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """A cell's value is the best that any known window gives it."""
        values = np.full(hidden_cells(boards).shape, np.nan)
        for row, board in zip(values, boards, strict=True):
            for key, cells in self.table.states(board.ravel().tolist(), *board.shape):
                for cell, value in zip(cells, self.table.q.get(key, ()), strict=False):
                    if value > -np.inf:
                        row[cell] = np.fmax(row[cell], value)
        return values
