"""Marking a class: the time of `gridq compare` against the games themselves, and its memory.

Each submission is a copy of an example from scratch, after a short training. It needs Linux.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

from benchmarks.common import ROOT, environment_of, hardware, print_markdown

EXAMPLES = {"table": "--games=20000", "dqn": "--steps=600"}
# The same command's work with every agent in the one process, where a failure would end them all.
IN_ONE_PROCESS = """
import glob, json, runpy, sys, gridq
agents = [runpy.run_path(file)["Agent"]() for file in sorted(glob.glob(sys.argv[1]))]
print(json.dumps(gridq.compare(agents, board="beginner", games=int(sys.argv[2]))))
"""


def megabytes(pid: int | str) -> float:
    """The data of a process and all below it. A page that they share is counted once."""
    with suppress(OSError, IndexError):  # it has just ended
        folder = Path("/proc", str(pid))
        own = int((folder / "smaps_rollup").read_text().split("Pss_Anon:")[1].split()[0]) / 1024
        below = [x for file in folder.glob("task/*/children") for x in file.read_text().split()]
        return own + sum(map(megabytes, below))
    return 0.0


def measure(*words: str) -> tuple[float, float, list[int]]:
    """The seconds, the peak memory and each agent's wins."""
    with tempfile.TemporaryFile() as out:
        began, peak = time.monotonic(), 0.0
        process = subprocess.Popen([sys.executable, *words], stdout=out, env=environment_of(ROOT))
        while process.poll() is None:
            # A reading that a fork falls into counts the shared pages twice.
            peak = max(peak, min(megabytes(process.pid) for _ in range(3)))
            time.sleep(0.5)
        out.seek(0)
        return time.monotonic() - began, peak, [row["wins"] for row in json.load(out)["results"]]


def row(count: int, games: int) -> list[object]:
    for number in range(count):
        shutil.copytree(list(EXAMPLES)[number % 2], f"class-{count}/{number:02}")
    files = f"class-{count}/*/agent.py"
    plain, _, expected = measure("-c", IN_ONE_PROCESS, files, str(games))
    options = ["--board=beginner", f"--games={games}", "--json"]
    seconds, peak, wins = measure("-m", "gridq", "compare", f"{files}:Agent", *options)
    assert wins == expected
    return [count, f"{plain:.0f}", f"{seconds:.0f}", f"{seconds / plain:.2f}", f"{peak:.0f}"]


def main(submissions: list[int], games: int) -> None:
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, budget in EXAMPLES.items():
            Path(name).mkdir()
            file = shutil.copy(ROOT / "examples" / f"{name}_from_scratch.py", f"{name}/agent.py")
            command = [sys.executable, file, budget]
            subprocess.run(command, env=environment_of(ROOT), capture_output=True, check=True)
        header = ["submissions", "seconds in one process", "seconds apart", "ratio", "peak MB"]
        print_markdown(header, (row(count, games) for count in submissions))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, nargs="+", default=[4, 40])
    parser.add_argument("--games", type=int, default=1000)
    main(**vars(parser.parse_args()))
