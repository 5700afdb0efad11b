"""The callbacks and the logger that make a Trainer a run. They must come in this file's order."""

from collections.abc import Mapping
from typing import Any, cast

from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import Logger
from torch import Tensor

from gridq.learning.module import AGREE_EVERY, QLearner
from gridq.runs.checkpoint_io import LAST
from gridq.runs.monitor import Monitor
from gridq.runs.run import Run
from gridq.runs.saver import SAVE_SECONDS, Saver
from gridq.runs.signals import Signals

SHOW_SECONDS = 0.25  # between looks at the progress bar


class Recording(Callback):
    """Keeps the run's ledger and TensorBoard up to date with the module."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.progress = monitor, monitor.run.progress
        self.shown_at = 0.0

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        cast(QLearner, module).data.games  # noqa: B018  their bar comes before the run's
        self.monitor.start()

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        self.progress.steps, self.progress.seconds = module.steps, module.seconds
        if module.logged:
            self.progress.moves = module.moves()
            self.monitor.record(module.logged)
        if module.logged or module.seconds - self.shown_at >= SHOW_SECONDS:
            self.shown_at = module.seconds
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
        if self.signals.caught if trainer.world_size == 1 else module.steps % AGREE_EVERY == 0:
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
        if not module.logged:  # it was abandoned, so there are no figures for these to judge
            callbacks, judges = cast(Any, trainer).callbacks, (EarlyStopping, ModelCheckpoint)
            callbacks[:] = [each for each in callbacks if not isinstance(each, judges)]

    def agree(self, trainer: Trainer, module: QLearner) -> None:
        self.run.stopped_by = max(module.processes.share(self.signals.caught))
        trainer.should_stop |= bool(self.run.stopped_by)


class Validating(Callback):
    """Validates by the share of the budget used, which a resume or a clock does not upset.

    The Trainer is set to validate after every step, and this turns that off until one is due.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.steps, self.seconds = run.next_validation()

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        # If the run was stopped in the middle of one, Lightning would take a step first.
        if self.run.validation_due():
            loop = trainer.fit_loop.epoch_loop.val_loop
            trainer.limit_val_batches, trainer.validating, loop.restarting = 1.0, True, False
            loop.run()
            trainer.limit_val_batches, trainer.training = 0, True

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        due = module.steps >= self.steps or module.seconds >= self.seconds
        if due:  # unless it has been made since we last asked
            due, (self.steps, self.seconds) = self.run.validation_due(), self.run.next_validation()
        trainer.limit_val_batches = 1.0 if due else 0


class Saving(Checkpoint):
    """Writes `last.ckpt` and `best.ckpt`. It comes last, to save what the others made of a step."""

    def __init__(self, saver: Saver) -> None:
        self.saver, self.steps = saver, -1
        self.validated: dict[str, Tensor] = {}

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.save(trainer, module)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        late = module.seconds - self.saver.saved_at >= SAVE_SECONDS
        # Also before each validation, so that abandoning one loses nothing.
        if late or trainer.limit_val_batches or trainer.should_stop:
            self.save(trainer, module)

    def on_validation_epoch_start(self, trainer: Trainer, module: Any) -> None:
        """By the end of a validation, Lightning's `WeightAveraging` has swapped these out again."""
        weights = module.played.state_dict()
        self.validated = {name: x.to("cpu", copy=True) for name, x in weights.items()}

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if module.logged:
            self.saver.after_validation(self.validated, module.logged["val/win_rate"])
            self.save(trainer, module)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        """A run is one epoch. By `on_train_end`, Lightning's averaging has replaced the weights."""
        if self.steps != module.steps:  # a user's callback has stopped the run
            self.save(trainer, module)

    def save(self, trainer: Trainer, module: QLearner) -> None:
        module.check_health()
        self.saver.run.progress.moves, self.steps = module.moves(), module.steps
        trainer.save_checkpoint(LAST, weights_only=False)
        self.saver.saved_at = module.seconds  # in the processes that write nothing too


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
