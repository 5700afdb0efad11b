"""Finding the run to resume, and deciding which settings it goes on with."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gridq import checkpoints
from gridq._support.folders import RunFolders, newest_first
from gridq.config.parsing import BUDGET, flatten, with_overrides
from gridq.config.recipes import ConfigFile, chosen_over, find_config, make_recipe, saved_recipe
from gridq.errors import InputError
from gridq.settings import Recipe

HARDWARE = ("threads", "trainer.")


class _Ledger(BaseModel):
    """The run's own parts of `resume`. The module or the table checks the rest."""

    class Latest(BaseModel):
        moves: int
        scalars: dict[str, float] = {}

    overridden: list[str]
    latest: Latest


def stored_config(source: str | Path, run_of: Callable[[str], RunFolders | None]) -> ConfigFile:
    """As `find_config`. A name that is no config any more stands for the settings of its run."""
    try:
        return find_config(source)
    except InputError:
        stored = [folder.name for folder in Path("checkpoints").glob("*")]
        if not (source in stored and (run := run_of(str(source)))):
            raise
    recipe = saved_recipe(checkpoints.load(run.last), run.last)
    return ConfigFile(str(source), recipe.model_dump(mode="json"), shipped=True)


def find_run(name: str, run: str | None, required: bool = True) -> RunFolders | None:
    """The named run, or else the user's own latest, if it has a checkpoint to resume from."""
    if run is None:
        files = newest_first(name, "last.ckpt")
        if not files and required:
            raise InputError(f"nothing to resume: checkpoints/{name}/ has no run outside a sweep")
        return RunFolders(name, files[0].parent.name) if files else None
    folders = RunFolders(name, run)
    if required and not folders.last.is_file():
        raise InputError(f"nothing to resume: {folders.last} does not exist")
    return folders if folders.last.is_file() else None


def load_run(
    folders: RunFolders, config: ConfigFile, overrides: dict[str, Any]
) -> tuple[Recipe, dict[str, Any]]:
    """The saved recipe with any new budget or hardware, and the checkpoint."""
    saved = checkpoints.load(folders.last)
    if "resume" not in saved:
        raise InputError(f"{folders.last} holds an agent alone, without the state to resume from")
    try:
        _Ledger.model_validate(saved["resume"])
    except ValidationError as error:
        raise InputError(f"{folders.last} is damaged: its 'resume' is incomplete") from error
    before = saved_recipe(saved, folders.last)
    # The run's own settings rule. What a user's file sets must still agree with them, but a
    # shipped config, or the one that the file extends, may have moved on with a release.
    given = {*saved["resume"]["overridden"]}
    given |= {"game.extra_mines"} if "game.board" in given else set()  # which a board sets to 0
    keys = {"kind", *config.written} - given
    written = {} if config.shipped else flatten(config.settings)
    written = {key: value for key, value in written.items() if key in keys}
    old = flatten(before.model_dump())
    if "stages" in written:  # less what the run's first command held in all of them
        held = {key: old[key] for key in given if key in old}
        written["stages"] = chosen_over(config.settings, held)["stages"]
    recipe = make_recipe(chosen_over(with_overrides(before.model_dump(), written), overrides))

    new = flatten(recipe.model_dump())
    for key, value in new.items():
        if value != old.get(key) and not key.startswith(BUDGET + HARDWARE):
            raise InputError(
                f"cannot resume with {key} {value}: run '{folders.run}' has {old.get(key)}. "
                "Only the budget and the hardware settings may change."
            )
    processes = [each.trainer.devices * each.trainer.num_nodes for each in (before, recipe)]
    if processes[0] != processes[1]:
        raise InputError(
            f"cannot resume with {processes[1]} process(es): run '{folders.run}' has "
            f"{processes[0]}, each with its own games and replay"
        )
    progress = saved["progress"]
    if recipe.episodes and progress["episodes"] < 0:
        raise InputError(
            f"run '{folders.run}' has no count of its games: give --steps or --minutes"
        )
    counts = zip(
        (progress[x] for x in ("steps", "seconds", "episodes")), recipe.budget, strict=True
    )
    if recipe.budget != before.budget and any(limit and limit < used for used, limit in counts):
        raise InputError(
            f"run '{folders.run}' has already used {progress['steps']:,} steps and "
            f"{progress['seconds'] / 60:.1f} minutes; the new budget is the total, so raise it"
        )
    return recipe, saved
