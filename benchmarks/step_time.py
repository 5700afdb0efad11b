"""The time of a training step under `gridq train`, against the same config at a release."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.common import (
    RELEASE,
    ROOT,
    environment_of,
    print_markdown,
    released_tree,
    run_parts,
)

CONFIGS = {
    "minesweeper-dqn-plain": 100,
    "minesweeper-hindsight": 60,
    "sudoku-dqn": 40,
    "sudoku-hindsight": 30,
    "sudoku-reference": 150,
}
NAMES_THEN = {"minesweeper-dqn-plain": "minesweeper-dqn"}  # the same method at the release
ROUNDS = 9
# Trains the config on each line that it reads, and answers with the run's seconds.
WORKER = """
import sys
from gridq.runs.train import train

for line in sys.stdin:
    config, steps = line.split()
    settings = {"steps": int(steps), "validation.times": 1, "validation.games": 1}
    settings |= {"game.pool": 200} if config in ("sudoku-dqn", "sudoku-hindsight") else {}
    settings["trainer.accelerator"] = "cpu"
    print(train(config, settings).progress.seconds, flush=True)
"""


def rows(release: Path) -> Iterator[list[str]]:
    """The two sides take turns, so that a slow spell hits both."""
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        workers = [
            cleanup.enter_context(
                subprocess.Popen(
                    [sys.executable, "-c", WORKER],
                    cwd=folder,
                    env=environment_of(tree),
                    text=True,
                    **pipes,
                )
            )
            for tree in (release, ROOT)
        ]

        def step(worker: subprocess.Popen, config: str) -> float:
            name = NAMES_THEN.get(config, config) if worker is workers[0] else config
            print(name, CONFIGS[config], file=worker.stdin, flush=True)
            return 1000 * float(worker.stdout.readline()) / CONFIGS[config]

        for config in CONFIGS:
            rounds = [[step(worker, config) for worker in workers] for _ in range(ROUNDS + 1)]
            then, now = np.transpose(rounds[1:])  # the first warms up
            ratio = "{:.2f} ({:.2f} to {:.2f})".format(*np.percentile(now / then, [50, 25, 75]))
            yield [f"`{config}`", f"{np.median(then):.1f}", f"{np.median(now):.1f}", ratio]


def step_time() -> None:
    with released_tree() as release:
        if release:
            print_markdown(["config", f"ms a step at {RELEASE}", "now", "ratio"], rows(release))


if __name__ == "__main__":
    run_parts(__doc__, {"step_time": step_time})
