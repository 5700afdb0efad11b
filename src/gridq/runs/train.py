"""Start or resume a run, from a config to its checkpoints.

Nothing here imports torch until the settings have been checked.
"""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from gridq._support.folders import RunFolders, new_run
from gridq.catalog import initial_weights
from gridq.config.recipes import find_config, idle_notices, overrides_for, recipe_for
from gridq.display.progress import say
from gridq.errors import InputError, Interrupted, TrainingError
from gridq.runs.launch import check_launcher
from gridq.runs.resume import BUDGET, find_run, load_run
from gridq.runs.run import Run
from gridq.runs.signals import Signals
from gridq.settings import NeuralRecipe, PlainRecipe

if TYPE_CHECKING:
    from lightning import Callback
    from lightning.pytorch.loggers import Logger

OUT_OF_MEMORY = ("out of memory", "can't allocate memory")  # torch's words on a GPU and a CPU


def train(
    source: str | Path,
    overrides: dict[str, Any] | None = None,
    run_name: str | None = None,
    resume: bool = False,
    network: str | type | None = None,
    *,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    resume_or_start: bool = False,
    callbacks: Sequence[Callback] = (),
    loggers: Sequence[Logger] = (),
) -> Run:
    """`gridq train`: the config `source`, a name or a YAML file, with dotted `overrides`.

    `callbacks` and `loggers` join the run's own in its Trainer. A resumed run ignores `init`.
    """
    config, saved = find_config(source), None
    folders = find_run(config.name, run_name, resume) if resume or resume_or_start else None
    if folders:
        overrides = overrides_for(overrides, network, algorithm)
        recipe, saved = load_run(folders, config, overrides)
    else:
        recipe, overrides = recipe_for(config, overrides, network, algorithm)
    overridden = {*overrides, *(BUDGET if overrides.keys() & set(BUDGET) else ())}
    overridden.update(saved["resume"]["overridden"] if saved else ())
    run = Run(config.name, recipe, sorted(overridden), saved, None if init is None else str(init))
    if run.over and not run.validation_due():
        say("This run has used its budget. Raise --steps or --minutes to extend it.")
        run.folders = folders
        return run
    check_launcher(recipe)

    import torch

    from gridq.runs.monitor import Monitor

    torch.set_num_threads(recipe.threads)
    init, signals, monitor = None if saved else init, Signals(), Monitor(run)

    def claim() -> None:
        """The first process alone takes the folders, after every check has passed."""
        chosen = folders or new_run(config.name, run_name, reuse_unsaved=resume_or_start)
        _lock(monitor, chosen)
        run.folders = chosen
        for notice in idle_notices(config, overrides, recipe, recipe.idle_settings()):
            say(f"Warning: {notice}.")

    with _explained(run, signals), monitor, signals:
        if isinstance(recipe, NeuralRecipe):
            from gridq._support.devices import choose_accelerator
            from gridq.learning.build import make_module
            from gridq.runs import fit

            accelerator = choose_accelerator(recipe.trainer.accelerator, recipe.trainer.devices)
            if recipe.trainer.precision == "16-mixed" and accelerator == "cpu":
                raise InputError("trainer.precision 16-mixed needs a GPU; on a CPU use bf16-mixed")
            module = make_module(recipe, config.name, network, algorithm, init, accelerator)
            with fit.quiet():
                parts = monitor, signals, saved, callbacks, loggers
                trainer = fit.make_trainer(module, accelerator, *parts)
                fit.fit(trainer, module, claim, folders.last if folders else None)
        elif isinstance(recipe, PlainRecipe):
            from gridq.runs.table_loop import train_plainly

            if callbacks or loggers:
                raise InputError(f"{config.name} trains without a Trainer: no callbacks or loggers")
            weights = initial_weights(recipe, init)[0] if init else saved and saved["weights"]
            training = recipe.make_training(weights, saved and saved["resume"])
            claim()
            train_plainly(run, training, monitor, signals)
    return run


@contextmanager
def _explained(run: Run, signals: Signals) -> Iterator[None]:
    """Turn what can stop a run from outside into one message, and leave no empty run behind."""
    try:
        yield
    except Interrupted:
        if not (run.folders and run.folders.last.exists()):
            raise KeyboardInterrupt from None
        run.stopped_by = signals.caught
    except (OSError, MemoryError, RuntimeError) as error:
        if isinstance(error, OSError) and _is_ours(error):
            cause, cure = f"cannot write the run: {error.strerror or error}", "Make room"
        elif isinstance(error, MemoryError) or any(x in str(error) for x in OUT_OF_MEMORY):
            cause, cure = "out of memory", "Lower learning.batch_size or the network's size"
        else:
            raise
        if isinstance(error, OSError) and run.folders and run.folders.last.exists():
            cure = "Its last checkpoint is intact; make room, then add --resume"
        raise TrainingError(f"{cause}. {cure}.") from error
    finally:
        if run.folders and not run.folders.last.exists() and not run.folders.best.exists():
            run.folders.discard()


def _is_ours(error: OSError) -> bool:
    """Whether it came from writing the run, and not from a file that a user's code opens."""
    folders = Path(str(error.filename or "logs")).parts  # a failed write names no file
    return bool({"logs", "checkpoints"} & {*folders}) or error.errno in (errno.ENOSPC, errno.EROFS)


def _lock(cleanup: ExitStack, folders: RunFolders) -> None:
    """Keep a second `--resume` out. The system drops the lock if this process dies."""
    try:
        cleanup.enter_context(FileLock(folders.checkpoints / ".lock", timeout=0))
    except Timeout as error:
        raise InputError(f"run '{folders.run}' is training in another process") from error
