"""From the options of `evaluate` and `compare` to the players and the task that they mean."""

from argparse import Namespace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gridq.catalog import Loaded, load_all
from gridq.errors import InputError
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Task
from gridq.seeds import derive_seed
from gridq.sudoku.agents import NetworkAgent
from gridq.sudoku.formats import read_puzzles
from gridq.sudoku.grid import find_clash
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask

GAMES = 1000


def tie_seed(arguments: Namespace) -> int:
    """On empty Sudoku boards, only the breaking of ties sets one split's games from another's."""
    test = arguments.split == "test"
    return arguments.seed if test else derive_seed(arguments.split, "ties", arguments.seed)


def load_players(sources: list[str], arguments: Namespace) -> list[Loaded]:
    players = load_all(sources, tie_seed(arguments), arguments.network)
    if arguments.opening is not None:
        networks = [player.agent for player in players if isinstance(player.agent, NetworkAgent)]
        if not networks:
            raise InputError("--opening is for Sudoku networks")
        for agent in networks:
            agent.opening = arguments.opening
    return players


def options_used(arguments: Namespace) -> dict[str, Any]:
    """What a result's JSON needs, beside its board, for someone to repeat it."""
    opening = {} if arguments.opening is None else {"opening": arguments.opening}
    return {"split": arguments.split, "seed": arguments.seed, **opening}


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
    if arguments.split != "test":
        raise InputError("a file of puzzles has no --split: keep a separate file for validation")

    digits = bytearray()
    for entry in islice(read_puzzles(puzzles), games):
        problem = entry.problem or find_clash(entry.board)
        if problem:
            raise InputError(f"{entry.place}: {problem}")
        digits += entry.board.tobytes()
    boards = np.frombuffer(digits, np.int8).reshape(-1, 9, 9)
    return SudokuTask(boards, Path(puzzles).name[:81]), len(boards)
