"""A module's state in checkpoints: what it adds to Lightning's files, and how it reads ours."""

from typing import Any

from lightning.fabric.utilities.apply_func import move_data_to_device
from torch import nn

from gridq import checkpoints
from gridq.checkpoints import FORMAT, VERSION
from gridq.errors import InputError


def ranks_of(module: Any) -> list[dict[str, Any]]:
    """Each process's games, replay and algorithm. All processes must call it."""
    mine = {"data": module.data.state_dict(), "algorithm": module.algorithm.saved_state()}
    return module.processes.collect(mine)


def weights_of(module: Any) -> dict[str, Any]:
    """Those that play: with `learning.average`, the averaged ones."""
    return _on_cpu(module.played)


def _on_cpu(network: nn.Module) -> dict[str, Any]:
    return {name: tensor.cpu() for name, tensor in network.state_dict().items()}


def resume_state(module: Any) -> dict[str, Any]:
    """The `resume` part of gridq's own files. All processes must call it."""
    trainer = module.trainer
    return {
        "ranks": ranks_of(module),
        "optimizer": move_data_to_device(trainer.optimizers[0].state_dict()["state"], "cpu"),
        "precision": trainer.precision_plugin.state_dict(),
    } | ({} if module.average is None else {"network": _on_cpu(module.network)})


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
    trainer = module.trainer
    try:
        if checkpoint.get("format") == FORMAT:
            checkpoint |= _as_lightning(checkpoint, module)
        if FORMAT not in checkpoint:  # a Trainer's file from before the module had an algorithm
            state = checkpoint["state_dict"]
            for key in [key for key in state if key.startswith("target.")]:
                state[key.replace("target.", "algorithm.target_network.", 1)] = state.pop(key)
            return
        ours = checkpoint[FORMAT]
        module.steps, module.seconds = ours["steps"], ours["seconds"]
        if trainer.state.fn != "fit" or "ranks" not in ours:
            return
        shaping = checkpoint.get("hyper_parameters", {}).get("replay", {})
        for key in ("games", "buffer_size", "prioritized"):
            if shaping.get(key, now := getattr(module.recipe.replay, key)) != now:
                raise InputError(f"cannot resume with replay.{key} {now}: it was {shaping[key]}")
        if len(ours["ranks"]) != trainer.world_size:
            raise InputError(
                f"cannot resume with {trainer.world_size} process(es): the checkpoint has "
                f"{len(ours['ranks'])}, each with its own games and replay"
            )
        mine = ours["ranks"][trainer.global_rank]
        module.data.load_state_dict(mine["data"])
        module.algorithm.restore(mine["algorithm"], trainer.strategy.root_device)
        checkpoint["state_dict"] |= module.algorithm.state_dict(prefix="algorithm.")  # this rank's
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        cause = " ".join(repr(error).split())[:200]
        raise InputError(f"{trainer.ckpt_path} is damaged or does not fit: {cause}") from error


def module_tensors(saved: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's `state_dict` in a loaded checkpoint. What gridq's own files lack stays new."""
    if "state_dict" in saved:
        return dict(saved["state_dict"])
    ranks = saved["resume"]["ranks"] if "resume" in saved else [{"algorithm": {"tensors": {}}}]
    latest = saved.get("resume", {}).get("network", saved["weights"])
    parts = {"network": latest, "algorithm": ranks[0]["algorithm"]["tensors"]}
    parts |= {} if module.average is None else {"average": saved["weights"]}
    found = {f"{part}.{key}": x for part, tensors in parts.items() for key, x in tensors.items()}
    return dict(module.state_dict()) | found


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
    optimizer = module.configure_optimizers()
    weights = optimizer.param_groups[0]["params"]
    for number, moments in resume["optimizer"].items():
        if any(x.ndim and x.shape != weights[number].shape for x in moments.values()):
            raise ValueError("the optimiser's state has the wrong shape")
    scaler = {type(trainer.precision_plugin).__qualname__: dict(resume["precision"])}
    return {
        "state_dict": state,
        "optimizer_states": [optimizer.state_dict() | {"state": resume["optimizer"]}],
        "lr_schedulers": [],
        "loops": {"fit_loop": loop},
        FORMAT: ours | {"ranks": resume["ranks"]},
    } | (scaler if resume["precision"] else {})
