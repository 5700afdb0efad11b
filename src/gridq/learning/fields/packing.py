"""Numbers, tensors, arrays, containers and random generators as data that a checkpoint may hold."""

import random
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gridq.checkpoints import PLAIN

KIND = "__gridq__"  # marks a value that was not plain data
# No other name in a checkpoint is ever called.
TYPES: dict[str, Any] = {
    x.__name__: x for x in (int, float, list, set, dict, Counter, OrderedDict, defaultdict)
}
BITS = {x: getattr(np.random, x) for x in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")}


def pack(value: Any, seen: dict[int, tuple[int, Any]]) -> Any:
    """Raises TypeError for anything else. `seen` numbers the objects, so that one stays one."""
    if type(value) in (*PLAIN, torch.Size):
        return value
    if type(value) is tuple:
        return tuple(pack(part, seen) for part in value)
    if isinstance(value, np.generic):  # as a Python number it would round differently
        return {KIND: "number", "state": pack(value.item(), seen), "type": value.dtype.str}
    if id(value) in seen:
        return {KIND: "again", "state": seen[id(value)][0]}
    packed = _pack_object(value, seen)
    seen[id(value)] = len(seen), value
    return packed


def _pack_object(value: Any, seen: dict[int, tuple[int, Any]]) -> Any:
    if isinstance(value, Tensor):
        return value.detach()
    if type(value) is np.ndarray:
        return {KIND: "array", "state": torch.from_numpy(value.copy())}
    if type(value) is list:
        return [pack(part, seen) for part in value]
    if type(value) is set:
        return {KIND: "set", "state": [pack(part, seen) for part in value]}
    if type(value) is deque:
        return {KIND: "deque", "state": [pack(x, seen) for x in value], "most": value.maxlen}
    if type(value) is dict and all(type(key) in PLAIN for key in value):
        return {key: pack(part, seen) for key, part in value.items()}
    if isinstance(value, dict) and (types := types_of(value)):
        return {KIND: "mapping", "state": [pack(x, seen) for x in value.items()], "types": types}
    if isinstance(value, np.random.Generator):
        return {KIND: "numpy", "state": pack(value.bit_generator.state, seen)}
    if isinstance(value, np.random.RandomState):
        return {KIND: "numpy legacy", "state": pack(value.get_state(legacy=False), seen)}
    if type(value) is random.Random:
        return {KIND: "random", "state": value.getstate()}
    if isinstance(value, torch.Generator):
        return {KIND: "torch", "state": value.get_state(), "cpu": value.device.type == "cpu"}
    raise TypeError(f"holds a {type(value).__name__}")


def types_of(mapping: dict[Any, Any]) -> list[str]:
    """The names of its class and of any factory, or none if we cannot build it from names."""
    kinds = [kind for kind in (type(mapping), getattr(mapping, "default_factory", None)) if kind]
    return [x.__name__ for x in kinds] if all(x in TYPES.values() for x in kinds) else []


def unpack(saved: Any, device: torch.device, seen: list[Any]) -> Any:
    """What `pack` was given, with its tensors on `device`."""
    if type(saved) in (*PLAIN, torch.Size):
        return saved
    if isinstance(saved, tuple):
        return tuple(unpack(part, device, seen) for part in saved)
    if isinstance(saved, dict) and saved.get(KIND) == "number":
        return np.dtype(saved["type"]).type(saved["state"])
    if isinstance(saved, dict) and saved.get(KIND) == "again":
        return seen[saved["state"]]
    seen.append(_unpack_object(saved, device, seen))
    return seen[-1]


def _unpack_object(saved: Any, device: torch.device, seen: list[Any]) -> Any:
    if isinstance(saved, Tensor):
        return saved.to(device)
    if isinstance(saved, list):
        return [unpack(part, device, seen) for part in saved]
    state = saved.get("state")
    match saved.get(KIND):
        case None:
            return {key: unpack(part, device, seen) for key, part in saved.items()}
        case "array":
            return state.numpy()
        case "set":
            return {unpack(part, device, seen) for part in state}
        case "deque":
            return deque([unpack(part, device, seen) for part in state], saved["most"])
        case "mapping":
            kind, *factory = (TYPES[name] for name in saved["types"])
            return kind(*factory, dict(unpack(pair, device, seen) for pair in state))
        case "random":
            (generator := random.Random()).setstate(state)
            return generator
        case "torch":
            return torch.Generator("cpu" if saved["cpu"] else device).set_state(state)
        case "numpy":
            bits = BITS[state["bit_generator"]]()
            bits.state = unpack(state, device, seen)
            return np.random.Generator(bits)
        case "numpy legacy":
            legacy = np.random.RandomState(BITS[state["bit_generator"]]())
            legacy.set_state(unpack(state, device, seen))
            return legacy
    raise ValueError(f"unknown kind of value: {saved[KIND]}")
