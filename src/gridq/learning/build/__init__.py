"""From a config to a module and its data."""

import os
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gridq._support.devices import without_gpu
from gridq.config.parsing import flatten
from gridq.config.recipes import ConfigFile, find_config, recipe_for, shipped_configs
from gridq.config.stages import stages_of
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.learning.build import checks
from gridq.learning.build.warm_start import layers_of, misshapen, sizes_needed, start_from
from gridq.learning.choosing import algorithm_class
from gridq.learning.data import ReplayData
from gridq.learning.module import QLearner
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Recipe


def build(
    config: str | Path,
    settings: dict[str, Any] | None = None,
    *,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    env: str | type | None = None,
) -> tuple[QLearner, ReplayData]:
    """A module and its data, for any Trainer.

    config: a shipped config's name, or a YAML file.
    settings: dotted overrides, such as {"learning.gamma": 0.9}. Unless they or your own file set
        `seed`, it is the one given to `L.seed_everything`, if that has been called.
    network: your own network's class, or `FILE.py:CLASS`.
    algorithm: your own algorithm, likewise.
    init: a trained agent whose weights to start from.
    env: for gym-dqn, a Gymnasium id, an environment's class, or `FILE.py:CLASS`.
    """
    found = find_config(config)
    recipe, overrides = starting_recipe(found, settings, network, algorithm, init, env)
    if not isinstance(recipe, NeuralRecipe):
        raise InputError(f"{found.name} has no network, so it needs no Trainer: use gridq.train")
    if (seed := lightnings_seed(found, overrides)) is not None:
        recipe = recipe.model_copy(update={"seed": seed})
    commands_own = ("threads", "log_every", "validation.keep", "trainer.")
    for key in overrides.keys() - {"trainer.compile"}:
        if key.startswith(commands_own):
            warnings.warn(f"{key} has no effect here: your own Trainer decides that", stacklevel=2)
    if is_for_gpu(found) and not (torch.cuda.device_count() or torch.mps.is_available()):
        warnings.warn(without_gpu(found.name), stacklevel=2)
    if notice := sizes_notice(settings, overrides, init):
        say(notice)
    module = make_module(recipe, found.name, network, algorithm, init)
    return module, module.data


def starting_recipe(
    config: ConfigFile,
    settings: dict[str, Any] | None,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    env: str | type | None = None,
) -> tuple[Recipe, dict[str, Any]]:
    """As `recipe_for`, with the sizes that the weights of `init` need among the overrides."""
    recipe, overrides = recipe_for(config, settings, network, algorithm, env)
    if init is None or not isinstance(recipe, NeuralRecipe):
        return recipe, overrides
    chosen = {*overrides, *config.written}
    sizes = sizes_needed(recipe, recipe.custom_network(network), init, chosen)
    return recipe_for(config, overrides | sizes, network, algorithm)


def sizes_notice(settings: dict[str, Any] | None, overrides: dict[str, Any], init: object) -> str:
    """Which of the `overrides` came from `init` and not from the user's `settings`, if any."""
    given = {*flatten(settings or {}), "network.name", "learning.algorithm", "game.env"}
    taken = ", ".join(f"{key} {value}" for key, value in overrides.items() if key not in given)
    return taken and f"Taking {taken} from {init}, so that its weights fit."


def lightnings_seed(config: ConfigFile, overrides: dict[str, Any]) -> int | None:
    """That of `L.seed_everything`, if it was called and the user's settings have none."""
    seed = os.environ.get("PL_GLOBAL_SEED", "")
    return int(seed) if seed.isdecimal() and "seed" not in {*overrides, *config.written} else None


def is_for_gpu(config: ConfigFile) -> bool:
    """Whether it is one of `configs/gpu/`, or extends one."""
    path = shipped_configs().get(config.name if config.shipped else str(config.parent))
    return path is not None and path.parent.name == "gpu"


def make_module(
    recipe: NeuralRecipe,
    name: str,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    accelerator: str | None = None,
) -> QLearner:
    """A checked module. With `accelerator`, the memory that training needs is checked too."""
    kind, custom = algorithm_class(recipe, algorithm), recipe.custom_network(network)
    first, *later = stages_of(recipe)
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers go on as they were
        torch.default_generator.manual_seed(derive_seed("weights", recipe.seed))
        model = first.make_network(custom)
        checks.check_output(first, model)  # this also gives any lazy layer its size
        if init is not None:
            start_from(model, first, init)
        for number, stage in enumerate([first, *later], start=1):
            try:
                staged = _network_of(stage, custom, model) if number > 1 else model
                if accelerator:
                    checks.check_memory(stage, staged, kind, accelerator)
                checks.check_network(stage, staged, kind, recipe.task("validation"))
            except InputError as error:
                raise InputError(f"stage {number}: " * bool(later) + str(error)) from error
        return QLearner(recipe, model, algorithm=kind, name=name)


def _network_of(stage: NeuralRecipe, custom: type | None, first: nn.Module) -> nn.Module:
    """A later stage's, which must take the weights of the `first`."""
    network = stage.make_network(custom)
    checks.check_output(stage, network)
    ours, theirs = first.state_dict(), network.state_dict()
    if names := layers_of({*misshapen(ours, theirs), *ours.keys() ^ theirs.keys()}):
        raise InputError(f"its network cannot take the weights before it, in {names}")
    return network
