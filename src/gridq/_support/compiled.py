"""Compiling hot loops with Numba, and keeping the result for as long as it is right.

Machine code holds a copy of every function and constant that it uses, but Numba's cache watches
only the function's own file. So we add to its key all the files of the function's game.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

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
        depth = max(function.__module__.count(".") - 2, 0)  # below gridq/GAME
        self.sources = _digest(Path(function.__code__.co_filename).parents[depth])

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # A named tuple's fields are compiled to positions, which its type does not show.
        arguments = getattr(signature, "args", signature)
        fields = tuple(getattr(argument, "fields", None) for argument in arguments)
        return super()._index_key(signature, codegen), fields, self.sources


@cache
def _digest(folder: Path) -> str:
    return blake2b(b"".join(map(Path.read_bytes, sorted(folder.rglob("*.py"))))).hexdigest()
