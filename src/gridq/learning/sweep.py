"""Planning and running a sweep: every combination of settings, for each of several seeds."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import IO, Any

from gridq import checkpoints
from gridq.catalog import find_config, make_recipe, saved_recipe
from gridq.config import with_overrides
from gridq.errors import InputError
from gridq.learning.folders import RunFolders
from gridq.learning.run import budget_used
from gridq.learning.train import prepare
from gridq.progress import ProgressBar, say
from gridq.seeds import derive_seed
from gridq.settings import Recipe

MOST_RUNS = 1000


@dataclass(frozen=True)
class Trial:
    settings: dict[str, str]
    seed: int
    recipe: Recipe
    folders: RunFolders

    def saved(self) -> dict[str, Any] | None:
        """Its last checkpoint, if it has begun."""
        if not self.folders.last.exists():
            return None
        saved = checkpoints.load(self.folders.last)
        if saved_recipe(saved, self.folders.last) != self.recipe:
            raise InputError(
                f"{self.folders.checkpoints} was trained with other settings: use another --name"
            )
        return saved

    def finished(self) -> bool:
        saved = self.saved()
        done = saved["progress"] if saved else {"validated_steps": 0, "validated_seconds": 0}
        return budget_used(self.recipe, done["validated_steps"], done["validated_seconds"]) >= 1


def plan(
    source: str, grid: dict[str, list[str]], seeds: list[int], name: str, network: str | None
) -> list[Trial]:
    """Every trial, checked, so that a bad value stops the sweep before anything trains."""
    config = find_config(source)
    if len(seeds) * prod(map(len, grid.values())) > MOST_RUNS:
        raise InputError(f"a sweep may have up to {MOST_RUNS:,} runs")
    RunFolders(config.name, name)
    trials = []
    for values in product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        label = "".join(f"{key}={settings[key]}," for key in sorted(settings))
        label = re.sub(r"[^\w.,=+-]", "_", label)
        if len(label) > 120:
            label = f"{derive_seed(label):x},"
        custom = {"network.name": "custom"} if network else {}
        for seed in seeds:
            recipe = make_recipe(
                with_overrides(config.settings, settings | custom | {"seed": seed})
            )
            folders = RunFolders(config.name, f"{name},{label}seed={seed}")
            trials.append(Trial(settings, seed, recipe, folders))
        prepare(recipe, network)
    return trials


def run_all(source: str, trials: list[Trial], network: str | None, jobs: int) -> list[Trial]:
    """Train what is unfinished, and return the trials that failed.

    Each is a `gridq train` process of its own, so it gives exactly what that command would.
    """
    waiting = [trial for trial in trials if not trial.finished()]
    total = len(waiting)
    say(f"{len(trials)} runs, of which {len(trials) - total} are finished already")
    running: list[tuple[Trial, subprocess.Popen[bytes], IO[bytes]]] = []
    failed = []
    with ExitStack() as cleanup, ProgressBar("sweep") as bar:
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup.callback(signal.signal, signal.SIGTERM, before)
        try:
            while waiting or running:
                if waiting and len(running) < jobs:
                    trial = waiting.pop(0)
                    log: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
                    command = _command(source, trial, network)
                    running.append((trial, subprocess.Popen(command, stdout=log, stderr=log), log))
                for trial, process, log in [each for each in running if each[1].poll() is not None]:
                    running.remove((trial, process, log))
                    with log:
                        log.seek(0)
                        lines = log.read().decode(errors="replace").splitlines() or ["killed"]
                    failed += [trial] if process.returncode else []
                    say(f"{trial.folders.run}: {lines[-1] if process.returncode else 'done'}")
                bar.update(1 - (len(waiting) + len(running)) / total)
                time.sleep(0.05)
        finally:
            for _, process, log in running:  # each saves before it ends
                process.terminate()
                process.wait()
                log.close()
    return failed


def _command(source: str, trial: Trial, network: str | None) -> list[str]:
    command = [sys.executable, "-m", "gridq", "train", source, f"--run={trial.folders.run}"]
    if network:
        command.append(f"--network={network}")
    if trial.folders.last.exists():
        return [*command, "--resume"]
    trial.folders.discard()  # left by a kill before the first checkpoint
    settings = trial.settings | {"seed": str(trial.seed)}
    return command + [f"--{key}={value}" for key, value in settings.items()]
