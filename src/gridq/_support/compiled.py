"""Compiling hot loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """`numba.njit`, free of the GIL, and kept for the next run where a folder can be written."""
    try:
        return cast(Function, njit(cache=True, nogil=True)(function))
    except RuntimeError:  # as in a read-only container: compile again in each process
        return cast(Function, njit(nogil=True)(function))
