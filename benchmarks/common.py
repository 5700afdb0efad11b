"""Shared by the benchmarks."""

import argparse
import io
import os
import platform
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

import torch

ROOT, RELEASE = Path(__file__).parents[1], "fbd725f"


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, torch {torch.__version__}"


def run_parts(
    description: str | None,
    parts: dict[str, Callable[..., None]],
    with_bank: Sequence[str] = (),
    folder: str = ".",
) -> None:
    """Run, on one thread, the parts that `--only` names, or all. Some take `--bank`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    if with_bank:
        parser.add_argument("--bank", type=lambda x: Path(x).resolve(), help="a folder of puzzles")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for name in arguments.only:
        with chdir(folder):
            parts[name](*([arguments.bank] if name in with_bank else []))


@contextmanager
def released_tree(commit: str = RELEASE) -> Iterator[Path | None]:
    """The files of a commit, to measure against; None, with a message, without git."""
    command = ["git", "-C", str(ROOT), "archive", commit, "src", "configs", "checkpoints"]
    try:
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        print(f"\ngit has no commit {commit} here, so the comparison with it is left out.")
        yield None
        return
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def environment_of(tree: Path) -> dict[str, str]:
    """For a process that uses the gridq in this source tree, on one thread."""
    return os.environ | {"PYTHONPATH": str(tree / "src"), "OMP_NUM_THREADS": "1"}


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as it arrives, as some take minutes."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
