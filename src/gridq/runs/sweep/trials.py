"""The runs of a sweep, and the checks that keep it from mixing runs of different things."""

import re
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from gridq import checkpoints
from gridq._support.folders import RunFolders
from gridq.catalog import initial_weights
from gridq.config.parsing import flatten, read_yaml, with_overrides
from gridq.config.recipes import ConfigFile, find_config, idle_notices, recipe_for
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.evaluation.methods import class_name
from gridq.evaluation.sweeps import SavedRun, begun_runs, read_run
from gridq.runs.origin import changes, origin_of
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Recipe

MOST_RUNS = 1000
CLASSES = ("algorithm", "network")

Own = dict[str, Any]  # any of `network`, `algorithm` and `init`


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    settings: dict[str, str]
    seed: int
    recipe: Recipe
    folders: RunFolders
    source: str = ""  # its config's name or file
    own: Own = field(default_factory=dict)
    origin: dict[str, str] = field(default_factory=dict)  # digests of `own`
    # An earlier release's settings, which it trains with in place of `source`, and their file.
    inherited: tuple[Path, dict[str, Any]] | None = None

    def saved(self) -> dict[str, Any] | None:
        """Its last checkpoint, if it has begun."""
        return checkpoints.load(self.folders.last) if self.begun() else None

    def begun(self) -> SavedRun | None:
        """Its run, if it has begun. One that was made from anything else is refused."""
        if not self.folders.last.exists():
            return None
        self.check(run := read_run(self.folders.checkpoints))
        return run

    def finished(self) -> bool:
        return bool((run := self.begun()) and run.finished)

    def check(self, run: SavedRun) -> None:
        """Refuse a run that is not this trial, or this trial with another seed."""
        changed = changes(run.saved, self.origin)
        if "origin" not in run.saved and run.own.get("init") != self.own.get("init"):
            changed = ["init"]  # an earlier release's run has only the agent's name
        if changed:
            cause = f"was made with another {' and '.join(changed)}, or before an edit to it"
        elif differing := _differences(run.recipe, self.recipe):
            key, (before, now) = next(iter(differing.items()))
            cause = f"was trained with other settings ({key} {before}, not {now})"
        else:
            return
        raise InputError(f"{run.folder} {cause}: use another --name")


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"a sweep may have up to {MOST_RUNS:,} runs")


def plan(
    source: str, grid: dict[str, list[str]], seeds: list[int], name: str, own: Own, label: str = ""
) -> list[Trial]:
    """Every trial of one config, checked, so that a bad value stops a sweep before it trains.

    All share the classes and the starting agent in `own`. Where other trials of the sweep have
    other classes, `label` tells these apart, as in "algorithm=Mine,".
    """
    config = find_config(source)
    check_size(len(seeds) * prod(map(len, grid.values())))
    RunFolders(config.name, name)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    recipes = [_recipe(config, settings | {"seed": seeds[0]}, own) for settings in points]

    # The rest waits for torch, so a mistyped setting has been refused by now.
    origin = origin_of(own.get("network"), own.get("algorithm"), own.get("init"))
    sweep = Path("sweeps", config.name, name)
    begun = begun_runs(sweep)
    firsts: dict[str, Trial] = {}
    for settings, recipe in zip(points, recipes, strict=True):
        trial = Trial(
            settings, seeds[0], recipe, RunFolders(config.name, name), source, own, origin
        )
        stem = _stem(trial, name, label, begun)
        if stem in firsts:
            raise InputError(f"two settings would share the runs {stem}...: sweep them apart")
        firsts[stem] = trial
    earlier = {stem: read_run(begun[stem][0]) for stem in firsts if stem in begun}
    pairs = [(firsts[stem], run) for stem, run in earlier.items()]
    file = sweep / f"{config.name}.yaml"
    old = _inherited_settings(config, pairs, file)
    base, inherited = (config._replace(settings=old), (file, old)) if old else (config, None)

    trials = []
    for stem, first in firsts.items():
        recipe = _recipe(base, first.settings | {"seed": seeds[0]}, own)
        first = replace(first, recipe=recipe, inherited=inherited)
        if stem in earlier:  # also if its seed is not among these, as `compare` will take them all
            first.check(earlier[stem])
        _check_parts(recipe, own)
        for seed in seeds:
            seeded = _recipe(base, first.settings | {"seed": seed}, own)
            folders = RunFolders(config.name, f"{stem}seed={seed}")
            trials.append(replace(first, seed=seed, recipe=seeded, folders=folders))
    if own.keys() & set(CLASSES) and any(not run.origin for run in earlier.values()):
        say(f"Warning: {sweep} began before runs recorded your code, so an edit would go unseen.")
    _warn_of_idle_settings(config, grid, trials)
    return trials


