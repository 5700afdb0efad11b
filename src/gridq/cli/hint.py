"""`gridq hint`."""

import json
import math
import re
import shutil
import textwrap
from argparse import Namespace
from typing import Any

import numpy as np
from rich.text import Text

from gridq._support.textfiles import read_text
from gridq.catalog import load
from gridq.cli.output import print_table
from gridq.display.output import show
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.evaluation.rollout import require
from gridq.games import all_games
from gridq.minesweeper.player import MinesweeperAgent
from gridq.minesweeper.rules import HIDDEN
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.solvers.optimal import OptimalAgent
from gridq.tools.hints.analysis import Advice, advise
from gridq.tools.hints.formats import MOST_CHARACTERS, Seen
from gridq.tools.hints.formats.arrays import array_as_text
from gridq.tools.hints.wording import (
    analysis_warnings,
    as_record,
    candidates,
    listed,
    percent,
    read_position,
    reading_warnings,
    reason,
    why,
)

DEFAULT_AGENT, DEFAULT_ESTIMATOR = "minesweeper-lookahead", "minesweeper-hindsight"
GUESSES_SHOWN = 5

Labels = list[list[Text]]


def run(arguments: Namespace) -> None:
    seen, total = read(arguments.position, arguments.mines)
    for warning in reading_warnings(seen, total):
        say(warning)

    name = arguments.agent or DEFAULT_AGENT
    loaded = load(name, 0, arguments.network, arguments.device)
    agent = require(loaded.agent, name, MinesweeperAgent)
    solves = isinstance(agent, ExactAgent | OptimalAgent)

    def estimator() -> Any:
        return load(DEFAULT_ESTIMATOR, device=arguments.device).agent if solves else agent

    # Beside a solver's exact chances only JSON has estimates, so text need not wait for a network.
    advice = advise(seen.board, total, agent, estimator() if arguments.json else agent, estimator)
    if arguments.json:
        print(json.dumps({"agent": name} | as_record(seen, total, advice)))
        return

    width = max(shutil.get_terminal_size().columns, 20)
    show_boards(seen, advice, total, None if solves else name, width)
    for label, cells in (("Certainly safe", advice.safe), ("Certainly mines", advice.mines)):
        tell(f"{label} (row, column): {listed(cells)}", width)
    for warning in analysis_warnings(seen, advice):
        tell(warning, width)
    if guesses := candidates(advice):
        show_guesses(guesses)
    opens = ""
    if advice.move is not None:
        opens = f"{name} opens row {advice.move[0] + 1}, column {advice.move[1] + 1}: "
    tell(f"{opens}{reason(seen, advice)}.", width)
    if because := why(advice):
        tell(f"Why: {because}.", width)


def read(path: str, mines: int | None) -> tuple[Seen, int]:
    """The position in a file, and its mine total. Another game's file is refused by name."""
    source = "stdin" if path == "-" else path
    text = (
        array_as_text(path) if path.lower().endswith(".npy") else read_text(path, MOST_CHARACTERS)
    )
    try:
        return read_position(text, mines, source, remedy="add --mines N")
    except InputError as error:
        for game in all_games().values():
            if game.recognises and (command := game.recognises(text, source)):
                raise InputError(
                    f"{source} is a {game.name.title()}, not a Minesweeper position: "
                    f"use '{command}'"
                ) from error
        raise


def show_boards(seen: Seen, advice: Advice, total: int, judge: str | None, width: int) -> None:
    """The chances, and any estimates of `judge`; if they were cut up, the whole board too."""
    tell(f"Chance of a mine, {total} in all: {'exact' if advice.exact else 'ESTIMATES'}", width)
    tell("Rows and columns count from 1, from the top left.", width)  # whatever the file's labels
    if seen.flags.any():
        tell("F is your flag: alone on a certain mine, and F! on a safe cell.", width)
    show(draw(labels(seen, advice, advice.chances, proofs=True), 4, advice.move, width))
    if advice.exact and judge:
        tell(f"Estimates of {judge}", width)
        show(draw(labels(seen, advice, advice.estimates, proofs=False), 4, advice.move, width))
    if seen.board.shape[1] > fitting(4, width):
        tell("The whole board: + safe, * mine, ? in doubt, F flag, ! wrong flag", width)
        show(draw(marks(seen, advice), 1, advice.move, width))


