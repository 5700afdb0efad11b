"""The runs of a sweep, and the checks that keep it from mixing runs of different things."""

import re
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any

from gridq._support.folders import RunFolders
from gridq.config.methods import settings_of
from gridq.config.parsing import flatten, with_overrides
from gridq.config.recipes import ConfigFile, chosen_over, recipe_for
from gridq.config.stored import initial_weights
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.runs.origin import CLASSES, changes, files_of, origin_of, shipped_digest
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Recipe
from gridq.tools.compare.methods import class_name
from gridq.tools.results.sweeps import SavedRun, begun_runs, read_run
from gridq.tools.sweep.combinations import Grid, Own, Variant

Begun = dict[str, list[SavedRun]]  # a sweep's runs of one config, by their name without the seed


@dataclass(frozen=True)
class PlannedRun:
    """One run of a sweep."""

    variant: Variant
    settings: dict[str, str]
    recipe: Recipe
    folders: RunFolders
    origin: dict[str, str]
    inherits: bool  # its recipe comes from the sweep's earlier runs, and not from the config
    finished: bool

    def check(self, run: SavedRun) -> SavedRun:
        """Refuse a run that is not this trial, or this trial with another seed."""
        changed = changes(run.origin, self.origin)
        if not run.origin.get("init") and run.own.get("init") != self.variant.own.get("init"):
            changed = ["init"]  # without a digest, the name must do
        old, new = settings_of(run.recipe), settings_of(self.recipe)
        differing = [key for key in old | new if key != "seed" and old.get(key) != new.get(key)]
        if changed:
            cause = f"was made with another {' and '.join(changed)}, or before an edit to it"
        elif key := next(iter(differing), None):
            cause = f"was trained with other settings ({key} {old.get(key)}, not {new.get(key)})"
        else:
            return run
        raise InputError(f"{run.folder} {cause}: use another --name")


def plan(
    variants: list[Variant], grids: list[Grid], seeds: list[int], name: str
) -> list[PlannedRun]:
    """Every trial, checked, so that a bad value stops a sweep before it trains."""
    begun = {x: _read(x, name) for x in dict.fromkeys(each.config.name for each in variants)}
    trials = []
    for variant, grid in zip(variants, grids, strict=True):
        if _retuned(variant.config, begun[variant.config.name]):
            say(
                f"sweeps/{variant.config.name}/{name} began before an upgrade, and goes on with "
                "its own settings. Use another --name for today's."
            )
        trials += _trials(variant, grid, seeds, name, begun[variant.config.name])
    return trials


def _read(config: str, name: str) -> Begun:
    RunFolders(config, name)  # refuses a bad name
    sweep = Path("sweeps", config, name)
    begun = {stem: list(map(read_run, runs)) for stem, runs in begun_runs(sweep).items()}
    origins = [run.origin for run in chain(*begun.values())]
    if unknown := sorted({part for origin in origins for part in origin if not origin[part]}):
        say(f"Warning: {sweep} has no record of its {' or '.join(unknown)}: an edit goes unseen.")
    return begun


def _retuned(config: ConfigFile, begun: Begun) -> SavedRun | None:
    """A run of the sweep, that may have begun before an upgrade changed its config."""
    today = shipped_digest(config)
    runs = chain(*begun.values()) if config.shipped or config.parent else ()
    older = [run for run in runs if run.origin.get("shipped") != today]
    # A run that took its settings from such a one has no record of what the sweep chose.
    return max(older, key=lambda run: len(run.saved["overridden"]), default=None)


