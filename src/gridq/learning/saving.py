"""What the module adds to Lightning's checkpoints, and how it takes its state from one."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from lightning.pytorch.callbacks import WeightAveraging
from lightning_utilities import apply_to_collection
from torch.optim import Adam, Optimizer

from gridq import checkpoints
from gridq._support.torch_compile import plain_names
from gridq.config.methods import settings_of
from gridq.config.recipes import saved_recipe
from gridq.config.stages import stages_of
from gridq.config.stored import find_checkpoint
from gridq.errors import InputError
from gridq.learning.muon import Muon
from gridq.learning.own_network import check_unchanged, fingerprint, users_class
from gridq.learning.stages import enter_stage
from gridq.settings import NeuralRecipe

# What the optimiser's state and the replay mean depends on these, even where the shapes agree.
FIXED = ["method", "replay.games", "replay.buffer_size", "replay.prioritized"]
FIXED += ["learning.optimizer", "learning.n_steps"]


def add_to(checkpoint: dict[str, Any], module: Any) -> None:
    """Complete a file that Lightning is about to write. All processes must call it."""
    # Lightning keeps the first process's data alone, and even in a file of weights only.
    checkpoint.pop(type(module.data).__qualname__, None)
    checkpoint |= {
        "format": checkpoints.FORMAT,
        "version": checkpoints.VERSION,
        "name": module.config_name,
        "config": module.recipe.model_dump(),
        "played": "average" if module.played is module.average else "network",
        "progress": asdict(checkpoints.Progress(**counts_of(module))),
        "history": {},
        "processes": module.processes.count,
        **fingerprint(module),
    }
    if "optimizer_states" in checkpoint and module.data.place:
        mine = {"data": module.data.state_dict(), "algorithm": module.algorithm.saved_state()}
        checkpoint["resume"] = {"ranks": module.processes.collect(mine)}


def counts_of(module: Any) -> dict[str, Any]:
    """The fields of a `Progress` that training decides. All processes must call it."""
    clock, data, total = module.clock, module.data, module.processes.total
    counts = {"steps": clock.steps, "seconds": clock.seconds, "stage": data.stage}
    return counts | {"moves": total(data.moves), "episodes": total(data.episodes)}


def opened(
    kind: type, path: str | Path | IO[bytes], network: Any, algorithm: Any, strict: bool
) -> Any:
    """A module of this `kind` with a checkpoint's weights, and with the user's own classes."""
    saved = checkpoints.load(find_checkpoint(path) if isinstance(path, str | Path) else path)
    recipe = saved_recipe(saved, str(path))
    if not isinstance(recipe, NeuralRecipe):
        raise InputError(f"{path} holds no network: open it with gridq.load_agent")
    model = stages_of(recipe)[0].make_network(recipe.custom_network(network), saved["weights"])
    module = kind(recipe, model, algorithm=algorithm, name=saved["name"])
    _take_weights(saved, module, strict)
    return module


def _take_weights(saved: dict[str, Any], module: Any, strict: bool) -> None:
    """And with them, the stage and the counts that they had reached."""
    clock, progress = module.clock, saved["progress"]
    clock.steps, clock.seconds = progress["steps"], progress["seconds"]
    clock.episodes = progress["episodes"]
    enter_stage(module, min(progress["stage"], len(clock.stages) - 1))
    if module.recipe.has_custom_network:
        check_unchanged(module.recipe, users_class(module.network), saved)
    saved["state_dict"] = module_tensors(saved, module)
    # Under a Trainer, Lightning does so again, but its message for a misfit would name no setting.
    module.load_state_dict(saved["state_dict"], strict)


def module_tensors(saved: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's `state_dict` in a checkpoint.

    A run's files are for any subclass too, so what they lack stays new.
    """
    parts = ["network"] if module.average is None else ["network", "average"]
    agent = {f"{part}.{key}": x for part in parts for key, x in saved["weights"].items()}
    new = plain_names(module.state_dict()) if _is_a_runs(saved) else {}
    new = {name: x for name, x in new.items() if not name.startswith("network.")}
    tensors = new | plain_names(saved.get("state_dict", agent))
    if saved.get("played") == "network" and module.average is not None:  # nothing is averaged yet
        tensors |= agent
    return tensors


def _is_a_runs(saved: dict[str, Any]) -> bool:
    """Whether `gridq train` wrote it, and not a user's own Trainer."""
    return "state_dict" not in saved or "latest" in saved.get("resume", {})


def restore_from(checkpoint: dict[str, Any], module: Any) -> None:
    """Take the module's own state from the file of a Trainer's `ckpt_path`."""
    if not checkpoints.is_ours(checkpoint):
        from gridq.migration.layout import todays_names

        checkpoint["state_dict"] = todays_names(checkpoint["state_dict"])
        return
    path = module.trainer.ckpt_path
    checkpoint |= checkpoints.checked(checkpoint, path)
    before = settings_of(saved_recipe(checkpoint, path))
    changed = {
        key: f"{key} {value}: it was {before[key]}"
        for key, value in settings_of(module.recipe).items()
        if before.get(key, value) != value
        and key.startswith(
            ("kind", "method", "stages", "game.", "network.", "learning.", "replay.")
        )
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
    _take_weights(checkpoint, module, module.strict_loading)
    if fitting and of_a_run:
        moments = checkpoint["optimizer_states"][0]["state"]
        checkpoint["optimizer_states"] = _optimizer_states(moments, module)
    if fitting and "resume" in checkpoint:
        _restore_rank(checkpoint, module)
        if games := [words for key, words in changed.items() if key.startswith("game.")]:
            played = f"the replay's games were not played with {'; '.join(games)}"
            warnings.warn(played, stacklevel=2)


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
    if len(set(module.processes.share(module.clock.steps))) > 1:
        raise InputError(f"{trainer.ckpt_path} changed while the processes read it: start again")
    mine = ranks[trainer.global_rank]
    module.data.load_state_dict(mine["data"])
    module.algorithm.restore(mine["algorithm"], trainer.strategy.root_device)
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
