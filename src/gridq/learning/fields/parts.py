"""What an object holds, and the path that names each part, such as `pairs[0][1]`."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from logging import Logger
from pathlib import PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor, nn

KIND = "__gridq__"  # marks a value that was not plain data
PLAIN = (type(None), bool, int, float, str, bytes)
CONSTANT = (type, ModuleType, BaseModel, Enum, PurePath, Logger, range, slice, frozenset)
LIBRARIES = ("builtins", "functools", "operator", "numpy", "numba", "torch", "torchmetrics")
# What can be built from its name. No other name in a checkpoint is ever called.
BUILDABLE: dict[str, Any] = {
    x.__name__: x for x in (int, float, list, set, dict, Counter, OrderedDict, defaultdict)
}


def identity(value: Any) -> Hashable:
    """Equal for one object, and for two tensors on the same memory, as `weight.data` is."""
    if isinstance(value, Tensor):
        with suppress(RuntimeError, ValueError):  # a sparse or lazy tensor has no address
            if value.numel():
                return value.device, value.data_ptr(), value.shape, value.stride(), value.dtype
    return id(value)


def from_library(value: Any) -> bool:
    own = isinstance(value, FunctionType)  # `__module__` may be that of a function that it wraps
    module = value.__globals__.get("__name__", "") if own else type(value).__module__
    return module.split(".")[0] in LIBRARIES


def has_state_dict(value: Any) -> bool:
    return hasattr(type(value), "state_dict") and hasattr(type(value), "load_state_dict")


def is_method(value: Any) -> bool:
    owner = getattr(value, "__self__", None) if callable(value) else None
    if owner is None or isinstance(owner, ModuleType):
        return False
    return bool(getattr(owner, getattr(value, "__name__", ""), None) == value)


def is_constant(value: Any) -> bool:
    """It has no state, so `__init__` makes it again just as it is."""
    function = callable(value) and from_library(value) and not isinstance(value, partial)
    return function or isinstance(value, (*CONSTANT, torch.dtype))


def is_plain_key(key: Any) -> bool:
    return all(map(is_plain_key, key)) if type(key) is tuple else type(key) in PLAIN


def entry_path(path: str, key: Any, index: int) -> str:
    return f"{path}[{key!r}]" if is_plain_key(key) else f"{path}[entry {index}]"


def attributes_of(value: Any) -> dict[str, Any] | None:
    """All that a function or a plain Python object holds. None if we cannot see all of it."""
    if isinstance(value, partial):
        return {"func": value.func, "args": value.args, "keywords": value.keywords}
    if isinstance(value, FunctionType):
        held = {"__defaults__": value.__defaults__, "__kwdefaults__": value.__kwdefaults__}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                held[name] = cell.cell_contents
        return vars(value) | held
    kind: Any = type(value)
    in_python = kind.__new__ is object.__new__ or kind is SimpleNamespace
    slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return vars(value) if in_python and not slots and hasattr(value, "__dict__") else None


def set_attribute(value: Any, name: str, part: Any) -> None:
    """The inverse of `attributes_of`."""
    if isinstance(value, FunctionType) and name in value.__code__.co_freevars:
        value.__closure__[value.__code__.co_freevars.index(name)].cell_contents = part  # type: ignore[index]
    elif not isinstance(value, partial):  # whose parts are fixed, and were filled in place
        object.__setattr__(value, name, part)  # a frozen dataclass too


def survey(attributes: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Every object that the attributes hold, by its path. It does not look inside the `given`."""
    found, seen = {}, set(map(id, given.values()))
    waiting = list(attributes.items())
    for path, value in waiting:
        found[path] = value
        if id(value) not in seen:
            seen.add(id(value))
            waiting += [(at, part) for at, part in _parts(value, path) if type(part) not in PLAIN]
    return found


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for index, (key, part) in enumerate(value.items()):
            yield entry_path(path, key, index), part
    elif isinstance(value, list | tuple | deque):
        yield from ((f"{path}[{index}]", part) for index, part in enumerate(value))
    elif is_method(value):
        yield f"{path}.__self__", value.__self__
    elif not (isinstance(value, Tensor | nn.Module) or has_state_dict(value) or is_constant(value)):
        yield from ((f"{path}.{name}", x) for name, x in (attributes_of(value) or {}).items())
