"""The optimiser and its schedule."""

from collections.abc import Iterable
from typing import Any, cast

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LRScheduler

from gridq._support.devices import on_gpu_path
from gridq.learning.clock import Clock
from gridq.learning.muon import Muon
from gridq.settings import Learning

WARM_UP = 0.02  # share of a stage over which a linear schedule rises


def optimizer_for(module: Any) -> torch.optim.Optimizer:
    """For the network's weights, and then those of any layers that a user has added."""
    ours = {id(weight) for weight in module.network.parameters()}
    others = [x for x in module.parameters() if x.requires_grad and id(x) not in ours]
    trainer, learning = module.trainer, module.algorithm.recipe.learning
    weights = [*module.network.parameters(), *others]
    return make_optimizer(weights, learning, trainer.precision, trainer.strategy.root_device)


def make_optimizer(
    weights: Iterable[Tensor], learning: Learning, precision: str, device: torch.device
) -> torch.optim.Optimizer:
    # Lightning clips for a fused optimiser only if no gradients are scaled, as in bfloat16.
    unscaled = precision == "bf16-mixed" and on_gpu_path(device)
    fused = True if precision == "32-true" or unscaled else None  # None is torch's next quickest
    kind = Muon if learning.optimizer == "muon" else torch.optim.AdamW
    optimizer: Any = kind(weights, lr=learning.learning_rate, fused=fused, **_settings(learning))
    if unscaled:
        optimizer._step_supports_amp_scaling = False
    if device.type == "cpu":  # torch would ask a card for its stream, which fails if it is busy
        optimizer._accelerator_graph_capture_health_check = lambda: None
    return cast(torch.optim.Optimizer, optimizer)


def _settings(learning: Learning) -> dict[str, Any]:
    betas = 0.9, learning.adam_beta2
    return {"betas": betas, "eps": learning.adam_epsilon, "weight_decay": learning.weight_decay}


def learning_rate(learning: Learning, progress: float) -> float:
    """With the share `progress` of a stage's budget used."""
    if learning.schedule == "constant":
        return learning.learning_rate
    return learning.learning_rate * min(0.01 + progress / WARM_UP, 1 - progress)


class Schedule(LRScheduler):
    """Sets the rate and the other settings of the stage. Lightning's tools may replace it.

    It has no state: it follows the clock, which the module saves.
    """

    def __init__(self, optimizer: torch.optim.Optimizer, clock: Clock) -> None:
        self.clock = clock
        super().__init__(optimizer)

    def step(self, epoch: int | None = None) -> None:
        stage, share = self.clock.place()
        learning = self.clock.stages[stage].learning
        for group in self.optimizer.param_groups:
            group.update(_settings(learning), lr=learning_rate(learning, share))

    def get_last_lr(self) -> list[Any]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass
