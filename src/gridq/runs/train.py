"""Start or resume a run, from a config to its checkpoints.

Nothing here imports Lightning until the settings have been checked.
"""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridq._support.folders import RunFolders
from gridq.config.stored import initial_weights
from gridq.display.progress import say
from gridq.errors import InputError, Interrupted, TrainingError
from gridq.runs.claim import Overtaken
from gridq.runs.launch import check_launcher
from gridq.runs.resume import find_run, stored_config
from gridq.runs.run import Run
from gridq.runs.signals import Signals
from gridq.runs.start import Own, Start
from gridq.settings import NeuralRecipe, PlainRecipe

if TYPE_CHECKING:
    from lightning import Callback
    from lightning.pytorch.loggers import Logger

    from gridq.learning.module import QLearner
    from gridq.runs.fit import Hardware

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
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
    env: str | type | None = None,
    resume_or_start: bool = False,
    callbacks: Sequence[Callback] = (),
    loggers: Sequence[Logger] = (),
) -> Run:
    """`gridq train`: train, and write the run's folders.

    It returns the run, which has its `folders.best` and `folders.last` checkpoints, its `progress`
    in steps, moves and seconds, and a `history` of its curves. A notebook shows those curves.

    source: a shipped config's name, or a YAML file.
    overrides: dotted settings, such as {"learning.gamma": 0.9}.
    run_name: names the run's folders. By default it is the time, or the latest run for a resume.
    resume: go on with a run that exists.
    network: your own network's class, or `FILE.py:CLASS`. A resume needs it again.
    algorithm: your own algorithm, likewise.
    init: a trained agent whose weights to start from. A resumed run has its own.
    env: for gym-dqn, a Gymnasium id, an environment's class, or `FILE.py:CLASS`. A resume needs
        your own again.
    resume_or_start: resume if the run exists, and start it if not.
    callbacks: Lightning callbacks, which join the run's own in its Trainer.
    loggers: Lightning loggers, likewise.
    """

    def to_resume(config: str) -> RunFolders | None:
        return find_run(config, run_name, resume) if resume or resume_or_start else None

    config, own = stored_config(source, to_resume), Own(network, algorithm, init, env)
    while True:
        with suppress(Overtaken):  # then it goes on from what the other process saved
            start = Start(config, overrides, own, to_resume(config.name), run_name, resume_or_start)
            return _train(start, callbacks, loggers)


def _train(start: Start, callbacks: Sequence[Callback], loggers: Sequence[Logger]) -> Run:
    run, recipe, saved, own = start.run, start.run.recipe, start.saved, start.own
    if run.used >= 1 and not run.validation_due():
        for notice in start.notices:
            say(notice)
        say("This run has used its budget. Raise --steps or --minutes to extend it.")
        run.folders = start.folders
        return run
    check_launcher(recipe)

    import torch

    from gridq.runs.monitor import Monitor

    torch.set_num_threads(recipe.threads)
    signals, monitor = Signals(), Monitor(run)
    with _explained(run, signals), monitor, signals:
        if isinstance(recipe, NeuralRecipe):
            module, hardware = _make_module(start, recipe)
            start.note_origin()

            def begin() -> None:
                start.claim(monitor, hardware.in_words(recipe.trainer))

            from gridq.runs.fit import run_trainer

            last = start.folders.last if start.folders else None
            run_trainer(module, hardware, begin, last, monitor, signals, saved, callbacks, loggers)
        elif isinstance(recipe, PlainRecipe):
            from gridq.runs.table_loop import TableLoop

            if callbacks or loggers:
                raise InputError(f"{run.name} trains without a Trainer: no callbacks or loggers")
            weights = initial_weights(recipe, own.init)[0] if own.init else None
            state = (saved["weights"], saved["resume"]) if saved else (weights, None)
            loop = TableLoop(recipe, monitor, signals, *state)
            start.note_origin()
            start.claim(monitor, "cpu")
            loop.train()
    return run


def _make_module(start: Start, recipe: NeuralRecipe) -> tuple[QLearner, Hardware]:
    from gridq._support.devices import without_gpu
    from gridq.learning.build import is_for_gpu, lightnings_seed, make_module
    from gridq.runs.fit import Hardware

    config, hardware = start.config, Hardware.choose(recipe.trainer)
    start.warn(*hardware.notices)
    if is_for_gpu(config) and (recipe.trainer.accelerator, hardware.accelerator) == ("auto", "cpu"):
        start.warn(without_gpu(config.name))
    if not start.saved and lightnings_seed(config, start.overrides) not in (None, recipe.seed):
        start.warn(f"a run takes no seed from L.seed_everything: its seed is {recipe.seed}")
    return make_module(recipe, config.name, *start.own[:3], hardware.accelerator), hardware


@contextmanager
def _explained(run: Run, signals: Signals) -> Iterator[None]:
    """Turn what can stop a run from outside into one message, and leave no empty run behind."""
    try:
        yield
    except Interrupted:
        if not (run.stopped_by or (run.folders and run.folders.last.exists())):
            raise KeyboardInterrupt from None
        run.stopped_by = run.stopped_by or signals.caught
    except (OSError, MemoryError, RuntimeError) as error:
        if isinstance(error, OSError) and _is_ours(error):
            cause = f"cannot write the run: {error.strerror or error}"
            cure = "make room" if error.errno in NO_ROOM else f"mend {error.filename or 'that'}"
            intact = run.folders and run.folders.last.exists()
            cure = f"its last checkpoint is intact; {cure}, then add --resume" if intact else cure
        elif isinstance(error, MemoryError) or any(x in str(error) for x in OUT_OF_MEMORY):
            cause, cure = "out of memory", "lower learning.batch_size or the network's size"
        else:
            raise
        raise TrainingError(f"{cause}. {cure[0].upper()}{cure[1:]}.") from error
    finally:
        # By what it has written, and not by what is there: its checkpoints may have been moved.
        if run.folders and not run.has_saved and not run.folders.last.exists():
            run.folders.discard()


def _is_ours(error: OSError) -> bool:
    """Whether it came from writing the run, and not from a file that a user's code opens."""
    folders = Path(str(error.filename or "logs")).parts  # a failed write names no file
    return bool({"logs", "checkpoints"} & {*folders}) or error.errno in (*NO_ROOM, errno.EROFS)
