"""What every Minesweeper player shares. `boards` is always (N, H, W) with -1 for a hidden cell.

An agent's values are on the scale of its rewards: by default 0 is safe and -1 is a mine.
"""

from collections.abc import Callable

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.ties import random_argmax
from gridq.minesweeper.rules import (
    DEFAULT_REWARDS,
    HIDDEN,
    MAX_SIDE,
    FirstClick,
    check_first_click,
)

Mines = int | np.ndarray
SHORT_SIGHTED = 0.1  # the table's discount, up to which a value is nearly the click's own reward


def checked(boards: np.ndarray, mines: Mines) -> tuple[np.ndarray, np.ndarray]:
    """The boards as int8, and one mine total for each."""
    try:
        boards, totals = np.asarray(boards), np.asarray(mines)
    except ValueError as error:
        raise InputError(
            "Minesweeper boards must all have the same shape, with rows of equal length, and "
            "mines must be a whole number, or one for each board"
        ) from error
    if boards.ndim != 3 or not all(1 <= side <= MAX_SIDE for side in boards.shape[1:]):
        raise InputError(
            f"Minesweeper boards must have shape (N, H, W), with sides up to {MAX_SIDE}, "
            f"not {boards.shape}"
        )
    if not np.isin(boards, range(HIDDEN, 9)).all():
        raise InputError("Minesweeper boards hold the numbers 0 to 8, and -1 for a hidden cell")
    hidden = (boards == HIDDEN).sum(axis=(1, 2))
    if not hidden.all():
        raise InputError("a board has no hidden cell, so there is no move to make")
    if totals.shape not in ((), hidden.shape) or totals.dtype.kind not in "iu":
        raise InputError("mines must be a whole number, or one for each board")
    if (totals < 0).any() or (totals > hidden).any():
        raise InputError("mines must be from 0 to the number of hidden cells")
    return boards.astype(np.int8), np.broadcast_to(totals, hidden.shape).astype(np.int64)


def hidden_cells(boards: np.ndarray) -> np.ndarray:
    """(N, H * W) booleans."""
    return (boards == HIDDEN).reshape(len(boards), boards.shape[1] * boards.shape[2])


def zero_opening(rows: int, columns: int) -> int:
    """The first click under the `zero` rule: near a corner, with room for the opening to spread."""
    inset = 3 if rows * columns > 16 * 16 else 2
    return min(inset, (rows - 1) // 2) * columns + min(inset, (columns - 1) // 2)


class MinesweeperAgent:
    """A subclass gives `judge`, and `plan` if it does more than open its best cell."""

    game = "minesweeper"
    aid = ""
    discount: float | None = None  # of its values, if they are Q
    rewards = DEFAULT_REWARDS  # likewise
    opens_by_rule = False  # when told that the rule is `zero`, it starts at `zero_opening`

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def act(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        """(N,) actions: `row * W + column`. `first_click` is the game's rule, if it is known."""
        if first_click is not None:
            check_first_click(first_click)
        boards, totals = checked(boards, mines)
        plans = self.plan_under(boards, totals, first_click, self.choose)
        for cells in plans:
            self.check_cell(cells[0], *boards.shape[1:])
        return np.array([cells[0] for cells in plans], np.int64)

    def check_cell(self, cell: int, rows: int, columns: int) -> None:
        """Raise InputError if the cell that it chose is off the board."""

    def values(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        """(N, H * W), NaN for open cells and wherever it has no opinion."""
        boards, totals = checked(boards, mines)
        return np.where(hidden_cells(boards), self.judge(boards, totals), np.nan)

    def preferences(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        """What it ranks its moves by, in the shape of `values`."""
        boards, totals = checked(boards, mines)
        return np.where(hidden_cells(boards), self.prefer(boards, totals), np.nan)

    def parts(self, boards: np.ndarray, mines: Mines) -> dict[str, np.ndarray]:
        """The chances behind its values, if it has any: "risk" and "win_if_safe", shaped alike."""
        return {}

    def plan_under(
        self,
        boards: np.ndarray,
        mines: np.ndarray,
        first_click: FirstClick | None = None,
        plan: Callable[[np.ndarray, np.ndarray], list[list[int]]] | None = None,
    ) -> list[list[int]]:
        """`plan` under a first-click rule, which may decide the opening."""
        plan = plan or self.plan
        if not (self.opens_by_rule and first_click == "zero"):
            return plan(boards, mines)
        begun = np.asarray((boards != HIDDEN).any(axis=(1, 2)))
        plans = iter(plan(boards[begun], mines[begun]) if begun.any() else [])
        return [next(plans) if going else [zero_opening(*boards.shape[1:])] for going in begun]

    def choose(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        """As `plan`, for a caller that plays only the first cell."""
        return self.plan(boards, mines)

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        """For each board, the cells to open in order before it needs to look again."""
        best = random_argmax(self.judge(boards, mines), hidden_cells(boards), self.rng)
        return list(best[:, None].tolist())

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """`values` for input that is already checked; open cells may hold anything."""
        raise NotImplementedError

    def prefer(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """The same for `preferences`."""
        return self.judge(boards, mines)
