"""What the networks learn: the Q-learning target, and the two hindsight losses."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.protocols import Batch, Output


def td_target(batch: Batch, judge: Tensor, chooser: Tensor, legal: Tensor) -> Tensor:
    """Reward plus the discounted value of the next position: (batch,).

    `chooser` picks the next move and `judge` values it; both are (batch, actions). They are
    the same tensor in plain DQN, and two networks' values in Double DQN.
    """
    best = chooser.masked_fill(~legal, -torch.inf).argmax(dim=1, keepdim=True)
    return batch.reward + batch.discount * judge.gather(1, best)[:, 0]


def td_loss(output: Tensor, target: Tensor, kind: str, lowest_value: float) -> Tensor:
    """Loss between the (batch,) outputs for the moves made and their targets."""
    if kind == "cross_entropy":
        return F.binary_cross_entropy_with_logits(output, (target - lowest_value).clamp(0, 1))
    return F.mse_loss(output, target) if kind == "mse" else F.huber_loss(output, target)


def hindsight_loss(output: Output, good: Tensor, legal: Tensor) -> Tensor:
    """Cross-entropy of every legal move against the answer, averaged over the drafts too."""
    logits = torch.stack([*output.drafts, output.q]).float()
    losses = F.binary_cross_entropy_with_logits(
        logits, good.float().expand_as(logits), reduction="none"
    )
    return (losses.mean(dim=0) * legal).sum() / legal.sum()


def win_loss(win: Tensor, batch: Batch) -> Tensor:
    """P(win | the move is safe) learns the worth of the position that a safe move led to."""
    action = batch.action[:, None]
    losses = F.binary_cross_entropy_with_logits(
        win.gather(1, action).float(), batch.next_value[:, None], reduction="none"
    )
    return (losses * batch.good.gather(1, action)).mean()
