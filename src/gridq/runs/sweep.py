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
from gridq._support.folders import RunFolders
from gridq.catalog import initial_weights
from gridq.config.recipes import find_config, idle_notices, recipe_for, saved_recipe
from gridq.display.progress import ProgressBar, say
from gridq.errors import InputError
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Recipe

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
        return self.recipe.budget.used(done["validated_steps"], done["validated_seconds"]) >= 1


def plan(
    source: str, grid: dict[str, list[str]], seeds: list[int], name: str, own: dict[str, str]
) -> list[Trial]:
    """Every trial, checked, so that a bad value stops the sweep before anything trains.

    `own` holds any `network`, `algorithm` and `init`, which all the trials share.
    """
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
        for seed in seeds:
            recipe, _ = recipe_for(
                config, settings | {"seed": seed}, own.get("network"), own.get("algorithm")
            )
            folders = RunFolders(config.name, f"{name},{label}seed={seed}")
            trials.append(Trial(settings, seed, recipe, folders))
    for trial in trials[:: len(seeds)]:  # only now, as these checks wait for torch
        _check(trial.recipe, own)
    first = trials[0].recipe
    everywhere = [set(trial.recipe.idle_settings()) for trial in trials]
    idle = {
        key: why for key, why in first.idle_settings().items() if all(key in x for x in everywhere)
    }
    for notice in idle_notices(config, grid, first, idle):
        say(f"Warning: {notice}.")
    return trials


def _check(recipe: Recipe, own: dict[str, str]) -> None:
    if isinstance(recipe, NeuralRecipe):
        from gridq._support.devices import choose_accelerator
        from gridq.learning.build import make_module

        accelerator = choose_accelerator(recipe.trainer.accelerator, recipe.trainer.devices)
        make_module(recipe, "", **own, accelerator=accelerator)
    elif "init" in own:
        initial_weights(recipe, own["init"])


def run_all(source: str, trials: list[Trial], own: dict[str, str], jobs: int) -> list[Trial]:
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
                    running.append((trial, _start(_command(source, trial, own), log), log))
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
            for _, process, _ in running:  # each saves before it ends
                process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))
            for _, process, log in running:
                process.wait()
                log.close()
    return failed


def _start(command: list[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    # On Windows `terminate` kills at once. Only a process in its own group can be asked to stop.
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(command, stdout=log, stderr=log, creationflags=group)


def _command(source: str, trial: Trial, own: dict[str, str]) -> list[str]:
    command = [sys.executable, "-m", "gridq", "train", source, f"--run={trial.folders.run}"]
    options = own | trial.settings | {"seed": str(trial.seed)}
    return [*command, "--resume-or-start", *(f"--{key}={x}" for key, x in options.items())]
