"""The optimiser, its learning rate and the running average of the weights."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler

from gridq.learning.muon import Muon
from gridq.settings import Learning

WARM_UP = 0.02  # share of the run over which a linear schedule rises


def make_optimizer(
    parameters: Iterable[Tensor], learning: Learning, mixed_precision: bool = False
) -> torch.optim.Optimizer:
    kind = Muon if learning.optimizer == "muon" else torch.optim.AdamW
    return kind(
        parameters,
        lr=learning.learning_rate,
        betas=(0.9, learning.adam_beta2),
        eps=learning.adam_epsilon,
        weight_decay=learning.weight_decay,
        # Lightning cannot clip for a fused optimiser under mixed precision. None leaves torch
        # its next quickest way, which False would turn off too.
        fused=None if mixed_precision else True,
    )


def learning_rate(learning: Learning, progress: float) -> float:
    """With the share `progress` of the budget used."""
    if learning.schedule == "constant":
        return learning.learning_rate
    return learning.learning_rate * min(0.01 + progress / WARM_UP, 1 - progress)


class Schedule(LRScheduler):
    """Sets the rate that `rate` gives. Lightning's tools may put their own in its place.

    It has no state: the rate follows the share of the budget used, which the module saves.
    """

    def __init__(self, optimizer: torch.optim.Optimizer, rate: Callable[[], float]) -> None:
        self.rate = rate
        super().__init__(optimizer)

    def step(self, epoch: int | None = None) -> None:
        rate = self.rate()
        self._last_lr = [rate] * len(self.optimizer.param_groups)
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass


def is_finding_rate(trainer: Any) -> bool:
    """Whether these are the trial steps of `Tuner.lr_find`."""
    kinds = [type(config.scheduler) for config in trainer.lr_scheduler_configs]
    return any(kind.__module__.endswith("tuner.lr_finder") for kind in kinds)


class Averaging:
    """Moves each weight of `average` by a share of the way to that of `network`.

    Batch norm's statistics describe the weights, so they are averaged with them. Any other
    buffer, such as a count or a mask, is copied.
    """

    def __init__(self, average: nn.Module, network: nn.Module) -> None:
        # Found once, as walking the layers takes longer than the arithmetic.
        self.old, self.new = list[Tensor](average.parameters()), list[Tensor](network.parameters())
        self.buffered = (average, network) if list(network.buffers()) else None

    @torch.no_grad()
    def __call__(self, share: float) -> None:
        torch._foreach_lerp_(self.old, self.new, share)
        if self.buffered:
            average, network = self.buffered
            for (name, ours), theirs in zip(
                average.named_buffers(), network.buffers(), strict=True
            ):
                statistic = name.endswith(("running_mean", "running_var"))
                ours.copy_(ours.lerp(theirs, share) if statistic else theirs)
