"""From attributes to plain data, or to a message that names the one that cannot be saved."""

import random
from collections import defaultdict, deque
from collections.abc import Hashable
from types import FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning.fields import parts
from gridq.learning.fields.parts import BUILDABLE, KIND, PLAIN, identity


class Packer:
    """`made` is the survey of what `__init__` left. The `given` are saved by others, by name."""

    def __init__(
        self, attributes: dict[str, Any], made: dict[str, Any], given: dict[str, Any]
    ) -> None:
        self.attributes, self.made, self.given = attributes, made, given
        self.given_as = {identity(value): name for name, value in given.items()}
        self.made_as = {id(value): path for path, value in reversed(made.items())}
        self.held = {identity(value): value for value in parts.survey(attributes, given).values()}
        self.seen: dict[Hashable, tuple[str, Any]] = {}  # holds each, or its id could be reused
        self.origins: dict[str, str] = {}  # where an object is -> where `__init__` put it
        self.factories: set[str] = set()  # the defaultdicts, which can make their own entries

    def pack_all(self) -> dict[str, Any]:
        return {name: self.pack(value, name) for name, value in self.attributes.items()}

    def pack(self, value: Any, path: str) -> Any:
        if type(value) in PLAIN:
            return value
        if type(value) in (tuple, torch.Size):
            return type(value)(self.sequence(value, path))
        if isinstance(value, np.generic):  # as a Python number it would round differently
            return {KIND: "number", "state": value.item(), "type": value.dtype.str}
        if isinstance(value, torch.device):
            return {KIND: "device"}
        key = identity(value)
        if (name := self.given_as.get(key)) is not None:
            return {KIND: "given", "state": name, "detached": value is not self.given[name]}
        if key in self.seen and (self.seen[key][1] is value or id(value) not in self.made_as):
            return {KIND: "same", "state": self.seen[key][0]}
        self.seen[key] = path, value
        if id(value) in self.made_as:
            self.origins[path] = self.made_as[id(value)]
        if isinstance(value, Tensor | np.ndarray):
            return self.array(value, path)
        if isinstance(value, dict):
            return self.mapping(value, path)
        if type(value) is list:
            return self.sequence(value, path)
        if type(value) is deque:
            return {KIND: "deque", "state": self.sequence(value, path), "most": value.maxlen}
        if type(value) is set:
            return {KIND: "set", "state": self.sequence(value, path)}
        return self.generator(value, path) or self.other(value, path)

    def sequence(self, value: Any, path: str) -> list[Any]:
        return [self.pack(part, f"{path}[{index}]") for index, part in enumerate(value)]

    def array(self, value: Any, path: str) -> Any:
        tensor = isinstance(value, Tensor)
        base = value._base if tensor else value.base
        shared = base is not None and (
            identity(base) in self.held or identity(base) in self.given_as
        )
        if shared and path not in self.origins and identity(base) != identity(value):
            if tensor:
                strides, offset = value.stride(), value.storage_offset() - base.storage_offset()
            else:
                strides, offset = value.strides, value.ctypes.data - base.ctypes.data
            if value.dtype != base.dtype or not (tensor or base.flags.c_contiguous):
                raise _refusal(path, "shares memory with another attribute", "store a copy")
            where = {"shape": tuple(value.shape), "strides": strides, "offset": offset}
            return {KIND: "view", "state": self.pack(base, f"{path}.base")} | where
        if tensor:
            return value.detach().requires_grad_(value.is_leaf and value.requires_grad)
        try:
            return {KIND: "array", "state": torch.from_numpy(value.copy())}
        except TypeError as error:
            raise _refusal(path, f"is an array of {value.dtype}", "use a list") from error

    def mapping(self, value: dict[Any, Any], path: str) -> Any:
        factory = value.default_factory if isinstance(value, defaultdict) else None
        buildable = type(value) in BUILDABLE.values() and factory in (None, *BUILDABLE.values())
        if not buildable:
            self.need_original(value, path)
        if factory:
            self.factories.add(f"{path}[")
        paths = [parts.entry_path(path, key, index) for index, key in enumerate(value)]
        if type(value) is dict and all(map(parts.is_plain_key, value)):
            return {key: self.pack(value[key], at) for key, at in zip(value, paths, strict=True)}
        entries = [
            (self.pack(key, f"{at}.key"), self.pack(part, at))
            for (key, part), at in zip(value.items(), paths, strict=True)
        ]
        names = [kind.__name__ for kind in (type(value), factory) if kind] if buildable else []
        return {KIND: "mapping", "state": entries, "types": names}

    def generator(self, value: Any, path: str) -> dict[str, Any] | None:
        if isinstance(value, np.random.Generator):
            return {KIND: "numpy", "state": self.pack(value.bit_generator.state, f"{path}.state")}
        if isinstance(value, np.random.RandomState):
            state = value.get_state(legacy=False)
            return {KIND: "numpy legacy", "state": self.pack(state, f"{path}.state")}
        if type(value) is random.Random:
            return {KIND: "random", "state": value.getstate()}
        if isinstance(value, torch.Generator):
            return {KIND: "torch", "state": value.get_state(), "cpu": value.device.type == "cpu"}
        return None

    def other(self, value: Any, path: str) -> dict[str, Any]:
        if isinstance(value, nn.Module):  # an attribute would be a child, and among the given
            raise _refusal(path, "is a layer", "keep it in an nn.ModuleList or nn.ModuleDict")
        if parts.is_method(value):
            owner = self.pack(value.__self__, f"{path}.__self__")
            return {KIND: "method", "state": owner, "name": value.__name__}
        if parts.has_state_dict(value):
            self.need_original(value, path)
            return {KIND: "object", "state": self.pack(value.state_dict(), f"{path}.state_dict()")}
        held = {} if parts.is_constant(value) else parts.attributes_of(value)
        if held is None:
            cure = "use numbers, tensors, lists, dicts or an object with a state_dict"
            raise _refusal(path, f"is a {type(value).__name__}", cure)
        self.need_original(value, path)
        state = {name: self.pack(part, f"{path}.{name}") for name, part in held.items()}
        return {KIND: "attributes", "state": state}

    def need_original(self, value: Any, path: str) -> None:
        """We cannot build this, so `__init__` must have made it, or one like it in its place."""
        if path in self.origins or path.startswith(tuple(self.factories)):
            return
        first: Any = self.made.get(path)
        if type(first) is not type(value):
            alike = False
        elif parts.is_constant(value):
            alike = first == value
        else:
            other_code = isinstance(first, FunctionType) and first.__code__ is not value.__code__
            alike = not other_code and id(first) not in self.held
        if not alike:
            what = f"is a {type(value).__name__} that was made after __init__"
            raise _refusal(path, what, "make it in __init__, so that a resume has it too")


def _refusal(path: str, what: str, cure: str) -> InputError:
    name = path.replace("[", ".").split(".")[0]
    subject = "it" if name == path else path[:80]
    return InputError(f"cannot save the algorithm's '{name}', as {subject} {what}: {cure}")
