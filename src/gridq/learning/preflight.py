"""Checks made before a run's folder exists, so that bad input leaves nothing behind."""

import os
from copy import deepcopy
from pathlib import Path

import torch
from torch import nn

from gridq.errors import InputError
from gridq.learning.data import make_buffer
from gridq.policy import as_output
from gridq.settings import NeuralRecipe, Trainer

SAVE_COPIES = 3  # the replay itself, and the copies made while it is gathered and written


def choose_accelerator(trainer: Trainer) -> str:
    gpus = torch.cuda.device_count()
    accelerator = trainer.accelerator
    if accelerator == "auto":
        accelerator = "cuda" if gpus else "cpu"
    elif accelerator == "gpu":
        accelerator = "mps" if torch.backends.mps.is_available() else "cuda"
    found = {"cuda": gpus, "mps": int(torch.backends.mps.is_available())}.get(accelerator)
    if found is not None and found < trainer.devices:
        raise InputError(
            f"this run needs {trainer.devices} GPU(s) ({accelerator}) and torch finds {found}; "
            "add --trainer.accelerator cpu to train without one"
        )
    if trainer.precision == "16-mixed" and accelerator == "cpu":
        raise InputError("trainer.precision 16-mixed needs a GPU; on a CPU use bf16-mixed")
    return accelerator


def check_launcher(trainer: Trainer) -> None:
    """With the wrong number of processes, Lightning would wait for ever for the others."""
    wanted = trainer.devices * trainer.num_nodes
    started = os.environ.get("WORLD_SIZE")
    if started not in (None, str(wanted)):
        raise InputError(
            f"{started} processes were started, and trainer.devices x trainer.num_nodes is {wanted}"
        )
    if trainer.num_nodes > 1 and not (started or {"SLURM_NTASKS", "MASTER_ADDR"} & {*os.environ}):
        raise InputError("trainer.num_nodes above 1 needs torchrun or srun to start the processes")


def check_memory(recipe: NeuralRecipe, accelerator: str) -> None:
    size = make_buffer(recipe, torch.device("meta")).bytes
    processes = recipe.trainer.devices * recipe.trainer.num_nodes
    limits = [("this machine", size * processes * SAVE_COPIES, _host_memory())]
    if accelerator == "cuda":
        limits.append(("the GPU", size, torch.cuda.get_device_properties(0).total_memory))
    for place, needed, available in limits:
        if needed > available:
            raise InputError(
                f"a replay of {recipe.replay.buffer_size:,} positions needs {needed / 1e9:,.1f} GB "
                f"of memory and {place} has {available / 1e9:,.1f} GB: lower replay.buffer_size"
            )


def check_network(recipe: NeuralRecipe, network: nn.Module) -> None:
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
        got = tuple(part.shape) if isinstance(part, torch.Tensor) else f"a {type(part).__name__}"
        if got != (2, actions):
            raise InputError(
                f"network {name} must return one value per action, shape (batch, {actions}); "
                f"for inputs {inputs} it returned {got}"
            )
    try:
        next(recipe.validation_task().replay(recipe.make_agent(network, 0, quick=True), 0))
    except InputError as error:
        raise InputError(f"{error}; set validation.board to a size that it can") from error
    if output.win is not None and recipe.learning.target != "hindsight":
        raise InputError("a win value needs learning.target hindsight")
    batch_norm = any(isinstance(layer, nn.BatchNorm1d) for layer in network.modules())
    if batch_norm and recipe.learning.batch_size < 2:
        raise InputError("a network with batch norm needs a learning.batch_size of at least 2")


def _host_memory() -> float:
    """Bytes of memory, or a container's limit if that is less; infinite where unknown."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.exists() else ""
    return min(memory, int(text)) if text.isdigit() else memory
