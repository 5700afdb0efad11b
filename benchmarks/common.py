"""Shared by the benchmarks."""

import argparse
import os
import platform
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, torch {torch.__version__}"


def run_parts(description: str | None, parts: dict[str, Callable[[], None]]) -> None:
    """Run, on one thread, the parts that `--only` names, or all."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    chosen = parser.parse_args().only
    torch.set_num_threads(1)
    print(hardware())
    for name in chosen:
        parts[name]()


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as it arrives, as some take minutes."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
