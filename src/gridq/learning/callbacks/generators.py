"""Giving torch's global generators back to the caller of `fit`."""

from typing import Any

import torch
from lightning import Callback, Trainer


class KeepGenerators(Callback):
    """Each step seeds them by its number, which must not decide what the caller draws next."""

    def __init__(self) -> None:
        self.states: list[torch.Tensor] = []

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        self.states = [torch.get_rng_state()]
        if (device := trainer.strategy.root_device).type == "cuda":
            self.states.append(torch.cuda.get_rng_state(device))

    def teardown(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if len(self.states) > 1:
            torch.cuda.set_rng_state(self.states.pop(), trainer.strategy.root_device)
        if self.states:
            torch.set_rng_state(self.states.pop())

    on_exception = teardown
