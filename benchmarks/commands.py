"""Every command and documented Python call, on a small and a large input, beside the release.

Each runs in a new process on one thread. A time is CPU seconds, with start-up and any child
processes. The sides take turns, so that a slow spell hits both.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import RELEASE, ROOT, environment_of, hardware, print_markdown, released_tree
from benchmarks.solving import disguised
from gridq.minesweeper.rules import Board
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.task import MinesweeperTask

BRIEF = "--validation.times 1 --validation.games 10"
FIT = (
    "import lightning as L; module, data = gridq.build('minesweeper-dqn-textbook'); "
    "L.Trainer(max_steps={}, logger=False, limit_val_batches=0).fit(module, data)"
)
ACT = "import numpy; gridq.load_agent('minesweeper-dqn').act(numpy.full({}, -1), mines=10)"
STEP = (
    "import gymnasium; env = gymnasium.make('gridq/Minesweeper-v0'); env.reset(seed=0); "
    "[env.step(n % 81)[2] and env.reset() for n in range({})]"
)
# Each has a small and a large form. The Python calls that the commands make are timed through them.
CASES = {
    "start-up": ("--help", "agents"),
    "train a table": [f"train minesweeper-tabular {BRIEF} --steps {n}" for n in (100, 8000)],
    "train Minesweeper": [f"train minesweeper-dqn-textbook {BRIEF} --steps {n}" for n in (5, 300)],
    "train Sudoku": [f"train sudoku-dqn {BRIEF} --game.pool 300 --steps {n}" for n in (5, 200)],
    "sweep": [f"sweep minesweeper-tabular {BRIEF} --steps 200 --seeds {x}" for x in ("0", "0,1,2")],
    "evaluate Minesweeper": (
        "evaluate minesweeper-dqn --games 10",
        "evaluate minesweeper-dqn --board expert --games 100",
    ),
    "evaluate Sudoku": (
        "evaluate sudoku-selfplay --games 2",
        "evaluate sudoku-selfplay --grid 12x12 --games 40",
    ),
    "diagnose": (
        "evaluate minesweeper-dqn --board 4x5/2 --games 10 --diagnose",
        "evaluate minesweeper-dqn --board intermediate --games 60 --diagnose",
    ),
    "compare": (
        "compare minesweeper-tabular minesweeper-exact --board 6x6/4 --games 10",
        "compare minesweeper-tabular minesweeper-dqn --board 8x8/8 --games 200 --report report",
    ),
    "solve": ("solve one.txt", "solve many.txt --agent sudoku-search"),
    "create": ("create --seed 5", "create --seed 5 --count 30 --difficulty hard"),
    "hint": ("hint small.txt --mines 3", "hint expert.txt --mines 99"),
    "watch": (
        "watch minesweeper-dqn --board 6x6/3 --delay 0",
        "watch minesweeper-dqn --board intermediate --seed 2 --gif game.gif",
    ),
    "table": ("table", "table minesweeper-tabular-7x7 --csv table.csv"),
    "export": ("export sudoku-conv conv.pt2", "export minesweeper-dqn dqn.pt2"),
    "`build` and `fit`": [FIT.format(steps) for steps in (5, 300)],
    "`load_agent` and `act`": [ACT.format(shape) for shape in ((1, 9, 9), (4, 100, 100))],
    "Gymnasium": [STEP.format(steps) for steps in (10, 30_000)],
}


def inputs() -> dict[str, str]:
    task, solver = MinesweeperTask(Board.parse("expert"), "validation"), ExactAgent()
    for game in map(task.new_game, range(100)):  # the first that is still on after 60 clicks
        for _ in range(60):
            if not game.done:
                game.step(int(solver.act(*task.observe([game]))[0]))
        if not game.done:
            break
    rows = task.observe([game])[0][0].tolist()
    expert = "\n".join("".join("?" if x < 0 else str(x) for x in row) for row in rows)
    return {
        "one.txt": next(disguised(1)),
        "many.txt": "".join(disguised(5000)),
        "small.txt": "01??\n02??\n01??\n",
        "expert.txt": expert,
    }


def cost(tree: Path, case: str, files: dict[str, str]) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of the largest process."""
    words = (
        ["-c", f"import gridq; {case}"] if "import" in case else ["-m", "gridq", *shlex.split(case)]
    )
    return measured([sys.executable, *words], tree, files)


def measured(command: list[str], tree: Path, files: dict[str, str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=environment_of(tree), **pipes)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            output.seek(0)
            raise RuntimeError(f"{command} failed: {output.read()[-500:]}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def rows(release: Path, names: list[str]) -> Iterator[list[str]]:
    files = inputs()
    for tree in (release, ROOT):  # Python and Numba compile on first use
        for name in ("solve", "create", "diagnose", "hint", "train Sudoku"):
            cost(tree, CASES[name][0], files)
    for name in names:
        cells = [name]
        for case in CASES[name]:
            then, now = (cost(tree, case, files)[0] for tree in (release, ROOT))
            cells.append(f"{now:.1f} s ({now / then:.2f})")
        yield cells


def first_command(release: Path) -> Iterator[list[str]]:
    for side, tree in {RELEASE: release, "now": ROOT}.items():
        seconds, memory = measured([sys.executable, "-m", "gridq.cli.train_sudoku"], tree, {})
        yield [side, f"{seconds:.0f}", f"{memory:.0f}"]


def main(names: list[str] | None = None) -> None:
    names = names or [*CASES, "train-sudoku"]
    with released_tree() as release:
        if release and (cases := [name for name in names if name in CASES]):
            header = ["what", *(f"{size} (times {RELEASE})" for size in ("small", "large"))]
            print_markdown(header, rows(release, cases))
        if release and "train-sudoku" in names:
            header = ["`make train-sudoku`", "CPU seconds", "peak MB of a process"]
            print_markdown(header, first_command(release))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*CASES, "train-sudoku"])
    print(hardware())
    main(parser.parse_args().only)
