"""`gridq create`."""

import json
import secrets
import sys
from argparse import Namespace
from itertools import islice

import numpy as np

from gridq._support.files import check_output, write_whole
from gridq.catalog import latest_or_shipped, load
from gridq.display.output import show
from gridq.display.progress import say
from gridq.display.render import to_text
from gridq.evaluation.rollout import require
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import board_frame
from gridq.sudoku.grid import STANDARD, as_grid, to_line
from gridq.tools.puzzles.creating import create, usual_level
from gridq.tools.puzzles.sheet import sheet


def run(arguments: Namespace) -> None:
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    grid = as_grid(arguments.grid)
    name, level = arguments.agent or "sudoku-selfplay", arguments.difficulty or usual_level(grid)
    name = latest_or_shipped(name, bool(arguments.network)) if arguments.latest else name
    loaded = load(name, seed, arguments.network, arguments.device)
    agent = require(loaded.agent, name, SudokuAgent)
    if arguments.sheet:
        check_output(arguments.sheet, ".html", ".htm", inputs=[loaded.checkpoint])
    pairs = []
    for puzzle, solution in islice(create(agent, level, seed, grid), arguments.count):
        clues = int(np.count_nonzero(puzzle))
        if arguments.json:
            lines = {"puzzle": to_line(puzzle), "solution": to_line(solution)}
            about = {"difficulty": level, "clues": clues, "seed": seed}
            print(json.dumps(lines | about | ({} if grid == STANDARD else {"grid": grid.text})))
        elif sys.stdout.isatty():
            caption = f"made by {name}" if level == "full" else f"{level}, {clues} clues"
            show(to_text(board_frame(puzzle, np.zeros_like(puzzle), f"{caption}\n", grid)))
        else:
            print(to_line(puzzle))
        if arguments.sheet:
            pairs.append((puzzle, solution))
    if arguments.sheet:
        kind = "Sudoku" if grid == STANDARD else f"Sudoku {grid.name}"
        page = sheet(pairs, f"{kind}: {level}, seed {seed}", grid)
        write_whole(arguments.sheet, page)
        say(f"The sheet is {arguments.sheet}")
    if arguments.seed is None:
        say(f"--seed {seed} repeats this.")
