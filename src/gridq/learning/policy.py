"""From a network's output to a move. Used in training and in play."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.protocols import Output

# Symmetric moves differ by rounding error alone; they must count as ties.
TIE = 1e-4


def as_output(answer: Any) -> Output:
    """The parts that gridq plays by, of whatever `answer` a network may return."""
    if isinstance(answer, Output):
        return answer
    if isinstance(answer, Tensor) or not hasattr(answer, "q"):
        return Output(answer)
    return Output(answer.q, getattr(answer, "win", None), getattr(answer, "drafts", ()))


def preference(output: Output) -> Tensor:
    """The (batch, actions) ranks of the moves in `output`: Q, or log P(safe) P(win | safe)."""
    if output.win is None:
        return output.q.float()
    return F.logsigmoid(output.q.float()) + F.logsigmoid(output.win.float())


def sure_moves(q: Tensor, legal: Tensor, risk: float) -> Tensor:
    """The `legal` moves whose logit in `q` says that they fail less often than `risk`."""
    if not risk:
        return torch.zeros_like(legal)
    return legal & (q > math.log((1 - risk) / risk))


def sure_or_best(output: Output, legal: Tensor, risk: float) -> tuple[Tensor, Tensor, Tensor]:
    """For a player that makes all its sure moves, or else its best guess: the sure moves and the
    ranks to choose by, (batch, actions) each, and the (batch,) chance that all goes well."""
    sure = sure_moves(output.q, legal, risk)
    any_sure = sure.any(dim=1, keepdim=True)
    choices = torch.where(any_sure, sure, legal)
    ranks = preference(output).masked_fill(~choices, -torch.inf)
    # Sure moves are all played, so none is "the best": their mean avoids the bias of a max.
    chances = ranks.clamp(max=0).exp()
    mean = chances.sum(dim=1) / choices.sum(dim=1)
    return sure, ranks, torch.where(any_sure[:, 0], mean, chances.amax(dim=1))


def random_argmax(
    values: np.ndarray, legal: np.ndarray, rng: np.random.Generator, tie: float | np.ndarray = TIE
) -> np.ndarray:
    """The `legal` action with the highest of `values`: (N, actions) twice -> (N,).

    `rng` chooses among those within `tie` of the highest.
    """
    values = np.where(legal, values, -np.inf)
    best = legal & (values >= values.max(axis=1, keepdims=True) - tie)
    return np.asarray((best * (1 + rng.random(values.shape))).argmax(axis=1))


def dueling(value: Tensor, advantage: Tensor, legal: Tensor) -> Tensor:
    """Q = V + A - mean A (Wang et al., 2016, eq. 9), with the mean taken over the legal moves.

    `value` is (batch, 1); `advantage`, `legal` and the result are (batch, actions).
    """
    mean = (advantage * legal).sum(dim=1, keepdim=True) / legal.sum(dim=1, keepdim=True).clamp(1)
    return value + advantage - mean
