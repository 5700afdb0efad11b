"""Keeps the module's clock, moves it through its stages, and ends the run with its budget."""

import time
from math import ceil
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Timer

from gridq._support.budget import Budget
from gridq.learning.clock import AGREE_EVERY
from gridq.learning.optimizers import Schedule
from gridq.learning.stages import enter_stage

UNSET_EPOCHS = 1000  # what Lightning puts in `max_epochs` when it is given no limit at all


class KeepToBudget(Callback):
    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if stage == "fit":  # a checkpoint may then bring the time that it has used
            module.clock.seconds = 0.0

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        clock = module.clock
        clock.budget, clock.steps = budget_of(trainer, module.recipe.budget), trainer.global_step
        self.began = time.monotonic() - clock.seconds
        self.follow_clock(module)
        for config in trainer.lr_scheduler_configs:
            if isinstance(config.scheduler, Schedule):
                config.scheduler.step()  # it was made before the budget was known
        trainer.should_stop |= clock.progress >= 1

    def on_before_optimizer_step(self, trainer: Trainer, module: Any, _: Any) -> None:
        clock = module.clock
        clock.steps = trainer.global_step + 1
        if trainer.world_size == 1 or clock.steps % AGREE_EVERY == 0:
            clock.seconds = max(module.processes.share(time.monotonic() - self.began))
            if clock.budget.episodes:  # only then, as reading the count makes a GPU wait
                clock.episodes = module.processes.total(module.data.episodes)
        # This also has Lightning log and validate once more, wherever the epoch stands.
        trainer.should_stop |= clock.progress >= 1

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        self.follow_clock(module)
        module.algorithm.fill_replay()  # a new stage's is empty

    def follow_clock(self, module: Any) -> None:
        stage, share = module.clock.place()
        enter_stage(module, stage)
        module.algorithm.progress, module.data.progress = module.clock.progress, share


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
