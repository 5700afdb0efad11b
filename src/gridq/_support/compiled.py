"""Compiling hot loops with Numba, and keeping the result for as long as it is right.

Machine code holds a copy of every function and constant that it uses, but Numba's cache watches
only the function's own file. So we add to its key the files that this one imports.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

from gridq._support.digests import module_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """`numba.njit`, free of the GIL, and kept for the next run where a folder can be written."""
    dispatcher: Any = njit(nogil=True)(function)
    with suppress(RuntimeError):  # as in a read-only container: compile again in each process
        dispatcher._cache = _Cache(function)  # where `cache=True` would put Numba's own
    return cast(Function, dispatcher)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Now, since the files may be edited before the first call compiles what was imported.
        self.sources = module_digest(Path(function.__code__.co_filename))

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # A named tuple's fields are compiled to positions, which its type does not show.
        arguments = getattr(signature, "args", signature)
        fields = tuple(getattr(argument, "fields", None) for argument in arguments)
        return super()._index_key(signature, codegen), fields, self.sources
