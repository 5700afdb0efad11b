"""Any Gymnasium environment with discrete actions, as the rest of gridq sees it.

Observation: the environment's own, flattened, and a mask of the legal actions. Actions count
from 0. The score is the sum of the rewards, and `info["is_success"]` is a win.
"""

from gridq.games import Game, Named, Option, later

GAME = Game(
    name="gym",
    recipes={"gym": {"textbook": "gridq.envs.recipe:GymRecipe"}},
    task=later("gridq.envs.task:make_task"),
    options=(
        Option("env", "a Gymnasium id or FILE.py:CLASS; default: the run's own"),
        Option("max_moves", "an environment's episode is cut short after so many", int),
    ),
    as_trained=("env", "max_moves"),
    agents={"gym-dqn": Named("a network for any Gymnasium environment (--env); not shipped")},
)
