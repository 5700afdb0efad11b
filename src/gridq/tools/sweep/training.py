"""Training a sweep's runs through an executor, which may be this machine's threads or a cluster."""

import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from gridq.config.methods import settings_of
from gridq.display.progress import ProgressBar, say
from gridq.errors import InputError, Interrupted, TrainingError
from gridq.runs.signals import Signals
from gridq.settings import NeuralRecipe
from gridq.tools.results.sweeps import note_failure
from gridq.tools.sweep.jobs import Job, run_job, sweep_flag
from gridq.tools.sweep.planning import PlannedRun

ATTEMPTS = 3  # for a run that a signal stops, as when its worker's time is up
NOTICES = (b"Warning:", b"Using the CPU")  # how those lines of a run's output begin


def train_all(runs: list[PlannedRun], executor: Executor, name: str) -> list[PlannedRun]:
    """Train what is unfinished in the sweep `name`, and return the runs that failed."""
    waiting = [run for run in runs if not run.finished]
    say(f"{len(runs)} runs, of which {len(runs) - len(waiting)} are finished already")
    errors: list[tuple[PlannedRun, str]] = []

    def ended(run: PlannedRun, error: str) -> None:
        errors.append((run, error))
        note_failure(Path("sweeps", run.folders.config, name), run.folders.run, error)
        say(f"{run.folders.checkpoints}: {error or 'done'}")
        bar.update(len(errors) / len(waiting), f"{len(errors)} of {len(waiting)} runs")

    with ProgressBar("sweep", keep=bool(waiting)) as bar, sweep_flag() as flag:
        _train_apart([x for x in waiting if not _is_local(x)], executor, flag, ended)
        for run in filter(_is_local, waiting):
            ended(run, _train_here(run, flag.parent))
    return [run for run, error in errors if error]


def _is_local(run: PlannedRun) -> bool:
    """No other process can import a class that was made in this one."""
    return any(isinstance(each, type) for each in run.variant.own.values())


def _train_apart(
    runs: list[PlannedRun], executor: Executor, flag: Path, ended: Callable[[PlannedRun, str], None]
) -> None:
    running = {}
    read: Counter[Path] = Counter()  # the bytes of each job's output

    def submit(run: PlannedRun, job: Job) -> None:
        running[executor.submit(run_job, job)] = run, job

    try:
        with Signals():
            for number, run in enumerate(runs):
                submit(run, _job(run, flag, number))
            while running:
                done = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
                for _, job in running.values():
                    read[job.output] += _pass_on_notices(job, read[job.output])
                for future in done:
                    run, job = running.pop(future)
                    status, last_line = _outcome(future)
                    if 0 <= status <= 128:
                        ended(run, (last_line or "failed") if status else "")
                    elif job.attempt < ATTEMPTS:
                        submit(run, replace(job, attempt=job.attempt + 1))
                    else:
                        ended(run, f"killed {ATTEMPTS} times, perhaps for lack of memory")
    except Interrupted:
        raise KeyboardInterrupt from None
    finally:
        for future in running:
            future.cancel()
        flag.unlink(missing_ok=True)
        # Dask calls a future cancelled while its run is still saving, so the lock has to tell.
        for _, job in running.values():
            with job.lock():
                pass


def _pass_on_notices(job: Job, start: int) -> int:
    """While the run trains, as it may be crawling on the wrong device. Returns the bytes read."""
    if not job.output.exists():
        return 0
    with job.output.open("rb") as output:
        output.seek(start)
        lines = [line for line in output if line.endswith(b"\n")]
    for line in lines:
        if line.startswith(NOTICES):
            say(f"{job.run.checkpoints}: {line.decode(errors='replace').rstrip()}")
    return sum(map(len, lines))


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


def _job(run: PlannedRun, flag: Path, number: int) -> Job:
    config, settings = _config_and_settings(run, flag.parent)
    options = run.variant.own | settings | {"run": run.folders.run}
    words = "train", config, "--resume-or-start", *(f"--{key}={x}" for key, x in options.items())
    trainer = run.recipe.trainer
    on_gpu = isinstance(run.recipe, NeuralRecipe) and trainer.accelerator != "cpu"
    cards = trainer.devices if on_gpu else 0
    return Job(words, run.folders, cards, Path.cwd(), flag, flag.with_name(f"{number}.txt"))


def _train_here(run: PlannedRun, scratch: Path) -> str:
    """The reason why it failed, if it did."""
    from gridq.runs.train import train

    config, settings = _config_and_settings(run, scratch)
    try:
        done = train(config, settings, run.folders.run, resume_or_start=True, **run.variant.own)
    except TrainingError as error:
        return str(error)
    if done.stopped_by:
        raise KeyboardInterrupt
    return ""


def _config_and_settings(run: PlannedRun, scratch: Path) -> tuple[str, dict[str, Any]]:
    settings = run.settings | {"seed": run.recipe.seed}
    if not run.inherits:
        return run.variant.source, settings
    whole = settings_of(run.recipe)
    file = Path(tempfile.mkdtemp(dir=scratch), f"{run.folders.config}.yaml")
    file.write_text(yaml.safe_dump(whole), encoding="utf-8")
    return str(file), {key: x for key, x in settings.items() if key not in whole}
