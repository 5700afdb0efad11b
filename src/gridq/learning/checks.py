"""Checks made before training starts, so that bad input costs no time and leaves nothing."""

import os
import sys
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm
from gridq.learning.policy import as_output
from gridq.learning.replay import STEP_BYTES
from gridq.settings import NeuralRecipe

SAVE_COPIES = 3  # the replay itself, and the copies made while it is gathered and written


def check_network(recipe: NeuralRecipe, network: nn.Module, algorithm: type[Algorithm]) -> None:
    """Run a copy of the network on two boards, and explain any wrong answer."""
    observation, actions = recipe.example()
    name, network = type(network).__name__, deepcopy(network).eval()
    inputs = ", ".join(f"{tuple(part.shape)} {part.dtype}" for part in observation)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError(f"network {name} has no parameters to train")
    try:
        with torch.no_grad():
            output = as_output(network(*observation))
    except Exception as error:
        raise InputError(f"network {name} fails on inputs {inputs}: {error}") from error
    for part in (output.q, *output.drafts, *([] if output.win is None else [output.win])):
        got = tuple(part.shape) if isinstance(part, Tensor) else f"a {type(part).__name__}"
        if got != (2, actions):
            raise InputError(
                f"network {name} must return one value per action, shape (batch, {actions}); "
                f"for inputs {inputs} it returned {got}"
            )
    try:
        next(recipe.validation_task().replay(recipe.make_agent(network, 0, quick=True), 0))
    except InputError as error:
        raise InputError(f"{error}; set validation.board to a size that it can") from error
    algorithm.check_output(output)
    batch_norm = any(isinstance(layer, nn.BatchNorm1d) for layer in network.modules())
    if batch_norm and recipe.learning.batch_size < 2:
        raise InputError("a network with batch norm needs a learning.batch_size of at least 2")


def check_memory(
    recipe: NeuralRecipe, network: nn.Module, algorithm: type[Algorithm], accelerator: str
) -> None:
    observation, actions = recipe.example()
    position = sum(part[0].nbytes for part in observation) + algorithm.note_bytes(actions)
    replay = (position + STEP_BYTES) * recipe.replay.buffer_size
    trainer, host = recipe.trainer, _host_memory()
    limits = [("this machine", replay * trainer.devices * trainer.num_nodes * SAVE_COPIES, host)]
    place, room = "this machine", host / trainer.devices
    if accelerator == "cuda":
        place, room = "the GPU", torch.cuda.get_device_properties(0).total_memory
        limits.append((place, replay, room))
    for where, needed, available in limits:
        if needed > available:
            raise InputError(
                f"a replay of {recipe.replay.buffer_size:,} positions needs {needed / 1e9:,.1f} GB "
                f"of memory and {where} has {available / 1e9:,.1f} GB: lower replay.buffer_size"
            )
    if not _step_fits(recipe, network, room):
        raise InputError(
            f"a training step needs more than the {room / 1e9:,.1f} GB of memory that {place} has: "
            "lower learning.batch_size, replay.games or the network's size"
        )


def _step_fits(recipe: NeuralRecipe, network: nn.Module, room: float) -> bool:
    """By what the backward pass would keep for two boards. It errs towards yes."""
    network, kept = deepcopy(network).train(), 0.0
    weights = {weight.untyped_storage().data_ptr() for weight in network.parameters()}

    def count(tensor: Tensor) -> None:
        nonlocal kept
        if tensor.untyped_storage().data_ptr() not in weights:
            per_board = tensor.nbytes / 2
            kept += per_board * recipe.learning.batch_size / 3  # many are views of one another
            if max(kept, per_board * recipe.replay.games) > room:
                raise MemoryError

    try:
        with torch.random.fork_rng(devices=[]), saved_tensors_hooks(count, torch.as_tensor):
            network(*recipe.example()[0])
    except Exception as error:  # `check_network` explains the other kinds
        return not isinstance(error, MemoryError)
    return True


def _host_memory() -> float:
    """Bytes of memory, or a container's or the shell's limit if less; infinite on Windows."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
