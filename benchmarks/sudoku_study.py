"""From the reference to `sudoku-conv` in the few steps that matter, for docs/studies.md."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import gridq
from benchmarks.common import print_markdown

UPDATES, GAMES, SEEDS = 600, 50, (11, 12, 13)
# A game that is not won in 150 moves is hardly ever won, and playing it out is most of the cost.
BUDGET = {"steps": UPDATES, "game.time_limit": 150, "validation.times": 1, "validation.games": 1}
# Each step, and the settings that take it out of `sudoku-conv` again.
STEPS: dict[str, dict[str, Any]] = {
    "a network that keeps the board whole, trained as `sudoku-conv` is": {},
    "training games that start partly filled": {"game.start": "empty"},
    "the bounded form of Q": {"method": "squashed"},
    "lessons from the boards that it won": {"imitation.weight": 0, "network.fit": False},
    "a rule for the order of the cells: `sudoku-conv`": {"play.focus": 0},
}


def rows() -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each row's words, config and settings. A row lacks the steps below it."""
    yield "the reference", "sudoku-reference", {}
    undoings = list(STEPS.values())
    for number, words in enumerate(STEPS, start=1):
        yield words, "sudoku-conv", {k: x for later in undoings[number:] for k, x in later.items()}


def row(number: int, words: str, config: str, settings: dict[str, Any]) -> list[str]:
    """From each run's last weights: picking the best would favour the runs that swing most."""
    results = []
    for seed in SEEDS:
        name, own = f"step-{number}-seed-{seed}", settings | BUDGET | {"seed": seed}
        run = gridq.train(config, own, name, resume_or_start=True)
        results.append(gridq.evaluate(run.folders.last, games=GAMES, opening=10))
    means = (fmean(x[f"mean_{key}"] for x in results) for key in ("refused_moves", "cells_filled"))
    return [words, *(f"{x:.1f}" for x in means), ", ".join(str(x["wins"]) for x in results)]


def study() -> None:
    header = ["step", "refused moves", "cells filled", f"completed of {GAMES}, by seed"]
    print_markdown(header, (row(number, *each) for number, each in enumerate(rows())))
