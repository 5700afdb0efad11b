"""Sudoku players. `boards` is always (N, size, size), with 0 for an empty cell.

`grid` is a name or a Grid. Without it, the boards' shape gives the plain grid of their size.
"""

from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.adapter import Adapter
from gridq.evaluation.ties import random_argmax
from gridq.sudoku.grid import NAMES, STANDARD, Grid, as_grid
from gridq.sudoku.rules import SCORE, TIME_LIMIT, legal_moves

if TYPE_CHECKING:
    from gridq.sudoku.constraints import Options

FEWEST_CLUES = 17  # no 9x9 puzzle with fewer has a single solution


def checked(boards: np.ndarray, grid: Grid | str | None = None) -> np.ndarray:
    """The boards as int8, or an InputError if they do not fit the grid."""
    wanted = "(N, 9, 9), or (N, size, size) for another size"
    try:
        boards = np.asarray(boards)
    except ValueError as error:
        raise InputError(f"Sudoku boards must have shape {wanted}; these are ragged") from error
    if boards.ndim != 3 or boards.shape[1] != boards.shape[2]:
        raise InputError(f"Sudoku boards must have shape {wanted}, not {boards.shape}")
    size = as_grid(grid, boards.shape[1]).size
    if not np.isin(boards, range(size + 1)).all():
        raise InputError(f"Sudoku boards hold the digits 1 to {size}, and 0 for an empty cell")
    return boards.astype(np.int8)


def on_grid(boards: np.ndarray, grid: Grid | str | None) -> tuple[np.ndarray, Grid]:
    """The checked boards, and their grid."""
    boards = checked(boards, grid)
    return boards, as_grid(grid, boards.shape[1])


def fixed_moves(
    boards: np.ndarray, givens: np.ndarray | None, grid: Grid | str | None = None
) -> np.ndarray:
    """(N, actions): the moves on given cells. `givens` is true or a digit on those."""
    marked = np.zeros_like(boards) if givens is None else checked(givens, grid)
    if marked.shape != boards.shape:
        raise InputError(f"givens must have the boards' shape {boards.shape}, not {marked.shape}")
    size = boards.shape[1]
    return np.repeat(marked.reshape(-1, size * size) > 0, size, axis=1)


def options_of(boards: np.ndarray, grid: Grid, overwrite: bool = False) -> "Options":
    import torch  # a solver plays without it

    from gridq.sudoku.constraints import layout_for

    return layout_for(held := torch.from_numpy(boards), grid).options(held, overwrite)


def fewest_clues(grid: Grid) -> int:
    """About the fewest digits that a puzzle can have. Further units take the place of some."""
    clues = FEWEST_CLUES * grid.cells // STANDARD.cells
    return clues // 2 if len(grid.units) > 3 * grid.size else clues


class SudokuAgent:
    """Plays the legal move that it values most. On a board without one it returns action 0.

    Under reference rules its own digits may be overwritten, and `givens` tells it which may not.
    """

    game = "sudoku"
    aid = ""
    strict = True  # the rules that it is judged under
    time_limit = TIME_LIMIT
    discount: float | None = None  # of its values, if they are Q
    rewards = SCORE  # likewise
    rounds: int | None = None  # how long a network may think, if longer than in training
    opening = 0  # while a board has fewer digits, a network treats near-best moves as ties

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def hasty(self) -> Self:
        """This agent without long thought, which takes seconds where there are many solutions."""
        agent = copy(self)
        agent.rounds = None
        return agent

    def check_grid(self, grid: Grid) -> None:
        """Raise InputError if it cannot play this grid."""

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """(N, actions), NaN for a move that it would not consider."""
        raise NotImplementedError

    def preferences(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """What it ranks its moves by, in the shape of `values`."""
        return self.values(boards, givens, grid)

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """(N,) actions: `(row * size + column) * size + digit - 1`."""
        # It never overwrites, so it has no use for `givens`.
        values = self.preferences(boards, None, grid)
        return random_argmax(values, ~np.isnan(values), self.rng)


class UserAgent(Adapter, SudokuAgent):
    """Any object with `act(boards)`. It is given `givens` and `grid` only where it names them.

    `grid` is then a name such as "9x9/diagonal", or the Grid if it has units of the user's own.
    """

    game = "sudoku"

    def __init__(self, player: Any) -> None:
        super().__init__(player)
        self.strict = bool(getattr(self.agent, "strict", True))

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """An action out of range is a move too, which the rules refuse."""
        told, size = _offered(boards, givens, grid), boards.shape[-1]
        return self.actions_for(boards, f"row * {size**2} + column * {size} + digit - 1", **told)

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        told = _offered(boards, givens, grid)
        return self.values_for("values", boards, boards.shape[-1] ** 3, **told)

    def preferences(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        told = _offered(boards, givens, grid)
        return self.values_for(self.ranks_by, boards, boards.shape[-1] ** 3, **told)


def _offered(
    boards: np.ndarray, givens: np.ndarray | None, grid: Grid | str | None
) -> dict[str, Any]:
    marks = np.zeros(boards.shape, bool) if givens is None else givens.copy()
    grid = as_grid(grid, boards.shape[-1])
    return {"givens": marks, "grid": grid.name if grid.name in NAMES else grid}


def as_agent(player: Any) -> SudokuAgent:
    """`player` itself if it is one of ours, and otherwise an adapter round it."""
    if isinstance(player, SudokuAgent) and type(player).__module__.startswith("gridq."):
        return player
    return UserAgent(player)


class RandomFiller(SudokuAgent):
    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        return np.where(legal_moves(*on_grid(boards, grid)), 0.0, np.nan)


class FewestAgent(SudokuAgent):
    """Plays a random candidate of the first of the constraints that have the fewest."""

    aid = "a rule: the tightest constraint first"

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        boards, grid = on_grid(boards, grid)
        now = options_of(boards, grid)
        legal, room = now.legal.numpy(), now.room.numpy()
        tightest = np.where(room > 0, room, grid.size + 1).argmin(axis=1)
        inside = np.zeros(legal.shape, bool)
        np.put_along_axis(inside, grid.constraints[tightest], True, axis=1)
        share = 1 / np.maximum((inside & legal).sum(axis=1, keepdims=True), 1)
        return np.where(legal, inside * share, np.nan)
