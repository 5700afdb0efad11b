"""Choosing a device that works, and the form of a computation that suits it."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from gridq.display.progress import say
from gridq.errors import InputError

_as_on_gpu = False


def on_gpu_path(where: torch.Tensor | torch.device) -> bool:
    """Whether to compute in the form that suits a GPU, for this tensor or on this device.

    A CPU gains by skipping work. A GPU gains by few operations of fixed shapes, and by never
    making Python wait for a result.
    """
    device = where.device if isinstance(where, torch.Tensor) else where
    return _as_on_gpu or device.type != "cpu"


@contextmanager
def gpu_path() -> Iterator[None]:
    """Take the GPU's forms on a CPU too, to test them, count their operations or export them."""
    global _as_on_gpu
    before, _as_on_gpu = _as_on_gpu, True
    try:
        yield
    finally:
        _as_on_gpu = before


def cuda_problem() -> str | None:
    """Why the cards that torch counts cannot be used, or None if they can.

    Only running a kernel tells: torch also counts cards that its build or the driver cannot run.
    """
    card = int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", 0)))
    try:
        with warnings.catch_warnings(action="ignore"):  # the same cause, at length
            (torch.ones(1, device=f"cuda:{card % max(torch.cuda.device_count(), 1)}") + 1).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().splitlines()[0]
    return None


def distrust_counted_cards() -> None:
    """Have `torch.cuda.is_available` ask CUDA itself, which must not come before a fork.

    Lightning makes it trust a count that includes cards that cannot start, as under an old
    driver. Lightning would then ask such a card for its random state, even on the CPU.
    """
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "0"


def choose_accelerator(wanted: str, count: int = 1) -> str:
    """One of "cpu", "cuda" and "mps". `wanted` may also be "gpu" or "auto"."""
    if wanted == "cpu":
        return wanted
    mps = torch.backends.mps.is_available()
    kind = "mps" if wanted == "mps" or (wanted == "gpu" and mps) else "cuda"
    found = int(mps) if kind == "mps" else torch.cuda.device_count()
    problem = cuda_problem() if kind == "cuda" and found else None
    if wanted == "auto" and (problem or not found):
        if problem:
            say(f"Using the CPU, as torch {torch.__version__} cannot use this GPU: {problem}")
        return "cpu"
    if problem:
        raise InputError(f"torch {torch.__version__} cannot use this GPU: {problem}")
    if found < count:
        raise InputError(
            f"this needs {count} GPU(s) ({kind}) and torch finds {found}; "
            "--trainer.accelerator cpu trains without one, and --device cpu plays"
        )
    return kind


def without_gpu(config: str) -> str:
    """The warning for a config that is sized for a GPU, where there is none."""
    lacks = "finds none" if torch.version.cuda else "was built without CUDA (see docs/platforms.md)"
    torchs = f"torch {torch.__version__} {lacks}"
    return f"{config} is sized for a GPU, and {torchs}, so it will crawl on the CPU"


def bf16_problem(device: torch.device) -> str | None:
    """Cards from before Ampere only emulate bfloat16, which is slower than float32."""
    if device.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False):
        return None
    return f"{torch.cuda.get_device_name(device)} has no bfloat16"


def check_precision(precision: str, device: torch.device) -> None:
    """Of a user's own Trainer."""
    if precision not in ("32-true", "bf16-mixed", "16-mixed"):
        raise InputError(f"precision is 32-true, bf16-mixed or 16-mixed, not {precision}")
    if precision == "bf16-mixed" and (problem := bf16_problem(device)):
        warnings.warn(f"{problem}, so 16-mixed or 32-true would be quicker", stacklevel=2)


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    with torch.autocast(device.type, enabled=False), tf32(False, device):
        yield


@contextmanager
def tf32(allowed: bool, device: torch.device) -> Iterator[None]:
    """Whether a CUDA card may round the inputs of float32 products, to use its tensor cores.

    A user who has forbidden it is obeyed.
    """
    if device.type != "cuda":
        yield
        return
    backends: Any = torch.backends
    switches = backends.cuda.matmul, backends.mkldnn.matmul, backends.cudnn.conv
    before = on_card, on_cpu, _ = [switch.fp32_precision for switch in switches]
    # Lightning reads torch's older switch, which raises unless it agrees with these. Setting it
    # keeps them in step.
    torch.set_float32_matmul_precision("high" if allowed and on_card != "ieee" else "highest")
    if not allowed:
        backends.cudnn.conv.fp32_precision = "ieee"
    try:
        yield
    finally:
        older = "medium" if on_cpu == "bf16" else "high" if on_card == "tf32" else "highest"
        torch.set_float32_matmul_precision(older)
        for switch, precision in zip(switches, before, strict=True):
            switch.fp32_precision = precision


def choose_device(name: str) -> torch.device:
    """For play: "auto", "cpu", "gpu", "mps", "cuda" or "cuda:N"."""
    kind, colon, number = name.partition(":")
    numbered = kind == "cuda" and number.isdecimal() and len(number) < 3
    if kind not in ("auto", "cpu", "gpu", "cuda", "mps") or (colon and not numbered):
        raise InputError(f"unknown device '{name}'; choose from auto, cpu, cuda, cuda:N, mps")
    return torch.device(choose_accelerator(kind, int(number or 0) + 1) + colon + number)
