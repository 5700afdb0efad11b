"""The Gymnasium environment that serves any game that a package installs."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from gridq.config.parsing import with_overrides
from gridq.config.recipes import find_config, make_recipe
from gridq.envs.base import GridEnv, whole_number
from gridq.errors import InputError
from gridq.games import installed_game
from gridq.protocols import Cell, Frame, Games, Observation
from gridq.settings import NeuralRecipe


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


def make_environment(
    game: str, config: str | Path | None = None, render_mode: str | None = None, **options: Any
) -> GamesEnv:
    """The Gymnasium environment of an installed game, which `gymnasium.make` calls for.

    It plays as `config` trains, or else as the first of the game's configs that has a network.
    Each of `options` is a setting of the config's section `game`.
    """
    import torch

    found = installed_game(game)
    kinds = [
        kind
        for kind, recipe in found.recipes.items()
        if isinstance(recipe, type) and issubclass(recipe, NeuralRecipe)
    ]
    sources = [config] if config else sorted(found.configs.rglob("*.yaml"))
    candidates = [find_config(source).settings for source in sources]
    candidates += [] if config else [{"kind": kind} for kind in kinds]
    settings = next((each for each in candidates if each.get("kind") in kinds), None)
    if settings is None:
        raise InputError(f"an environment needs a config of {found.name} that trains a network")
    overrides = {f"game.{name}": value for name, value in options.items()} | {"replay.games": 1}
    recipe = make_recipe(with_overrides(settings, overrides))

    def make_games(seed: int) -> Games:
        assert isinstance(recipe, NeuralRecipe)
        return recipe.make_games(torch.Generator().manual_seed(seed))

    return GamesEnv(make_games, render_mode)


make_environment.metadata = GamesEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads it
