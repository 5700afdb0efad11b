"""`minesweeper-optimal`: perfect play on small boards, by the end-game search from the first click.

It knows each cell's true chance of winning, which is what a Q-learner with a discount of 1 tries to
learn. So it is the truth that `evaluate --diagnose` measures other agents against.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import floor

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.player import Mines, MinesweeperAgent, checked
from gridq.minesweeper.rules import HIDDEN, FirstClick, check_first_click, neighbours
from gridq.minesweeper.solvers import counting, endgame
from gridq.minesweeper.solvers.lookahead import Search
from gridq.minesweeper.solvers.reach import REACH, in_reach

__all__ = ["OptimalAgent", "Truth", "in_reach", "winning_chances"]

MEMO = 2**20  # positions


def winning_chances(
    board: np.ndarray, mines: int, first_click: FirstClick | None = None
) -> np.ndarray:
    """(H, W) board -> (H * W,) the chance of winning by opening each cell and then playing best.

    It is NaN on open cells. `first_click` matters only on an untouched board; the default is safe.
    """
    truth = Truth.of(board, mines, first_click)
    hidden = enumerate(board.ravel() == HIDDEN)
    return np.array([truth.chance(cell) if closed else np.nan for cell, closed in hidden])


@dataclass(frozen=True)
class Truth:
    """What perfect play wins from one position. Equal positions share their answers."""

    view: bytes
    shape: tuple[int, int]
    mines: int
    first_click: FirstClick  # "none" once a cell is open, as no later click is spared

    @classmethod
    def of(cls, board: np.ndarray, mines: int, first_click: FirstClick | None = None) -> "Truth":
        rows, columns = board.shape
        if not in_reach(rows, columns, mines):
            raise InputError(
                f"perfect play is out of reach on {rows}x{columns}/{mines}: "
                f"minesweeper-optimal plays {REACH}"
            )
        check_first_click(first_click or "safe")
        rule = first_click or "safe" if (board == HIDDEN).all() else "none"
        return cls(board.astype(np.int8).tobytes(), (rows, columns), int(mines), rule)

    def risk(self, cell: int) -> float:
        """Of a mine on a hidden cell."""
        return float(_survey(self)[0][cell])

    def has_safe_cell(self) -> bool:
        return bool((_survey(self)[0] == 0).any())

    def best(self) -> tuple[int, float]:
        """A best cell, and its chance of winning."""
        return _best(self)

    def chance(self, cell: int) -> float:
        """Of winning, by opening a hidden cell and then playing best."""
        if self.first_click == "none" and self.risk(cell) == 0:
            return self.best()[1]  # a safe cell is never a mistake
        return _chance(self, int(_survey(self)[1][cell]))


@lru_cache(maxsize=2**15)
def _survey(truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """(H * W,) risks, NaN on open cells, and for each cell the first of its mirror images."""
    board, images = np.frombuffer(truth.view, np.int8), _game(truth.shape, truth.mines)[1]
    risks = Search(board.reshape(truth.shape), truth.mines).risks() * (truth.first_click == "none")
    kept = images[(board[images] == board).all(axis=1)]
    return np.where(board == HIDDEN, risks, np.nan), kept.min(axis=0).astype(np.int8)


@lru_cache(maxsize=2**15)
def _best(truth: Truth) -> tuple[int, float]:
    risks, firsts = _survey(truth)
    cells = [cell for cell in np.argsort(risks, kind="stable").tolist() if firsts[cell] == cell]
    best = cells[0], _chance(truth, cells[0])
    if truth.first_click != "none" or risks[cells[0]] > 0:
        for cell in cells[1:]:
            if 1 - risks[cell] > best[1] and (chance := _search(truth, cell, best[1])) > best[1]:
                best = cell, chance
    return best


@lru_cache(maxsize=2**16)
def _chance(truth: Truth, cell: int) -> float:
    return _search(truth, cell)


def _search(truth: Truth, cell: int, to_beat: float = 0.0) -> float:
    """The cell's chance of winning. An answer of `to_beat` or less is only an upper bound."""
    near, images, memo = _game(truth.shape, truth.mines)
    spared = {"none": 0, "safe": 1 << cell, "zero": 1 << cell | near[cell]}[truth.first_click]
    bits = _layouts(truth)
    bits = bits[bits & spared == 0]
    wins = endgame.EndGame(bits, near, images, memo).wins(cell, floor(to_beat * len(bits)))
    return wins / max(len(bits), 1)


@lru_cache(maxsize=2)
def _layouts(truth: Truth) -> np.ndarray:
    """Every layout that fits, with bit k set for a mine on cell k of the board."""
    board = np.frombuffer(truth.view, np.int8)
    search = Search(board.reshape(truth.shape), truth.mines)
    search.count()
    settled = search.grid[1:-1, 1:-1].ravel() == counting.SETTLED
    known = (1 << np.flatnonzero(settled & (board == HIDDEN))).sum()
    places = search.on_board(search.counted.cells)
    return np.asarray(known | endgame.moved(endgame.layouts(search.counted, search.mines), places))


@lru_cache(maxsize=4)
def _game(shape: tuple[int, int], mines: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `near`, `images` and `memo` of an `EndGame`, which all of a game's positions share."""
    near = np.array([sum(1 << cell for cell in cells) for cells in neighbours(*shape)], np.int64)
    grid = np.arange(len(near)).reshape(shape)
    images = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    images += [image.T for image in images if shape[0] == shape[1]]
    return near, np.reshape(images, (len(images), -1)), np.zeros(MEMO, np.int64)


class OptimalAgent(MinesweeperAgent):
    """Its values are the true Q at a discount of 1: the chance of winning, less 1."""

    aid = "a solver: every layout, played out"
    discount = 1.0

    def plan_under(
        self,
        boards: np.ndarray,
        mines: np.ndarray,
        first_click: FirstClick | None = None,
        plan: object = None,
    ) -> list[list[int]]:
        plans = []
        for board, total in zip(boards, mines.tolist(), strict=True):
            truth = Truth.of(board, total, first_click)
            safe = Search(board, total).safe_cells() if truth.first_click == "none" else []
            plans.append(safe or [truth.best()[0]])
        return plans

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        return self.plan_under(boards, mines)

    def values(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        boards, totals = checked(boards, mines)
        chances = [winning_chances(*each, first_click) for each in zip(boards, totals, strict=True)]
        return np.reshape(chances, (len(boards), boards.shape[1] * boards.shape[2])) - 1

    preferences = values

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        return self.values(boards, mines)
