"""`gridq/Sudoku-v0`."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from gridq.envs.base import GridEnv, whole_number
from gridq.errors import InputError, unknown
from gridq.protocols import Frame
from gridq.sudoku.agents import checked, options_of
from gridq.sudoku.drawing import frame
from gridq.sudoku.grid import Grid, as_grid
from gridq.sudoku.puzzles.formats.cells import Notation, from_cells
from gridq.sudoku.rules import TIME_LIMIT, Rewards, Sudoku, time_limit_on
from gridq.sudoku.task import make_task


class SudokuEnv(GridEnv):
    """Observations are one-hot (row, column, digit). A time-out terminates: it is a rule with its
    own penalty.

    Each game starts empty, or with `givens` random digits, or from one of the `puzzles`: a file's,
    or "generated" ones. `reset(options={"puzzle": P})` starts from a character for each cell or a
    (size, size) array, and `{"number": k}` from test board k.

    `grid` is a name such as "6x6", or a Grid. `time_limit` is for 9x9, and grows on a larger grid.
    """

    def __init__(
        self,
        rules: str = "reference",
        rewards: dict[str, float] | None = None,
        time_limit: int = TIME_LIMIT,
        render_mode: str | None = None,
        grid: Grid | str | None = None,
        givens: int | None = None,
        puzzles: str | Path | None = None,
    ) -> None:
        super().__init__(render_mode)
        if rules not in ("reference", "strict"):
            raise unknown("rules", rules, ("reference", "strict"))
        self.grid = as_grid(grid)
        self.strict, self.time_limit = rules == "strict", time_limit_on(self.grid, time_limit)
        self.rewards = Rewards(**rewards or {})
        self.givens, self.puzzles = givens, puzzles
        split = "training" if puzzles in (None, "generated") else "test"  # a file has no other
        self.starts = make_task(split, 0, None, puzzles, givens, self.grid)
        self.observation_space = spaces.MultiBinary([self.grid.size] * 3)
        self.action_space = spaces.Discrete(self.grid.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        given = self.reset_options(options, "puzzle", "puzzles", "givens")
        puzzle, kind = given.get("puzzle"), {x: given.get(x) for x in ("puzzles", "givens")}
        if not (chosen := kind.keys() & given.keys()):
            kind = {"puzzles": self.puzzles, "givens": self.givens}
        if (puzzle is not None and "number" in given) or (chosen and "number" not in given):
            raise InputError("reset takes a puzzle, or a number with any puzzles or givens")
        if "number" in given:
            games = given["number"] + 1
            task = make_task(given["split"], given["seed"], games, grid=self.grid, **kind)
            if task.size is not None and task.size <= given["number"]:
                raise InputError(f"there are only {task.size} puzzles, numbered from 0")
            puzzle = None if task.puzzles is None else task.puzzles[given["number"]]
        elif puzzle is None and self.starts.puzzles is not None:
            puzzle = self.starts.puzzles[int(self.np_random.integers(self.starts.size or 2**63))]
        elif isinstance(puzzle, str):
            _, puzzle, problem = from_cells("the puzzle", puzzle, Notation(self.grid))
            if problem:
                raise InputError(problem)
        elif puzzle is not None:
            puzzle = checked([puzzle], self.grid)[0]  # type: ignore[arg-type]
        self.game = Sudoku(puzzle, self.strict, self.rewards, self.time_limit, self.grid)
        return self.game.observe(), self.info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        parts = [whole_number(part, "an action") for part in np.ravel(action)]
        if len(parts) not in (1, 3):
            raise InputError(f"an action is a number or (row, column, digit), not {action!r:.40}")
        reward = self.game.step(parts if len(parts) == 3 else parts[0])
        return self.game.observe(), reward, self.game.done, False, self.info()

    def action_masks(self) -> np.ndarray:
        legal = options_of(self.game.board[None], self.grid, overwrite=not self.strict).legal
        return legal[0].numpy() & ~self.game.givens.repeat(self.grid.size)

    def frame(self) -> Frame:
        return frame(self.game)
