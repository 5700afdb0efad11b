"""Q in two factors: the chance that a click is safe, and what a safe click leads to.

Q = (1 - p) x mine + p x C. The click's own result teaches p, and the usual bootstrapped target
teaches C. With the usual rewards and a discount of 1, C + 1 is the chance of winning from there.
One number for Q would hide a small risk among the many later ways to lose.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.learning.dqn import ChanceHead
from gridq.learning.policy import of_moves
from gridq.minesweeper.rules import Rewards
from gridq.protocols import Batch, Observation, Output, Training
from gridq.scales import Chance, widened


class TwoFactors(ChanceHead):
    """`output.q` is the logit of p, and `output.win` that of C's place in its range."""

    learns_win = True

    def __init__(self, scale: Chance, rewards: Rewards, gamma: float, weight: float) -> None:
        super().__init__(scale)
        self.mine, self.weight = rewards.mine, weight
        ends = [rewards.safe + x for x in (gamma * scale.low, gamma * scale.high, rewards.win)]
        self.sequel = Chance(max(min(ends), scale.low), min(max(ends), scale.high))

    def if_safe(self, output: Output) -> Tensor | float:
        """C, (batch, actions). Without a win value, all goes well after a safe click."""
        return self.sequel.high if output.win is None else self.sequel.to_values(output.win)

    def values(self, output: Output, observation: Observation) -> Tensor:
        return self.mine + widened(output.q).sigmoid() * (self.if_safe(output) - self.mine)

    def join(self, output: Output, observation: Observation) -> Tensor:
        return self.scale.from_values(self.values(output, observation))

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        """The log of Q's place in its range, so that a temperature is a share of the chance."""
        if self.sequel.low == self.mine and output.win is not None:  # exact even near 0
            return F.logsigmoid(widened(output.q)) + F.logsigmoid(widened(output.win))
        if self.mine == self.scale.low and output.win is None:
            return F.logsigmoid(widened(output.q))
        return self.scale.place(self.values(output, observation)).clamp(min=1e-30).log()

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        safe = of_moves(batch.notes["safe"], batch.action)
        return torch.where(safe, target.clamp(self.sequel.low, self.sequel.high), target)

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        safe = of_moves(batch.notes["safe"], batch.action).float()
        loss = of_moves(safety_losses(output, safe[:, None]), batch.action)
        if output.win is None or self.sequel.low == self.sequel.high:
            return loss
        win, wanted = of_moves(output.win, batch.action).float(), self.sequel.place(target)
        win_loss = F.binary_cross_entropy_with_logits(win, wanted, reduction="none")
        # A scout loses on purpose, so its games say nothing of what a position is worth.
        return loss + self.weight * win_loss * safe * ~batch.notes["scout"]


def safety_losses(output: Output, safe: Tensor) -> Tensor:
    """(batch, cells): the cross-entropy of p against `safe`, as a mean over the drafts."""
    logits = torch.stack([*output.drafts, output.q]).float()
    losses = F.binary_cross_entropy_with_logits(logits, safe.expand_as(logits), reduction="none")
    return losses.mean(dim=0)
