"""Writes docs/python.md from the docstrings, without what they repeat."""

import inspect
import re
from pathlib import Path
from textwrap import fill
from typing import Any

import gridq
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.dqn import DQN
from gridq.learning.on_policy import OnPolicy
from gridq.protocols import Batch, Output, Step
from gridq.sudoku.grid import Grid

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
OPENING = """# The Python interface

`python -m benchmarks.python_reference` writes this page from the docstrings, and `help()` shows
them in full. Give the arguments that a heading leaves out by name.
Bad input raises `gridq.InputError`, a `ValueError`.
"""
FUNCTIONS = "train sweep evaluate compare watch load_agent table export build"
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
# For each entry, the earlier entries that explain some of its arguments, and which ones.
SHARED = {
    "sweep": {"train": "init"},
    "compare": {"evaluate": "games split seed game device opening **boards"},
    "watch": {"evaluate": "agent seed opening game network device **boards"},
    "load_agent": {"evaluate": "network device"},
    "export": {"evaluate": "network"},
    "build": {"train": "network algorithm init"},
    "QLearner.load_from_checkpoint": {"train": "network algorithm"},
    "ReplayData": {"QLearner": "recipe"},
}
# How the sentences begin that stand elsewhere on this page, or on another.
SAID_ELSEWHERE = (
    "A notebook shows",
    "Called again,",
    "One that only some",
    "In a sweep, the seeds",
    "On a board that is small",
    "A figure's 95%",
    "Each has its 95%",
    "The default is the game's usual",
    "Each `FILE.py:CLASS` plays",
    "With a sweep, a row",
    "`gridq.build` makes one",
)
SENTENCE = rf"(?:{'|'.join(map(re.escape, SAID_ELSEWHERE))}).*?\.(?: |$)"
REPEATED = re.compile(rf"{SENTENCE}|, as `gridq \w+` does")
ARGUMENT = re.compile(r"(\*{0,2}[a-z_]+): (.*)")


def entry(thing: Any) -> str:
    """Its call, then its docstring, with a bullet for each argument that is not shared."""
    parameters = inspect.signature(thing).parameters
    owners = SHARED.get(thing.__qualname__, {})
    shared = " ".join(owners.values()).split()

    def named(key: str) -> str:
        return f"`{with_default(parameters[key]) if key in parameters else key}`"

    lines, listed, last = [], set(), 0
    for line in unwrapped(inspect.getdoc(thing) or ""):
        if not (argument := ARGUMENT.match(line)):
            lines.append(line.replace("Returns:", "**Returns:**"))
            continue
        key, about = argument.groups()
        listed.add(key.lstrip("*"))
        if key not in shared:
            lines.append(f"- {named(key)}: {about}")
        last = len(lines)
    for owner, keys in owners.items():
        lines.insert(last, f"- {', '.join(map(named, keys.split()))}: as in `{owner}`.")
    text = "\n".join(wrapped(line) for line in lines)
    return re.sub(r"\n{3,}", "\n\n", f"### `{call(thing, listed)}`\n\n{text.strip()}\n")


def unwrapped(docstring: str) -> list[str]:
    """A line for each paragraph and each argument, without what is repeated."""
    text = docstring.replace("Args:\n", "")
    lines = re.split(r"\n(?= *\*{0,2}[a-z_]+: )|(?<=\n)\n|\n(?=\n)", text)
    return [REPEATED.sub("", " ".join(line.split())).strip() for line in lines]


def wrapped(line: str) -> str:
    """Never inside `code`, where a new line could begin with a sign that Markdown reads."""
    joined = re.sub(r"`.*?`", lambda code: code[0].replace(" ", "\0"), line)
    indent = "  " if line.startswith("- ") else ""
    text = fill(joined, 100, subsequent_indent=indent, break_on_hyphens=False)
    return text.replace("\0", " ")


def call(thing: Any, listed: set[str]) -> str:
    """Its full name, its first arguments, and any that are required or not `listed` below it."""
    name = thing.__qualname__
    home = "gridq" if name.split(".")[0] in gridq.__all__ else thing.__module__
    parameters = [x for x in inspect.signature(thing).parameters.values() if x.name != "self"]
    by_position = [x for x in parameters[:2] if x.kind == x.POSITIONAL_OR_KEYWORD]
    kept = (x for x in parameters if x in by_position or is_required(x) or x.name not in listed)
    shown = [str(x.replace(annotation=x.empty)) for x in kept]
    more = ["..."] * (len(shown) < len(parameters))
    return f"{name if '.' in name else f'{home}.{name}'}({', '.join(shown + more)})"


def is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD


def with_default(parameter: inspect.Parameter) -> str:
    default = parameter.empty if parameter.default is None else parameter.default
    return str(parameter.replace(annotation=parameter.empty, default=default))


def page() -> str:
    parts = ("\n".join([f"## {title}\n", *map(entry, each)]) for title, each in SECTIONS.items())
    return "\n".join([OPENING, *parts])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
