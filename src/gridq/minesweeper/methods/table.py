"""The method `table`. With the default settings it is the reference, and trains a plain `QTable`.

Four more settings make it a `TunedTable`. docs/agents.md gives the reasons for them.
"""

import random
from typing import Any, ClassVar, Literal

from pydantic import Field

from gridq.minesweeper.recipe import OnBoards
from gridq.minesweeper.rules import LARGEST_REWARD
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.table import QTable
from gridq.minesweeper.tabular.training import TableTraining, restore
from gridq.minesweeper.tabular.tuned import TunedTable
from gridq.protocols import Agent, PlainTraining
from gridq.settings import PlainRecipe, Recipe, Section, needing


class TableSettings(Section):
    learning_rate: float = Field(default=0.1, gt=0, le=1, description="step of each update")
    gamma: float = Field(default=0.1, ge=0, le=1, description="discount")
    greedy_start: float = Field(
        default=0.1, ge=0, le=1, description="chance of the BEST action: the original's epsilon"
    )
    greedy_increase: float = Field(default=0.01, ge=0, le=1, description="added at each stage")
    greedy_stages: int = Field(default=90, ge=1, description="equal parts of the run")
    symmetries: bool = Field(
        default=False, description="one entry for a window's eight flips and rotations"
    )
    start_value: float = Field(
        default=0.0, ge=-LARGEST_REWARD, le=LARGEST_REWARD, description="of a move not yet tried"
    )
    average: bool = Field(
        default=False, description="a value is the mean of its targets, with no learning rate"
    )
    window: Literal[3, 5] = Field(default=3, description="the side of a window, in cells")


class Table(OnBoards, PlainRecipe):
    step_is_game: ClassVar[bool] = True

    table: TableSettings = TableSettings()

    def unused(self) -> dict[str, str]:
        return super().unused() | needing(
            (False, "a player that clicks open cells, as no table does", "game.rewards.repeat"),
            (not self.table.average, "no table.average", "table.learning_rate"),
        )

    def make_table(self, weights: dict[str, Any] | None) -> QTable:
        """An empty one, or one with these `weights`."""
        own = self.table
        table = QTable(random.Random(), own.learning_rate, own.gamma)
        if own.window != table.side or own.symmetries or own.start_value or own.average:
            changes = own.model_dump(include={"window", "symmetries", "start_value", "average"})
            table = TunedTable(table.rng, own.learning_rate, own.gamma, **changes)
        table.rewards = self.game.rewards.parsed()
        if weights:
            restore(table, weights)
        return table

    def make_training(
        self, weights: dict[str, Any] | None, state: dict[str, Any] | None
    ) -> PlainTraining:
        schedule = self.table.greedy_start, self.table.greedy_increase, self.table.greedy_stages
        return TableTraining(
            self.make_table(weights), self.game.parsed(), schedule, self.seed, state
        )

    def load_agent(self, weights: dict[str, Any], seed: int, custom: type | None) -> Agent:
        return TableAgent(self.make_table(weights), seed)

    def on_own_boards(self) -> Recipe | None:
        if self.game.parsed() == self.validation_board():
            return None
        validation = self.validation.model_copy(update={"board": self.game.board})
        return self.model_copy(update={"validation": validation})
