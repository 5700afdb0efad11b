"""`make studies`: the experiments of docs/studies.md. Finished runs are kept and not repeated."""

import contextlib
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.common import print_markdown, run_parts
from benchmarks.sudoku_study import study
from benchmarks.truth_studies import IMAGES, overestimation, table_to_optimum
from gridq import load_agent
from gridq.evaluation.rollout import evaluate
from gridq.minesweeper.rules import Board
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.windows import states
from gridq.minesweeper.task import MinesweeperTask
from gridq.runs.train import train
from gridq.tools.results.plots import Line, draw, new_figure

RUNS = Path("sweeps", "studies")  # apart from the user's runs, which `compare` picks up
BEGINNER = MinesweeperTask(Board.parse("beginner"))
PRACTISED = 10  # updates after which a window counts as practised
TABLE = "minesweeper-tabular"


def trained(config: str, seed: int, settings: dict[str, Any], name: str) -> Path:
    """The last weights of a run, which is trained unless it is there already."""
    settings = settings | {"seed": seed, "validation.times": 1, "validation.games": 1}
    return train(config, settings, f"{name}-seed-{seed}", resume_or_start=True).folders.best


def win_rate(agent: Any, task: Any, games: int) -> float:
    return evaluate(task, agent, games).summary()["win_rate"]


def what_a_table_meets(path: Path) -> dict[str, float]:
    """On beginner boards: how much of what it meets it has seen, and what it acts on."""
    agent, seen = load_agent(path), Counter()
    q, updates = agent.table.q, agent.table.updates
    for number in range(1000):
        game = BEGINNER.new_game(number)
        while not game.done:
            keys = [key for key, _ in states(game.view, 9, 9)]
            known = [key for key in keys if key in q]
            best = max((max(q[key]) for key in known), default=None)
            tied = [key for key in known if max(q[key]) == best]
            seen.update(moves=1, met=len(set(keys)), known=len(set(known)))
            seen["raw"] += np.mean([updates[key] < PRACTISED for key in tied] or [1])
            game.step(agent.table.play(game.view, 9, 9))
    careful = TableAgent(agent.table)
    careful.table.q = practised = {key: x for key, x in q.items() if updates[key] >= PRACTISED}
    return {
        "windows": len(q),
        "wins": win_rate(agent, BEGINNER, 5000),
        "windows met that it knows": seen["known"] / seen["met"],
        "known windows that are practised": len(practised) / len(q),
        "moves from unpractised windows": seen["raw"] / seen["moves"],
        "wins with practised windows only": win_rate(careful, BEGINNER, 2000),
    }


def why_the_larger_table_loses() -> None:
    plans = {
        "5x5/3": (TABLE, 90_000, 5),
        "7x7/5": ("minesweeper-tabular-7x7", 90_000, 5),
        "7x7/5, 3 times the games": ("minesweeper-tabular-7x7", 270_000, 2),
    }
    found = {
        name: [
            what_a_table_meets(trained(config, seed, {"steps": steps}, str(steps)))
            for seed in range(seeds)
        ]
        for name, (config, steps, seeds) in plans.items()
    }

    def cell(key: str, seeds: list[dict[str, float]]) -> str:
        values = [each[key] for each in seeds]
        if key == "windows":
            return f"{fmean(values):,.0f}"
        return f"{fmean(values):.2%} ({min(values):.2%} to {max(values):.2%})"

    keys = list(found["5x5/3"][0])
    print_markdown(["", *found], [[key, *(cell(key, x) for x in found.values())] for key in keys])
    figure, (axes,) = new_figure(1, 3)
    x = "moves from unpractised windows"
    lines = [
        Line(name, style, [100 * s[x] for s in seeds], [s["wins"] for s in seeds])
        for style, (name, seeds) in enumerate(found.items())
    ]
    draw(axes, lines, f"% of {x}", "win rate on 9x9/10")
    for line in axes.lines:
        line.set_linestyle("none")
    axes.legend(axes.lines, found, facecolor="0.9")  # a box, or its markers pass for data
    figure.savefig(IMAGES / "tables.png", dpi=100)


PARTS = {
    "optimum": table_to_optimum,
    "overestimation": overestimation,
    "tables": why_the_larger_table_loses,
    "sudoku": study,
}


if __name__ == "__main__":
    RUNS.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(RUNS):
        run_parts(__doc__, PARTS)
