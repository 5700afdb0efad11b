"""`minesweeper-exact`: the exact mine probabilities as a player."""

import numpy as np

from gridq.evaluation.ties import random_argmax
from gridq.minesweeper.player import Mines, MinesweeperAgent, hidden_cells
from gridq.minesweeper.rules import FirstClick, neighbours
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities, rough_risks


class ExactAgent(MinesweeperAgent):
    """Opens the cell with the lowest exact mine probability; among equals, the one with the
    fewest neighbours, so it starts in a corner."""

    aid = "a solver: exact mine probabilities"
    discount = 0.0  # minus a cell's risk is what the click itself is expected to pay

    def values(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        """Told that the first click is spared, it sees no risk on an untouched board."""
        values = super().values(boards, mines)
        if first_click in ("safe", "zero"):
            values[~np.isnan(values).any(axis=1)] = 0
        return values

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        plans: list[list[int]] = []
        guesses = {}
        for number, (board, total) in enumerate(zip(boards, mines, strict=True)):
            position = Position(board)
            safe = [cell for cell, mine in position.known.items() if not mine]
            if not safe:
                risks = self.risks(position, int(total))
                safe = np.flatnonzero(risks == 0).tolist()
                if not safe:
                    guesses[number] = risks
            plans.append(safe)
        if guesses:
            numbers = list(guesses)
            cells = self.guess(boards[numbers], mines[numbers], np.stack(list(guesses.values())))
            for number, cell in zip(numbers, cells.tolist(), strict=True):
                plans[number] = [cell]
        return plans

    def guess(self, boards: np.ndarray, mines: np.ndarray, risks: np.ndarray) -> np.ndarray:
        """(N,) cells for boards without a safe one; `risks` is (N, H * W)."""
        lowest = risks <= np.nanmin(risks, axis=1, keepdims=True) + 1e-12
        touching = np.array([len(cells) for cells in neighbours(*boards.shape[1:])])
        return random_argmax(np.broadcast_to(-touching, risks.shape), lowest, self.rng)

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        risks = [self.risks(Position(b), int(m)) for b, m in zip(boards, mines, strict=True)]
        return -np.reshape(risks, hidden_cells(boards).shape)

    def risks(self, position: Position, mines: int) -> np.ndarray:
        """(H * W,) exact where that can be had in time, else by each cell's worst number."""
        try:
            return mine_probabilities(position, mines).ravel()
        except TooHardError:
            return rough_risks(position, mines)
