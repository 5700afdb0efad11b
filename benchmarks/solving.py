"""How quick `gridq solve` is: search alone against qqwing, and the network on hard puzzles.

Times are CPU seconds. `--bank DIR` is a folder with hardest.txt and diabolical.txt.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import hardware, print_markdown
from gridq import load_agent
from gridq.sudoku.grid import to_line
from gridq.sudoku.puzzles.formats import read_puzzles
from gridq.sudoku.rules import Sudoku
from gridq.sudoku.task import GeneratedPuzzles, play_out
from gridq.tools.puzzles.solving import solve

PUZZLES, GENERATED = 100_000, 2000
HARDEST, DIABOLICAL = 32, 500  # the first of each file; full effort takes seconds a puzzle
# VmHWM, since ru_maxrss would inherit this process's own peak.
PEAK = (
    "import sys, gridq.cli; gridq.cli.main(sys.argv[1:]); print(open('/proc/self/status').read())"
)


def disguised(count: int) -> Iterator[str]:
    """Generated puzzles with their digits, bands and stacks shuffled, which keeps them as hard."""
    rng, originals = np.random.default_rng(0), GeneratedPuzzles("test")
    for number in range(count):
        boxes = originals[number % GENERATED].reshape(3, 3, 3, 3)
        shuffled = boxes[rng.permutation(3)][:, :, rng.permutation(3)]
        yield to_line(np.append(0, rng.permutation(9) + 1)[shuffled]) + "\n"


def timed(command: list[str], file: Path) -> tuple[float, str]:
    """The CPU seconds and the output of a program that is given `file` on stdin."""
    before = sum(os.times()[2:4])
    with file.open() as puzzles:
        done = subprocess.run(command, stdin=puzzles, capture_output=True, text=True, check=True)
    return sum(os.times()[2:4]) - before, done.stdout


def against_qqwing(folder: Path) -> Iterator[list[str]]:
    lines, few, many = list(disguised(PUZZLES)), folder / "few.txt", folder / "many.txt"
    few.write_text("".join(lines[: PUZZLES // 10]))
    many.write_text("".join(lines))
    words = ["solve", "--agent", "sudoku-search"]
    ours = [sys.executable, "-m", "gridq", *words]
    timed(ours, few)  # the first use compiles the solver
    seconds, answers = timed(ours, many)
    peer, peers_answers = timed(["qqwing", "--solve", "--one-line"], many)
    assert answers == peers_answers
    measure = f"`sudoku-search`, {PUZZLES:,} puzzles, with start-up"
    yield [measure, f"{seconds:.1f} s", f"qqwing: {peer:.1f} s", f"{peer / seconds:.1f}x quicker"]
    if sys.platform == "linux":
        outputs = [timed([sys.executable, "-c", PEAK, *words], file)[1] for file in (few, many)]
        low, high = (int(re.findall(r"VmHWM:\s*(\d+)", out)[0]) / 1000 for out in outputs)
        tenth = f"a tenth of the file: {low:.0f} MB"
        yield ["its peak memory", f"{high:.0f} MB", tenth, f"{high / low:.2f}x"]


def against_full_effort(file: Path, count: int) -> Iterator[list[str]]:
    """Full effort plays each game to its end with the longest thought, as `evaluate` does."""
    entries, agent = list(islice(read_puzzles(str(file)), count)), load_agent("sudoku-hindsight")
    list(solve(entries[:1], None))  # loads the compiled solver
    began = time.process_time()
    alone = sum(not answer.searched for answer in solve(entries, agent))
    seconds = time.process_time() - began
    games = [Sudoku(entry.board, strict=True) for entry in entries]
    play_out(agent, games)
    full = time.process_time() - began - seconds
    yield [
        f"`sudoku-hindsight`, the first {len(entries)} of {file.name}",
        f"{seconds:.1f} s, {alone} without search",
        f"full effort: {full:.1f} s, {sum(game.won for game in games)} solved",
        f"{full / seconds:.1f}x quicker",
    ]


def solving(bank: Path | str | None = None) -> None:
    """Print the table. Rows that lack qqwing or the bank are left out, with a note."""

    def rows() -> Iterator[list[str]]:
        if shutil.which("qqwing"):
            with tempfile.TemporaryDirectory() as folder:
                yield from against_qqwing(Path(folder))
        if bank:
            yield from against_full_effort(Path(bank) / "hardest.txt", HARDEST)
            yield from against_full_effort(Path(bank) / "diabolical.txt", DIABOLICAL)

    print_markdown(["`gridq solve`", "CPU time", "against", "ratio"], rows())
    if shutil.which("qqwing"):
        print(f"\nThe {PUZZLES:,} are shuffled copies of {GENERATED:,} generated puzzles.")
    else:
        print("\nqqwing is not installed, so its rows are left out.")
    if not bank:
        print("Without --bank DIR, the network's rows are left out.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bank", metavar="DIR", type=Path)
    bank = parser.parse_args().bank
    torch.set_num_threads(1)
    print(hardware())
    solving(bank)
