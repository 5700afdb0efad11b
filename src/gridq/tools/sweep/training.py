"""Training a sweep's runs through an executor, which may be this machine's threads or a cluster."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from gridq.config.parsing import flatten
from gridq.display.progress import ProgressBar, say
from gridq.errors import InputError, Interrupted, TrainingError
from gridq.runs.signals import Signals
from gridq.settings import NeuralRecipe
from gridq.tools.sweep.jobs import Job, run_job
from gridq.tools.sweep.trials import Trial

ATTEMPTS = 3  # for a run that a signal stops, as when its worker's time is up


def train_all(trials: list[Trial], executor: Executor) -> list[Trial]:
    """Train what is unfinished, and return the trials that failed."""
    waiting = [trial for trial in trials if not trial.finished]
    say(f"{len(trials)} runs, of which {len(trials) - len(waiting)} are finished already")
    errors: list[tuple[Trial, str]] = []

    def ended(trial: Trial, error: str) -> None:
        errors.append((trial, error))
        say(f"{trial.folders.checkpoints}: {error or 'done'}")
        bar.update(len(errors) / len(waiting), f"{len(errors)} of {len(waiting)} runs")

    with ProgressBar("sweep", keep=bool(waiting)) as bar, _scratch() as scratch:
        _train_apart([x for x in waiting if not _is_local(x)], executor, scratch, ended)
        for trial in filter(_is_local, waiting):
            ended(trial, _train_here(trial, scratch))
    return [trial for trial, error in errors if error]


@contextmanager
def _scratch() -> Iterator[Path]:
    """A folder that the workers can see, for as long as the sweep runs."""
    with tempfile.TemporaryDirectory("", ".running-", "sweeps", ignore_cleanup_errors=True) as name:
        yield Path(name).absolute()


def _is_local(trial: Trial) -> bool:
    """No other process can import a class that was made in this one."""
    return any(isinstance(each, type) for each in trial.variant.own.values())


def _train_apart(
    trials: list[Trial], executor: Executor, scratch: Path, ended: Callable[[Trial, str], None]
) -> None:
    flag = scratch / "running"
    flag.touch()
    running = {}

    def submit(trial: Trial, job: Job) -> None:
        running[executor.submit(run_job, job)] = trial, job

    try:
        with Signals():
            for trial in trials:
                submit(trial, _job(trial, flag))
            while running:
                # Without a timeout, Windows would not deliver Ctrl-C.
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    trial, job = running.pop(future)
                    status, last_line = _outcome(future)
                    if 0 <= status <= 128:
                        ended(trial, (last_line or "failed") if status else "")
                    elif job.attempt < ATTEMPTS:
                        submit(trial, replace(job, attempt=job.attempt + 1))
                    else:
                        ended(trial, f"killed {ATTEMPTS} times, perhaps for lack of memory")
    except Interrupted:
        raise KeyboardInterrupt from None
    finally:
        begun = [future for future in running if not future.cancel()]
        flag.unlink(missing_ok=True)
        wait(begun)


def _outcome(future: Future[tuple[int, str]]) -> tuple[int, str]:
    try:
        return future.result()
    except InputError:
        raise
    except CancelledError as error:
        raise TrainingError(
            "the executor has dropped the runs, as Dask does when its scheduler is lost. "
            "The same command goes on from what they have saved."
        ) from error
    except Exception as error:  # such as a worker without gridq, or one dead worker too many
        return 1, f"no worker could run it: {error!r}"


def _job(trial: Trial, flag: Path) -> Job:
    config, settings = _config_and_settings(trial, flag.parent)
    options = trial.variant.own | settings | {"run": trial.folders.run}
    words = "train", config, "--resume-or-start", *(f"--{key}={x}" for key, x in options.items())
    trainer = trial.recipe.trainer
    on_gpu = isinstance(trial.recipe, NeuralRecipe) and trainer.accelerator != "cpu"
    return Job(words, trial.folders, trainer.devices if on_gpu else 0, Path.cwd(), flag)


def _train_here(trial: Trial, scratch: Path) -> str:
    """The reason why it failed, if it did."""
    from gridq.runs.train import train

    config, settings = _config_and_settings(trial, scratch)
    try:
        run = train(config, settings, trial.folders.run, resume_or_start=True, **trial.variant.own)
    except TrainingError as error:
        return str(error)
    if run.stopped_by:
        raise KeyboardInterrupt
    return ""


def _config_and_settings(trial: Trial, scratch: Path) -> tuple[str, dict[str, Any]]:
    settings = trial.settings | {"seed": trial.recipe.seed}
    if not trial.inherits:
        return trial.variant.source, settings
    whole = flatten(trial.recipe.model_dump(mode="json"))
    file = Path(tempfile.mkdtemp(dir=scratch), f"{trial.folders.config}.yaml")
    file.write_text(yaml.safe_dump(whole), encoding="utf-8")
    return str(file), {key: x for key, x in settings.items() if key not in whole}
