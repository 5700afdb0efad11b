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
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy, Strategy

from gridq._support.devices import bf16_problem, choose_accelerator, tf32
from gridq.errors import InputError
from gridq.learning.callbacks import OURS
from gridq.learning.module import QLearner
from gridq.learning.processes import Processes
from gridq.runs.callbacks import Keeping, Recording, RunLogger
from gridq.runs.checkpoint_io import RunIO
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
        precision = settings.precision
        accelerator = choose_accelerator(settings.accelerator, settings.devices)
        if precision == "16-mixed" and accelerator == "cpu":
            raise InputError("trainer.precision 16-mixed needs a GPU; on a CPU use bf16-mixed")
        if precision == "bf16-mixed" and (problem := bf16_problem(torch.device(accelerator))):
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
    with quiet(), tf32(True, torch.device(hardware.accelerator)):
        trainer = make_trainer(module, hardware, monitor, signals, saved, callbacks, loggers)
        fit(trainer, module, claim, last)


def make_trainer(
    module: QLearner,
    hardware: Hardware,
    monitor: Monitor,
    signals: Signals,
    saved: dict[str, Any] | None,
    callbacks: Sequence[Callback],
    loggers: Sequence[Logger],
) -> Trainer:
    """It has no limits of its own, so the module follows the config's budget."""
    recipe, settings = module.recipe, module.recipe.trainer
    saver = Saver(monitor.run)
    first = [*(kind() for kind in OURS), Recording(monitor)]
    # Under SLURM, a process that trains alone must not take the job's other tasks for its own.
    alone = [LightningEnvironment()] if settings.devices * settings.num_nodes == 1 else []
    if alone:
        alone[0].set_global_rank(0)
    module.data.epoch = sys.maxsize

    def given(kind: type) -> bool:
        return any(isinstance(callback, kind) for callback in callbacks)

    return Trainer(
        **settings.model_dump(exclude={"accelerator", "strategy", "precision", "compile"}),
        precision=cast(Any, hardware.precision),
        accelerator=hardware.accelerator,
        strategy=_strategy(settings, hardware.accelerator),
        callbacks=[*first, *callbacks, Keeping(monitor, saver, signals)],
        logger=[*loggers, RunLogger(monitor, module)],
        plugins=[RunIO(saver, saved), *alone],
        max_epochs=-1,
        log_every_n_steps=recipe.log_every,
        check_val_every_n_epoch=None,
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
