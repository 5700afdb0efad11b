"""A module's state in checkpoints: what it adds to Lightning's files, and how it reads ours."""

import warnings
from collections.abc import Mapping
from typing import Any

import torch
from lightning.fabric.utilities.apply_func import move_data_to_device
from lightning.pytorch.callbacks import WeightAveraging
from lightning.pytorch.strategies.launchers import _MultiProcessingLauncher
from lightning_utilities import apply_to_collection
from torch.optim import Adam, Optimizer

from gridq import checkpoints
from gridq._support.torch_compile import plain_names
from gridq.checkpoints import FORMAT, VERSION
from gridq.config.parsing import flatten
from gridq.errors import InputError
from gridq.learning.muon import Muon

# What the optimiser's state and the replay mean depends on these, even where the shapes agree.
FIXED = ["replay.games", "replay.buffer_size", "replay.prioritized"]
FIXED += ["learning.optimizer", "learning.n_steps", "learning.target"]
COUNTS = "counts_for_the_parent"


def ranks_of(module: Any) -> list[dict[str, Any]]:
    """Each process's games, replay and algorithm. All processes must call it."""
    mine = {"data": module.data.state_dict(), "algorithm": module.algorithm.saved_state()}
    return module.processes.collect(mine)


def weights_of(module: Any) -> dict[str, Any]:
    """Those that play: with `learning.average` or Lightning's averaging, the averaged ones."""
    if not (averaging := _averaging(module)):
        return _on_cpu(module.played.state_dict())
    part = "average." if module.played is module.average else "network."
    state = averaging["state_dict"]
    return {key.removeprefix(part): x for key, x in state.items() if key.startswith(part)}


def _on_cpu(state: dict[str, Any]) -> dict[str, Any]:
    return {name: tensor.cpu() for name, tensor in plain_names(state).items()}


def _averagers(module: Any) -> list[WeightAveraging]:
    callbacks = module._trainer.callbacks if module._trainer else []
    return [callback for callback in callbacks if isinstance(callback, WeightAveraging)]


def _averaging(module: Any) -> dict[str, Any]:
    """What Lightning's averaging callback would put in a checkpoint; empty if there is none."""
    for callback in _averagers(module):
        file: dict[str, Any] = {"state_dict": module.state_dict()}
        callback.on_save_checkpoint(module.trainer, module, file)
        return {key: _on_cpu(part) for key, part in file.items()}
    return {}


def resume_state(module: Any) -> dict[str, Any]:
    """The `resume` part of gridq's own files. All processes must call it."""
    trainer, averaging = module.trainer, _averaging(module)
    state = {
        "ranks": ranks_of(module),
        "optimizer": move_data_to_device(trainer.optimizers[0].state_dict()["state"], "cpu"),
        "precision": trainer.precision_plugin.state_dict(),
    }
    if averaging or module.average is not None:
        state["network"] = _on_cpu(module.network.state_dict())
    return state | ({"averaging": averaging} if averaging else {})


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


def add_to(checkpoint: dict[str, Any], module: Any) -> None:
    """Complete a file that Lightning is about to write."""
    # Lightning keeps the first process's data alone, and even in a file of weights only.
    checkpoint.pop(type(module.data).__qualname__, None)
    checkpoint[FORMAT] = {
        "version": VERSION,
        "name": module.config_name,
        "steps": module.steps,
        "seconds": module.seconds,
        "moves": module.moves(),
        "processes": module.processes.count,
    }
    if "optimizer_states" in checkpoint and module.data.place:
        checkpoint[FORMAT]["ranks"] = ranks_of(module)


def restore_from(checkpoint: dict[str, Any], module: Any) -> None:
    """Take the module's own state from the file of a Trainer's `ckpt_path`."""
    changed: dict[str, str] = {}
    try:
        changed = _changes(checkpoint, module)
        _restore(checkpoint, module, changed)
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        path, cause = module.trainer.ckpt_path, " ".join(repr(error).split())[:200]
        if changed:
            raise InputError(f"{path} does not fit {'; '.join(changed.values())}") from error
        raise InputError(f"{path} is damaged or does not fit: {cause}") from error


def _changes(checkpoint: dict[str, Any], module: Any) -> dict[str, str]:
    """In words, each setting of what is learned that the file has otherwise."""
    before = flatten(checkpoint.get("config") or dict(checkpoint.get("hyper_parameters", {})))
    now = flatten(module.recipe.model_dump())
    return {
        key: f"{key} {value}: it was {before[key]}"
        for key, value in now.items()
        if before.get(key, value) != value
        and key.startswith(("kind", "teacher", "game.", "network.", "learning.", "replay."))
    }


