"""A run that is about to train: its settings, what it is made from, and taking its folders."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.folders import RunFolders, new_run
from gridq.config.parsing import BUDGET
from gridq.config.recipes import ConfigFile, overrides_for, recipe_for
from gridq.config.stored import initial_weights
from gridq.display.progress import say
from gridq.runs.claim import Claim, Overtaken, stamp_of
from gridq.runs.origin import changes, files_of, origin_of, shipped_digest
from gridq.runs.resume import load_run
from gridq.runs.run import Run
from gridq.settings import NeuralRecipe, Recipe


class Own(NamedTuple):
    network: str | type | None
    algorithm: str | type | None
    init: str | Path | None
    env: str | type | None


class Start:
    """A run that is ready to train: the one in `folders`, or else a new one called `name`.

    either: the user asked for whichever is needed, so one line must serve for both.
    """

    def __init__(
        self,
        config: ConfigFile,
        settings: dict[str, Any] | None,
        own: Own,
        folders: RunFolders | None,
        name: str | None,
        either: bool,
    ) -> None:
        self.config, self.own, self.folders = config, own, folders
        self.name, self.either = name, either
        self.notices: list[str] = []  # said after the run's first line
        self.stamp = stamp_of(folders.last) if folders else None
        self.saved = None
        if folders:
            method = config.settings["method"]
            self.overrides = overrides_for(method, settings, own.network, own.algorithm, own.env)
            recipe, self.saved = load_run(folders, config, self.overrides)
            self.check_unused_init(recipe, self.saved)
        else:
            recipe, self.overrides = recipe_for(config, settings, *own[:2], own.env)
        if own.init is not None and not folders and isinstance(recipe, NeuralRecipe):
            from gridq.learning.build import sizes_notice, starting_recipe

            recipe, self.overrides = starting_recipe(config, settings, *own)
            self.notices += filter(None, [sizes_notice(settings, self.overrides, own.init)])
        overridden = {*self.overrides, *(BUDGET if self.overrides.keys() & set(BUDGET) else ())}
        overridden.update(self.saved["resume"]["overridden"] if self.saved else ())
        init = None if own.init is None else str(own.init)
        self.run = Run(config.name, recipe, sorted(overridden), self.saved, init)

    def warn(self, *notices: str) -> None:
        self.notices += [f"Warning: {notice}." for notice in notices]

    def check_unused_init(self, recipe: Recipe, saved: dict[str, Any]) -> None:
        """The line that started a run may go on with it, so its own `init` passes in silence."""
        init, self.own = self.own.init, self.own._replace(init=None)
        if init is None:
            return
        if self.either:
            initial_weights(recipe, init)
        if not self.either or "init" in changes(saved["origin"], origin_of(init=init)):
            self.warn(f"--init {init} is ignored, as a resumed run goes on from its own weights")

    def note_origin(self) -> None:
        now = origin_of(*self.own) | files_of(self.run.recipe)
        now["shipped"] = shipped_digest(self.config)
        began = self.saved["origin"] if self.saved else now
        edited = [part for part in changes(began, now) if part != "init"]  # a resume takes none
        self.warn(*(f"your {part} has changed since this run began" for part in edited))
        # So that a sweep takes it for neither version.
        self.run.origin = began | dict.fromkeys(edited, "mixed")

    def claim(self, cleanup: ExitStack, where: str) -> None:
        """The first process alone takes the folders, after every check has passed."""
        run = self.run
        folders = self.folders or new_run(self.config.name, self.name, reuse_unsaved=self.either)
        run.claim = Claim(folders)
        cleanup.callback(run.release)
        if stamp_of(folders.last) != self.stamp:
            raise Overtaken(f"another process has just saved run '{folders.run}': start again")
        run.folders = folders
        say(
            f"{run.name}: run '{folders.run}' on {where}, logging to {folders.logs}; "
            f"it is judged on {run.recipe.boards()}"
        )
        for notice in self.notices:
            say(notice)
