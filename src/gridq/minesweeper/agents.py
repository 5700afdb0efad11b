"""The players that neither learn here nor solve: a user's own, and one that clicks at random."""

from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.adapter import Adapter
from gridq.minesweeper.player import Mines, MinesweeperAgent, checked, hidden_cells
from gridq.minesweeper.rules import FirstClick


class UserAgent(Adapter, MinesweeperAgent):
    """Any object with `act(boards, mines=M)`. It is told `first_click` only where it names it."""

    game = "minesweeper"
    takes = ("boards", "mines")

    def plan_under(
        self,
        boards: np.ndarray,
        mines: np.ndarray,
        first_click: FirstClick | None = None,
        plan: object = None,
    ) -> list[list[int]]:
        numbering = f"row * {boards.shape[2]} + column"
        cells = self.actions_for(boards, numbering, mines=mines.copy(), first_click=first_click)
        return list(cells[:, None].tolist())

    def check_cell(self, cell: int, rows: int, columns: int) -> None:
        if not 0 <= cell < rows * columns:
            raise InputError(
                f"{self.label}.act chose cell {cell}, but a {rows}x{columns} board has cells "
                f"0 to {rows * columns - 1}"
            )

    def values(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        return self.on_hidden("values", *checked(boards, mines), first_click)

    def preferences(
        self, boards: np.ndarray, mines: Mines, first_click: FirstClick | None = None
    ) -> np.ndarray:
        return self.on_hidden(self.ranks_by, *checked(boards, mines), first_click)

    def on_hidden(
        self, method: str, boards: np.ndarray, mines: np.ndarray, first_click: FirstClick | None
    ) -> np.ndarray:
        """The (N, H * W) answer of `method`, with NaN on open cells."""
        hidden = hidden_cells(boards)
        told = {"mines": mines, "first_click": first_click}
        return np.where(hidden, self.values_for(method, boards, hidden.shape[1], **told), np.nan)


def as_agent(player: Any) -> MinesweeperAgent:
    """`player` itself if it is one of ours, and otherwise an adapter round it."""
    if isinstance(player, MinesweeperAgent) and type(player).act is MinesweeperAgent.act:
        return player
    return UserAgent(player)


class RandomClicker(MinesweeperAgent):
    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        hidden = hidden_cells(boards)
        return np.asarray(hidden * -(mines / hidden.sum(axis=1))[:, None])
