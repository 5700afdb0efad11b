"""Creating puzzles: the agent builds a full board, and the exact solver removes clues."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from gridq.errors import InputError, unknown
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.grid import STANDARD, Grid, as_grid
from gridq.sudoku.puzzles.generator import check_fillable, make_puzzle
from gridq.sudoku.puzzles.grading import LEVELS, grade, levels
from gridq.sudoku.task import game_for, play_out

AT_ONCE = 8  # fixed, so that a seed's first puzzles do not depend on how many are asked for
PATIENCE = 64  # failed boards in a row before the agent, or the level, is given up on
EASY_CLUES = 36  # of 81 cells; the other levels have few or no clues to spare
OPENING = 8  # varied first moves, without which the boards can be one grid in disguise
TRIES = 300  # removal orders per board


def built_boards(agent: SudokuAgent, grid: Grid | str | None = None) -> Iterator[np.ndarray]:
    """Endless full (size, size) boards, each played by the agent from an empty one."""
    grid, agent = as_grid(grid), agent.hasty()
    check_fillable(grid)
    agent.opening = max(agent.opening, min(OPENING, grid.size - 1))
    at_once = AT_ONCE if grid.size <= 9 else 1  # a batch of large boards is no quicker per board
    failed = 0
    while failed < PATIENCE:
        games = [game_for(agent, None, grid) for _ in range(at_once)]
        play_out(agent, games)
        failed = 0 if any(game.won for game in games) else failed + at_once
        yield from (game.board for game in games if game.won)
    raise InputError(f"this agent completed none of {failed} boards; try --agent sudoku-selfplay")


def usual_level(grid: Grid | str | None = None) -> str:
    return "medium" if "medium" in levels(grid) else "easy"


def create(
    agent: SudokuAgent, level: str, seed: int, grid: Grid | str | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless (puzzle, solution) pairs, each (size, size).

    agent: builds the full boards.
    level: one of `grading.levels(grid)`, or "full", which removes nothing.
    seed: decides which clues go.
    grid: a name or a Grid. The default is 9x9.
    """
    grid, rng = as_grid(grid), np.random.default_rng(seed)
    offered = ("full", *levels(grid))
    if level not in ("full", *LEVELS):
        raise unknown("level", level, offered)
    if level not in offered:
        raise InputError(f"{grid.name} has no {level} puzzles; choose from {', '.join(offered)}")
    failed = 0
    for board in built_boards(agent, grid):
        puzzle = board if level == "full" else _puzzle_at(level, board, rng, grid)
        failed = failed + 1 if puzzle is None else 0
        if puzzle is not None:
            yield puzzle.reshape(grid.shape), board
        elif failed == PATIENCE:
            raise InputError(
                f"none of {PATIENCE * TRIES:,} puzzles on {grid.name} was {level}: "
                "choose another level"
            )


def _puzzle_at(
    level: str, board: np.ndarray, rng: np.random.Generator, grid: Grid
) -> np.ndarray | None:
    clues = EASY_CLUES * grid.cells // STANDARD.cells if level == "easy" else 0
    for _ in range(TRIES):
        puzzle = make_puzzle(board, rng, clues, grid)
        found = grade(puzzle, grid)
        # On 9x9 every level is common. On large grids and variants nearly every try is expert.
        if grid != STANDARD and LEVELS.index(found) > LEVELS.index(level):
            puzzle = _eased(puzzle, board.ravel(), level, rng, grid)
            found = grade(puzzle, grid)
        if found == level:
            return puzzle
    return None


def _eased(
    puzzle: np.ndarray, solution: np.ndarray, level: str, rng: np.random.Generator, grid: Grid
) -> np.ndarray:
    """Put clues back in random order, until the puzzle is no harder than `level`."""
    order = rng.permutation(np.flatnonzero(puzzle == 0))

    def with_clues(count: int) -> np.ndarray:
        return np.where(np.isin(np.arange(grid.cells), order[:count]), solution, puzzle)

    def easy_enough(count: int) -> bool:
        return LEVELS.index(grade(with_clues(count), grid)) <= LEVELS.index(level)

    return with_clues(bisect_left(range(len(order)), True, key=easy_enough))
