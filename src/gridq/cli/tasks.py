"""From the options that choose boards to the task that they mean."""

from argparse import Namespace
from itertools import islice
from pathlib import Path

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Task
from gridq.sudoku.formats import read_puzzles
from gridq.sudoku.grid import find_clash
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask

GAMES = 1000


def make_task(game: str, board: str | None, arguments: Namespace) -> tuple[Task, int]:
    """The task, and how many of its boards to play."""
    puzzles, games = arguments.puzzles, arguments.games
    if game == "minesweeper":
        if puzzles is not None:
            raise InputError("puzzles are for Sudoku, and this agent plays Minesweeper")
        parsed = Board.parse(
            "beginner" if board is None else board, arguments.first_click or "safe"
        )
        return MinesweeperTask(parsed, arguments.split, arguments.seed), games or GAMES
    if board is not None or arguments.first_click:
        raise InputError("--board and --first-click are for Minesweeper; this agent plays Sudoku")
    if puzzles is None:
        return SudokuTask(), games or GAMES
    if puzzles == "generated":
        generated = GeneratedPuzzles(arguments.split, arguments.seed)
        return SudokuTask(generated, "generated puzzles"), games or GAMES

    digits = bytearray()
    for entry in islice(read_puzzles(puzzles), games):
        problem = entry.problem or find_clash(entry.board)
        if problem:
            raise InputError(f"{entry.place}: {problem}")
        digits += entry.board.tobytes()
    boards = np.frombuffer(digits, np.int8).reshape(-1, 9, 9)
    return SudokuTask(boards, Path(puzzles).name[:81]), len(boards)
