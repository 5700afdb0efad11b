"""`gridq.sweep`: train every combination of configs, classes and settings, for several seeds."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import yaml

from gridq.display.notebook import Shown, html_table
from gridq.display.progress import ProgressBar, say
from gridq.errors import InputError, TrainingError
from gridq.evaluation.lineup import check_whole
from gridq.evaluation.notebook import figure_html
from gridq.runs.pool import Pool
from gridq.runs.sweep.combinations import Class, grids_for, read_grid, values_of, variants
from gridq.runs.sweep.trials import MOST_RUNS, Own, Trial, check_size, plan

__all__ = ["MOST_RUNS", "Trial", "plan", "run_all", "sweep"]


def sweep(
    config: str | Path | Sequence[str | Path],
    settings: dict[str, Any] | None = None,
    *,
    seeds: Sequence[int] | str = (0, 1, 2),
    name: str = "sweep",
    jobs: int = 1,
    algorithm: Class | Sequence[Class] = None,
    network: Class | Sequence[Class] = None,
    init: str | Path | None = None,
) -> dict[str, Any]:
    """Train every combination of settings for each of several seeds, as `gridq sweep` does.

    Called again, it skips the runs that have finished and resumes those that have not.

    Args:
        config: a config's name or YAML file, or a list of them.
        settings: dotted settings, each with one value or a list of values to try, such as
            `{"learning.gamma": [0.1, 0.9], "steps": 2000}`. One that only some of the configs or
            classes have applies to those.
        seeds: the seeds to train each combination with.
        name: names the runs, and the folder `sweeps/CONFIG/NAME` that gets the results.
        jobs: how many runs train at once, each in a process of its own.
        algorithm: your own algorithm as a class or `FILE.py:CLASS`, or a list of them, in which
            None or "built-in" is the config's own. Runs with a class itself, such as one from a
            notebook, train in this process, one at a time.
        network: your own network, or a list of them, in the same way.
        init: a trained agent whose weights every run starts from.

    Returns:
        A dictionary. "results" has a row for each combination, with the last validation of its
        seeds. "folders" can be given to `gridq.compare`. "failed" lists the runs that failed.
    """
    check_whole("jobs", jobs, 1, 256)
    grid = read_grid(settings)
    numbers = _seeds(grid.pop("seed", seeds))
    configs = config if isinstance(config, list | tuple) else [config]
    chosen = variants(configs, algorithm, network, init)  # type: ignore[arg-type]
    grids = grids_for(chosen, grid)
    check_size(len(numbers) * sum(prod(map(len, each.values())) for each in grids))
    trials = [
        trial
        for variant, each in zip(chosen, grids, strict=True)
        for trial in plan(variant.source, each, numbers, name, variant.own, variant.label)
    ]
    try:
        failed = train_all(trials, jobs)
    except KeyboardInterrupt:
        say("Stopped and saved. The same command goes on from here.")
        raise
    if len(failed) == len(trials):
        raise TrainingError(f"{len(failed)} of {len(trials)} runs failed")
    if failed:
        say(f"{len(failed)} of {len(trials)} runs failed, and are left out.")

    from gridq.runs.sweep.results import sweep_table, write_results  # matplotlib is slow to import

    finished = [trial for trial in trials if trial not in failed]
    folders = {x.folders.config: Path("sweeps", x.folders.config, name) for x in finished}
    rows, figure = write_results(finished, folders)
    result = {
        "results": rows,
        "folders": list(map(str, folders.values())),
        "failed": [str(trial.folders.checkpoints) for trial in failed],
    }
    return Shown(result, lambda: html_table(*sweep_table(rows)) + figure_html(figure, "Curves"))


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, int):  # it could mean that seed, or that many
        raise InputError(f"seeds is a list, such as [0, 1, 2], not {seeds}")
    texts = values_of(seeds)
    if not (texts and all(text.isdecimal() and len(text) < 30 for text in texts)):
        raise InputError(f"--seeds takes whole numbers with commas, not '{','.join(texts)}'")
    return list(dict.fromkeys(map(int, texts)))


def run_all(source: str, trials: list[Trial], own: Own, jobs: int) -> list[Trial]:
    """`train_all`, for trials that share the config `source` and the user's classes in `own`."""
    given = [replace(trial, source=source, own=own) for trial in trials]
    return [trials[given.index(trial)] for trial in train_all(given, jobs)]


def train_all(trials: list[Trial], jobs: int) -> list[Trial]:
    """Train what is unfinished, and return the trials that failed.

    Each is a `gridq train` process of its own, so it gives exactly what that command would. But no
    other process can import a class that was made in this one, so such a trial trains here.
    """
    waiting = [trial for trial in trials if not trial.finished()]
    say(f"{len(trials)} runs, of which {len(trials) - len(waiting)} are finished already")
    here = [trial for trial in waiting if any(isinstance(x, type) for x in trial.own.values())]
    apart = [trial for trial in waiting if trial not in here]
    errors: list[tuple[Trial, str]] = []

    def ended(trial: Trial, error: str) -> None:
        errors.append((trial, error))
        say(f"{trial.folders.checkpoints}: {error or 'done'}")
        bar.update(len(errors) / len(waiting), f"{len(errors)} of {len(waiting)} runs")

    with ProgressBar("sweep", keep=bool(waiting)) as bar:
        with Pool(list(map(_command, apart)), jobs) as pool:
            for number, status, last_line in pool:
                ended(apart[number], (last_line or "failed") if status else "")
        for trial in here:
            ended(trial, _train_here(trial))
    return [trial for trial, error in errors if error]


def _command(trial: Trial) -> list[str]:
    options = trial.own | trial.settings | {"seed": trial.seed, "run": trial.folders.run}
    flags = [f"--{key}={value}" for key, value in options.items()]
    return ["train", _config_of(trial), "--resume-or-start", *flags]


def _train_here(trial: Trial) -> str:
    """The reason why it failed, if it did."""
    from gridq.runs.train import train

    settings, run_name = trial.settings | {"seed": trial.seed}, trial.folders.run
    try:
        run = train(_config_of(trial), settings, run_name, resume_or_start=True, **trial.own)
    except TrainingError as error:
        return str(error)
    if run.stopped_by:
        raise KeyboardInterrupt
    return ""


def _config_of(trial: Trial) -> str:
    if not trial.inherited:
        return trial.source
    file, settings = trial.inherited
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    return str(file)
