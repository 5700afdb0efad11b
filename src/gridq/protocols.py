"""What a batch of games, a network's output, an agent and a task are. Imports nothing of ours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

# What a player sees, one row per game: the boards first, then anything else (a mine total).
# A network is called as `network(*observation)`.
Observation = tuple[Tensor, ...]


class Output(NamedTuple):
    """A network's answer. A network may return `q` alone, as a plain tensor."""

    q: Tensor  # (batch, actions); logits when the loss is cross-entropy
    win: Tensor | None = None  # (batch, actions) logits of P(win | this move is safe)
    drafts: tuple[Tensor, ...] = ()  # earlier estimates of `q`, which hindsight trains too


class Step(NamedTuple):
    """What one move did in each of N games. Every tensor is (N,) unless it says otherwise."""

    reward: Tensor
    done: Tensor
    won: Tensor
    moves: Tensor  # moves that this step counts as
    totals: dict[str, Tensor]  # each game's figures so far; always has "score"
    good: Tensor  # (N, actions) hindsight: which actions were right in the position played


class Batch(NamedTuple):
    """Transitions drawn from replay. Every tensor has the batch as its first axis."""

    observation: Observation
    action: Tensor
    reward: Tensor  # discounted sum over the n steps
    discount: Tensor  # gamma ** n, or 0 where the game ended
    next_observation: Observation
    next_value: Tensor  # what the player thought `next_observation` was worth; 1 after a win
    good: Tensor  # (batch, actions), or (batch, 0) for an agent without hindsight


class Games(Protocol):
    """N games on one device. A game that ends is replaced by a new one in the same step."""

    actions: int
    totals: tuple[str, ...]  # the keys of `Step.totals`
    state: dict[str, Tensor]  # everything that a checkpoint needs to continue these games

    def observe(self) -> Observation: ...

    def legal(self, observation: Observation) -> Tensor:
        """(batch, actions) mask for any batch of observations."""

    def step(self, action: Tensor, sure: Tensor | None = None) -> Step:
        """Play (N,) actions. A game may also play the (N, actions) `sure` ones at once."""

    def vary(self, batch: Batch, turn: int) -> Batch:
        """The same transitions under a symmetry of the game, chosen by `turn`."""


class Agent(Protocol):
    """A player. It is handed what a player sees, and breaks ties from its own generator."""

    game: str
    aid: str  # any rule or solver that helps it in play, in words; empty if none does

    def reseed(self, seed: int) -> None:
        """Restart the generator that breaks ties."""

    @property
    def act(self) -> Callable[..., np.ndarray]:
        """`act(boards)` or `act(boards, mines=M)`: (N, H, W) boards -> (N,) actions."""

    @property
    def values(self) -> Callable[..., np.ndarray]:
        """Same arguments -> (N, actions): higher is better, NaN where it has no opinion."""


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


class Frame(NamedTuple):
    """One moment of a game, ready for the terminal, a picture or the report."""

    cells: list[list[Cell]]
    caption: str
    chosen: tuple[int, int] | None = None  # row and column of the move about to be made
    box: int = 0  # draw a heavy line after this many cells


class Task(Protocol):
    """An endless, numbered series of boards, the same for every agent."""

    @property
    def game(self) -> str: ...

    def describe(self, agent: Any) -> dict[str, str]:
        """At least `board` and `rules`: what a result must name to mean anything."""

    def play(self, agent: Any, numbers: Sequence[int]) -> list[Outcome]:
        """Play these boards at once, each to its end."""

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        """Play one board, with a frame before each move and one at the end."""

    def variations(self) -> Mapping[str, Mapping[float, "Task"]]:
        """Easier and harder tasks to chart: an axis label -> a value on it -> the task."""


class Learner(Protocol):
    """Something in training, as its run sees it. With several processes, all call each method."""

    @property
    def device(self) -> torch.device: ...

    @property
    def share(self) -> slice:
        """This process's part of a list of work: `rank::processes`."""

    def agent(self, seed: int) -> Agent: ...

    def weights(self) -> dict[str, Any]: ...

    def resume_state(self) -> dict[str, Any]:
        """All else that is needed to go on."""

    def moves(self) -> int: ...

    def healthy(self) -> bool:
        """False once a loss or a weight is not finite."""

    def drain(self) -> dict[str, float]:
        """TensorBoard's scalars since the last call."""

    def agree(self, numbers: list[float]) -> list[float]:
        """The largest of each number over all processes."""


class PlainLearner(Learner, Protocol):
    def step(self, number: int, progress: float) -> None:
        """Take step `number`, with the share `progress` of the budget used."""
