"""Sudoku on one board, in plain Python, under the reference rules or the strict ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridq.errors import InputError
from gridq.sudoku.grid import STANDARD, Grid, as_grid, find_clash, grid_of

TIME_LIMIT = 500


@dataclass(frozen=True)
class Rewards:
    """What each event pays. They add up. The defaults also define the reported score."""

    move: float = -1.0
    out_of_range: float = -200.0
    line_clash: float = -100.0
    box_clash: float = -50.0  # in a box, or in any other unit that is no row or column
    time_out: float = -1000.0
    complete: float = 1000.0

    def total(self, events: list[str]) -> float:
        return float(sum(getattr(self, event) for event in events))


SCORE = Rewards()


def time_limit_on(grid: Grid, limit: int = TIME_LIMIT) -> int:
    """A time limit is stated for 9x9. On a larger grid it grows with the number of cells."""
    return max(limit, limit * grid.cells // STANDARD.cells)


def legal_moves(boards: np.ndarray, grid: Grid | str | None = None) -> np.ndarray:
    """Digits that fit an empty cell: (..., size, size) -> (..., actions) booleans."""
    grid = as_grid(grid, boards.shape[-1])
    met = np.asarray(_placed(boards, grid)[..., grid.constraints].any(axis=-1))
    padded = np.concatenate([met, np.zeros_like(met[..., :1])], axis=-1)
    return np.asarray(~padded[..., grid.constraints_of].any(axis=-1))


def is_dead_end(board: np.ndarray, grid: Grid | str | None = None) -> bool:
    """Whether a cell has no candidate, or a unit has no place for a missing digit."""
    grid = as_grid(grid, board.shape[-1])
    return not (_placed(board, grid) | legal_moves(board, grid))[grid.constraints].any(axis=1).all()


def _placed(boards: np.ndarray, grid: Grid) -> np.ndarray:
    """The candidates that stand on the boards: (..., size, size) -> (..., actions) booleans."""
    placed = boards[..., None] == np.arange(1, grid.size + 1)
    return np.reshape(placed, (*boards.shape[:-2], grid.actions))


class Sudoku:
    """One game, from an empty board or from a puzzle.

    puzzle: (size, size) digits, with 0 for an empty cell.
    strict: also refuse a filled cell, as out of range, and end the game at a dead end, as a
        time-out.
    rewards: what `step` pays. `score` always counts the default rewards.
    time_limit: the most moves. The default is 500, and more on a grid larger than 9x9.
    grid: a name or a Grid. The default is the plain grid of the puzzle's size, or 9x9.
    """

    def __init__(
        self,
        puzzle: np.ndarray | None = None,
        strict: bool = False,
        rewards: Rewards = SCORE,
        time_limit: int | None = None,
        grid: Grid | str | None = None,
    ) -> None:
        self.grid = as_grid(grid) if puzzle is None else grid_of(puzzle, grid)
        self.board = np.zeros(self.grid.shape, np.int8)
        if puzzle is not None:
            self.board[:] = np.reshape(puzzle, self.grid.shape)
            if clash := find_clash(self.board, self.grid):
                raise InputError(f"the givens clash: {clash}")
        self.givens = self.board > 0
        self.strict, self.rewards = strict, rewards
        self.time_limit = time_limit_on(self.grid) if time_limit is None else time_limit
        self.moves = self.refused = self.overwrites = 0
        self.won = self.lost = False
        self.score = SCORE.total(self._check_end())

    @property
    def done(self) -> bool:
        return self.won or self.lost

    def observe(self) -> np.ndarray:
        """A fresh one-hot (row, column, digit) array."""
        return (self.board[..., None] == np.arange(1, self.grid.size + 1)).astype(np.int8)

    def step(self, action: int | Sequence[int]) -> float:
        """Play an action number, or a (row from 0, column from 0, digit), for its reward."""
        if self.done:
            return 0.0
        if np.ndim(action):
            row, column, digit = np.asarray(action).tolist()
        else:
            cell, below = divmod(int(np.asarray(action)), self.grid.size)
            (row, column), digit = divmod(cell, self.grid.size), below + 1
        faults = self.faults(row, column, digit)
        if faults:
            self.refused += 1
        else:
            self.overwrites += bool(self.board[row, column])
            self.board[row, column] = digit
        self.moves += 1
        events = ["move", *faults, *self._check_end()]
        self.score += SCORE.total(events)
        return self.rewards.total(events)

    def faults(self, row: int, column: int, digit: int) -> list[str]:
        """Why this move would be refused, as names of rewards; none if it would be accepted."""
        grid, size = self.grid, self.grid.size
        if not (0 <= row < size and 0 <= column < size and 1 <= digit <= size):
            return ["out_of_range"]
        if self.givens[row, column] or (self.strict and self.board[row, column]):
            return ["out_of_range"]
        faults = []
        if digit in self.board[row] or digit in self.board[:, column]:
            faults.append("line_clash")
        others = grid.units_of[row * size + column][2:]
        if any(digit in self.board.take(grid.unit_cells[unit]) for unit in others):
            faults.append("box_clash")
        return faults

    def _check_end(self) -> list[str]:
        self.won = bool(self.board.all())
        stuck = self.moves >= self.time_limit or (
            self.strict and is_dead_end(self.board, self.grid)
        )
        self.lost = stuck and not self.won
        return ["complete"] if self.won else ["time_out"] if self.lost else []
