"""What a network's output stands for: Q itself, a chance, or Q on a log scale.

Only tensors' own methods are called here, so that settings can be checked without loading torch.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def widened(x: Tensor) -> Tensor:
    """At least float32. Under mixed precision a network answers in 16 bits."""
    return x if x.element_size() > 2 else x.float()


@dataclass(frozen=True)
class Scale:
    """The output is Q, in reward units."""

    def to_values(self, output: Tensor) -> Tensor:
        return widened(output)

    def from_values(self, q: Tensor) -> Tensor:
        return q


@dataclass(frozen=True)
class Chance(Scale):
    """The output is the logit of Q's place between `low` and `high`."""

    low: float
    high: float

    def to_values(self, output: Tensor) -> Tensor:
        return self.low + (self.high - self.low) * widened(output).sigmoid()

    def from_values(self, q: Tensor) -> Tensor:
        return self.place(q).logit(eps=1e-6)

    def place(self, q: Tensor) -> Tensor:
        """From 0 at `low` to 1 at `high`."""
        return (q - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Squashed(Scale):
    """The output grows as the log of Q's distance from `centre`, once that is above `size`."""

    size: float
    centre: float

    def to_values(self, output: Tensor) -> Tensor:
        return widened(output).clamp(-20, 20).sinh() * self.size + self.centre

    def from_values(self, q: Tensor) -> Tensor:
        return ((q - self.centre) / self.size).asinh()


def extreme_returns(
    each_move: Iterable[float], endings: list[float], gamma: float, moves: int
) -> list[float]:
    """Of the games that end at once, and of those that end after so many `moves` with one reward.

    Every other game's return lies between the lowest and the highest of these.
    """
    count = moves if gamma == 1 else (1 - gamma**moves) / (1 - gamma)
    return endings + [paid * count + gamma**moves * end for paid in each_move for end in endings]
