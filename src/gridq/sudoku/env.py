"""`gridq/Sudoku-v0`."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from gridq.environment import GridEnv
from gridq.errors import InputError, unknown
from gridq.protocols import Frame
from gridq.sudoku.agents import checked
from gridq.sudoku.constraints import options as options_on
from gridq.sudoku.drawing import frame
from gridq.sudoku.formats.cells import from_cells
from gridq.sudoku.grid import ACTIONS
from gridq.sudoku.rules import TIME_LIMIT, Rewards, Sudoku


class SudokuEnv(GridEnv):
    """Observations are one-hot (row, column, digit). `reset(options={"puzzle": P})` starts from
    81 characters or a (9, 9) array. A time-out terminates: it is a rule with its own penalty."""

    def __init__(
        self,
        rules: str = "reference",
        rewards: dict[str, float] | None = None,
        time_limit: int = TIME_LIMIT,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        if rules not in ("reference", "strict"):
            raise unknown("rules", rules, ("reference", "strict"))
        self.strict, self.time_limit = rules == "strict", time_limit
        self.rewards = Rewards(**rewards or {})
        self.observation_space = spaces.MultiBinary([9, 9, 9])
        self.action_space = spaces.Discrete(ACTIONS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        puzzle = (options or {}).get("puzzle")
        if isinstance(puzzle, str):
            _, puzzle, problem = from_cells("the puzzle", puzzle)
            if problem:
                raise InputError(problem)
        elif puzzle is not None:
            puzzle = checked(np.asarray(puzzle)[None])[0]
        self.game = Sudoku(puzzle, self.strict, self.rewards, self.time_limit)
        return self.game.observe(), self.info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward = self.game.step(action)
        return self.game.observe(), reward, self.game.done, False, self.info()

    def action_masks(self) -> np.ndarray:
        legal = options_on(torch.from_numpy(self.game.board[None]), overwrite=not self.strict).legal
        return legal[0].numpy() & ~self.game.givens.repeat(9)

    def frame(self) -> Frame:
        return frame(self.game)
