"""Checks made before training starts, so that bad input costs no time and leaves nothing."""

import os
import sys
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks

from gridq.display.progress import say
from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm
from gridq.learning.choosing import make_algorithm
from gridq.learning.dqn import DQN, Explorer, Lessons, plain_head
from gridq.learning.own_network import users_class
from gridq.learning.policy import as_output
from gridq.learning.replay import STEP_BYTES
from gridq.protocols import Batch, Output, Task
from gridq.settings import NeuralRecipe

SAVE_COPIES = 3  # the replay itself, and the copies made while it is gathered and written


def check_output(recipe: NeuralRecipe, network: nn.Module) -> Any:
    """The network's answer for two boards, or an explanation of what is wrong with it."""
    (observation, actions), name = recipe.example(), users_class(network).__name__
    inputs = ", ".join(f"{tuple(part.shape)} {part.dtype}" for part in observation)
    modes = {layer: layer.training for layer in network.modules()}
    try:
        with torch.no_grad():
            output = as_output(answer := network.eval()(*observation))
    except Exception as error:
        raise InputError(f"network {name} fails on inputs {inputs}: {error}") from error
    for layer, training in modes.items():
        layer.training = training
    for part in (
        output.q,
        *output.drafts,
        *(x for x in (output.win, output.fits) if x is not None),
    ):
        got = tuple(part.shape) if isinstance(part, Tensor) else f"a {type(part).__name__}"
        if got != (2, actions):
            raise InputError(
                f"network {name} must return one value per action, shape (batch, {actions}); "
                f"for inputs {inputs} it returned {got}. To return more, make that the field q "
                "of a NamedTuple"
            )
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError(f"network {name} has no parameters to train")
    return answer


def check_network(
    recipe: NeuralRecipe, network: nn.Module, algorithm: type[Algorithm], task: Task
) -> None:
    """Explain why a copy of the network cannot play `task`, or be trained by this algorithm."""
    name, network = users_class(network).__name__, deepcopy(network).eval()
    output = as_output(answer := check_output(recipe, network))
    if missing := [part for part in algorithm.network_outputs if not hasattr(answer, part)]:
        raise InputError(
            f"{algorithm.__name__} needs a network that returns {' and '.join(missing)} beside q, "
            f"and {name} does not: give one with --network FILE.py:CLASS"
        )
    try:
        if hasattr(task, "replay"):
            next(task.replay(recipe.make_agent(network, 0, quick=True), 0))
    except InputError as error:
        if not hasattr(recipe.validation, "board"):
            raise
        raise InputError(f"{error}; set validation.board to a size that it can") from error
    algorithm.check_recipe(recipe)
    algorithm.check_output(output)
    if issubclass(algorithm, DQN):
        _check_parts(recipe, output, name)
        _check_variant(recipe, algorithm)
    batch_norm = any(isinstance(layer, nn.BatchNorm1d) for layer in network.modules())
    if batch_norm and recipe.learning.batch_size < 2:
        raise InputError("a network with batch norm needs a learning.batch_size of at least 2")


def _check_parts(recipe: NeuralRecipe, output: Output, name: str) -> None:
    head = recipe.make_head()
    if output.win is not None and not (head and head.learns_win):
        raise InputError(f"{name} gives a win value, which only network.win_value would train")
    lacks_fits = recipe.has_custom_network and output.fits is None and not output.drafts
    if lacks_fits and (lessons := recipe.make_lessons()) and lessons.needs_fits:
        say(f"{name} gives no fits, so it learns nothing from its won boards and has no focus.")


def _check_variant(recipe: NeuralRecipe, variant: type[DQN]) -> None:
    """Refuse a user's DQN that mixes up outputs and Q-values."""
    name = variant.__name__
    # At a low discount the moves are still ranked well, as little of a target is an estimate.
    if recipe.learning.gamma > 0.5 and (mistake := _mixed_units(recipe, variant)):
        raise InputError(
            f"{name} cannot learn here, as this config's network does not give Q in reward units: "
            f"{mistake}"
        )


class _Level(nn.Module):
    """Gives every move the same output."""

    def __init__(self, level: float, actions: int) -> None:
        super().__init__()
        self.level, self.actions = nn.Parameter(torch.tensor(level, device="cpu")), actions

    def forward(self, *observation: Tensor) -> Tensor:
        return self.level + self.level.new_zeros(len(observation[0]), self.actions)


def _mixed_units(recipe: NeuralRecipe, variant: type[DQN]) -> str:
    """How its `target` and `loss` disagree, if they plainly do on a made-up batch."""
    (observation, actions), gamma = recipe.example(), recipe.learning.gamma
    outputs, zero = torch.arange(2.0, device="cpu"), torch.zeros(2, device="cpu")
    values, no = recipe.to_values(outputs), zero.bool()
    batch = Batch(observation, zero.long(), zero, zero + gamma, observation, no, no, {}, {})
    own = [getattr(variant, name).__module__ for name in ("next_value", "target", "loss")]
    if values.equal(outputs) or all(module.startswith("gridq.") for module in own):
        return ""

    def on_level(output: Tensor) -> Any:
        algorithm: Any = make_algorithm(recipe, _Level(float(output), actions), variant)
        algorithm.q_head = plain_head(recipe.scale, recipe.learning.loss)  # a `_Level` has no parts
        algorithm.explorer, algorithm.lessons = Explorer(algorithm.q_head), Lessons()
        algorithm.data = SimpleNamespace(allowed=lambda _: ~no[:, None].expand(2, actions))
        return algorithm

    def target_is_in(units: Tensor) -> bool:
        low, high = (on_level(output).target(batch).detach() for output in outputs)
        return torch.allclose(high - low, gamma * units.diff(), rtol=1e-3)

    def loss_takes(units: Tensor) -> bool:
        """Given the network's own answer as the target, it has nothing to change."""
        algorithm = on_level(outputs[1])
        algorithm.loss(batch, zero + units[1]).sum().backward()
        return bool(algorithm.network.level.grad.abs() < 1e-4)

    with torch.random.fork_rng(devices=[]), suppress(Exception):  # it may need real games
        if loss_takes(outputs) and not loss_takes(values) and target_is_in(values):
            return "in loss, compare the output with self.recipe.from_values(target)"
        if loss_takes(values) and not loss_takes(outputs) and target_is_in(outputs):
            return "in next_value and target, pass the output through self.recipe.to_values"
    return ""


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