def _recipe(config: ConfigFile, settings: dict[str, Any], own: Own) -> Recipe:
    classes = own.get("network"), own.get("algorithm")
    if "init" not in own:
        return recipe_for(config, settings, *classes)[0]
    from gridq.learning.build import starting_recipe  # imports torch

    return starting_recipe(config, settings, *classes, own["init"])[0]


def _stem(trial: Trial, name: str, label: str, begun: dict[str, list[Path]]) -> str:
    """The name of a setting's runs, without the seed."""
    words = [f"{key}={x.replace(',', '+')}," for key, x in sorted(trial.settings.items())]
    settings = re.sub(r"[^\w.,=+-]", "_", "".join(words))
    settings = f"{derive_seed(settings):x}," if len(settings) > 120 else settings
    stem = f"{name},{label}{settings}"
    if stem in begun:
        return stem
    # A class's runs are labelled only beside other classes', so look under its other name too.
    same = re.compile(rf"{re.escape(name)},((algorithm|network)=[^,]*,)*{re.escape(settings)}")
    classes = {part: class_name(trial.own[part]) for part in CLASSES if part in trial.own}
    for other in filter(same.fullmatch, begun):
        run = read_run(begun[other][0])
        theirs = {part: each for part, each in run.own.items() if part in CLASSES}
        labelled = label and other != f"{name},{settings}"  # then it may be a namesake's
        if theirs == classes and not (labelled or (label and changes(run.saved, trial.origin))):
            return other
    return stem


def _inherited_settings(
    config: ConfigFile, pairs: list[tuple[Trial, SavedRun]], file: Path
) -> dict[str, Any] | None:
    """The settings to go on with, if a release has retuned the config since the sweep began.

    `pairs` has one begun run for each setting. `file` exists if the sweep went on with them before.
    """
    for trial, run in pairs:
        moved = _differences(run.recipe, trial.recipe).keys()
        written = {} if config.shipped else read_yaml(Path(trial.source))
        chosen = {*run.saved["overridden"], *trial.settings, *written}
        chosen |= {"network.name"} if "network" in trial.own else set()
        chosen |= {"learning.algorithm"} if "algorithm" in trial.own else set()
        # An earlier release's run lacks the settings that have been added since.
        older = flatten(run.saved["config"]).keys() < flatten(run.recipe.model_dump()).keys()
        if moved and not moved & chosen and (older or file.exists()):
            say(
                f"Warning: {config.name} has changed since this sweep began ({', '.join(moved)}). "
                "It goes on with its own settings; use another --name for today's."
            )
            today, saved = flatten(config.settings), flatten(run.recipe.model_dump(mode="json"))
            own = {key: today[key] for key in run.saved["overridden"] if key in today}
            kept = {key: x for key, x in saved.items() if key not in run.saved["overridden"]}
            return with_overrides({}, kept | own)
    return None


def _differences(before: Recipe, now: Recipe) -> dict[str, tuple[Any, Any]]:
    old, new = flatten(before.model_dump()), flatten(now.model_dump())
    keys = [key for key in old | new if key != "seed" and old.get(key) != new.get(key)]
    return {key: (old.get(key), new.get(key)) for key in keys}


def _check_parts(recipe: Recipe, own: Own) -> None:
    if isinstance(recipe, NeuralRecipe):
        from gridq._support.devices import choose_accelerator
        from gridq.learning.build import make_module

        accelerator = choose_accelerator(recipe.trainer.accelerator, recipe.trainer.devices)
        make_module(recipe, "", **own, accelerator=accelerator)
    elif "init" in own:
        initial_weights(recipe, own["init"])


def _warn_of_idle_settings(config: ConfigFile, grid: dict[str, Any], trials: list[Trial]) -> None:
    first = trials[0].recipe
    everywhere = set.intersection(*(set(trial.recipe.idle_settings()) for trial in trials))
    idle = {key: why for key, why in first.idle_settings().items() if key in everywhere}
    for notice in idle_notices(config, grid, first, idle):
        say(f"Warning: {notice}.")
