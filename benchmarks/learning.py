"""The time to win 74% on beginner: our quickest recipes against Stable-Baselines3's DQN."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

from benchmarks.common import print_markdown, run_parts
from benchmarks.peer import train_peer
from gridq import load_agent
from gridq.config.parsing import with_overrides
from gridq.config.recipes import find_config, make_recipe
from gridq.evaluation.rollout import outcomes
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Agent
from gridq.runs.train import train

GOAL, GAMES, SEEDS = 0.74, 1000, 4
ONLY_TRAINING = {"validation.times": 1, "validation.games": 1, "trainer.accelerator": "cpu"}
# Each config with its first budget.
OURS = {"minesweeper-hindsight-sprint": 34, "minesweeper-dqn-sprint": 80}
# The quickest of the peer's set-ups that were tried; docs/speed.md lists them.
PEER_CONFIG, PEER_STEPS = "minesweeper-dqn-plain", 600
PEER = {"game.board": "7x7/6", "game.extra_mines": 4, "network.channels": 16, "network.rounds": 3}
PEER |= {"learning.learning_rate": 1.2e-2, "learning.target_update_interval": 100}

Trained = tuple[Agent, float]


def recipe_of(config: str, settings: dict[str, Any]) -> Any:
    return make_recipe(with_overrides(find_config(config).settings, settings))


def train_ours(config: str, settings: dict[str, Any]) -> Trained:
    """The seconds run from the first move to the last update, logging and saving included."""
    with contextlib.redirect_stderr(io.StringIO()):
        run = train(config, ONLY_TRAINING | settings)
    return load_agent(run.folders.best), run.progress.seconds


def reaches_goal(agent: Agent) -> bool:
    task, losses = MinesweeperTask(Board.parse("beginner"), "validation"), 0
    for outcome in outcomes(task, agent, range(GAMES)):
        losses += not outcome.won
        if losses > GAMES - round(GOAL * GAMES):
            return False
    return True


def time_to_goal(
    trainer: Callable[[dict[str, Any]], Trained], steps: int, seed: int
) -> tuple[int, float]:
    """The updates and seconds of the first budget that reaches the goal.

    Both sides decay their rate over the budget, so each budget is a run of its own.
    """
    while True:
        agent, seconds = trainer({"steps": steps, "seed": seed})
        if reaches_goal(agent):
            return steps, seconds
        steps = steps * 4 // 3


def rows() -> Iterator[list[object]]:
    def peer(budget: dict[str, Any]) -> Trained:
        return train_peer(recipe_of(PEER_CONFIG, PEER | budget))

    ratios = []
    for seed in range(SEEDS):
        theirs = time_to_goal(peer, PEER_STEPS, seed)
        ours = [time_to_goal(partial(train_ours, name), OURS[name], seed) for name in OURS]
        ratios.append([theirs[1] / seconds for _, seconds in ours])
        peers, *spent = (
            f"{seconds:.2f} s, {steps:,} updates" for steps, seconds in [theirs, *ours]
        )
        yield [seed, peers, *(f"{a} ({b:.1f})" for a, b in zip(spent, ratios[-1], strict=True))]
    yield ["median", "", *(f"({median(column):.1f})" for column in zip(*ratios, strict=True))]


def learning() -> None:
    header = ["seed", "Stable-Baselines3", *(f"{name} (times less)" for name in OURS)]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        print_markdown(header, rows())


if __name__ == "__main__":
    run_parts(__doc__, {"learning": learning})
