"""`gridq hint`."""

import json
from argparse import Namespace
from typing import Any

import numpy as np
from rich.text import Text

from gridq.catalog import load
from gridq.cli.output import show
from gridq.errors import InputError
from gridq.evaluation.play import require
from gridq.minesweeper.advice import Advice, advise
from gridq.minesweeper.agents import ExactAgent, MinesweeperAgent
from gridq.minesweeper.formats import MOST_CHARACTERS, Seen, parse_position
from gridq.minesweeper.rules import HIDDEN
from gridq.progress import say
from gridq.textfiles import read_text

DEFAULT_AGENT, DEFAULT_ESTIMATOR = "minesweeper-hybrid", "minesweeper-hindsight"


def run(arguments: Namespace) -> None:
    source = "stdin" if arguments.position == "-" else arguments.position
    text = read_text(arguments.position, MOST_CHARACTERS)
    seen = parse_position(text, source, expect_header=arguments.mines is None)
    total = seen.mines if arguments.mines is None else arguments.mines
    if total is None:
        raise InputError(f"{source} has no header with the mine total: add --mines N")
    if seen.mines not in (None, total):
        say(f"Using --mines {total} in place of the header's {seen.mines}.")

    name = arguments.agent or DEFAULT_AGENT
    agent = require(load(name, 0, arguments.network).agent, name, MinesweeperAgent)
    judge = DEFAULT_ESTIMATOR if isinstance(agent, ExactAgent) else name
    estimator = agent if judge == name else require(load(judge).agent, judge, MinesweeperAgent)
    advice = advise(seen.board, total, agent, estimator)
    if arguments.json:
        print(json.dumps({"agent": name, "mines": total} | as_record(seen, advice)))
        return

    kind = "exact" if advice.exact else "ESTIMATES, as exact counting would take too long"
    print(f"Chance of a mine, {total} in all: {kind}")
    show(draw(seen, advice, advice.chances, proofs=True))
    if advice.exact:
        print(f"Estimates of {judge}")
        show(draw(seen, advice, advice.estimates, proofs=False))
    for label, cells in (("Certainly safe", advice.safe), ("Certainly mines", advice.mines)):
        print(f"{label} (row, column): {listed(cells)}")
    if (seen.flags & advice.safe).any():
        print(f"Wrong flags, on cells that are provably safe: {listed(seen.flags & advice.safe)}")
    if advice.move is not None:
        print(f"{name} opens row {advice.move[0] + 1}, column {advice.move[1] + 1}: ", end="")
    print(f"{reason(seen, advice)}.")


def reason(seen: Seen, advice: Advice) -> str:
    if advice.move is None:
        return "Every hidden cell is a mine, so the game is won"
    if advice.safe[advice.move]:
        return "certainly safe"
    chance = float(advice.chances[advice.move])
    if np.isnan(chance):
        return "a guess at an unknown risk"
    text = f"a guess at {'a' if advice.exact else 'an estimated'} risk of {percent(chance, 1)}"
    if advice.safe.any():
        return f"{text}, though there is a safe cell"
    if (seen.board == HIDDEN).all():
        return f"{text}, or none if your game's first click is safe"
    if chance > (lowest := np.nanmin(advice.chances)) + 1e-3:
        return f"{text}; the lowest is {percent(lowest, 1)}, but it rates this cell higher"
    return text


def as_record(seen: Seen, advice: Advice) -> dict[str, Any]:
    def grid(values: np.ndarray) -> list[list[float | None]]:
        return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]

    return {
        "move": advice.move,
        "certain": advice.move is not None and bool(advice.safe[advice.move]),
        "reason": reason(seen, advice),
        "exact": advice.exact,
        "mine_probability": grid(advice.chances),
        "agent_estimate": grid(advice.estimates),
        "safe_cells": np.argwhere(advice.safe).tolist(),
        "mine_cells": np.argwhere(advice.mines).tolist(),
        "wrong_flags": np.argwhere(seen.flags & advice.safe).tolist(),
    }


def draw(seen: Seen, advice: Advice, chances: np.ndarray, proofs: bool) -> Text:
    """Rows and columns count from 1, and the move is in brackets."""
    text = Text("    " + "".join(f"{c + 1:>5} " for c in range(chances.shape[1])) + "\n")
    text.stylize("dim")
    for (r, c), shown in np.ndenumerate(seen.board):
        if c == 0:
            text.append(f"{r + 1:>3} ", "dim")
        if shown != HIDDEN:
            label, style = str(shown or "."), ""
        elif proofs and (advice.safe[r, c] or advice.mines[r, c]):
            label, style = ("safe", "bold blue") if advice.safe[r, c] else ("MINE", "bold red")
        else:
            chance = float(chances[r, c])
            label, style = "?" if np.isnan(chance) else percent(chance, 0), "yellow"
        text.append(f"[{label:>4}]" if advice.move == (r, c) else f" {label:>4} ", style)
        if c == chances.shape[1] - 1:
            text.append("\n")
    return text


def percent(chance: float, digits: int) -> str:
    """Never rounds a doubt away to 0% or 100%."""
    least = 10.0 ** -(digits + 2)
    if 0 < chance < least:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least < chance < 1 else f"{chance:.{digits}%}"


def listed(cells: np.ndarray) -> str:
    return " ".join(f"({r + 1}, {c + 1})" for r, c in np.argwhere(cells)) or "none"
