"""From the reference to `sudoku-selfplay`, one change at a time, for docs/results-sudoku.md.

The runs are kept in sweeps/studies/, and finished ones are not repeated.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import yaml

import gridq
from benchmarks.common import hardware, print_markdown
from gridq.config.parsing import flatten, with_overrides
from gridq.config.recipes import find_config, make_recipe
from gridq.evaluation.tables import rate_with_interval

RUNS = Path("sweeps", "studies")  # apart from the user's runs, which `compare` picks up
UPDATES, GAMES, GIVENS = 1000, 100, 17
OPTIMISER = "optimizer learning_rate schedule adam weight_decay max_grad_norm"
CONV, DQN, SELFPLAY = "sudoku-conv", "sudoku-dqn", "sudoku-selfplay"

# A change takes from a config the settings whose names contain one of its words.
CHANGES = [
    ("the reference", "sudoku-reference", ""),
    ("the board kept whole", CONV, "network"),
    ("short games from partly filled boards", CONV, "game."),
    ("Muon, at a falling rate", CONV, OPTIMISER),
    ("16 games at once, in smaller batches", CONV, "replay. batch_size"),
    ("fewer random moves", CONV, "exploration."),
    ("a target copied every 5 updates", CONV, "interval"),
    ("the Huber loss", CONV, "loss"),
    ("squashed values", CONV, "squash"),
    ("3-step returns", CONV, "n_steps"),
    (f"advantage learning: **`{CONV}`**", CONV, "advantage"),
    ("strict rules, with their mask", DQN, "rules mask_actions"),
    ("Q is the chance of winning", DQN, "rewards. loss gamma values."),
    ("the constraint network", DQN, "network"),
    ("forced moves played for it in training", DQN, "forced_moves"),
    ("starts with fewer digits, played to the end", DQN, "game."),
    ("15% random moves", DQN, "exploration."),
    ("one-step Double DQN as the target", DQN, "n_steps interval double"),
    ("AdamW", DQN, OPTIMISER),
    (f"a larger replay and batch: **`{DQN}`**", DQN, "replay. batch_size"),
    ("Muon again", SELFPLAY, OPTIMISER),
    ("a smaller replay and batch", SELFPLAY, "replay. learning.batch_size"),
    ("softmax moves in place of random ones", SELFPLAY, "exploration."),
    ("up to 6 more rounds of thought", SELFPLAY, "network."),
    ("self-play, with no generated grid", SELFPLAY, "kind game. n_steps interval double"),
    ("imitation of its wins", SELFPLAY, "imitation"),
    (f"noise in play: **`{SELFPLAY}`**", SELFPLAY, "play."),
]


def settings_of(config: str) -> dict[str, Any]:
    return flatten(make_recipe(find_config(config).settings).model_dump())


def steps() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each change, and the dotted settings after it."""
    settings = settings_of("sudoku-reference")
    for change, config, words in CHANGES:
        goal = settings_of(config)
        taken = {key: x for key, x in goal.items() if any(word in key for word in words.split())}
        settings = settings | taken
        if taken.get("kind"):
            settings["imitation.weight"] = 0
        yield change, settings


def trained(number: int, settings: dict[str, Any]) -> Path:
    """The run's last weights: picking the best would favour the runs that swing most."""
    budget = {"steps": UPDATES, "validation.times": 1, "validation.games": 1}
    file = Path(f"sudoku-step-{number}.yaml")
    base = {"extends": DQN if settings["kind"] == "sudoku" else SELFPLAY}
    file.write_text(yaml.safe_dump(with_overrides(base, settings | budget)), encoding="utf-8")
    return gridq.train(file, {}, "study", resume_or_start=True).folders.last


def row(change: str, agent: str | Path) -> list[str]:
    empty = gridq.evaluate(agent, games=GAMES)
    figures = [f"{empty[f'mean_{name}']:.1f}" for name in ("refused_moves", "cells_filled")]
    given = ""
    if empty["rules"] == "strict":
        given = rate_with_interval(gridq.evaluate(agent, games=4 * GAMES, givens=GIVENS))
    return [change, *figures, rate_with_interval(empty), given]


def study() -> None:
    def rows() -> Iterator[list[str]]:
        for number, (change, settings) in enumerate(steps()):
            yield row(change, trained(number, settings))
        yield row("`sudoku-fewest`, untrained", "sudoku-fewest")

    header = ["change", "refused moves", "cells filled", "from empty", f"from {GIVENS} givens"]
    print_markdown(header, rows())


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(hardware())
    RUNS.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(RUNS):
        study()
