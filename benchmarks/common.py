"""Shared by the benchmarks."""

import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, torch {torch.__version__}"


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as it arrives, as some take minutes."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
