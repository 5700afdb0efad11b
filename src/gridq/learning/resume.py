"""Finding the run to resume, and deciding which settings it goes on with."""

from typing import Any

from gridq import checkpoints
from gridq.catalog import ConfigFile, make_recipe, saved_recipe
from gridq.config import flatten, with_overrides
from gridq.errors import InputError
from gridq.learning.folders import RunFolders, newest_first
from gridq.settings import Recipe

BUDGET = ("steps", "minutes")
HARDWARE = ("threads", "trainer.")


def find_run(name: str, run: str | None) -> RunFolders:
    if run is None:
        files = newest_first(name, "last.ckpt")
        if not files:
            raise InputError(f"nothing to resume: there is no run in checkpoints/{name}/")
        run = files[0].parent.name
    folders = RunFolders(name, run)
    if not folders.last.is_file():
        raise InputError(f"nothing to resume: {folders.last} does not exist")
    return folders


def load_run(
    folders: RunFolders, config: ConfigFile, overrides: dict[str, Any]
) -> tuple[Recipe, dict[str, Any]]:
    """The saved recipe with any new budget or hardware, and the checkpoint."""
    saved = checkpoints.load(folders.last)
    if "resume" not in saved:
        raise InputError(f"{folders.last} holds an agent alone, without the state to resume from")
    before = saved_recipe(saved, folders.last)
    # The run's own settings rule. A user's file must still agree with them, but a shipped
    # config may have moved on with a release.
    written = {} if config.shipped else flatten(config.settings)
    skipped = saved["resume"]["overridden"]
    written = {key: value for key, value in written.items() if key not in skipped}
    recipe = make_recipe(with_overrides(with_overrides(before.model_dump(), written), overrides))

    old, new = flatten(before.model_dump()), flatten(recipe.model_dump())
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
    cut = any(new[key] != old[key] for key in BUDGET) and (
        recipe.minutes * 60 < progress["seconds"]
        if recipe.minutes
        else recipe.steps < progress["steps"]
    )
    if cut:
        raise InputError(
            f"run '{folders.run}' has already used {progress['steps']:,} steps and "
            f"{progress['seconds'] / 60:.1f} minutes; the new budget is the total, so raise it"
        )
    return recipe, saved