def _trials(
    variant: Variant, grid: Grid, seeds: list[int], name: str, begun: Begun
) -> list[PlannedRun]:
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if not (older := _retuned(variant.config, begun)):  # refuse a typo before the user's code loads
        _recipe(variant.config, points[0], variant.own)
    origin = origin_of(**variant.own)
    trials: list[PlannedRun] = []
    stems = set()
    for settings in points:
        stem = _stem(variant, settings, origin, name, begun)
        if stem in stems:
            raise InputError(f"two settings would share the runs {stem}...: sweep them apart")
        stems.add(stem)
        runs, config, given = begun.get(stem, []), variant.config, settings
        if older:  # the config of that name may have become another method since
            config, given = _inherited(config, settings, runs, older), {}
        recipes = [_recipe(config, given | {"seed": seed}, variant.own) for seed in seeds]
        made_from = origin | files_of(recipes[0])
        for recipe in recipes:
            folders = RunFolders(config.name, f"{stem}seed={recipe.seed}")
            done = any(run.finished for run in runs if run.folder.name == folders.run)
            trials.append(
                PlannedRun(variant, settings, recipe, folders, made_from, bool(older), done)
            )
        for run in runs:  # those with other seeds too, as `compare` will take them all
            trials[-1].check(run)
    return trials


def _recipe(config: ConfigFile, settings: dict[str, Any], own: Own) -> Recipe:
    if "init" not in own:
        return recipe_for(config, settings, **own)[0]
    from gridq.learning.build import starting_recipe  # imports torch

    return starting_recipe(config, settings, **own)[0]


def _stem(
    variant: Variant, settings: dict[str, str], origin: dict[str, str], name: str, begun: Begun
) -> str:
    """The name of a setting's runs, without the seed."""
    words = [f"{key}={x.replace(',', '+')}," for key, x in sorted(settings.items())]
    text, label = re.sub(r"[^\w.,=+-]", "_", "".join(words)), variant.label
    text = f"{derive_seed(text):x}," if len(text) > 120 else text
    if (stem := f"{name},{label}{text}") in begun:
        return stem
    # A class's runs are labelled only beside other classes', so look under its other name too.
    same = re.compile(rf"{re.escape(name)},((algorithm|network)=[^,]*,)*{re.escape(text)}")
    classes = {part: class_name(variant.own[part]) for part in CLASSES if part in variant.own}
    for other in filter(same.fullmatch, begun):
        run = begun[other][0]
        theirs = {part: each for part, each in run.own.items() if part in CLASSES}
        namesake = other != f"{name},{text}" or {*changes(run.origin, origin)} & {*CLASSES}
        if theirs == classes and not (label and namesake):
            return other
    return stem


def _inherited(
    config: ConfigFile, settings: dict[str, str], runs: list[SavedRun], older: SavedRun
) -> ConfigFile:
    """The config as its `runs` had it, under these `settings` and those of the user's own file.

    Settings without a run take it from an `older` one, less what that one's command overrode.
    """
    run, theirs = (runs[0], []) if runs else (older, older.saved["overridden"])
    today, saved = flatten(config.settings), settings_of(run.recipe)
    kept = with_overrides({}, {key: x for key, x in saved.items() if key not in theirs})
    chosen = {key: today[key] for key in (*theirs, *config.written) if key in today}
    # A board that the sweep chose then keeps the range of mines that it had then.
    mines = {key: saved[key] for key in saved.keys() & {"game.extra_mines"}}
    mines = mines if runs or "game.board" in theirs else {}
    whole = chosen_over(with_overrides(kept, chosen), mines | settings)
    return config._replace(settings=whole, written=(*config.written, *settings))


def check_parts(trial: PlannedRun, here: bool) -> None:
    """Build what it will train. If that is `here`, check this machine's devices and memory too."""
    recipe, own = trial.recipe, trial.variant.own
    if isinstance(recipe, NeuralRecipe):
        from gridq._support.devices import choose_accelerator
        from gridq.learning.build import make_module

        trainer = recipe.trainer
        accelerator = choose_accelerator(trainer.accelerator, trainer.devices) if here else None
        parts = {part: x for part, x in own.items() if part != "env"}  # the recipe has that
        make_module(recipe, "", **parts, accelerator=accelerator)
    elif "init" in own:
        initial_weights(recipe, own["init"])
