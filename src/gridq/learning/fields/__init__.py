"""An algorithm's state: its `state_dict`, and the plain attributes that torch would leave out.

A resume runs `__init__` again and then puts these back. Any other attribute must therefore stay
as `__init__` left it, and is refused by name if it changes.
"""

import warnings
from collections.abc import Hashable
from contextlib import suppress
from copy import copy
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from gridq.checkpoints import PLAIN, is_plain
from gridq.errors import InputError
from gridq.learning.fields.fingerprint import fingerprint, identity
from gridq.learning.fields.packing import KIND, pack, types_of, unpack

# Saved by others, or made again for each run.
TORCHS = {*vars(nn.Module()), "_compiled_call_impl"}
NOT_STATE = {"network", "recipe", "data", "progress", "_as_init_left", "_frozen", "_noisy"}
NOT_STATE |= {"q_head", "explorer", "lessons", "target_network"}  # each stage has its own
CURE = "keep it in a buffer, or save it with get_extra_state and set_extra_state"


class Snapshot(NamedTuple):
    """An algorithm as `__init__` left it, and so as a resume will find it."""

    fingerprints: dict[str, bytes]
    types: dict[str, str]
    shapes: dict[str, Any]  # of its parameters and buffers

    @classmethod
    def of(cls, algorithm: Any) -> "Snapshot":
        attributes, names = _attributes(algorithm), _saved_by_others(algorithm)
        return cls(
            {name: fingerprint(value, names) for name, value in attributes.items()},
            {name: type(value).__qualname__ for name, value in attributes.items()},
            _shapes(algorithm),
        )


def saved_state(algorithm: Any, start: Snapshot) -> dict[str, Any]:
    shapes, tensors = _shapes(algorithm), algorithm.state_dict()
    for name in sorted(shapes.keys() | start.shapes.keys()):
        if start.shapes.get(name, "absent") not in ("lazy", shapes.get(name)):
            cure = "make layers and buffers there, at their full size"
            raise _refusal(name.split(".")[0], "was added or resized after __init__", cure)
    for name, value in tensors.items():
        if not is_plain(value):
            raise _refusal(name, "is not plain data", "use numbers, tensors, lists and dicts")

    fields, names = {}, _saved_by_others(algorithm)
    seen: dict[int, tuple[int, Any]] = {}
    for name, value in _attributes(algorithm).items():
        if "." in name and fingerprint(value, names) == start.fingerprints.get(name):
            continue  # most attributes of layers are their sizes
        try:
            as_made = type(value).__qualname__ == start.types.get(name)
            fields[name], seen = _pack(value, as_made, dict(seen), names)
        except (TypeError, RecursionError) as error:
            if fingerprint(value, names) != start.fingerprints.get(name):
                raise _refusal(name, f"changes in training and {error}", CURE) from error
    return {"tensors": tensors, "fields": fields}


def _pack(
    value: Any, as_made: bool, seen: dict[int, tuple[int, Any]], names: dict[Hashable, str]
) -> tuple[Any, dict[int, tuple[int, Any]]]:
    """If the value is still of the class that `__init__` made, a resume can fill that one in."""
    earlier = len(seen)
    if as_made and hasattr(type(value), "load_state_dict"):
        packed = {KIND: "object", "state": pack(value.state_dict(), seen)}
    elif as_made and isinstance(value, dict) and not types_of(value):
        packed = pack(dict(value), seen)
    else:
        packed = pack(value, seen)
    for number, part in seen.values():  # a copy would no longer follow the original
        base = part.base if isinstance(part, np.ndarray) else getattr(part, "_base", None)
        if identity(part) in names or id(base) in seen:
            raise TypeError(f"shares memory with {names.get(identity(part), 'another attribute')}")
        trained = isinstance(part, Tensor) and part.is_leaf and part.requires_grad
        if trained and number >= earlier and not (as_made and part is value):
            raise TypeError("holds a tensor that needs gradients")
    return packed, seen


