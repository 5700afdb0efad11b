"""Start or resume a run, from a config to its checkpoints."""

import os
from typing import Any

import torch
from filelock import FileLock, Timeout
from torch import nn

from gridq.catalog import custom_network, find_config, make_recipe
from gridq.config import with_overrides
from gridq.errors import InputError, TrainingError
from gridq.learning.folders import RunFolders, new_run
from gridq.learning.resume import BUDGET, find_run, load_run
from gridq.learning.run import Run
from gridq.progress import say
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, PlainRecipe, Recipe


def train(
    source: str,
    overrides: dict[str, Any] | None = None,
    run_name: str | None = None,
    resume: bool = False,
    network: str | type | None = None,
) -> Run:
    """Train the config `source`, a name or a YAML file, with dotted `overrides`."""
    config = find_config(source)
    overrides = dict(overrides or {})
    if network is not None:
        overrides["network.name"] = "custom"
    overridden = {*overrides, *(BUDGET if overrides.keys() & set(BUDGET) else ())}
    folders = saved = None
    if resume:
        folders = find_run(config.name, run_name)
        recipe, saved = load_run(folders, config, overrides)
        overridden.update(saved["resume"]["overridden"])
    else:
        recipe = make_recipe(with_overrides(config.settings, overrides))
    torch.set_num_threads(recipe.threads)
    model = prepare(recipe, network, saved["weights"] if saved else None)

    folders = (folders or new_run(config.name, run_name)) if _first_process() else None
    run = Run(config.name, recipe, folders, sorted(overridden), saved)
    del saved
    try:
        with run.cleanup:
            run.catch_signals()
            if folders:
                _lock(run, folders)
                say(f"{config.name}: run '{folders.run}', logging to {folders.logs}")
            if run.over and not run.validation_due():
                say("This run has used its budget. Raise --steps or --minutes to extend it.")
            elif isinstance(recipe, NeuralRecipe) and model is not None:
                from gridq.learning.fit import fit

                fit(run, recipe, model)
            elif isinstance(recipe, PlainRecipe):
                learner = recipe.make_learner(run.saved)
                run.start(learner)
                while not run.over:
                    learner.step(run.progress.steps, run.used)
                    run.after_step()
    except OSError as error:
        raise TrainingError(
            f"cannot write the run: {error.strerror or error}. Its last checkpoint is intact; "
            "make room, then add --resume."
        ) from error
    finally:
        if folders and not resume and not run.progress.steps and not folders.last.exists():
            folders.discard()
    return run


def prepare(
    recipe: Recipe, network: str | type | None, weights: dict[str, Any] | None = None
) -> nn.Module | None:
    """Check that the recipe can run here, and build its network if it has one."""
    if not isinstance(recipe, NeuralRecipe):
        return None
    from gridq.learning import preflight  # imports Lightning, which the table does not need

    preflight.check_launcher(recipe.trainer)
    preflight.check_memory(recipe, preflight.choose_accelerator(recipe.trainer))
    torch.default_generator.manual_seed(derive_seed("weights", recipe.seed))
    model = recipe.make_network(custom_network(recipe, network), weights)
    preflight.check_network(recipe, model)
    return model


def _first_process() -> bool:
    """Whether this is global rank 0 under torchrun, SLURM or Lightning's own launcher."""
    return all(
        os.environ.get(name, "0") == "0"
        for name in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    )


def _lock(run: Run, folders: RunFolders) -> None:
    """Keep a second `--resume` out. The system drops the lock if this process dies."""
    try:
        run.cleanup.enter_context(FileLock(folders.checkpoints / ".lock", timeout=0))
    except Timeout as error:
        raise InputError(f"run '{folders.run}' is training in another process") from error
