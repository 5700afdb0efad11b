"""How quickly the Minesweeper networks play, against those of an earlier release.

Each side plays the same validation boards with its own code and weights, in a process of its own.
Times are CPU seconds on one thread, without start-up.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import (
    RELEASE,
    ROOT,
    environment_of,
    print_markdown,
    released_tree,
    run_parts,
)

ROWS = [
    ("minesweeper-hindsight", "expert", 100),
    ("minesweeper-dqn", "expert", 100),
]
PLAY = """
import sys, time
from gridq import load_agent
from gridq.evaluation.rollout import evaluate
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask

agent, task = load_agent(sys.argv[1]), MinesweeperTask(Board.parse(sys.argv[2]), "validation")
began = time.process_time()
wins = sum(evaluate(task, agent, int(sys.argv[3])).won)
print(time.process_time() - began, wins)
"""


def play(tree: Path, agent: str, board: str, games: int) -> tuple[float, int]:
    """Games per second and wins, with the gridq in this source tree."""
    command = [sys.executable, "-c", PLAY, agent, board, str(games)]
    done = subprocess.run(
        command, env=environment_of(tree), capture_output=True, text=True, check=True
    )
    seconds, wins = done.stdout.split()
    return games / float(seconds), int(wins)


def rows(release: Path) -> Iterator[list[str]]:
    for agent, board, games in ROWS:
        sides = [play(tree, agent, board, games) for tree in (release, ROOT)]
        speeds = [f"{speed:.3g} ({wins} of {games} won)" for speed, wins in sides]
        yield [agent, board, *speeds, f"{sides[1][0] / sides[0][0]:.1f}"]


def against_release() -> None:
    header = ["agent", "board", f"games/s at {RELEASE}", "games/s", "times quicker"]
    with released_tree() as release:
        if release:
            print_markdown(header, rows(release))


if __name__ == "__main__":
    run_parts(__doc__, {"against_release": against_release})
