"""`make gpu-check`: the CUDA tests, a minute of training that must learn, and throughput."""

import argparse
import contextlib
import sys
import tempfile
import time
from typing import Any

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import LambdaCallback

import gridq
from benchmarks.common import hardware, print_markdown
from gridq._support.devices import cuda_problem
from gridq.config.recipes import shipped_configs
from gridq.tools.results.tables import rate_with_interval

LEARNER, GAMES, LEAST = "minesweeper-hindsight", 2000, 0.8
WARM_UP = 100
DEFAULTS = ["sudoku-reference", "sudoku-conv", "sudoku-selfplay", "minesweeper-dqn"]
ONLY_TRAINING = {"validation.times": 1, "validation.games": 1}


def learns(accelerator: str, minutes: float, least: float = LEAST) -> bool:
    """Train, judge, go on for ten steps on the CPU, and judge again there."""
    settings = ONLY_TRAINING | {"validation.keep": "last", "trainer.accelerator": accelerator}
    run = gridq.train(LEARNER, settings | {"minutes": minutes})
    steps = run.progress.steps
    first = gridq.evaluate(run.folders.best, games=GAMES, device=accelerator)
    on_cpu = {"trainer.accelerator": "cpu", "steps": steps + 10}
    resumed = gridq.train(LEARNER, on_cpu, run.folders.run, resume=True)
    second = gridq.evaluate(resumed.folders.best, games=GAMES // 4)

    def cells(stage: str, steps: int, row: dict) -> list[str]:
        verdict = "yes" if row["win_rate"] > least else "NO"
        return [stage, f"{steps:,}", f"{row['games']:,}", rate_with_interval(row), verdict]

    print_markdown(
        [f"`{LEARNER}`", "updates", "beginner games", "win rate (95%)", f"over {least:.0%}"],
        [
            cells(f"{minutes:g} min on {accelerator}", steps, first),
            cells("resumed on the CPU", resumed.progress.steps, second),
        ],
    )
    return min(first["win_rate"], second["win_rate"]) > least and resumed.progress.steps > steps


def updates_a_second(
    config: str, settings: dict[str, Any], seconds: float, warm_up: int = WARM_UP
) -> float:
    """Over about `seconds`, after the steps in which the replay fills and the network compiles."""
    times: list[float] = []

    def clock(trainer: Trainer, module: gridq.QLearner, *_: Any) -> None:
        if trainer.global_step >= warm_up:
            next(module.parameters()).sum().item()  # waits for the device
            times.append(time.perf_counter())
            trainer.should_stop = times[-1] - times[0] > seconds

    timed = LambdaCallback(on_train_batch_end=clock)
    gridq.train(config, ONLY_TRAINING | settings, callbacks=[timed])
    return (len(times) - 1) / (times[-1] - times[0])


def throughput(config: str, seconds: float) -> list[str]:
    settings = {"game.pool": 2000} if config == "sudoku-hindsight-gpu" else {}
    torch.cuda.reset_peak_memory_stats()
    plain, compiled = (
        updates_a_second(config, settings | {"trainer.accelerator": "cuda"} | extra, seconds)
        for extra in ({}, {"trainer.compile": True})
    )
    memory = torch.cuda.max_memory_allocated() / 1e9
    return [f"`{config}`", f"{plain:.1f}", f"{compiled:.1f}", f"{memory:.1f}"]


def card_against_cpu(config: str, seconds: float) -> list[str]:
    """A default config is sized for a CPU, so a card may well be no quicker."""
    cpu, card = (
        updates_a_second(config, {"trainer.accelerator": x, "stages": []}, seconds, warm_up=30)
        for x in ("cpu", "cuda")
    )
    return [f"`{config}`", f"{cpu:.1f}", f"{card:.1f}", f"{card / cpu:.1f}"]


def main() -> int:
    parts = ["tests", "learning", "defaults", "throughput"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seconds", type=float, default=15, help="of throughput, for each config")
    arguments = parser.parse_args()
    if problem := cuda_problem():
        print(
            f"gpu-check: no usable CUDA device, so nothing was checked: {problem}", file=sys.stderr
        )
        return 2
    print(f"{torch.cuda.get_device_name()}; {hardware()}")
    passed = "tests" not in arguments.only or not pytest.main(
        ["-q", "-m", "gpu", "tests/learning/test_gpu.py"]
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if "learning" in arguments.only:
            passed &= learns("cuda", minutes=1)
        if "defaults" in arguments.only:
            rows = [card_against_cpu(name, arguments.seconds / 3) for name in DEFAULTS]
            print_markdown(["config", "updates/s on one core", "on the GPU", "ratio"], rows)
        if "throughput" in arguments.only:
            names = [name for name in shipped_configs() if name.endswith("-gpu")]
            rows = [throughput(name, arguments.seconds) for name in names]
            print_markdown(["config", "updates/s", "compiled", "peak GB on the GPU"], rows)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
