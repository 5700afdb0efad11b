"""What a network's outputs mean under the original's rewards, which span -1,000 to 1,000.

Every move costs 1 and the discount is 0.95, so an agent that plays legal moves but never finishes
has a value of -20. We call that `endless`, and both heads measure Q from there.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.learning.dqn import Head
from gridq.learning.policy import of_moves
from gridq.protocols import Batch, Observation, Output, Step, Training
from gridq.scales import Squashed, widened
from gridq.sudoku.constraints import layout_on
from gridq.sudoku.grid import Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.rules import Rewards

HUBER = 0.5  # a squashed error beyond this pulls no harder
# The grade of an accepted move on a lost board. A refused move's is 0, so the two never tie.
FLOOR = 0.1
LOGITS = 8  # to a unit of squashed Q, so that a temperature explores about as much in both heads
LEAST_STAKE = 1e-12  # a smaller one would be lost in rounding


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


class StakeHead(SquashedHead):
    """Q is a known amount times a learned chance.

    Filling the empty cells without a wasted move adds a known amount to `endless`: the stake. The
    network has only to learn what share of it a move keeps. That share is at most 1, so no error
    can make overwriting a digit look better than a move that wins.

    An output is the logit of a grade: 0 for a refused move, and from `FLOOR` to 1 by its share.
    """

    widest = 0.25

    def __init__(
        self, scale: Squashed, rewards: Rewards, advantage: float, gamma: float, grid: Grid | Mix
    ) -> None:
        super().__init__(scale, "cross_entropy", rewards, advantage)
        self.gamma, self.grid = gamma, grid
        self.prize = rewards.complete + rewards.move - self.endless
        # At a low discount an empty board's stake is too small to add to `endless` in 32 bits.
        if self.prize * gamma ** (grid.size**2) < 1e-5 * abs(self.endless):
            self.dtype = torch.float64

    def stake(self, boards: Tensor, like: Tensor) -> Tensor:
        """(batch,) in reward units, as precise as the tensor that it is `like`."""
        empty = layout_on(self.grid, boards).sizes(boards) ** 2 - (boards > 0).sum(dim=(1, 2))
        return (self.prize * self.gamma ** (empty - 1).to(like.dtype)).clamp(min=LEAST_STAKE)

    def gain(self, output: Output, observation: Observation) -> Tensor:
        """(batch, actions): Q less `endless`. Every refusal is priced as a row's."""
        grade = widened(output.q).sigmoid()
        share = ((grade - FLOOR) / (1 - FLOOR)).clamp(min=0)
        accepted = self.stake(observation[0], grade)[:, None] * share
        refused = self.rewards.line_clash + self.gamma * accepted.detach().amax(dim=1, keepdim=True)
        return torch.where(grade < FLOOR, refused * (1 - grade / FLOOR), accepted)

    def join(self, output: Output, observation: Observation) -> Tensor:
        return (self.gain(output, observation) / self.scale.size).asinh()

    def values(self, output: Output, observation: Observation) -> Tensor:
        gain = self.gain(output, observation)
        return self.endless + gain.to(torch.promote_types(gain.dtype, self.dtype))

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        return output.q.float() / LOGITS

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        most = self.endless + self.stake(batch.observation[0], target)
        return torch.where(
            batch.notes["refused"], target, target.clamp(min=self.endless).minimum(most)
        )

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        logits = output.q.float()
        share = (target - self.endless) / self.stake(batch.observation[0], target)
        share = (share.float() - self.handicap(logits.sigmoid(), batch, data)).clamp(0, 1)
        grade = (FLOOR + (1 - FLOOR) * share) * ~batch.notes["refused"]
        made = of_moves(logits, batch.action)
        return F.binary_cross_entropy_with_logits(made, grade, reduction="none")

    def notes(self, step: Step) -> dict[str, Tensor]:
        return {"refused": step.revealed["refused"]}
