"""Writes docs/python.md from the docstrings, so that the page and `help()` tell the same."""

import inspect
import re
from pathlib import Path
from typing import Any

import gridq
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.dqn import DQN
from gridq.learning.on_policy import OnPolicy
from gridq.protocols import Batch, Output, Step
from gridq.sudoku.grid import Grid

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
OPENING = """# The Python interface

This page lists what you can call from Python, with every argument. `help(gridq.train)` and the like
tell the same, since `python -m benchmarks.python_reference` writes the page from the docstrings.
Bad input raises `gridq.InputError`, which is a `ValueError` with a message for the user.
"""
FUNCTIONS = "train sweep load_agent evaluate compare watch table export build"
SECTIONS: dict[str, list[Any]] = {
    "Training, measuring and playing": [getattr(gridq, name) for name in FUNCTIONS.split()],
    "For your own Trainer": [gridq.QLearner, gridq.QLearner.load_from_checkpoint, gridq.ReplayData],
    "For your own algorithm": [
        Algorithm,
        *(getattr(Algorithm, x) for x in ("explore", "target", "loss", "epsilon_greedy", "record")),
        *(DQN, DQN.next_value, OnPolicy, OnPolicy.rollout_targets, Choice, Batch, Output),
    ],
    "For your own grid or game": [Grid, Grid.jigsaw, Step],
}


def entry(thing: Any) -> str:
    parameters = inspect.signature(thing).parameters.values()
    bare = [x.replace(annotation=x.empty) for x in parameters if x.name != "self"]
    name, home = thing.__qualname__, thing.__module__
    home = "gridq" if name.split(".")[0] in gridq.__all__ else home
    text = re.sub(r"^(Args:|    )\s*?\n?", "", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    text = re.sub(r"^(\*{0,2}[a-z_]+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    text = text.replace("Returns:\n", "**Returns:** ").replace("\n    ", "\n  ")
    return f"### {name}\n\n`{home}.{name}{inspect.Signature(bare)}`\n\n{text}\n"


def page() -> str:
    parts = ("\n".join([f"## {title}\n", *map(entry, each)]) for title, each in SECTIONS.items())
    return "\n".join([OPENING, *parts])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
