"""Users' agents need only `act`. The adapter gives them the rest, and checks their answers."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.games import all_games
from gridq.protocols import Player


class Adapter:
    """A user's agent, with defaults for the parts that it lacks.

    `game` is empty until it is known. A game's subclass says what its methods take and return.
    """

    game = ""
    takes = "boards"  # the arguments that every agent of the game must accept

    def __init__(self, agent: Any, game: str = "") -> None:
        self.agent: Any = agent.agent if isinstance(agent, Adapter) else agent
        if isinstance(agent, type):
            raise InputError(f"{agent.__name__} is a class: an agent is an object made from it")
        if not callable(getattr(agent, "act", None)):
            raise InputError(f"{self.label} is not an agent: it needs act({self.takes})")
        self.game, self.aid = game or self.game, str(getattr(agent, "aid", "") or "")
        self.discount: float | None = getattr(agent, "discount", None)  # if its values are Q

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("agent"), name)

    @property
    def label(self) -> str:
        return type(self.agent).__name__

    def reseed(self, seed: int) -> None:
        if hasattr(self.agent, "reseed"):
            self.agent.reseed(seed)

    def names(self, method: str, argument: str) -> bool:
        """An optional argument goes only to a method that names it."""
        return argument in signature(getattr(self.agent, method)).parameters

    def actions_for(self, boards: np.ndarray, numbering: str, **named: Any) -> np.ndarray:
        """The (N,) answer of `act`. `numbering` says how actions are numbered, for an error."""
        actions = answer_of(self.agent.act, f"{self.label}.act", self.takes, boards, **named)
        if actions.shape != (len(boards),) or actions.dtype.kind not in "iu":
            raise InputError(
                f"{self.label}.act must return one whole number for each board, {numbering}: "
                f"shape {(len(boards),)}, not {actions.dtype} of shape {actions.shape}"
            )
        return actions

    @property
    def ranks_by(self) -> str:
        """The method that gives its preferences. An agent that has none ranks by its values."""
        return "preferences" if callable(getattr(self.agent, "preferences", None)) else "values"

    def values_for(
        self,
        boards: np.ndarray,
        actions: int,
        arguments: Callable[[], dict[str, Any]],
        method: str = "values",
    ) -> np.ndarray:
        """The (N, actions) answer of `method`, or all NaN from an agent that has no such method."""
        shape, label = (len(boards), actions), f"{self.label}.{method}"
        if not callable(ask := getattr(self.agent, method, None)):
            return np.full(shape, np.nan)
        try:
            values = answer_of(ask, label, self.takes, boards, **arguments())
        except NotImplementedError:  # a subclass of ours that has `act` alone
            return np.full(shape, np.nan)
        if values.shape != shape or values.dtype.kind not in "iuf":
            raise InputError(
                f"{label} must return one number for each action: shape {shape}, "
                f"not {values.dtype} of shape {values.shape}"
            )
        return np.where(np.isfinite(values), values, np.nan)


def as_player(agent: Any, seed: int | None = None, game: str = "") -> Player:
    """`game` is for an agent that does not name its own. With `seed`, the agent is reseeded."""
    if isinstance(agent, type) or not callable(getattr(agent, "act", None)):
        raise InputError(
            f"an agent is a name, a path or an object with an act method, not {agent!r:.80}"
        )
    if type(agent) is Adapter:
        agent, game = agent.agent, agent.game or game
    own = getattr(agent, "game", None)
    game = own.lower() if own and isinstance(own, str) else game
    if own != game or not (hasattr(agent, "aid") and hasattr(agent, "reseed")):
        agent = Adapter(agent, game)
    if seed is not None:
        agent.reseed(seed)
    adopt = all_games()[game].adopt if game in all_games() else None
    player: Player = adopt(agent) if adopt else agent
    return player


def answer_of(
    method: Callable[..., Any], label: str, takes: str, boards: np.ndarray, **named: Any
) -> np.ndarray:
    """What a user's method returns for a copy of the boards. `label` and `takes` word an error."""
    try:
        signature(method).bind(boards, **named)
    except TypeError as error:
        raise InputError(f"{label} must take ({takes}): {error}") from error
    answer = method(boards.copy(), **named)
    try:  # `tolist` also takes a tensor from any device
        return np.array(answer.tolist() if hasattr(answer, "tolist") else answer)
    except ValueError as error:
        raise InputError(f"{label} returned rows of unequal length") from error
