"""Several devices in a notebook, where there is no script for Lightning to start again.

So it forks. The forks take the run's folders and write them, and the notebook's process waits.
"""

import multiprocessing
import sys
from collections.abc import Callable
from typing import Any

import torch
from lightning import Callback, Trainer
from torch.multiprocessing import ProcessRaisedException

from gridq import checkpoints
from gridq.errors import InputError, TrainingError
from gridq.learning.module import QLearner
from gridq.learning.processes import Processes
from gridq.runs.monitor import Monitor
from gridq.runs.signals import Signals
from gridq.settings import Trainer as TrainerSettings

EXPLAINED = (InputError, TrainingError, OSError, MemoryError, torch.OutOfMemoryError)


def will_fork(settings: TrainerSettings) -> bool:
    """It tells a notebook or a Python prompt as Lightning does."""
    interactive = hasattr(sys, "ps1") or bool(sys.flags.interactive)
    return interactive and (settings.devices > 1 or settings.strategy != "auto")


def check_can_fork(accelerator: str) -> None:
    advice = "train from a script or with the command"
    if "fork" not in multiprocessing.get_all_start_methods():
        raise InputError(f"this system cannot fork a notebook to use several devices: {advice}")
    if accelerator == "cuda" and torch.cuda.is_initialized():
        raise InputError(f"CUDA has started, so this notebook cannot fork: restart it, or {advice}")


class InForks(Callback):
    """Claims the run in the first fork, and tells the notebook's process how it went."""

    def __init__(self, monitor: Monitor, claim: Callable[[], None]) -> None:
        self.monitor, self.claim = monitor, claim
        self.news = multiprocessing.get_context("fork").SimpleQueue()

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        torch.set_num_threads(module.recipe.threads)  # Lightning has chosen its own number
        if trainer.is_global_zero:
            self.claim()
            self.news.put({"folders": self.monitor.run.folders})
        Processes(trainer.world_size).share(None)  # if the first refuses, no other gets further

    def teardown(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.news.put({"stopped_by": self.monitor.run.stopped_by})
        self.monitor.close()


def fit_in_forks(
    trainer: Trainer, module: QLearner, monitor: Monitor, signals: Signals, claim: Any, last: Any
) -> None:
    """As `fit.fit`. Afterwards the run's ledger is read back from its checkpoint."""
    run, forks, launcher = monitor.run, InForks(monitor, claim), trainer.strategy.launcher
    assert launcher is not None
    trainer.callbacks.insert(0, forks)  # type: ignore[attr-defined]
    launch = launcher.launch

    def telling(function: Callable[..., Any]) -> Callable[..., Any]:
        def work(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except EXPLAINED as error:  # torch would pass on only its traceback, as text
                forks.news.put({"error": error})
                raise

        return work

    launcher.launch = lambda function, *rest, **named: launch(telling(function), *rest, **named)  # type: ignore[method-assign]
    signals.defer(lambda: launcher.kill(signals.caught))
    failure = None
    try:
        trainer.fit(module, module.data, ckpt_path=last)
    except ProcessRaisedException as error:
        failure = error
    news: dict[str, Any] = {}
    while not forks.news.empty():
        news = forks.news.get() | news
    run.folders, run.stopped_by = news.get("folders"), news.get("stopped_by", 0)
    if run.folders and run.folders.last.exists():
        run.take_up(checkpoints.load(run.folders.last))
    if failure:
        raise news.get("error", failure)
