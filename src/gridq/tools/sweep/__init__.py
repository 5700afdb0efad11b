"""`gridq.sweep`: train every combination of configs, classes and settings, for several seeds."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from math import prod
from pathlib import Path
from typing import Any

from gridq._support.files import check_output
from gridq.display.notebook import Shown, html_table
from gridq.display.progress import say
from gridq.errors import InputError, TrainingError
from gridq.runs.origin import files_named
from gridq.tools.players import check_whole
from gridq.tools.results.notebook import figure_html
from gridq.tools.sweep.combinations import Class, grids_for, read_grid, values_of, variants
from gridq.tools.sweep.planning import check_parts, plan
from gridq.tools.sweep.training import train_all

MOST_RUNS = 1000


def sweep(
    config: str | Path | Sequence[str | Path],
    settings: dict[str, Any] | None = None,
    *,
    seeds: Sequence[int] | str = (0, 1, 2),
    name: str = "sweep",
    jobs: int = 1,
    executor: Executor | None = None,
    algorithm: Class | Sequence[Class] = None,
    network: Class | Sequence[Class] = None,
    init: str | Path | None = None,
    env: str | type | None = None,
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
        executor: starts those processes in place of `jobs`, as Dask's `client.get_executor()` does
            on a cluster. Its workers must share this folder.
        algorithm: your own algorithm as a class or `FILE.py:CLASS`, or a list of them, in which
            None or "built-in" is the config's own. Runs with a class itself, such as one from a
            notebook, train in this process, one at a time.
        network: your own network, or a list of them, in the same way.
        init: a trained agent whose weights every run starts from.
        env: for gym-dqn, a Gymnasium id, an environment's class, or `FILE.py:CLASS`.

    Returns:
        A dictionary. "results" has a row for each combination, with the last validation of its
        seeds and how many of them `failed`. "folders" can be given to `gridq.compare`. "failed"
        lists the runs that failed.
    """
    check_whole("jobs", jobs, 1, 256)
    if not isinstance(executor, Executor | None):
        raise InputError("executor is a concurrent.futures.Executor, such as client.get_executor()")
    if executor and jobs > 1:
        raise InputError("a cluster or an executor decides how many runs train: leave out jobs")
    grid = read_grid(settings)
    numbers = _seeds(grid.pop("seed", seeds))
    configs = config if isinstance(config, list | tuple) else [config]
    chosen = variants(configs, algorithm, network, init, name, env)  # type: ignore[arg-type]
    grids = grids_for(chosen, grid)
    if len(numbers) * sum(prod(map(len, each.values())) for each in grids) > MOST_RUNS:
        raise InputError(f"a sweep may have up to {MOST_RUNS:,} runs")
    runs = plan(chosen, grids, numbers, name)
    for run in runs[:: len(numbers)]:
        check_parts(run, here=executor is None)

    from gridq.tools.sweep import results  # matplotlib is slow to import

    inputs = {file for run in runs for file in files_named(run.recipe).values()}
    for each in chosen:
        for file in map(Path("sweeps", each.config.name, name).joinpath, results.FILES):
            check_output(file, file.suffix, inputs=inputs)
    try:
        with ThreadPoolExecutor(jobs) as threads:  # each only waits for a run's process
            failed = train_all(runs, executor or threads, name)
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from what the runs have saved.")
        raise
    if len(failed) == len(runs):
        raise TrainingError(f"{len(failed)} of {len(runs)} runs failed")
    if failed:
        say(f"{len(failed)} of {len(runs)} runs failed.")

    folders = {x.config.name: Path("sweeps", x.config.name, name) for x in chosen}
    rows, figure = results.write_results(runs, failed, folders)
    table = results.sweep_table(rows)
    result = {
        "results": rows,
        "folders": list(map(str, folders.values())),
        "failed": [str(run.folders.checkpoints) for run in failed],
    }
    return Shown(result, lambda: html_table(*table) + figure_html(figure, "Curves"))


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, int):  # it could mean that seed, or that many
        raise InputError(f"seeds is a list, such as [0, 1, 2], not {seeds}")
    texts = values_of(seeds)
    if not (texts and all(text.isdecimal() and len(text) < 30 for text in texts)):
        raise InputError(f"--seeds takes whole numbers with commas, not '{','.join(texts)}'")
    return list(dict.fromkeys(map(int, texts)))
