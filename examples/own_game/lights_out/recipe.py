"""The game's settings, and the parts that training asks for."""

from typing import ClassVar

import torch
from pydantic import Field
from torch import nn

from gridq.settings import Network, NeuralRecipe, Section

from .rules import LightsOutGames
from .task import LightsOutTask


class Perceptron(nn.Sequential):
    def __init__(self, width):
        hidden = [nn.Linear(9, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
        super().__init__(*hidden, nn.Linear(width, 9))

    def forward(self, boards):
        """(batch, 3, 3) -> (batch, 9) Q-values."""
        return super().forward(2 * boards.flatten(1).float() - 1)


class PerceptronSettings(Network):
    name: str = "perceptron"
    width: int = 128  # --network.width on the command line


class GameSettings(Section):
    presses: int = Field(default=3, ge=1, le=5)  # --game.presses, and `presses=` in Gymnasium


class LightsOutRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "lights-out"
    lowest_value: ClassVar[float] = 0.0

    game: GameSettings = GameSettings()
    network: PerceptronSettings = PerceptronSettings()

    def built_in_network(self):
        return Perceptron(self.network.width)

    def example(self):
        return (torch.ones(2, 3, 3, dtype=torch.int8),), 9

    def make_games(self, generator):
        return LightsOutGames(self.replay.games, generator, self.game.presses)

    def task(self, split):
        return LightsOutTask(split, presses=self.game.presses)

    def task_options(self):
        return {"presses": self.game.presses}

    def boards(self):
        return f"boards of up to {self.game.presses} presses"
