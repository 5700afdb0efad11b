"""What `trainer.compile` compiles: functions of fixed shapes, with Python's loops left outside.

A network that draws its number of rounds at random would be compiled anew for each number. So it
marks its parts as `compilable`, and Python calls the compiled round as often as it likes.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from types import MethodType
from typing import Any, ParamSpec, TypeVar

import torch
from torch import nn

from gridq._support.devices import gpu_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Of one function: each batch size, with and without gradients, in each run of this process.
MOST_VERSIONS = 128
WRAPPED = "_orig_mod."  # what `torch.compile(network)` puts before the name of each weight

_active: "Compiler | None" = None


def compilable(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compiled in the training steps of a run that compiles, and left as it is anywhere else.

    It may not wait for a tensor's value, take a generator or read a number that changes.
    """

    @wraps(function)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        if torch.compiler.is_compiling() or _active is None:
            return function(*arguments, **named)
        return _active.version_of(function)(*arguments, **named)

    run.is_compilable = True  # type: ignore[attr-defined]
    return run


class Compiler:
    """`compile` takes a function and returns it compiled, as `torch.compile` does."""

    def __init__(self, compile: Callable[..., Any] | None = None) -> None:
        self.compile = compile or partial(torch.compile, dynamic=False)
        self.versions: dict[Callable[..., Any], Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Compiler, ()  # compiled code cannot be copied

    def version_of(self, function: Callable[..., Any]) -> Any:
        if function not in self.versions:
            self.versions[function] = self.compile(function)
        return self.versions[function]

    @contextmanager
    def active(self) -> Iterator[None]:
        """It takes the GPU's path on any device, since only that has fixed shapes."""
        global _active
        before, _active = _active, self
        try:
            with (
                gpu_path(),
                torch._dynamo.config.patch(recompile_limit=MOST_VERSIONS),
                # Lightning runs the backward pass outside autocast.
                torch._functorch.config.patch(backward_pass_autocast="off"),
            ):
                yield
        finally:
            _active = before


def make_compilable(network: nn.Module) -> None:
    """Mark its whole `forward`, unless it has marked parts."""
    members = [member for kind in type(network).__mro__ for member in vars(kind).values()]
    if not any(hasattr(member, "is_compilable") for member in members):
        # A method, so that a copy of the network runs on the copy's weights.
        network.forward = MethodType(compilable(type(network).forward), network)


def unwrapped(network: nn.Module) -> nn.Module:
    """The network itself, if this is what `torch.compile(network)` returned."""
    return getattr(network, "_orig_mod", network)


def plain_names(state: Mapping[str, Any]) -> dict[str, Any]:
    """A `state_dict` with the names that it would have if nothing were compiled."""
    return {name.replace(WRAPPED, ""): value for name, value in state.items()}


def named_as(module: nn.Module, state: Mapping[str, Any]) -> dict[str, Any]:
    """A `state_dict` under the names that the `module` has now, compiled or not."""
    own = plain_names({name: name for name in module.state_dict()})
    return {own.get(name, name): tensor for name, tensor in plain_names(state).items()}
