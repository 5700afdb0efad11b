"""gridq: deep Q-learning for Sudoku and Minesweeper."""

from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium

from gridq.errors import InputError

if TYPE_CHECKING:
    from gridq.protocols import Agent

__all__ = ["InputError", "load_agent"]

gymnasium.register("gridq/Sudoku-v0", "gridq.sudoku.env:SudokuEnv")
gymnasium.register("gridq/Minesweeper-v0", "gridq.minesweeper.env:MinesweeperEnv")


def load_agent(agent: str | Path, seed: int = 0, network: str | type | None = None) -> "Agent":
    """Load a shipped agent by name, a checkpoint file, or a run's folder (its best).

    Sudoku: `act(boards)`, (N, 9, 9) with 0 for empty -> `row * 81 + column * 9 + digit - 1`.
    Minesweeper: `act(boards, mines=M)`, (N, H, W) with -1 for hidden -> `row * W + column`.
    `seed` is for breaking ties. `network` is your own class, if the agent was trained with one.
    """
    from gridq import catalog  # imports torch, which `gridq --help` must not wait for

    return catalog.load(agent, seed, network).agent
