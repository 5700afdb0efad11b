"""A second device for a machine that has none.

The arithmetic stays on the CPU, but each tensor's memory is marked as on the card or off it. An
operation that CUDA would refuse, such as adding one of each, raises as it would there.
"""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CARD = torch.device("cuda", 0)
ACROSS = {"copy_", "view_as", "expand_as", "__set__", "_has_compatible_shallow_copy_type"}


def memory_of(tensor):
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage()


def on_card(value):
    return isinstance(value, torch.Tensor) and getattr(memory_of(value), "on_card", False)


def put_on_card(tensor):
    memory_of(tensor).on_card = True
    return tensor


def names_card(device):
    return isinstance(device, str | torch.device) and torch.device(device).type == "cuda"


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.place = torch.device(device)

    @property
    def device(self):
        return self.place


class Card(TorchFunctionMode):
    operations = 0  # on the card

    def __torch_function__(self, function, _, arguments=(), named=None):
        name, named = getattr(function, "__name__", ""), dict(named or {})
        if function is torch.device or name == "_parse_to":
            return function(*arguments, **named)
        if name == "__get__" and on_card(arguments[0]):
            answers = {"device": CARD, "is_cuda": True, "is_cpu": False}
            value = answers.get(getattr(function.__self__, "__name__", ""), function(*arguments))
            return put_on_card(value) if isinstance(value, torch.Tensor) else value
        if name in ("to", "cpu", "cuda"):
            return self.move(name, *arguments, **named)
        if name in ACROSS or name == "backward":
            return function(*arguments, **named)

        tensors = [x for x in tree_leaves((arguments, named)) if isinstance(x, torch.Tensor)]
        asked = named.get("device")
        there = any(map(on_card, tensors)) if asked is None else names_card(asked)
        if name in ("__getitem__", "__setitem__") and on_card(arguments[0]):
            tensors = []  # the card takes indices from either side
        self.check(name, there and asked is None, tensors)
        if (generator := named.get("generator")) and names_card(generator.device) != there:
            raise RuntimeError(f"{name} has a generator from the other device")
        result = function(*arguments, **named | ({"device": "cpu"} if asked else {}))
        if name == "as_tensor" and there and not on_card(arguments[0]):
            result = result.clone()
        for part in tree_leaves(result) if there else ():
            if isinstance(part, torch.Tensor) and not any(part is x for x in tensors):
                put_on_card(part)
        self.operations += there
        return result

    def check(self, name, there, tensors):
        if there and name in ("numpy", "__array__"):
            raise TypeError("a tensor on the card cannot become an array")
        if there and any(x.ndim and not on_card(x) for x in tensors) and "group" not in name:
            raise RuntimeError(f"{name} has tensors on two devices")

    def move(self, name, tensor, *given, device=None, dtype=None, copy=False, **_):
        device = {"cpu": "cpu", "cuda": CARD}.get(name, device)
        for each in given:
            if isinstance(each, torch.Tensor):
                device, dtype = CARD if on_card(each) else "cpu", each.dtype
            elif isinstance(each, torch.dtype):
                dtype = each
            elif isinstance(each, str | torch.device):
                device = each
        there = on_card(tensor) if device is None else names_card(device)
        moved = tensor.to(dtype or tensor.dtype, copy=copy or there != on_card(tensor))
        return put_on_card(moved) if there else moved


@contextmanager
def stand_in_card():
    cuda = {
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "set_device": lambda _: None,
        "get_device_name": lambda *_: "stand-in",
        "get_device_properties": lambda _: SimpleNamespace(total_memory=8e9),
        "get_rng_state": lambda *_: torch.zeros(1),
        "set_rng_state": lambda *_: None,
    }
    with (
        mock.patch.multiple(torch.cuda, **cuda),
        mock.patch("torch.Generator", Generator),
        mock.patch("lightning.pytorch.accelerators.cuda._check_cuda_matmul_precision"),
        Card() as card,
    ):
        yield card
