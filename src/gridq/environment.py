"""What all Gymnasium environments share, and the one that serves any user's game."""

from abc import abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridq.display.render import to_image, to_text
from gridq.errors import InputError, unknown
from gridq.protocols import Cell, Frame, Games, Observation

NUMBERED = ("number", "split", "seed")


def whole_number(value: Any, what: str) -> int:
    """An int from any kind of integer. 2.7 is refused, where `int` would make it 2."""
    array = np.asarray(value)
    whole = array.size == 1 and array.dtype.kind in "iuf" and float(array.item()).is_integer()
    if not whole:
        raise InputError(f"{what} must be a whole number, not {value!r:.40}")
    return int(array.item())


class GridEnv(gymnasium.Env):
    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    game: Any

    def __init__(self, render_mode: str | None) -> None:
        if render_mode not in (None, "ansi", "rgb_array"):
            raise unknown("render mode", str(render_mode), ("ansi", "rgb_array"))
        self.render_mode = render_mode

    def reset_options(self, options: dict[str, Any] | None, *own: str) -> dict[str, Any]:
        """Checked. `number` is board k of `gridq evaluate`, which `split` and `seed` go with."""
        given = {key: value for key, value in (options or {}).items() if value is not None}
        for key in given.keys() - {*own, *NUMBERED}:
            raise unknown("reset option", str(key), [*own, *NUMBERED])
        if "number" not in given and given.keys() & {"split", "seed"}:
            raise InputError("the reset options split and seed need a board's number")
        for key in given.keys() & {"number", "seed"}:
            given[key] = whole_number(given[key], f"the {key}")
            if given[key] < 0:
                raise InputError(f"the {key} cannot be negative")
        if given.setdefault("split", "test") not in ("test", "validation"):
            raise unknown("split", str(given["split"]), ("test", "validation"))
        return {"seed": 0} | given

    @abstractmethod
    def action_masks(self) -> np.ndarray:
        """(actions,) booleans: the moves that would be accepted. sb3-contrib uses this name."""

    @abstractmethod
    def frame(self) -> Frame: ...

    def info(self) -> dict[str, Any]:
        mask = self.action_masks().astype(np.int8)
        return {"action_mask": mask, "is_success": self.game.won, "score": self.game.score}

    def render(self) -> Any:
        if self.render_mode == "ansi":
            return to_text(self.frame()).plain
        return np.array(to_image(self.frame())) if self.render_mode else None


class GamesEnv(GridEnv):
    """One game of a recipe's `Games`, with the observations, actions and rewards of its training.

    An observation of several parts is a dictionary: "board", then "extra_1", "extra_2" and so on.
    `Games` replaces a game as it ends, so unless its `Step` has `last`, the final observation is
    the one before the final move.
    """

    def __init__(self, make_games: Callable[[int], Games], render_mode: str | None = None) -> None:
        """`make_games(seed)` gives a batch of one game, on the CPU."""
        super().__init__(render_mode)
        self.make_games, self.games = make_games, make_games(0)
        self.seen = self.games.observe()
        self.game = SimpleNamespace(won=False, score=0.0, over=False)
        boxes: dict[str, Any] = {name: _box_for(part) for name, part in _parts(self.seen).items()}
        self.observation_space = boxes["board"] if len(boxes) == 1 else spaces.Dict(boxes)
        self.action_space = spaces.Discrete(self.games.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if options:
            raise InputError("this environment has no reset options: give settings to make")
        if seed is not None or not self.game.over:  # else a new game has taken its place already
            self.games = self.make_games(int(self.np_random.integers(2**63)))
        self.seen = self.games.observe()
        self.game = SimpleNamespace(won=False, score=0.0, over=False)
        return self.observe(), self.info()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        import torch

        if not 0 <= (move := whole_number(action, "an action")) < self.games.actions:
            raise InputError(f"an action is from 0 to {self.games.actions - 1}, not {move}")
        if self.game.over:
            raise InputError("the game is over: call reset")
        before = tuple(part.clone() for part in self.seen)  # a game may change its own in place
        step = self.games.step(torch.tensor([move]))
        over, cut = bool(step.done), step.cut is not None and bool(step.cut)
        self.seen = (step.last or before) if over else self.games.observe()
        self.game = SimpleNamespace(
            won=bool(step.won), score=float(step.totals["score"]), over=over
        )
        return self.observe(), float(step.reward), over and not cut, cut, self.info()

    def observe(self) -> Any:
        parts = _parts(self.seen)
        return parts["board"] if len(parts) == 1 else parts

    def action_masks(self) -> np.ndarray:
        return self.games.legal(self.seen)[0].numpy().copy()

    def frame(self) -> Frame:
        board = _parts(self.seen)["board"]
        rows = board.reshape(-1, board.shape[-1]).tolist()
        return Frame([[Cell(f"{x:g}") for x in row] for row in rows], f"score {self.game.score:g}")


def _parts(observation: Observation) -> dict[str, np.ndarray]:
    """Copies of the first game's arrays, by name."""
    return {
        f"extra_{at}" if at else "board": np.array(part[0].numpy(), ndmin=1)
        for at, part in enumerate(observation)
    }


def _box_for(array: np.ndarray) -> spaces.Box:
    """A game does not state its bounds, so they are those of the array's type."""
    if array.dtype == bool:
        return spaces.Box(0, 1, array.shape, array.dtype.type)
    if array.dtype.kind == "f":
        return spaces.Box(-np.inf, np.inf, array.shape, array.dtype.type)
    limits = np.iinfo(array.dtype)
    return spaces.Box(limits.min, limits.max, array.shape, array.dtype.type)
