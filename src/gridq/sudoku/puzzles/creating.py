"""Creating puzzles: the agent builds a full board, and the exact solver removes clues."""

from collections.abc import Iterator

import numpy as np

from gridq.errors import InputError
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.puzzles.generator import make_puzzle
from gridq.sudoku.puzzles.grading import grade
from gridq.sudoku.rules import Sudoku
from gridq.sudoku.task import play_out

AT_ONCE = 8  # fixed, so that a seed's first puzzles do not depend on how many are asked for
PATIENCE = 64  # failed boards in a row before the agent is given up on
EASY_CLUES = 36  # the other levels have no clue to spare
OPENING = 8  # varied first moves, without which the boards can be one grid in disguise
TRIES = 300  # removal orders per board


def built_boards(agent: SudokuAgent) -> Iterator[np.ndarray]:
    """Endless full (9, 9) boards, each played by the agent from an empty one."""
    agent = agent.hasty()
    agent.opening = max(agent.opening, OPENING)
    failed = 0
    while failed < PATIENCE:
        games = [Sudoku(None, agent.strict, time_limit=agent.time_limit) for _ in range(AT_ONCE)]
        play_out(agent, games)
        failed = 0 if any(game.won for game in games) else failed + AT_ONCE
        yield from (game.board for game in games if game.won)
    raise InputError(f"this agent completed none of {failed} boards; try --agent sudoku-selfplay")


def create(agent: SudokuAgent, level: str, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless (puzzle, solution) pairs, each (9, 9). The level "full" removes nothing."""
    rng = np.random.default_rng(seed)
    for board in built_boards(agent):
        if level == "full":
            yield board, board
            continue
        for _ in range(TRIES):
            puzzle = make_puzzle(board, rng, EASY_CLUES if level == "easy" else 0)
            if grade(puzzle) == level:
                yield puzzle.reshape(9, 9), board
                break
