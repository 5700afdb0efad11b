"""One Gymnasium environment, in the form that training and play both use."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridq.errors import InputError
from gridq.seeds import derive_seed

MOST_MOVES = 1000  # of an episode, if the environment is registered with no limit
SPLITS = ("training", "validation", "test")


def reset_seed(split: str, seed: int, number: int) -> int:
    """For episode `number`. No two splits share one, and it fits the 31 bits that some need."""
    return derive_seed(split, seed, number) % 2**29 * len(SPLITS) + SPLITS.index(split)


class FlatEnv:
    """After `reset` or `step`, `seen` is the (inputs,) observation and `mask` is (actions,).

    `won` is None for as long as the episode has told of no `is_success`.
    """

    def __init__(self, name: str, max_moves: int | None) -> None:
        try:
            spec = gymnasium.spec(name)  # `make` would import the module of a "module:Id"
        except gymnasium.error.Error as error:
            advice = "give --env ID, MODULE:ID or FILE.py:CLASS"
            why = "" if name.startswith("own/") else f" {error}"
            raise InputError(f"{name} is not registered, so {advice}.{why}") from error
        self.name, self.limit = name, max_moves or spec.max_episode_steps or MOST_MOVES
        try:
            self.env = gymnasium.make(spec, self.limit, disable_env_checker=True)
            self.space, moves = self.env.observation_space, self.env.action_space
        except Exception as error:
            raise InputError(f"cannot make {name}: {error!r}") from error
        if not isinstance(moves, spaces.Discrete):
            raise InputError(f"a DQN needs Discrete actions, and {name} has {moves}")
        try:
            self.inputs = spaces.flatdim(self.space)
        except (ValueError, NotImplementedError) as error:
            raise InputError(f"{name}'s observations cannot be flattened: {self.space}") from error
        self.actions, self.first_action = int(moves.n), int(moves.start)
        self.has_masks = self.env.has_wrapper_attr("action_masks")

    def reset(self, seed: int) -> None:
        self.score, self.done, self.cut = 0.0, False, False
        self.won: bool | None = None
        self._look(*self.env.reset(seed=seed))

    def step(self, action: int) -> float:
        """The reward. An episode that is `cut` was truncated, and so still had a future."""
        if not 0 <= action < self.actions:
            raise InputError(f"an action is from 0 to {self.actions - 1}, not {action}")
        observation, reward, ended, truncated, info = self.env.step(self.first_action + action)
        self.done, self.cut = bool(ended or truncated), bool(truncated and not ended)
        self.score += float(reward)
        self._look(observation, info)
        return float(reward)

    def _look(self, observation: Any, info: dict[str, Any]) -> None:
        self.seen = np.array(spaces.flatten(self.space, observation), np.float32)
        if self.seen.shape != (self.inputs,):
            raise InputError(f"{self.name} gave an observation that does not fit {self.space}")
        if "is_success" in info:
            self.won = bool(info["is_success"])
        mask = info.get("action_mask")
        if mask is None and self.has_masks:
            mask = self.env.get_wrapper_attr("action_masks")()
        # A finished episode may have no legal action, and a maximum over none is no number.
        if mask is None or (self.done and not np.any(mask)):
            self.mask = np.ones(self.actions, bool)
            return
        self.mask = np.array(mask, bool).ravel()
        if len(self.mask) != self.actions or not self.mask.any():
            raise InputError(
                f"{self.name}'s mask needs {self.actions} entries, with a legal action among them "
                f"until the episode ends, and it gave {mask!r:.60}"
            )


def stacked(envs: list[FlatEnv]) -> tuple[np.ndarray, np.ndarray]:
    """Their (N, inputs) observations and (N, actions) masks."""
    return np.array([env.seen for env in envs]), np.array([env.mask for env in envs])
