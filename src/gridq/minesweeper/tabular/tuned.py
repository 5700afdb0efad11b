"""The reference table with four optional changes. docs/agents.md gives the reasons."""

import random

from gridq.minesweeper.rules import Minesweeper
from gridq.minesweeper.tabular.table import QTable
from gridq.minesweeper.tabular.windows import State, twins


class TunedTable(QTable):
    def __init__(
        self,
        rng: random.Random,
        learning_rate: float,
        gamma: float,
        window: int,
        symmetries: bool,
        start_value: float,
        average: bool,
    ) -> None:
        super().__init__(rng, learning_rate, gamma)
        self.side, self.symmetries = window, symmetries
        self.start_value, self.average = start_value, average
        self.tries: dict[str, list[int]] = {}  # per value; only averaged updates count these

    def look(self, game: Minesweeper) -> list[State]:
        if self.side == 3:
            return super().look(game)
        # Larger windows are too many to store, so one joins the table only when it is updated.
        return self.states(game.view, game.board.rows, game.board.columns)

    def update(self, key: str, action: int, reward: float, future: float) -> None:
        values = self.q.setdefault(key, self.values(key))
        for place in twins(key, action) if self.symmetries else [action]:
            rate = self.learning_rate
            if self.average:
                tries = self.tries.setdefault(key, [0] * len(values))
                tries[place] += 1
                rate = 1 / (tries[place] + 1)  # the starting value counts as one target
            values[place] += rate * (reward + self.gamma * future - values[place])
        self.updates[key] = self.updates.get(key, 0) + 1
