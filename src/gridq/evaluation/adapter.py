"""Users' agents need only `act`. The adapter gives them the rest, and checks their answers."""

from collections import Counter
from contextlib import suppress
from inspect import signature
from typing import Any

import numpy as np

from gridq._support.user_code import seeded
from gridq.errors import InputError
from gridq.games import all_games
from gridq.protocols import Player
from gridq.seeds import derive_seed


class Adapter:
    """A user's agent, of which only the documented attributes are read.

    `game` is empty until it is known. A game's subclass says what its methods take and return.
    """

    game = ""
    takes: tuple[str, ...] = ("boards",)  # the arguments that every agent of the game must accept

    def __init__(self, agent: Any, game: str = "") -> None:
        wanted = "give a name, a path or an object with an act method"
        if isinstance(agent, type):
            raise InputError(f"{agent.__name__} is a class, and not an agent: {wanted}")
        if not callable(getattr(agent, "act", None)):
            raise InputError(f"{agent!r:.60} is not an agent, as it needs act: {wanted}")
        self.seed: int = agent.seed if isinstance(agent, Adapter) else 0
        self.calls: Counter[str] = Counter()
        self.agent: Any = agent.agent if isinstance(agent, Adapter) else agent
        self.game, self.label = game or self.game, type(self.agent).__name__
        self.name = str(getattr(self.agent, "name", self.label))
        self.aid = str(getattr(self.agent, "aid", "") or "")
        self.discount: float | None = getattr(self.agent, "discount", None)  # if its values are Q
        self.rewards: Any = getattr(self.agent, "rewards", None)
        self.remembers = not getattr(self.agent, "stateless", False)

    def reseed(self, seed: int) -> None:
        self.seed, self.calls = seed, Counter()
        if hasattr(self.agent, "reseed"):
            self.call("reseed", seed)

    def call(self, method: str, /, *arguments: Any, **named: Any) -> Any:
        """Each method has its own seeds, so asking for values does not change the moves."""
        self.calls[method] += 1
        with seeded(derive_seed(self.seed, method, self.calls[method])):
            return getattr(self.agent, method)(*arguments, **named)

    def ask(self, method: str, boards: np.ndarray, **offered: Any) -> np.ndarray:
        """What `method` returns for a copy of the boards. An optional argument goes only to a
        method that names it, and where its value is None, the method's own default stands."""
        label, takes = f"{self.label}.{method}", signature(getattr(self.agent, method))
        named = {name: value for name, value in offered.items() if name in self.takes}
        for name, own in takes.parameters.items():
            if name in offered and (offered[name] is not None or own.default is own.empty):
                named[name] = offered[name]
        try:
            takes.bind(boards, **named)
        except TypeError as error:
            raise InputError(f"{label} must take ({', '.join(self.takes)}): {error}") from error
        return as_numbers(self.call(method, boards.copy(), **named), label)

    def actions_for(self, boards: np.ndarray, numbering: str, **offered: Any) -> np.ndarray:
        """The (N,) answer of `act`. `numbering` says how actions are numbered, for an error."""
        actions = self.ask("act", boards, **offered)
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
        self, method: str, boards: np.ndarray, actions: int, **offered: Any
    ) -> np.ndarray:
        """The (N, actions) answer of `method`, or all NaN from an agent that has no such method."""
        shape = (len(boards), actions)
        values = np.full(shape, np.nan)
        if callable(getattr(self.agent, method, None)):
            with suppress(NotImplementedError):  # a subclass of ours that has `act` alone
                values = self.ask(method, boards, **offered)
        if values.shape != shape or values.dtype.kind not in "iuf":
            raise InputError(
                f"{self.label}.{method} must return one number for each action: shape {shape}, "
                f"not {values.dtype} of shape {values.shape}"
            )
        return np.where(np.isfinite(values), values, np.nan)


class AnyGameAdapter(Adapter):
    """For a user's game, whose task may ask its agents for anything."""

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("agent"), name)

    def act(self, *arguments: Any, **named: Any) -> Any:
        return self.call("act", *arguments, **named)


def as_player(agent: Any, seed: int | None = None, game: str = "") -> Player:
    """`game` is for an agent that does not name its own. With `seed`, the agent is reseeded."""
    own = getattr(agent, "game", None)
    game = own.lower() if own and isinstance(own, str) else game
    adopt = all_games()[game].adopt if game in all_games() else None
    complete = own == game and hasattr(agent, "aid") and hasattr(agent, "reseed")
    if not (complete and (adopt or isinstance(agent, Adapter))):
        agent = AnyGameAdapter(agent, game)
    player: Player = adopt(agent) if adopt else agent
    if seed is not None:
        player.reseed(seed)
    return player


def as_numbers(answer: Any, label: str) -> np.ndarray:
    """What the user's method `label` returned, as an array."""
    try:  # `tolist` also takes a tensor from any device
        numbers = np.array(answer.tolist() if hasattr(answer, "tolist") else answer)
    except ValueError as error:
        raise InputError(f"{label} returned rows of unequal length") from error
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{label} must return an array of numbers, not {answer!r:.60}")
    return numbers
