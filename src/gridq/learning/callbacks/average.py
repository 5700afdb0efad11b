"""`learning.average`: a running average of the weights, which plays more steadily than the latest.

Lightning's `WeightAveraging` would copy the whole module, with its replay.
"""

from typing import Any

import torch
from lightning import Callback, Trainer


class Average(Callback):
    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.step = trainer.global_step
        if module.average is not None:  # found once, as walking the layers outlasts the arithmetic
            self.weights = [list(x.parameters()) for x in (module.average, module.network)]
            self.buffered = bool(list(module.network.buffers()))

    @torch.no_grad()
    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if module.average is None or self.step == trainer.global_step:
            return
        self.step, module.has_averaged = trainer.global_step, True
        # At first it is a plain mean of all steps, so that the untrained weights fade at once.
        share = max(module.algorithm.recipe.learning.average or 1.0, 1 / self.step)
        torch._foreach_lerp_(self.weights[0], self.weights[1], share)
        if self.buffered:
            pairs = zip(module.average.named_buffers(), module.network.buffers(), strict=True)
            for (name, ours), theirs in pairs:  # batch norm's statistics describe the weights
                statistic = name.endswith(("running_mean", "running_var"))
                ours.copy_(ours.lerp(theirs, share) if statistic else theirs)
