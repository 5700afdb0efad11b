"""The callbacks and the logger that make a Trainer a run. They must come in this file's order."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import Logger

from gridq.evaluation.validation import board_groups
from gridq.learning import saving
from gridq.learning.module import AGREE_EVERY, QLearner
from gridq.runs.monitor import Monitor
from gridq.runs.saver import Saver
from gridq.runs.signals import Signals


class Recording(Callback):
    """Keeps the run's ledger and TensorBoard up to date with the module."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.progress = monitor, monitor.run.progress

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        cast(QLearner, module).data.games  # noqa: B018  their bar comes before the run's
        self.monitor.start()

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        self.progress.steps, self.progress.seconds = module.steps, module.seconds
        if module.logged:
            self.progress.moves = module.moves()
            self.monitor.record(module.logged)
        self.monitor.tick()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if module.logged:
            self.monitor.record(module.logged)
            self.monitor.picture(module.trial)


class Stopping(Callback):
    """Stops all processes after a whole step, or in mid-validation, when one gets a signal."""

    def __init__(self, monitor: Monitor, signals: Signals) -> None:
        self.run, self.signals = monitor.run, signals

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.signals.defer()

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if trainer.world_size == 1 or module.steps % AGREE_EVERY == 0:
            self.agree(trainer, module)

    def on_validation_batch_start(self, trainer: Trainer, module: Any, *_: Any) -> None:
        def abandon() -> None:
            if trainer.strategy.launcher:  # the processes that this one started
                trainer.strategy.launcher.kill(self.signals.caught)
            module.trial.abandon()

        if not module.trial.abandoned:
            self.signals.defer(abandon)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self.signals.defer()
        self.agree(trainer, module)

    def agree(self, trainer: Trainer, module: QLearner) -> None:
        self.run.stopped_by = max(module.processes.share(self.signals.caught))
        trainer.should_stop |= bool(self.run.stopped_by)


class Saving(Callback):
    """Writes gridq's checkpoints, which are atomic and hold every process's replay."""

    def __init__(self, saver: Saver) -> None:
        self.saver, self.steps = saver, -1

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.save(module)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if self.saver.due():
            self.save(module)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if module.logged:
            self.saver.after_validation(saving.weights_of(module), module.logged["val/win_rate"])
            self.save(module)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        """A run is one epoch. By `on_train_end`, Lightning's averaging has replaced the weights."""
        if self.steps != module.steps:  # a user's callback has stopped the run
            self.save(module)

    def save(self, module: QLearner) -> None:
        module.check_health()
        self.saver.run.progress.moves, self.steps = module.moves(), module.steps
        self.saver.save_last(saving.weights_of(module), saving.resume_state(module))


class Validating(Callback):
    """Validates by the share of the budget used, which a resume or a clock does not upset.

    The Trainer is set to validate after every step, and this turns that off until one is due.
    """

    def __init__(
        self, monitor: Monitor, ours: list[Callback], averaging: Sequence[Callback] = ()
    ) -> None:
        self.run, self.ours, self.averaging = monitor.run, ours, averaging

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if not self.run.validation_due():
            return
        # The run was stopped in the middle of one, and Lightning would take a step first.
        for callback in self.averaging:
            callback.on_validation_epoch_start(trainer, module)
        module.on_validation_epoch_start()
        place = trainer.global_rank, trainer.world_size, module.device.type == "cpu"
        for boards in board_groups(self.run.recipe.validation.games, *place):
            for callback in self.ours:
                callback.on_validation_batch_start(trainer, module, boards, 0)
            module.validation_step(torch.tensor(boards, dtype=torch.long), 0)
        for callback in self.averaging:
            callback.on_validation_epoch_end(trainer, module)
        module.conclude("val")
        for callback in self.ours:
            callback.on_validation_end(trainer, module)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        trainer.limit_val_batches = 1.0 if self.run.validation_due() else 0


class JournalLogger(Logger):
    """Takes what users' callbacks log to the run's TensorBoard folder, against moves played."""

    name, version = "gridq", None

    def __init__(self, monitor: Monitor, module: QLearner) -> None:
        super().__init__()
        self.monitor, self.module = monitor, module
        self.recorded = {"epoch"}  # `Recording` writes the module's own tags, before each save

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.recorded.update(self.module.logged)
        self.monitor.write({tag: x for tag, x in metrics.items() if tag not in self.recorded})

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The journal has them already."""
