"""What a batch of games, an agent and a task are. It loads neither torch nor any game."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

# What a player sees, one row per game: the boards first, then anything else (a mine total).
# A network is called as `network(*observation)`.
Observation = tuple["Tensor", ...]


class Output(NamedTuple):
    """A network's answer. One that has only `q` may return it as a plain tensor, and one with
    other parts, such as quantiles, may return a NamedTuple of its own that has a field `q`."""

    q: Tensor  # (batch, actions); logits when the loss is cross-entropy
    win: Tensor | None = None  # (batch, actions) logits of P(win | this move is safe)
    drafts: tuple[Tensor, ...] = ()  # earlier estimates of `q`, which hindsight trains too


class Step(NamedTuple):
    """What one move did in each of N games. Every tensor is (N,) unless it says otherwise."""

    reward: Tensor
    done: Tensor  # ended or cut short: either way a new game takes its place
    won: Tensor
    moves: Tensor  # moves that this step counts as
    totals: dict[str, Tensor]  # each game's figures so far; always has "score"
    revealed: Mapping[str, Tensor] = {}  # what a player learns only when the game is over
    cut: Tensor | None = None  # done by a limit that is no rule of the game, so it had a future
    last: Observation = ()  # with `cut`: the positions reached, before any game was replaced


class Batch(NamedTuple):
    """Transitions drawn from replay. Every tensor has the batch as its first axis."""

    observation: Observation
    action: Tensor
    reward: Tensor  # discounted sum over up to n steps
    discount: Tensor  # gamma to the power of those steps, or 0 where the game ended
    next_observation: Observation
    ended: Tensor
    won: Tensor
    notes: dict[str, Tensor]  # what the algorithm stored beside `observation`
    next_notes: dict[str, Tensor]  # and beside `next_observation`; void where ended or cut
    cut: Tensor | None = None  # None if these games are never cut short
    weight: Tensor | None = None  # importance weights, under prioritised replay
    number: Tensor | None = None  # each position's place among all that were ever stored

    def rows(self, rows: Tensor) -> Batch:
        """The transitions at these indices."""
        return Batch(*(_through(lambda part: part[rows], part) for part in self))

    @staticmethod
    def join(batches: Sequence[Batch]) -> Batch:
        """All their transitions, in order."""
        from torch import cat

        return Batch(*(_through(lambda *x: cat(x), *same) for same in zip(*batches, strict=True)))


def _through(function: Callable[..., Tensor], *parts: Any) -> Any:
    """`function` of the matching tensors in one field of several batches."""
    if isinstance(parts[0], dict):
        return {name: function(*(part[name] for part in parts)) for name in parts[0]}
    if isinstance(parts[0], tuple):
        return tuple(map(function, *parts))
    return None if parts[0] is None else function(*parts)


class Games(Protocol):
    """N games on one device. A game that is done is replaced by a new one in the same step."""

    actions: int
    totals: tuple[str, ...]  # the keys of `Step.totals`
    state: dict[str, Tensor]  # everything that a checkpoint needs to continue these games

    def observe(self) -> Observation: ...

    def legal(self, observation: Observation) -> Tensor:
        """(batch, actions) mask for any batch of observations."""

    def step(self, action: Tensor) -> Step:
        """Play (N,) actions."""

    def vary(self, batch: Batch, turn: int) -> Batch:
        """The same transitions under a symmetry of the game, chosen by `turn`."""


class Agent(Protocol):
    """Anything that plays. It is handed what a player sees, and nothing more."""

    @property
    def act(self) -> Callable[..., np.ndarray]:
        """`act(boards)` or `act(boards, mines=M)`: (N, H, W) boards -> (N,) actions."""


class Player(Agent, Protocol):
    """An agent with all the optional parts, as the catalog hands it out."""

    game: str
    aid: str  # any rule or solver that helps it in play, in words; empty if none does

    def reseed(self, seed: int) -> None:
        """Restart the generator that breaks ties."""

    @property
    def values(self) -> Callable[..., np.ndarray]:
        """The arguments of `act` -> (N, actions): higher is better, NaN for no opinion."""


class Outcome(NamedTuple):
    """One finished game."""

    won: bool
    score: float
    details: dict[str, float]
    board: str = ""  # the final board, where it matters that boards differ


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None  # the agent's value, which colours the cell
    strong: bool = False  # a given digit, or a mine
    region: int = 0  # a heavy line runs between cells of different regions
    shaded: bool = False  # it lies in a further unit, such as a diagonal


class Frame(NamedTuple):
    """One moment of a game, ready for the terminal, a picture or the report."""

    cells: list[list[Cell]]
    caption: str
    chosen: tuple[int, int] | None = None  # row and column of the move about to be made
    box: int = 0  # draw a heavy line after this many cells


class Task(Protocol):
    """A numbered series of boards, the same for every agent. If it ends, it has a `size`."""

    @property
    def game(self) -> str: ...

    def describe(self, agent: Agent) -> dict[str, str]:
        """At least `board` and `rules`: what a result must name to mean anything."""

    def play(self, agent: Agent, numbers: Sequence[int]) -> list[Outcome]:
        """Play these boards at once, each to its end or to a limit on moves."""

    def replay(self, agent: Agent, number: int) -> Iterator[Frame]:
        """Play one board, with a frame before each move and one at the end."""

    def variations(self) -> Mapping[str, Mapping[float, Task]]:
        """Easier and harder tasks to chart: an axis label -> a value on it -> the task."""


class PlainTraining(Protocol):
    """Training that needs no Lightning, such as a table's."""

    @property
    def moves(self) -> int: ...

    def step(self, number: int, progress: float) -> None:
        """Take step `number`, with the share `progress` of the budget used."""

    def agent(self, seed: int) -> Player: ...

    def weights(self) -> dict[str, Any]: ...

    def resume_state(self) -> dict[str, Any]:
        """All else that is needed to go on."""

    def drain(self) -> dict[str, float]:
        """TensorBoard's scalars since the last call."""
