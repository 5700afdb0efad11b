"""From a config to a module and its data."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gridq.catalog import initial_weights
from gridq.config.recipes import find_config, idle_notices, recipe_for
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.learning import checks
from gridq.learning.data import ReplayData
from gridq.learning.module import QLearner
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Trainer


def build(
    config: str | Path,
    settings: dict[str, Any] | None = None,
    *,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
) -> tuple[QLearner, ReplayData]:
    """A module and its data for any Trainer, from a config's name or file and dotted `settings`.

    `network` and `algorithm` are your own classes, or `FILE.py:CLASS`. `init` is a trained agent
    whose weights to start from.
    """
    found = find_config(config)
    recipe, overrides = recipe_for(found, settings, network, algorithm)
    if not isinstance(recipe, NeuralRecipe):
        raise InputError(f"{found.name} has no network, so it needs no Trainer: use gridq.train")
    commands_own = ["threads", "log_every", "validation.keep"]
    commands_own += [f"trainer.{name}" for name in Trainer.model_fields]
    idle = recipe.idle_settings() | dict.fromkeys(commands_own, "your own Trainer decides that")
    for notice in idle_notices(found, overrides, recipe, idle):
        warnings.warn(notice, stacklevel=2)
    module = make_module(recipe, found.name, network, algorithm, init)
    return module, module.data


def make_module(
    recipe: NeuralRecipe,
    name: str,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    accelerator: str | None = None,
) -> QLearner:
    """A checked module. With `accelerator`, the memory that training needs is checked too."""
    kind = recipe.algorithm_class(algorithm)
    torch.default_generator.manual_seed(derive_seed("weights", recipe.seed))
    model = recipe.make_network(recipe.custom_network(network))
    if init is not None:
        _start_from(model, recipe, init)
    if accelerator:
        checks.check_memory(recipe, model, kind, accelerator)
    checks.check_network(recipe, model, kind)
    return QLearner(recipe, model, algorithm=kind, name=name)


def _start_from(model: nn.Module, recipe: NeuralRecipe, init: str | Path) -> None:
    """Copy every layer that both networks have. One that only ours has starts afresh."""
    weights, theirs = initial_weights(recipe, init)
    own = model.state_dict()
    shared = {name: tensor for name, tensor in weights.items() if name in own}
    if not shared or any(tensor.shape != own[name].shape for name, tensor in shared.items()):
        assert isinstance(theirs, NeuralRecipe)
        differing = [
            f"--network.{key} {value}"
            for key, value in theirs.network
            if key != "options" and value != getattr(recipe.network, key, None)
        ]
        advice = f"; it was trained with {' '.join(differing)}" if differing else ""
        raise InputError(f"the weights of {init} do not fit this network{advice}")
    model.load_state_dict(shared, strict=False)
    if fresh := sorted({name.split(".")[0] for name in own.keys() - shared.keys()}):
        say(f"{init} has no weights for {', '.join(fresh)}, so they start afresh.")
