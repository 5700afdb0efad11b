"""Compiling hot loops with Numba, and keeping the result for as long as it is right.

Machine code holds a copy of every function and constant that it uses, but Numba's cache watches
only the function's own file. So we add to its key a description of all that the function reaches.
An edit then recompiles the functions that depend on it, and leaves the others alone.
"""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_first_seen: dict[FunctionType, str] = {}


def compiled(function: Function) -> Function:
    """`numba.njit`, free of the GIL, and kept for the next run where a folder can be written."""
    dispatcher: Any = njit(nogil=True)(function)
    with suppress(RuntimeError):  # as in a read-only container: compile again in each process
        dispatcher._cache = _Cache(function)  # where `cache=True` would put Numba's own
    return cast(Function, dispatcher)


class _Cache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # A named tuple's fields are compiled to positions, which its type does not show.
        arguments = getattr(signature, "args", signature)
        fields = tuple(getattr(argument, "fields", None) for argument in arguments)
        return super()._index_key(signature, codegen), fields, _digest(self._py_func)


def _digest(root: FunctionType) -> str:
    """Of the code and the constants of `root`, and of every function that it calls."""
    reached, texts = [root], []
    for function in reached:  # which grows as we go
        names = _names(function.__code__)
        used = (
            function.__code__,
            function.__defaults__,
            *(cell.cell_contents for cell in function.__closure__ or ()),
            *(function.__globals__[name] for name in sorted(names & function.__globals__.keys())),
        )
        text = repr(_describe(used, names, reached))
        # If a constant is set while Python runs, code compiled before that still has the old one.
        texts += [text, _first_seen.setdefault(function, text)]
    return sha256(repr(texts).encode()).hexdigest()


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that it mentions, in comprehensions too."""
    inner = [_names(each) for each in code.co_consts if isinstance(each, CodeType)]
    return set(code.co_names).union(*inner)


def _describe(value: Any, names: set[str], reached: list[FunctionType]) -> Any:
    """`value` as plain data that is the same in every process. Functions join `reached`."""
    value = getattr(value, "py_func", value)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(each, names, reached) for each in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, sha256(value.tobytes()).hexdigest()
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _describe(value.co_consts, names, reached)
    if isinstance(value, ModuleType) and _is_editable(value.__name__):
        used = sorted(names & vars(value).keys())
        return [_describe(vars(value)[name], names - {name}, reached) for name in used]
    if isinstance(value, FunctionType) and _is_editable(value.__module__):
        if value not in reached:
            reached.append(value)
        return reached.index(value)
    if isinstance(value, ModuleType) or callable(value):
        return [getattr(value, name, "") for name in ("__name__", "_fields", "_field_defaults")]
    return value


def _is_editable(module: str) -> bool:
    """Numba has its own code for NumPy's functions, and already watches its own version."""
    return module.partition(".")[0] not in ("numpy", "numba")
