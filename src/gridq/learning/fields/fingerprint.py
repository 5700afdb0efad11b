"""Telling whether any Python object has changed, by what `pickle` sees of it."""

import hashlib
import io
import pickle
from collections.abc import Hashable, Iterator
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import torch
from pydantic import BaseModel
from torch import Tensor


def identity(value: Any) -> Hashable:
    """Equal for one object, and for tensors in the same memory, as a weight and its `data` are."""
    if isinstance(value, Tensor):
        with suppress(RuntimeError, ValueError):  # a sparse or lazy tensor has no address
            if value.numel():
                return value.device, value.untyped_storage().data_ptr()
    return id(value)


def fingerprint(value: Any, names: dict[Hashable, str]) -> bytes:
    """The objects whose `identity` is among the `names` count only by their name."""
    file = io.BytesIO()
    _Looker(file, names).dump(value)
    return hashlib.sha256(file.getbuffer()).digest()


class _Looker(pickle.Pickler):
    """What it writes is never loaded, so a stand-in will do for anything that cannot be pickled."""

    def __init__(self, file: io.BytesIO, names: dict[Hashable, str]) -> None:
        super().__init__(file)
        self.names = names

    def persistent_id(self, value: Any) -> Any:
        if identity(value) in self.names:
            return self.names[identity(value)]
        if isinstance(value, Tensor):
            flat = value.detach().cpu().to_dense().flatten()
            contents = flat.contiguous().view(torch.uint8).numpy().tobytes()
            return f"{value.dtype}{value.shape}".encode() + contents
        if isinstance(value, type | ModuleType):
            return value.__name__.encode()
        return b"setting" if isinstance(value, BaseModel | torch.device) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            own = not value.__globals__.get("__name__", "").startswith("torch")
            held = (value.__closure__, value.__defaults__, vars(value)) if own else None
            return str, (value.__qualname__,), held
        with suppress(TypeError, ValueError, AttributeError, pickle.PicklingError):
            cell = isinstance(value, CellType)
            parts = (str, (), [value.cell_contents]) if cell else value.__reduce_ex__(4)
            return (str, (parts,)) if isinstance(parts, str) else (str, *parts[1:])
        # We cannot see inside. A lock or a file has nothing to resume, but an iterator moves on.
        moves = isinstance(value, Iterator) and not isinstance(value, io.IOBase)
        return str, (uuid4().hex if moves else type(value).__name__,)
