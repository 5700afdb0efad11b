"""Minesweeper on one board, in plain Python. Cells are numbered `row * columns + column`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Literal, NamedTuple

from gridq.errors import InputError, unknown

FirstClick = Literal["safe", "zero", "none"]

HIDDEN = -1
MAX_SIDE = 128
MINE_REWARD = -1.0
LARGEST_REWARD = 1_000_000
MOVE_SCORE, WIN_SCORE = 1, 3
NAMED_BOARDS = {"beginner": "9x9/10", "intermediate": "16x16/40", "expert": "16x30/99"}


def check_first_click(rule: str) -> None:
    if rule not in ("safe", "zero", "none"):
        raise InputError(f"the first click is safe, zero or none, not '{rule}'")


@dataclass(frozen=True)
class Board:
    """A board's size, mine total and first-click rule."""

    rows: int
    columns: int
    mines: int
    first_click: FirstClick = "safe"

    def __post_init__(self) -> None:
        if not (1 <= self.rows <= MAX_SIDE and 1 <= self.columns <= MAX_SIDE):
            raise InputError(f"board {self}: rows and columns must be from 1 to {MAX_SIDE}")
        check_first_click(self.first_click)
        free = min(3, self.rows) * min(3, self.columns) if self.first_click == "zero" else 1
        if not 1 <= self.mines <= self.cells - free:
            raise InputError(
                f"board {self} is impossible: it needs at least 1 mine and, under the "
                f"'{self.first_click}' first-click rule, has room for {self.cells - free}"
            )

    @classmethod
    def parse(cls, text: str, first_click: FirstClick = "safe") -> "Board":
        """Read `ROWSxCOLUMNS/MINES` or a board's name."""
        text = text.strip().lower()
        match = re.fullmatch(r"(\d{1,9})x(\d{1,9})/(\d{1,9})", NAMED_BOARDS.get(text, text))
        if not match:
            raise InputError(
                f"cannot read board '{text}': write ROWSxCOLUMNS/MINES, such as 9x9/10, "
                f"or one of {', '.join(NAMED_BOARDS)}"
            )
        return cls(int(match[1]), int(match[2]), int(match[3]), first_click)

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    def spared(self, click: int) -> list[int]:
        """The cells that hold no mine, if this is the first click."""
        around = neighbours(self.rows, self.columns)[click]
        return {"none": [], "safe": [click], "zero": [click, *around]}[self.first_click]

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}/{self.mines}"


class Rewards(NamedTuple):
    """What a click pays. The winning click is a safe one, so it pays `safe + win`."""

    mine: float = MINE_REWARD
    safe: float = 0.0
    win: float = 0.0
    repeat: float = 0.0  # a click on a cell that is open already

    @classmethod
    def parse(cls, given: Mapping[str, float]) -> "Rewards":
        """The defaults, with the `given` rewards in their place."""
        if not isinstance(given, Mapping):
            raise InputError(f"rewards are a dict, such as {{'win': 1}}, not {given!r:.40}")
        for name, reward in given.items():
            if name not in cls._fields:
                raise unknown("reward", str(name), cls._fields)
            number = isinstance(reward, Real) and not isinstance(reward, bool)
            if not (number and abs(reward) <= LARGEST_REWARD):
                raise InputError(
                    f"the reward '{name}' must be a number from -{LARGEST_REWARD:,} to "
                    f"{LARGEST_REWARD:,}, not {reward!r:.40}"
                )
        return cls(**{name: float(reward) for name, reward in given.items()})


DEFAULT_REWARDS = Rewards()


@lru_cache(maxsize=32)
def neighbours(rows: int, columns: int) -> list[list[int]]:
    """For each cell, the up to eight cells that touch it."""
    return [
        [
            r * columns + c
            for r in range(max(row - 1, 0), min(row + 2, rows))
            for c in range(max(column - 1, 0), min(column + 2, columns))
            if (r, c) != (row, column)
        ]
        for row in range(rows)
        for column in range(columns)
    ]


class Minesweeper:
    """One game. A player may look at `view` and `board`; the rest is hidden.

    `order` is a shuffle of the cells. The mines are its first cells that the first click
    allows, so the same order and the same first click always give the same mines.
    """

    def __init__(
        self, board: Board, order: Sequence[int], rewards: Rewards = DEFAULT_REWARDS
    ) -> None:
        self.board, self.order, self.rewards = board, order, rewards
        self.neighbours = neighbours(board.rows, board.columns)
        self.view = [HIDDEN] * board.cells
        self.mines: set[int] = set()
        self.safe_cells_left = board.cells - board.mines
        self.score = 0
        self.won = self.lost = False

    @property
    def done(self) -> bool:
        return self.won or self.lost

    def step(self, cell: int) -> float:
        """Open a cell and return the reward. Clicking an open cell changes nothing."""
        if not 0 <= cell < self.board.cells:
            raise InputError(f"cell {cell} is not on a {self.board} board")
        if self.done:
            return 0.0
        if self.view[cell] != HIDDEN:
            return self.rewards.repeat
        if not self.mines:
            self._lay_mines(cell)
        if cell in self.mines:
            self.lost = True
            return self.rewards.mine
        self._open(cell)
        self.won = self.safe_cells_left == 0
        self.score += WIN_SCORE if self.won else MOVE_SCORE
        return self.rewards.safe + self.won * self.rewards.win

    def _lay_mines(self, click: int) -> None:
        clear = self.board.spared(click)
        allowed = [cell for cell in self.order[: self.board.mines + 9] if cell not in clear]
        self.mines = set(allowed[: self.board.mines])

    def _open(self, click: int) -> None:
        waiting = [click]
        while waiting:
            cell = waiting.pop()
            if self.view[cell] == HIDDEN:
                self.view[cell] = len(self.mines.intersection(self.neighbours[cell]))
                self.safe_cells_left -= 1
                if self.view[cell] == 0:
                    waiting += self.neighbours[cell]
