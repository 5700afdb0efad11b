"""The Trainer of `gridq train`, on one device or through DDP."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch
import torch.distributed as dist
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import ModelSummary, ProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.strategies import DDPStrategy, Strategy

from gridq._support.devices import bf16_problem, choose_accelerator, tf32
from gridq.errors import InputError
from gridq.learning.module import QLearner
from gridq.learning.processes import Processes
from gridq.runs.callbacks import JournalLogger, Recording, Saving, Stopping, Validating
from gridq.runs.checkpoint_io import RunIO
from gridq.runs.forks import check_can_fork, fit_in_forks, will_fork
from gridq.runs.monitor import Monitor
from gridq.runs.saver import Saver
from gridq.runs.signals import Signals
from gridq.settings import Trainer as TrainerSettings

HARMLESS = (
    "GPU available but not used",  # the user asked for the CPU, or has been told why
    "The `srun` command is available on your system but is not used",
    r"`isinstance\(treespec, LeafSpec\)` is deprecated",  # Lightning's own use of torch
)


class Refusal(Callback):
    """Tells all processes that the first has refused the run, or they would wait for it."""

    def __init__(self, message: str) -> None:
        self.message = message

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        if message := Processes(trainer.world_size).share(self.message)[0]:
            raise InputError(message)


class Hardware(NamedTuple):
    """Where a run trains and in what precision, with a warning for each thing that is amiss."""

    accelerator: str
    precision: str
    notices: list[str]

    @classmethod
    def choose(cls, settings: TrainerSettings) -> "Hardware":
        forks, precision = will_fork(settings), settings.precision
        accelerator = choose_accelerator(settings.accelerator, settings.devices, try_it=not forks)
        if precision == "16-mixed" and accelerator == "cpu":
            raise InputError("trainer.precision 16-mixed needs a GPU; on a CPU use bf16-mixed")
        if forks:  # the module will warn of a card without bfloat16
            check_can_fork(accelerator)
        elif precision == "bf16-mixed" and (problem := bf16_problem(torch.device(accelerator))):
            notice = f"{problem}, so it trains in 32-true; --trainer.precision 16-mixed is quicker"
            return cls(accelerator, "32-true", [notice])
        return cls(accelerator, precision, [])

    def in_words(self, settings: TrainerSettings) -> str:
        count = settings.devices * settings.num_nodes
        card = f" ({torch.cuda.get_device_name()})" if self.accelerator == "cuda" else ""
        devices = f"{count} x " * (count > 1) + self.accelerator + card
        return f"{devices}, precision {self.precision}" + ", compiled" * settings.compile


def run_trainer(
    module: QLearner,
    hardware: Hardware,
    claim: Callable[[], None],
    last: Path | None,
    monitor: Monitor,
    signals: Signals,
    saved: dict[str, Any] | None,
    callbacks: Sequence[Callback],
    loggers: Sequence[Logger],
) -> None:
    """Make the run's Trainer, and fit."""
    accelerator, precision, _ = hardware
    parts = monitor, signals, saved, callbacks, loggers
    with quiet(), tf32(True, torch.device(accelerator)):
        trainer = make_trainer(module, accelerator, *parts, precision)
        launcher = trainer.strategy.launcher
        if launcher and launcher.is_interactive_compatible:
            fit_in_forks(trainer, module, monitor, signals, claim, last)
        else:
            fit(trainer, module, claim, last)


def make_trainer(
    module: QLearner,
    accelerator: str,
    monitor: Monitor,
    signals: Signals,
    saved: dict[str, Any] | None,
    callbacks: Sequence[Callback],
    loggers: Sequence[Logger],
    precision: str,
) -> Trainer:
    """It has no limits of its own, so the module follows the config's budget."""
    recipe, settings = module.recipe, module.recipe.trainer
    saver = Saver(monitor.run)
    first = [Recording(monitor), Stopping(monitor, signals)]
    module.data.epoch = sys.maxsize

    def given(kind: type) -> bool:
        return any(isinstance(callback, kind) for callback in callbacks)

    return Trainer(
        **settings.model_dump(exclude={"accelerator", "strategy", "precision", "compile"}),
        precision=cast(Any, precision),
        accelerator=accelerator,
        strategy=_strategy(settings, accelerator),
        callbacks=[*first, *callbacks, Validating(monitor.run), Saving(saver)],
        logger=[*loggers, JournalLogger(monitor, module)],
        plugins=[RunIO(saver, saved)],
        max_epochs=-1,
        log_every_n_steps=recipe.log_every,
        val_check_interval=1,
        check_val_every_n_epoch=None,
        limit_val_batches=0,
        num_sanity_val_steps=0,
        # Under SLURM, Lightning loads any hpc_ckpt file that it finds in this folder.
        default_root_dir=Path("checkpoints", module.config_name),
        enable_progress_bar=given(ProgressBar),
        enable_model_summary=given(ModelSummary),
    )


def fit(trainer: Trainer, module: QLearner, claim: Callable[[], None], last: Path | None) -> None:
    """`claim` gives the first process its folders, or refuses. `last` is a run to resume."""
    cluster = getattr(trainer.strategy, "cluster_environment", None)
    others_started = trainer.world_size > 1 and cluster and cluster.creates_processes_externally
    refusal = ""
    if trainer.is_global_zero:
        try:
            claim()
        except (InputError, OSError) as error:
            if not others_started:
                raise
            refusal = str(error)
    trainer.callbacks.insert(0, Refusal(refusal))  # type: ignore[attr-defined]
    trainer.fit(module, module.data, ckpt_path=last)


def _strategy(settings: TrainerSettings, accelerator: str) -> str | Strategy:
    several = settings.devices * settings.num_nodes > 1
    unused = settings.strategy == "ddp_find_unused_parameters_true"
    if will_fork(settings):
        return DDPStrategy(start_method="fork", find_unused_parameters=unused)
    if several and accelerator == "cuda" and not dist.is_nccl_available():  # as on Windows
        return DDPStrategy(process_group_backend="gloo", find_unused_parameters=unused)
    return settings.strategy


@contextmanager
def quiet() -> Iterator[None]:
    """Without Lightning's banners, and without the few warnings that do not apply."""
    logs = [logging.getLogger(f"lightning.{name}") for name in ("pytorch", "fabric")]
    levels = [log.level for log in logs]
    try:
        for log in logs:
            log.setLevel(logging.WARNING)
        with warnings.catch_warnings():
            for message in HARMLESS:
                warnings.filterwarnings("ignore", message)
            yield
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)
