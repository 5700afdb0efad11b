"""`--init AGENT`: a network of the sizes that the agent's weights need, holding those weights."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gridq.config.methods import settable
from gridq.config.parsing import OPTIONS, flatten, with_overrides
from gridq.config.recipes import make_recipe
from gridq.config.stored import initial_weights
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.settings import NeuralRecipe, Recipe


def sizes_needed(
    recipe: NeuralRecipe, custom: type | None, init: str | Path, chosen: Container[str]
) -> dict[str, Any]:
    """The agent's network settings without which its weights would not fit, bar those `chosen`.

    They are found by building the network both ways, so that a user's own network has them too.
    """
    weights, theirs = initial_weights(recipe, init)

    def misfit(sizes: dict[str, Any]) -> tuple[int, int] | None:
        """How many weights have the wrong shape, and how many no place. None if it is invalid."""
        try:
            varied: Any = make_recipe(with_overrides(recipe.model_dump(), sizes))
            with torch.random.fork_rng(devices=[]):
                own = varied.make_network(custom).state_dict()
        except InputError:
            return None
        return len(misshapen(weights, own)), len(weights.keys() - own.keys())

    sizes = {
        key: value
        for key, value in _differences(recipe, theirs).items()
        if key not in chosen and key != "network.name" and misfit({key: value})
    }
    for key, value in list(sizes.items()):
        rest = {other: x for other, x in sizes.items() if other != key}
        with_it, without = misfit(sizes), misfit(rest)
        # A size may make room for a layer, but no switch is thrown: the config says what to learn.
        counted = 2 if value and not isinstance(value, bool) else 1
        if not with_it or (without and without[:counted] <= with_it[:counted]):
            sizes = rest
    return sizes


def start_from(model: nn.Module, recipe: NeuralRecipe, init: str | Path) -> None:
    """Copy every layer that both networks have. One that only ours has starts afresh."""
    weights, theirs = initial_weights(recipe, init)
    own = model.state_dict()
    shared = {name: tensor for name, tensor in weights.items() if name in own}
    if not shared or misshapen(weights, own):
        differing = [f"--{key} {value}" for key, value in _differences(recipe, theirs).items()]
        advice = f"; it was trained with {' '.join(differing)}" if differing else ""
        if theirs.has_custom_network and not recipe.has_custom_network:
            advice = "; it has a network of its own, so add --network FILE.py:CLASS"
        elif recipe.has_custom_network and not theirs.has_custom_network:
            advice = "; it has a built-in network, so leave out --network"
        names = layers_of({*(misshapen(weights, own) or weights)})
        raise InputError(f"the weights of {names} in {init} do not fit this network{advice}")
    model.load_state_dict(shared, strict=False)
    if fresh := layers_of(own.keys() - shared.keys()):
        say(f"{init} has no weights for {fresh}, so they start afresh.")
    if spare := layers_of(weights.keys() - shared.keys()):
        say(f"This network has no place for the weights of {spare} in {init}.")


def _differences(recipe: Recipe, theirs: Recipe) -> dict[str, Any]:
    ours, other = (flatten(each.model_dump(include={"network"})) for each in (recipe, theirs))
    # What this run's method has no setting for cannot be taken over.
    known = {*settable(type(recipe)), *(key for key in other if key.startswith(OPTIONS))}
    return {key: value for key, value in other.items() if key in known and value != ours.get(key)}


def misshapen(weights: dict[str, Any], own: dict[str, Any]) -> list[str]:
    return [name for name, x in weights.items() if name in own and x.shape != own[name].shape]


def layers_of(names: set[str]) -> str:
    return ", ".join(sorted({name.removeprefix("network.").split(".")[0] for name in names}))
