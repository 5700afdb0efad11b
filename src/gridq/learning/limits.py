"""The budget that a Trainer's own limits imply."""

from math import ceil

from lightning import Trainer
from lightning.pytorch.callbacks import Timer

from gridq._support.budget import Budget

UNSET_EPOCHS = 1000  # what Lightning puts in `max_epochs` when it is given no limit at all


def budget_of(trainer: Trainer, default: Budget) -> Budget:
    """`max_steps`, `max_epochs` and `max_time`, or `default` if the Trainer has none of them."""
    steps = [trainer.max_steps] if trainer.max_steps > 0 else []
    if (epochs := trainer.max_epochs or 0) > 0:
        steps.append(epochs * ceil(trainer.num_training_batches / trainer.accumulate_grad_batches))
    timers = [each for each in trainer.callbacks if isinstance(each, Timer)]  # type: ignore[attr-defined]
    seconds = [
        timer.time_elapsed() + left
        for timer in timers
        if (left := timer.time_remaining()) is not None
    ]
    if epochs == UNSET_EPOCHS and len(steps) == 1 and not seconds:
        return default._replace(steps=min(default.steps or steps[0], steps[0]))
    if not steps and not seconds:
        return default
    return Budget(min(steps, default=None), min(seconds, default=None))