def _restore(checkpoint: dict[str, Any], module: Any, changed: dict[str, str]) -> None:
    trainer = module.trainer
    fitting = trainer.state.fn == "fit"
    resumable = "resume" in checkpoint or "optimizer_states" in checkpoint
    if fitting and resumable and (fixed := [changed[key] for key in FIXED if key in changed]):
        raise InputError(f"cannot resume with {'; '.join(fixed)}")
    if checkpoint.get("format") == FORMAT:
        checkpoint |= _as_lightning(checkpoint, module)
    if FORMAT not in checkpoint:  # a Trainer's file from before the module had an algorithm
        state = checkpoint["state_dict"]
        for key in [key for key in state if key.startswith("target.")]:
            state[key.replace("target.", "algorithm.target_network.", 1)] = state.pop(key)
        return
    misfit = _shapes(checkpoint["state_dict"]) != _shapes(module.state_dict())
    if misfit and changed and module.strict_loading:  # Lightning's message would name no setting
        raise ValueError("the weights differ")
    ours = checkpoint[FORMAT]
    module.steps, module.seconds = ours["steps"], ours["seconds"]
    if not fitting or "ranks" not in ours:
        return
    if len(ours["ranks"]) != trainer.world_size:
        raise InputError(
            f"cannot resume with {trainer.world_size} process(es): the checkpoint has "
            f"{len(ours['ranks'])}, each with its own games and replay"
        )
    if len(set(module.processes.share(module.steps))) > 1:
        raise InputError(f"{trainer.ckpt_path} changed while the processes read it: start again")
    mine = ours["ranks"][trainer.global_rank]
    module.data.load_state_dict(mine["data"])
    module.algorithm.restore(mine["algorithm"], trainer.strategy.root_device)
    module.progress = module.budget.used(module.steps, module.seconds)
    latest = "current_model_state" if "current_model_state" in checkpoint else "state_dict"
    checkpoint[latest] |= module.algorithm.state_dict(prefix="algorithm.")  # this rank's
    if games := [words for key, words in changed.items() if key.startswith("game.")]:
        warnings.warn(f"the replay's games were not played with {'; '.join(games)}", stacklevel=2)


def _shapes(state: dict[str, Any]) -> dict[str, Any]:
    return {name: getattr(x, "shape", None) for name, x in plain_names(state).items()}


def module_tensors(saved: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's `state_dict` in a loaded checkpoint. What gridq's own files lack stays new."""
    if "state_dict" in saved:
        return dict(saved["state_dict"])
    ranks = saved["resume"]["ranks"] if "resume" in saved else [{"algorithm": {"tensors": {}}}]
    latest = saved.get("resume", {}).get("network", saved["weights"])
    parts = {"network": latest, "algorithm": ranks[0]["algorithm"]["tensors"]}
    parts |= {} if module.average is None else {"average": saved["weights"]}
    found = {f"{part}.{key}": x for part, tensors in parts.items() for key, x in tensors.items()}
    return plain_names(module.state_dict()) | found


def _as_lightning(saved: dict[str, Any], module: Any) -> dict[str, Any]:
    """The parts that Lightning expects, from one of gridq's own files."""
    trainer, progress = module.trainer, checkpoints.Progress(**saved["progress"])
    state = module_tensors(saved, module)
    ours: dict[str, Any] = {"steps": progress.steps, "seconds": progress.seconds}
    if trainer.state.fn != "fit":
        return {"state_dict": state, FORMAT: ours}
    if "resume" not in saved:
        raise InputError(f"{trainer.ckpt_path} holds an agent alone; resume from its last.ckpt")

    resume, loop = saved["resume"], trainer.fit_loop.state_dict()
    loop["epoch_loop.state_dict"]["_batches_that_stepped"] = progress.steps
    counts = loop["epoch_loop.automatic_optimization.optim_progress"]["optimizer"]["step"]["total"]
    counts["ready"] = counts["completed"] = progress.steps
    scaler = {type(trainer.precision_plugin).__qualname__: dict(resume["precision"])}
    return (
        {
            "state_dict": state,
            "optimizer_states": _optimizer_states(resume["optimizer"], module),
            "lr_schedulers": [],
            "callbacks": {},  # without this key, Lightning shows the file to no callback
            "loops": {"fit_loop": loop},
            FORMAT: ours | {"ranks": resume["ranks"]},
        }
        | (scaler if resume["precision"] else {})
        | (resume.get("averaging", {}) if _averagers(module) else {})
    )


def _optimizer_states(saved: dict[int, Any], module: Any) -> list[dict[str, Any]]:
    """The saved moments, with the settings of the optimiser that the module makes now."""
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
