"""Tensors that never change, made once for each device."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import torch

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def constant(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """`functools.cache`, for a function that makes tensors."""
    # What is made in inference mode could not serve in training.
    cached: Any = cache(torch.inference_mode(False)(make))

    @wraps(make)
    def get(*arguments: Arguments.args, **named: Arguments.kwargs) -> Made:
        # `torch.export` traces with tensors that hold no data, which must not be kept.
        return (make if torch.compiler.is_compiling() else cached)(*arguments, **named)

    get.cache_clear = cached.cache_clear  # type: ignore[attr-defined]
    return get
