"""Stops a run that has diverged, or whose checkpoints would not hold what it has learned."""

from typing import Any

import torch
from lightning import Callback, Trainer

from gridq.errors import TrainingError
from gridq.learning.callbacks.statistics import is_due
from gridq.learning.own_network import check_saved_whole

TRY_SAVING_AT = 3  # the step, so that what cannot be saved is refused before much is lost


class Health(Callback):
    def on_before_optimizer_step(self, trainer: Trainer, module: Any, _: Any) -> None:
        if is_due(trainer, module):  # looking for NaN in every update would stall a GPU
            check_finite(module)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if module.clock.steps == TRY_SAVING_AT:
            check_saved_whole(module)
            if trainer.checkpoint_callbacks:
                module.algorithm.saved_state()

    def on_save_checkpoint(self, trainer: Trainer, module: Any, _: Any) -> None:
        check_finite(module)
        check_saved_whole(module)


def check_finite(module: Any) -> None:
    loss = torch.as_tensor(module.algorithm.recorded("loss")).isfinite().to(module.device)
    finite = torch.stack([loss, *(x.isfinite().all() for x in module.network.parameters())])
    if not all(module.processes.share(bool(finite.all()))):
        raise TrainingError(
            f"the loss is not finite at step {module.clock.steps}; the checkpoints from "
            "before are intact. Try a lower learning.learning_rate."
        )
