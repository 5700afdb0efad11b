"""The method `squashed`: `selfplay` for the original's rewards, which span -1,000 to 1,000.

Every move costs 1 and the discount is 0.95, so an agent that plays legal moves but never finishes
has a value of -20. We call that `endless`. The outputs are Q on a log scale, measured from there.
"""

from typing import Literal, Self

import torch
import torch.nn.functional as F
from pydantic import Field, model_validator
from torch import Tensor

from gridq.learning.dqn import Head
from gridq.learning.policy import of_moves
from gridq.protocols import Batch, Output, Training
from gridq.scales import Squashed
from gridq.settings import Learning, Section
from gridq.sudoku.methods.selfplay import SelfPlay
from gridq.sudoku.rules import Rewards

HUBER = 0.5  # a squashed error beyond this pulls no harder


class Values(Section):
    squash: float = Field(default=20.0, gt=0, le=1e6, description="Q is on a log scale above this")
    advantage: float = Field(
        default=0.0, ge=0, lt=1, description="lower a move by this share of how far it trails"
    )


class Distance(Learning):
    loss: Literal["mse", "huber"] = Field(default="huber", description="between squashed values")


class OnLogScale(SelfPlay):
    """What this method shares with `bounded`."""

    values: Values = Values()

    @model_validator(mode="after")
    def _discounts(self) -> Self:
        if self.learning.gamma == 1:
            raise ValueError(
                "Q is measured from the cost of moving for ever, so it needs a "
                "learning.gamma below 1"
            )
        return self

    @property
    def scale(self) -> Squashed:
        return Squashed(self.values.squash, self.game.rewards.move / (1 - self.learning.gamma))


class SquashedValues(OnLogScale):
    learning: Distance = Distance()

    def make_head(self) -> Head:
        return SquashedHead(self.scale, self.learning.loss, self.rewards, self.values.advantage)


class SquashedHead(Head):
    """On a log scale, each step nearer to a win adds the same, be it the first or the last.

    Far from the end, filling a cell is worth little more than overwriting one, and the network's
    own errors hide the difference. So a move's target is lowered by the share `advantage` of how
    far it trails the best move (Baird, 1999), which leaves the best move and its value as they are.
    """

    scale: Squashed
    widest = 0.5  # a move that trails the best by more is pushed no further

    def __init__(self, scale: Squashed, distance: str, rewards: Rewards, advantage: float) -> None:
        super().__init__(scale, distance)
        self.endless, self.rewards, self.advantage = scale.centre, rewards, advantage

    def bounded(self, value: Tensor) -> Tensor:
        """Without the bounds, the early estimates sink for good."""
        return value.clamp(self.endless, self.rewards.complete)

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        q = output.q.float()
        made = of_moves(q, batch.action)
        wanted = self.scale.from_values(target) - self.handicap(q, batch, data)
        if self.distance == "mse":
            return F.mse_loss(made, wanted.float(), reduction="none")
        return F.huber_loss(made, wanted.float(), reduction="none", delta=HUBER)

    @torch.no_grad()
    def handicap(self, worth: Tensor, batch: Batch, data: Training) -> Tensor:
        """(batch, actions) -> (batch,): what advantage learning takes off the moves' targets."""
        best = worth.masked_fill(~data.allowed(batch.observation), -torch.inf).amax(dim=1)
        return self.advantage * (best - of_moves(worth, batch.action)).clamp(0, self.widest)
