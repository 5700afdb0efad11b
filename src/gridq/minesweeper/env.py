"""`gridq/Minesweeper-v0`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gridq.envs.base import GridEnv, whole_number
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.rules import HIDDEN, Board, FirstClick, Minesweeper, Rewards
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Frame


class MinesweeperEnv(GridEnv):
    """Observations are (H, W) with -1 for hidden, and an action is `row * W + column`.

    Clicking an open cell does nothing, so a game is truncated after `time_limit` actions:
    by default, twice the number of cells. `reset(options={"number": k})` starts test board k.
    `rewards` may set any of mine, safe, win and repeat, which are otherwise -1, 0, 0 and 0.
    """

    def __init__(
        self,
        board: str = "beginner",
        first_click: FirstClick = "safe",
        time_limit: int | None = None,
        render_mode: str | None = None,
        rewards: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(render_mode)
        self.board = Board.parse(board, first_click)
        self.rewards = Rewards.parse({} if rewards is None else rewards)
        self.time_limit = time_limit or 2 * self.board.cells
        self.observation_space = spaces.Box(
            HIDDEN, 8, (self.board.rows, self.board.columns), np.int8
        )
        self.action_space = spaces.Discrete(self.board.cells)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        given = self.reset_options(options)
        if "number" in given:
            task = MinesweeperTask(self.board, given["split"], given["seed"])
            self.game = task.new_game(given["number"])
        else:
            order = self.np_random.permutation(self.board.cells).tolist()
            self.game = Minesweeper(self.board, order)
        self.game.rewards, self.actions = self.rewards, 0
        return self.observe(), self.info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward = self.game.step(whole_number(action, "an action"))
        self.actions += 1
        truncated = not self.game.done and self.actions >= self.time_limit
        return self.observe(), reward, self.game.done, truncated, self.info()

    def observe(self) -> np.ndarray:
        return np.array(self.game.view, np.int8).reshape(self.board.rows, self.board.columns)

    def action_masks(self) -> np.ndarray:
        return self.observe().ravel() == HIDDEN

    def info(self) -> dict[str, Any]:
        return super().info() | {"mines": self.board.mines}

    def frame(self) -> Frame:
        return frame(self.game)
