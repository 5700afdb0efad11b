"""`gridq create`."""

import json
import secrets
import sys
from argparse import Namespace
from itertools import islice

import numpy as np

from gridq.catalog import latest_or_shipped, load
from gridq.cli.output import check_writable, show
from gridq.display.progress import say
from gridq.display.render import to_text
from gridq.evaluation.rollout import require
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import board_frame
from gridq.sudoku.grid import to_line
from gridq.sudoku.puzzles.creating import create
from gridq.sudoku.puzzles.sheet import sheet


def run(arguments: Namespace) -> None:
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    name, level = arguments.agent or "sudoku-selfplay", arguments.difficulty
    name = latest_or_shipped(name, bool(arguments.network)) if arguments.latest else name
    loaded = load(name, seed, arguments.network, arguments.device)
    agent = require(loaded.agent, name, SudokuAgent)
    check_writable(arguments.sheet)
    pairs = []
    for puzzle, solution in islice(create(agent, level, seed), arguments.count):
        clues = int(np.count_nonzero(puzzle))
        if arguments.json:
            lines = {"puzzle": to_line(puzzle), "solution": to_line(solution)}
            print(json.dumps(lines | {"difficulty": level, "clues": clues, "seed": seed}))
        elif sys.stdout.isatty():
            caption = f"made by {name}" if level == "full" else f"{level}, {clues} clues"
            show(to_text(board_frame(puzzle, np.zeros_like(puzzle), f"{caption}\n")))
        else:
            print(to_line(puzzle))
        if arguments.sheet:
            pairs.append((puzzle, solution))
    if arguments.sheet:
        arguments.sheet.write_text(sheet(pairs, f"Sudoku: {level}, seed {seed}"), encoding="utf-8")
        say(f"The sheet is {arguments.sheet}")
    if arguments.seed is None:
        say(f"--seed {seed} repeats this.")