def restore(algorithm: Any, state: dict[str, Any], device: torch.device) -> None:
    """Put back the `fields` of the `state`."""
    seen: list[Any] = []
    names = _saved_by_others(algorithm)
    for path, saved in state["fields"].items():
        *owners, name = path.split(".")
        owner = attrgetter(".".join(owners))(algorithm) if owners else algorithm
        fresh = getattr(owner, name, None)
        kind = saved.get(KIND) if isinstance(saved, dict) else None
        if kind == "lost":
            warnings.warn(f"the algorithm's '{path}' is as __init__ makes it", stacklevel=2)
            continue
        where = fresh.device if isinstance(fresh, Tensor) else device
        value = unpack(saved["state"] if kind == "object" else saved, where, seen)
        if kind == "object":
            getattr(owner, name).load_state_dict(value)
        elif hasattr(owner, name) and fingerprint(value, {}) == fingerprint(fresh, names):
            continue  # other things may refer to the one that `__init__` made
        elif isinstance(fresh, Tensor) and fresh.requires_grad:  # an optimiser may refer to it
            fresh.data.copy_(value)
        elif type(value) is dict and isinstance(fresh, dict) and type(fresh) is not dict:
            (filled := copy(fresh)).clear()
            filled.update(value)
            setattr(owner, name, filled)
        else:
            setattr(owner, name, value)


def _layers(algorithm: Any) -> dict[str, nn.Module]:
    """The algorithm itself, as "", and every layer of its own and of the network."""
    return dict(algorithm.named_modules()) | dict(algorithm.network.named_modules(prefix="network"))


def _attributes(algorithm: Any) -> dict[str, Any]:
    """By dotted name. Of networks and torch's layers only numbers count, such as a rate."""
    networks = set(map(type, algorithm.network.modules()))
    found: dict[str, Any] = {}
    for path, layer in _layers(algorithm).items():
        numbers_only = type(layer) in networks or type(layer).__module__.startswith("torch.")
        unsaved = {name: getattr(layer, name) for name in layer._non_persistent_buffers_set}
        for name, value in (vars(layer) | unsaved).items():
            wanted = type(value) in (bool, int, float) or not numbers_only
            dotted = f"{path}.{name}".removeprefix(".")
            if wanted and not (name in TORCHS or dotted in NOT_STATE):
                found |= {} if _in_extra_state(layer, name) else {dotted: value}
    return found


def _in_extra_state(layer: nn.Module, name: str) -> bool:
    """Whether the layer's `get_extra_state` reads this attribute, and so fails without it."""
    if type(layer).get_extra_state is nn.Module.get_extra_state or name not in vars(layer):
        return False
    without = object.__new__(type(layer))
    vars(without).update({key: value for key, value in vars(layer).items() if key != name})
    with suppress(AttributeError):
        without.get_extra_state()
        return False
    return True


def _saved_by_others(algorithm: Any) -> dict[Hashable, str]:
    """The name of each thing that an attribute may refer to, by its `identity`."""
    given: dict[str, Any] = _layers(algorithm)
    for prefix, owner in {"": algorithm, "network": algorithm.network}.items():
        tensors = owner.state_dict(prefix=prefix and "network.", keep_vars=True)
        given |= {name: x for name, x in tensors.items() if not name.endswith("_extra_state")}
    if hasattr(algorithm, "data"):
        data = algorithm.data
        parts = vars(data) | (data.buffer.data if data.place else {})
        given |= {"data": data} | {f"data.{name}": part for name, part in parts.items()}
    return {identity(x): name for name, x in given.items() if type(x) not in (*PLAIN, tuple)}


def _shapes(algorithm: nn.Module) -> dict[str, Any]:
    tensors = dict(algorithm.named_parameters()) | dict(algorithm.named_buffers())
    shapes = {name: "lazy" if is_lazy(x) else tuple(x.shape) for name, x in tensors.items()}
    shapes |= {name: "layer" for name, _ in algorithm.named_children()}
    return {name: shape for name, shape in shapes.items() if name.split(".")[0] not in NOT_STATE}


def _refusal(name: str, what: str, cure: str) -> InputError:
    return InputError(f"cannot save the algorithm's '{name}', as it {what}: {cure}")
