"""`make gpu-check`: the CUDA tests, then the throughput of each GPU config."""

import contextlib
import sys
import tempfile

import pytest
import torch

from benchmarks.common import hardware, print_markdown
from gridq.catalog import shipped_configs
from gridq.learning.train import train

SHORT = {"minutes": 0.3, "validation.times": 1, "validation.games": 20}


def throughput(config: str, accelerator: str = "cuda") -> list[str]:
    pool = {"game.pool": 2000} if "sudoku" in config else {}
    progress = train(config, SHORT | pool | {"trainer.accelerator": accelerator}).progress
    rates = (count / progress.seconds for count in (progress.steps, progress.moves))
    return [config, *(f"{rate:,.1f}" for rate in rates)]


def main() -> int:
    if not torch.cuda.is_available():
        print("gpu-check: torch finds no CUDA device, so nothing was checked.", file=sys.stderr)
        return 2
    print(f"{torch.cuda.get_device_name()}; {hardware()}")
    status = pytest.main(["-q", "-m", "gpu", "tests/test_devices.py"])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [throughput(name) for name in shipped_configs() if name.endswith("-gpu")]
    print_markdown(["config", "updates/s", "moves/s"], rows)
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
