"""The whole state of an algorithm: its layers' tensors, its attributes and its layers'."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torchmetrics import Metric

from gridq.errors import InputError
from gridq.learning.fields.packing import Packer
from gridq.learning.fields.parts import PLAIN, from_library, identity, survey
from gridq.learning.fields.unpacking import Unpacker

# Saved by others, or made again for each run.
NOT_STATE = {*vars(nn.Module()), "_compiled_call_impl"}
NOT_THE_ALGORITHMS = {
    "network",
    "recipe",
    "data",
    "_progress",
    "_as_init_left",
    "_frozen",
    "_noisy",
}


class Start(NamedTuple):
    """An algorithm as `__init__` left it, and so as a resume will find it."""

    made: dict[str, Any]  # its objects, by path
    layers: set[str]
    shapes: dict[str, Any]  # of its parameters and buffers

    @classmethod
    def of(cls, algorithm: Any) -> "Start":
        layers = set(_layers(algorithm))
        made = survey(_attributes(algorithm, layers), _given(algorithm))
        return cls(made, layers, _shapes(algorithm))


def saved_state(algorithm: Any, start: Start) -> dict[str, Any]:
    shapes = _shapes(algorithm)
    for name in sorted(shapes.keys() | start.shapes.keys()):
        if start.shapes.get(name, "absent") not in ("lazy", shapes.get(name)):
            raise InputError(
                f"cannot save the algorithm's '{name.split('.')[0]}', as it was added or resized "
                "after __init__: make layers and buffers there, at their full size"
            )
    for metric in algorithm.modules():
        if isinstance(metric, Metric):
            metric.persistent(True)
    tensors = algorithm.state_dict()
    attributes = {
        name: value
        for name, value in _attributes(algorithm, start.layers).items()
        if not ("." in name and type(value) in PLAIN and start.made.get(name, ...) is value)
    }
    packer = Packer(attributes, start.made, _given(algorithm))
    return {
        "tensors": tensors,
        "fields": packer.pack_all(),
        "origins": packer.origins,
        "buffers": {name: x for name, x in algorithm.named_buffers() if name not in tensors},
    }


def restore(algorithm: Any, start: Start, state: dict[str, Any], device: torch.device) -> None:
    algorithm.load_state_dict(state["tensors"])
    for name, saved in state.get("buffers", {}).items():
        if not (buffer := algorithm.get_buffer(name)).equal(saved.to(buffer.device)):
            buffer.copy_(saved)
    given, layers = _given(algorithm), _layers(algorithm)
    origins = state["origins"] if "origins" in state else _likely_origins(start, given)
    unpacker = Unpacker(start.made, given, origins, device)
    for path, saved in state["fields"].items():
        layer, _, name = path.rpartition(".")
        setattr(layers[layer], name, unpacker.unpack(saved, path))


def _likely_origins(start: Start, given: dict[str, Any]) -> dict[str, str]:
    """Earlier releases noted none. A weight or a generator is surely still in its place."""
    weights = set(map(identity, given.values()))
    return {
        path: path
        for path, value in start.made.items()
        if identity(value) in weights or not isinstance(value, Tensor | list | dict)
    }


def _layers(algorithm: Any) -> dict[str, nn.Module]:
    """The algorithm itself, as "", and every layer of its own and of the network."""
    return dict(algorithm.named_modules()) | dict(algorithm.network.named_modules(prefix="network"))


def _attributes(algorithm: Any, among: set[str]) -> dict[str, Any]:
    """By dotted name. Of networks and a library's layers only numbers count, such as a rate."""
    networks = set(map(type, algorithm.network.modules()))
    found = {}
    for path, layer in _layers(algorithm).items():
        numbers_only = from_library(layer) or type(layer) in networks
        for name, value in vars(layer).items() if path in among else ():
            if name in NOT_STATE or (not path and name in NOT_THE_ALGORITHMS):
                continue
            if type(value) in (bool, int, float) or not numbers_only:
                found[f"{path}.{name}".removeprefix(".")] = value
    return found


def _given(algorithm: Any) -> dict[str, Any]:
    """What an attribute may refer to, and others save."""
    given = _layers(algorithm) | {"recipe": algorithm.recipe}
    for prefix, owner in {"": algorithm, "network": algorithm.network}.items():
        given |= dict(owner.named_parameters(prefix)) | dict(owner.named_buffers(prefix))
    if hasattr(algorithm, "data") and (data := algorithm.data).place:
        parts = {"generator": data.generator, "buffer": data.buffer, "games": data.games}
        parts |= {f"buffer.{name}": column for name, column in data.buffer.data.items()}
        given |= {"data": data} | {f"data.{name}": part for name, part in parts.items()}
    return given


def _shapes(algorithm: nn.Module) -> dict[str, Any]:
    tensors = dict(algorithm.named_parameters()) | dict(algorithm.named_buffers())
    metrics = [name for name, layer in algorithm.named_modules() if isinstance(layer, Metric)]
    shapes = {name: "lazy" if is_lazy(x) else tuple(x.shape) for name, x in tensors.items()}
    return shapes | dict.fromkeys(metrics, "metric")
