"""The two callbacks and the logger that make a Trainer a run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import Logger

from gridq.errors import Interrupted
from gridq.learning.clock import AGREE_EVERY
from gridq.learning.module import QLearner
from gridq.learning.own_network import fingerprint
from gridq.learning.saving import counts_of
from gridq.runs.checkpoint_io import LAST
from gridq.runs.monitor import Monitor
from gridq.runs.saver import SAVE_SECONDS, Saver
from gridq.runs.signals import Signals


class Recording(Callback):
    """Keeps the run's ledger and TensorBoard up to date. It comes before the user's callbacks."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.run = monitor, monitor.run

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        module.data.games  # noqa: B018  their bar comes before the run's
        self.monitor.start()

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        clock, progress = module.clock, self.run.progress
        progress.steps, progress.seconds = clock.steps, clock.seconds
        if clock.budget.episodes:
            progress.episodes = clock.episodes
        if module.logged or module.data.stage != progress.stage:
            progress.moves = module.processes.total(module.data.moves)
            self.monitor.record(module.logged)
            self.monitor.enter_stage(module.data.stage)
        self.monitor.tick()


class Keeping(Checkpoint):
    """Validates, saves and stops the run. It comes last, to save what the others made of a step."""

    def __init__(self, monitor: Monitor, saver: Saver, signals: Signals) -> None:
        self.monitor, self.run, self.saver, self.signals = monitor, monitor.run, saver, signals
        self.saved_step, self.stopping = -1, False

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.signals.defer()
        self.save(trainer, module)
        # Lightning validates only after a step. This is the untrained agent's validation, or one
        # that a stop cut short.
        if self.run.validation_due():
            self.on_validation_epoch_start(trainer, module)
            module.on_validation_epoch_start()
            for boards in module.data.val_dataloader():
                module.validation_step(boards, 0)
            module.conclude("val")
            self.on_validation_end(trainer, module)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if trainer.world_size == 1 or module.clock.steps % AGREE_EVERY == 0:
            self.run.stopped_by = max(module.processes.share(self.signals.caught))
        due, late = self.run.validation_due(), module.clock.seconds - self.saver.saved_at
        if due or late >= SAVE_SECONDS or trainer.should_stop or self.run.stopped_by:
            self.save(trainer, module)
        if self.run.stopped_by:
            raise Interrupted
        # Lightning's intervals know no budget in games, and start again on a resume. But it always
        # validates before it stops. So we ask it to stop, and take that back as it begins.
        self.stopping, trainer.should_stop = trainer.should_stop, trainer.should_stop or due

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        trainer.should_stop = self.stopping

    def on_validation_epoch_start(self, trainer: Trainer, module: Any) -> None:
        # By the end of a validation, Lightning's `WeightAveraging` has swapped these out again.
        weights = module.played.state_dict()
        self.weights = {name: x.to("cpu", copy=True) for name, x in weights.items()}
        if trainer.world_size == 1:  # all is saved, and no other process waits for this one
            self.signals.give_up_at_once()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self.signals.defer()
        if self.run.validation_due():  # and not only because a user's callback stops the run
            self.monitor.validated(module.scorecard, module.logged)
            agent = {"weights": self.weights, **fingerprint(module)}
            self.saver.after_validation(agent, module.logged.get("val/win_rate", -1.0))
            self.save(trainer, module)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        """A run is one epoch. By `on_train_end`, Lightning's averaging has replaced the weights."""
        if self.saved_step != module.clock.steps:
            self.save(trainer, module)
        self.run.stopped_by = max(module.processes.share(self.signals.caught))

    def save(self, trainer: Trainer, module: QLearner) -> None:
        counts = counts_of(module)
        self.monitor.enter_stage(counts["stage"])
        if module.clock.budget.episodes:  # several processes stop by the count that they agreed on
            counts["episodes"] = module.clock.episodes
        self.run.progress, self.saved_step = replace(self.run.progress, **counts), counts["steps"]
        trainer.save_checkpoint(LAST, weights_only=False)
        self.saver.saved_at = module.clock.seconds  # in the processes that write nothing too


class RunLogger(Logger):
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
        """The run's events have them already."""
