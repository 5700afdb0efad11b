"""What the module adds to Lightning's checkpoints, and how it takes its state from one."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import torch
from lightning.pytorch.callbacks import WeightAveraging
from lightning.pytorch.strategies.launchers import _MultiProcessingLauncher
from lightning_utilities import apply_to_collection
from torch.optim import Adam, Optimizer

from gridq import checkpoints
from gridq._support.torch_compile import plain_names
from gridq.config.parsing import flatten
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError
from gridq.learning.muon import Muon
from gridq.migration.layout import todays_names

# What the optimiser's state and the replay mean depends on these, even where the shapes agree.
FIXED = ["replay.games", "replay.buffer_size", "replay.prioritized"]
FIXED += ["learning.optimizer", "learning.n_steps", "learning.target"]
COUNTS = "counts_for_the_parent"


def add_to(checkpoint: dict[str, Any], module: Any) -> None:
    """Complete a file that Lightning is about to write. All processes must call it."""
    # Lightning keeps the first process's data alone, and even in a file of weights only.
    checkpoint.pop(type(module.data).__qualname__, None)
    part = "average." if module.played is module.average else "network."
    state = plain_names(checkpoint["state_dict"])
    checkpoint |= {
        "format": checkpoints.FORMAT,
        "version": checkpoints.VERSION,
        "name": module.config_name,
        "config": module.recipe.model_dump(),
        "weights": {key.removeprefix(part): x for key, x in state.items() if key.startswith(part)},
        "progress": asdict(checkpoints.Progress(module.steps, module.seconds, module.moves())),
        "history": {},
        "processes": module.processes.count,
    }
    if "optimizer_states" in checkpoint and module.data.place:
        mine = {"data": module.data.state_dict(), "algorithm": module.algorithm.saved_state()}
        checkpoint["resume"] = {"ranks": module.processes.collect(mine)}


def hand_back_counts(module: Any) -> None:
    """From a spawned process, Lightning returns only the `state_dict`. So the counts join it."""
    if isinstance(module.trainer.strategy.launcher, _MultiProcessingLauncher):
        counts = [module.steps, module.seconds, module.progress, module.updates]
        module.register_buffer(COUNTS, torch.tensor(counts, dtype=torch.float64, device="cpu"))


def for_module(state: Mapping[str, Any], module: Any) -> dict[str, Any]:
    """The state under this module's own names. Any counts in it are taken over."""
    tensors = plain_names(dict(state))
    if COUNTS in tensors:
        steps, module.seconds, module.progress, updates = tensors.pop(COUNTS).tolist()
        module.steps, module.algorithm.updates = int(steps), int(updates)
    own = plain_names({name: name for name in module.state_dict()})
    return {own.get(name, name): tensor for name, tensor in tensors.items()}


