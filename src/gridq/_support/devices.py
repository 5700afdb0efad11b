"""Choosing a device that works."""

import os
import warnings

import torch

from gridq.display.progress import say
from gridq.errors import InputError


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


def choose_device(name: str) -> torch.device:
    """For play: "auto", "cpu", "gpu", "mps", "cuda" or "cuda:N"."""
    kind, colon, number = name.partition(":")
    numbered = kind == "cuda" and number.isdecimal() and len(number) < 3
    if kind not in ("auto", "cpu", "gpu", "cuda", "mps") or (colon and not numbered):
        raise InputError(f"unknown device '{name}'; choose from auto, cpu, cuda, cuda:N, mps")
    return torch.device(choose_accelerator(kind, int(number or 0) + 1) + colon + number)