def show_guesses(guesses: list[dict[str, Any]]) -> None:
    end_game = guesses[0]["win_chance"] is not None
    key, title = ("win_chance", "wins") if end_game else ("survival", "survives two moves")
    safest = min(guesses, key=lambda guess: guess["risk"])
    rows = [
        [
            f"({guess['cell'][0] + 1}, {guess['cell'][1] + 1})",
            percent(guess["risk"], 1),
            "?" if guess[key] is None else percent(guess[key], 1),
        ]
        for number, guess in enumerate(guesses)
        if number < GUESSES_SHOWN or guess is safest
    ]
    print_table(["guess", "risk", title], rows)


def labels(seen: Seen, advice: Advice, chances: np.ndarray, proofs: bool) -> Labels:
    """Up to four characters a cell."""

    def label(r: int, c: int) -> Text:
        flag = seen.flags[r, c]
        if seen.board[r, c] != HIDDEN:
            return Text(str(seen.board[r, c] or "."))
        if proofs and advice.safe[r, c]:
            return Text("F!" if flag else "safe", "bold blue")
        if proofs and advice.mines[r, c]:
            return Text("F" if flag else "MINE", "bold red")
        chance = "?" if np.isnan(chances[r, c]) else percent(float(chances[r, c]), 0)
        return Text(f"F{chance}"[:4] if flag else chance, "yellow")

    return [[label(r, c) for c in range(len(row))] for r, row in enumerate(chances)]


def marks(seen: Seen, advice: Advice) -> Labels:
    """One character a cell."""

    def mark(r: int, c: int) -> Text:
        if seen.board[r, c] != HIDDEN:
            return Text(str(seen.board[r, c] or "."))
        if advice.safe[r, c]:
            return Text("!" if seen.flags[r, c] else "+", "bold blue")
        sign, style = ("*", "bold red") if advice.mines[r, c] else ("?", "yellow")
        return Text("F" if seen.flags[r, c] else sign, style)

    return [[mark(r, c) for c in range(len(row))] for r, row in enumerate(seen.board)]


def fitting(size: int, width: int) -> int:
    """How many cells of `size` characters fit beside the row numbers."""
    return (width - 4) // (size + 1)


def draw(cells: Labels, size: int, move: tuple[int, int] | None, width: int) -> Text:
    """Rows and columns count from 1, and the move is in brackets. Columns that do not fit follow
    in a block of their own."""
    text, total = Text(), len(cells[0])
    blocks = math.ceil(total / fitting(size, width))
    for columns in map(np.ndarray.tolist, np.array_split(range(total), blocks)):
        # A number wider than its column is written downwards.
        numbers = [f"{c + 1:>{max(size, len(str(columns[-1] + 1)))}}" for c in columns]
        for start in range(0, len(numbers[0]), size):
            text.append(f"    {' '.join(each[start : start + size] for each in numbers)}\n", "dim")
        for r, row in enumerate(cells):
            text.append(f"{r + 1:>3}", "dim")
            for c in columns:
                gap = (
                    "[" if move == (r, c) else "]" if move == (r, c - 1) and c > columns[0] else " "
                )
                text.append(gap + " " * (size - len(row[c]))).append(row[c])
            text.append("]\n" if move == (r, columns[-1]) else "\n")
    return text


def tell(text: str, width: int) -> None:
    """Wrapped, but never inside a cell's (row, column)."""
    joined = re.sub(r"(\(\d+,) ", "\\1\0", text)
    lines = textwrap.fill(joined, width, break_long_words=False, break_on_hyphens=False)
    print(lines.replace("\0", " "))
