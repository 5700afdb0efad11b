"""From a network's output to a move. Used in training and in play."""

import math
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gridq.protocols import Observation, Output


class Program(NamedTuple):
    """An agent's `preferences` as a function of tensors, for `gridq.export` to trace."""

    function: Callable[..., Tensor]
    example: Observation
    inputs: tuple[str, ...] = ()  # their names in an ONNX file
    any_size: bool = False  # the board's size may vary too, and not only the batch's


def as_output(answer: Any) -> Output:
    """The parts that gridq plays by, of whatever `answer` a network may return."""
    if isinstance(answer, Output):
        return answer
    if isinstance(answer, Tensor) or not hasattr(answer, "q"):
        return Output(answer)
    return Output(
        **{name: getattr(answer, name) for name in Output._fields if hasattr(answer, name)}
    )


def remembering(look: Callable[..., Output]) -> Callable[..., Output]:
    """`look`, with its last answer kept. For a network whose weights no longer change."""
    last: dict[bytes, Output] = {}

    def remembered(*position: Any) -> Output:
        if (key := pickle.dumps(position)) not in last:
            last.clear()
            last[key] = look(*position)
        return last[key]

    return remembered


def of_moves(values: Tensor, action: Tensor) -> Tensor:
    """Those of the moves made: (batch, actions) and (batch,) -> (batch,)."""
    return values.gather(1, action[:, None])[:, 0]


def sure_moves(q: Tensor, legal: Tensor, risk: float) -> Tensor:
    """The `legal` moves whose logit in `q` says that they fail less often than `risk`."""
    if not risk:
        return torch.zeros_like(legal)
    return legal & (q > math.log((1 - risk) / risk))


def dueling(value: Tensor, advantage: Tensor, legal: Tensor) -> Tensor:
    """Q = V + A - mean A (Wang et al., 2016, eq. 9), with the mean taken over the legal moves.

    `value` is (batch, 1); `advantage`, `legal` and the result are (batch, actions).
    """
    mean = (advantage * legal).sum(dim=1, keepdim=True) / legal.sum(dim=1, keepdim=True).clamp(1)
    return value + advantage - mean
