"""Lights Out on 3x3, as a third game for gridq.

Observation: (3, 3), 1 for a light that is on. Action: the cell to press, which flips it and its
four neighbours. Reward: 1 when all lights are out, which ends the game.
"""

from pathlib import Path

from gridq.games import Game, Named, Option

from .agents import RandomPresser
from .recipe import LightsOutRecipe
from .task import LightsOutTask

GAME = Game(
    name="lights-out",
    recipes={"lights-out": LightsOutRecipe},  # by the `kind` in a config
    task=lambda split, seed, games, **options: LightsOutTask(split, seed, **options),
    # `--presses 2` or `presses=2` in evaluate, compare and watch
    options=(Option("presses", "Lights Out boards this far from won", int, (1, 2, 3, 4, 5)),),
    agents={"lights-out-random": Named("baseline: any cell", RandomPresser)},
    configs=Path(__file__).parent / "configs",
)
