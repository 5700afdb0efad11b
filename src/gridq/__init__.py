"""gridq: deep Q-learning for Sudoku and Minesweeper."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium

from gridq._support.moved import OldPaths
from gridq.errors import InputError

if TYPE_CHECKING:
    from gridq.evaluation.api import compare, evaluate
    from gridq.learning.build import build
    from gridq.learning.data import ReplayData
    from gridq.learning.module import QLearner
    from gridq.protocols import Player
    from gridq.runs.train import train

__all__ = [
    "InputError",
    "QLearner",
    "ReplayData",
    "build",
    "compare",
    "evaluate",
    "load_agent",
    "train",
]

# Loaded on first use, so that `import gridq` and `gridq --help` do not wait for torch.
_HOMES = {
    "QLearner": "learning.module",
    "ReplayData": "learning.data",
    "build": "learning.build",
    "compare": "evaluation.api",
    "evaluate": "evaluation.api",
    "train": "runs.train",
}

sys.meta_path.insert(0, OldPaths())
gymnasium.register("gridq/Sudoku-v0", "gridq.sudoku.env:SudokuEnv")
gymnasium.register("gridq/Minesweeper-v0", "gridq.minesweeper.env:MinesweeperEnv")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gridq' has no attribute '{name}'")
    return getattr(import_module(f"gridq.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_agent(
    agent: str | Path, seed: int = 0, network: str | type | None = None, device: str | None = None
) -> "Player":
    """Load a shipped agent by name, a checkpoint file, or a run's folder (its best).

    Sudoku: `act(boards)`, (N, 9, 9) with 0 for empty -> `row * 81 + column * 9 + digit - 1`.
    Minesweeper: `act(boards, mines=M)`, (N, H, W) with -1 for hidden -> `row * W + column`.
    `seed` is for breaking ties. `network` is your own class, if the agent was trained with one.
    """
    from gridq import catalog

    return catalog.load(agent, seed, network, device).agent
