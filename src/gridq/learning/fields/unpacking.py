"""From plain data back to attributes."""

import random
from collections import Counter, defaultdict, deque
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gridq.errors import InputError
from gridq.learning.fields import parts
from gridq.learning.fields.parts import BUILDABLE, KIND, PLAIN

BITS = {x: getattr(np.random, x) for x in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")}


class Unpacker:
    """`made` and `given` are as for the `Packer`, and `origins` is what that noted."""

    def __init__(
        self,
        made: dict[str, Any],
        given: dict[str, Any],
        origins: dict[str, str],
        device: torch.device,
    ) -> None:
        self.made, self.given, self.origins, self.device = dict(made), given, origins, device
        self.done: dict[str, Any] = {}

    def unpack(self, saved: Any, path: str) -> Any:
        if type(saved) in PLAIN or isinstance(saved, torch.Size):
            return saved
        if isinstance(saved, tuple):
            return tuple(self.sequence(saved, path))
        self.done[path] = value = self.build(saved, path)
        return value

    def original(self, path: str, kind: type) -> Any:
        """The very object that was saved here, if `__init__` made it."""
        value = self.made.get(self.origins.get(path, ""))
        return value if isinstance(value, kind) else None

    def alike(self, path: str) -> Any:
        """That, or else what `__init__` put in its place."""
        value = self.made.get(self.origins.get(path, path))
        if value is None:
            raise InputError(f"cannot resume the algorithm's '{path}': __init__ does not make it")
        return value

    def sequence(self, saved: Any, path: str) -> list[Any]:
        return [self.unpack(part, f"{path}[{index}]") for index, part in enumerate(saved)]

    def build(self, saved: Any, path: str) -> Any:
        if isinstance(saved, Tensor):
            return self.tensor(saved, path)
        if isinstance(saved, list | set):
            return self.collection(saved, path, type(saved)())
        state = saved.get("state")
        match saved.get(KIND):
            case None:
                return self.mapping(list(saved.items()), path, [])
            case "mapping":
                return self.mapping(state, path, saved["types"])
            case "counter":  # as earlier releases saved it
                return Counter(state)
            case "deque":
                return self.collection(state, path, deque(maxlen=saved["most"]))
            case "set":
                return self.collection(state, path, set())
            case "number":
                return np.dtype(saved["type"]).type(state)
            case "device":
                return (
                    first if isinstance(first := self.made.get(path), torch.device) else self.device
                )
            case "array":
                return self.array(state.numpy(), path)
            case "view":
                return self.view(self.unpack(state, f"{path}.base"), saved)
            case "same":
                return self.done[state]
            case "given":
                return self.given[state].detach() if saved["detached"] else self.given[state]
            case "method":
                method = getattr(self.unpack(state, f"{path}.__self__"), saved["name"])
                if not parts.is_method(method):
                    raise ValueError(f"{path} is no method")
                return method
            case "object":
                self.done[path] = value = self.alike(path)
                value.load_state_dict(self.unpack(state, f"{path}.state_dict()"))
                return value
            case "attributes":
                self.done[path] = value = self.alike(path)
                for name, part in state.items():
                    parts.set_attribute(value, name, self.unpack(part, f"{path}.{name}"))
                return value
        return self.generator(saved, path)

    def tensor(self, saved: Tensor, path: str) -> Tensor:
        """A new one stays on the CPU if the tensor that `__init__` put in its place is there."""
        own = self.original(path, Tensor)
        if own is None:
            first = self.made.get(path)
            device = first.device if isinstance(first, Tensor) else self.device
            return saved.detach().to(device, copy=True).requires_grad_(saved.requires_grad)
        saved = saved.detach().to(own.device, copy=True)
        if (own.shape, own.dtype) != (saved.shape, saved.dtype) or own.is_sparse:
            own.data = saved
        elif not own.equal(saved):  # a constant may be read-only
            own.data.copy_(saved)
        return own

    def array(self, saved: np.ndarray, path: str) -> np.ndarray:
        own = self.original(path, np.ndarray)
        if own is None or (own.shape, own.dtype) != (saved.shape, saved.dtype):
            return saved.copy()
        if own.flags.writeable:
            own[...] = saved
        return own

    def view(self, base: Any, saved: dict[str, Any]) -> Any:
        shape, strides, offset = saved["shape"], saved["strides"], saved["offset"]
        if isinstance(base, Tensor):
            return base.as_strided(shape, strides, base.storage_offset() + offset)
        return np.ndarray(shape, base.dtype, base, offset, strides)

    def collection(self, saved: Any, path: str, empty: Any) -> Any:
        own = self.original(path, type(empty))
        self.done[path] = value = empty if own is None else own
        items = self.sequence(saved, path)
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(items)
        return value

    def mapping(self, entries: list[tuple[Any, Any]], path: str, types: list[str]) -> Any:
        value = self.original(path, dict)
        if value is None and types:
            kind, *arguments = (BUILDABLE[name] for name in types)
            value = kind(*arguments)
        elif value is None:
            first = self.made.get(path)
            value = copy(first) if isinstance(first, dict) else {}  # so a defaultdict stays one
        self.done[path] = value
        value.clear()
        factory = value.default_factory if isinstance(value, defaultdict) else None
        for index, (key, part) in enumerate(entries):
            at = parts.entry_path(path, key, index)
            if factory and type(part) not in PLAIN and at not in self.made:
                self.made |= parts.survey({at: factory()}, self.given)
            key = self.unpack(key, f"{at}.key")
            value[key] = self.unpack(part, at)
        return value

    def generator(self, saved: dict[str, Any], path: str) -> Any:
        kind, state = saved[KIND], saved["state"]
        if kind == "torch":
            first = self.made.get(path)
            cpu = saved.get(
                "cpu", not isinstance(first, torch.Generator) or first.device.type == "cpu"
            )
            new = torch.Generator("cpu" if cpu else self.device)
            return (self.original(path, torch.Generator) or new).set_state(state)
        if kind == "random":
            value = self.original(path, random.Random) or random.Random()
            value.setstate(state)
            return value
        state = self.unpack(state, f"{path}.state")
        bits = BITS[state["bit_generator"]]()
        if kind == "numpy":
            value = self.original(path, np.random.Generator) or np.random.Generator(bits)
            value.bit_generator.state = state
        else:
            value = self.original(path, np.random.RandomState) or np.random.RandomState(bits)
            value.set_state(state)
        return value