def module_tensors(saved: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's `state_dict` in a checkpoint.

    A run's files are for any subclass too, so what they lack stays new.
    """
    parts = ["network"] if module.average is None else ["network", "average"]
    agent = {f"{part}.{key}": x for part in parts for key, x in saved["weights"].items()}
    new = plain_names(module.state_dict()) if _is_a_runs(saved) else {}
    new = {name: x for name, x in new.items() if not name.startswith("network.")}
    return new | plain_names(saved.get("state_dict", agent))


def _is_a_runs(saved: dict[str, Any]) -> bool:
    """Whether `gridq train` wrote it, and not a user's own Trainer."""
    return "state_dict" not in saved or "latest" in saved.get("resume", {})


def restore_from(checkpoint: dict[str, Any], module: Any) -> None:
    """Take the module's own state from the file of a Trainer's `ckpt_path`."""
    if not checkpoints.is_ours(checkpoint):
        checkpoint["state_dict"] = todays_names(checkpoint["state_dict"])
        return
    path = module.trainer.ckpt_path
    checkpoint |= checkpoints.checked(checkpoint, path)
    before = flatten(saved_recipe(checkpoint, path).model_dump())
    changed = {
        key: f"{key} {value}: it was {before[key]}"
        for key, value in flatten(module.recipe.model_dump()).items()
        if before.get(key, value) != value
        and key.startswith(("kind", "teacher", "game.", "network.", "learning.", "replay."))
    }
    try:
        _restore(checkpoint, module, changed)
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        if changed:
            raise InputError(f"{path} does not fit {'; '.join(changed.values())}") from error
        cause = " ".join(repr(error).split())[:200]
        raise InputError(f"{path} is damaged or does not fit: {cause}") from error


def _restore(checkpoint: dict[str, Any], module: Any, changed: dict[str, str]) -> None:
    """`changed` has, in words, each setting of what is learned that the file has otherwise."""
    trainer, of_a_run = module.trainer, _is_a_runs(checkpoint)
    fitting = trainer.state.fn == "fit"
    if fitting and "optimizer_states" not in checkpoint:
        raise InputError(f"{trainer.ckpt_path} holds an agent alone; resume from its last.ckpt")
    if fitting and (fixed := [changed[key] for key in FIXED if key in changed]):
        raise InputError(f"cannot resume with {'; '.join(fixed)}")
    if fitting and not any(isinstance(each, WeightAveraging) for each in trainer.callbacks):
        checkpoint["state_dict"] = checkpoint.pop("current_model_state", checkpoint["state_dict"])
    checkpoint["state_dict"] = module_tensors(checkpoint, module)
    progress = checkpoint["progress"]
    module.steps, module.seconds = progress["steps"], progress["seconds"]
    if fitting and of_a_run:
        moments = checkpoint["optimizer_states"][0]["state"]
        checkpoint["optimizer_states"] = _optimizer_states(moments, module)
    if fitting and "resume" in checkpoint:
        _restore_rank(checkpoint, module)
        if games := [words for key, words in changed.items() if key.startswith("game.")]:
            played = f"the replay's games were not played with {'; '.join(games)}"
            warnings.warn(played, stacklevel=2)
    # Lightning does so again, but its message for a misfit would name no setting.
    module.load_state_dict(checkpoint["state_dict"], module.strict_loading)


def _restore_rank(checkpoint: dict[str, Any], module: Any) -> None:
    """This process's own games, replay and algorithm."""
    trainer, ranks = module.trainer, checkpoint["resume"]["ranks"]
    if not isinstance(ranks, list):
        raise TypeError("the processes' states are no list")
    if len(ranks) != trainer.world_size:
        raise InputError(
            f"cannot resume with {trainer.world_size} process(es): the checkpoint has "
            f"{len(ranks)}, each with its own games and replay"
        )
    if len(set(module.processes.share(module.steps))) > 1:
        raise InputError(f"{trainer.ckpt_path} changed while the processes read it: start again")
    mine = ranks[trainer.global_rank]
    module.data.load_state_dict(mine["data"])
    module.algorithm.restore(mine["algorithm"], trainer.strategy.root_device)
    module.progress = module.budget.used(module.steps, module.seconds)
    latest = "current_model_state" if "current_model_state" in checkpoint else "state_dict"
    checkpoint[latest] |= module.algorithm.state_dict(prefix="algorithm.")


def _optimizer_states(saved: dict[int, Any], module: Any) -> list[dict[str, Any]]:
    """A run's moments, for the optimiser that the module makes on today's hardware."""
    made: list[Optimizer] = []
    apply_to_collection(module.configure_optimizers(), Optimizer, made.append)
    optimizer = made[0]
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    trained = list(module.network.parameters())
    muon = module.recipe.learning.optimizer == "muon"
    alike = isinstance(optimizer, Adam) and isinstance(optimizer, Muon) == muon
    if not alike or list(map(id, weights[: len(trained)])) != list(map(id, trained)):
        name = type(module).__name__
        warnings.warn(f"{name} has an optimiser of its own, which starts afresh", stacklevel=2)
        return []
    for number, moments in saved.items():
        if any(x.ndim and x.shape != weights[number].shape for x in moments.values()):
            raise ValueError("the optimiser's state has the wrong shape")
    return [optimizer.state_dict() | {"state": saved}]
