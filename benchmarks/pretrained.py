"""`make pretrained`: train the shipped agents again, from their configs.

Settings such as --steps 20 go to every run. An agent that is made with them goes to
checkpoints/remade/, and only one that is made without replaces the shipped file. The runs are kept
in sweeps/pretrained/, so the same command goes on where it was stopped.
"""

import argparse
import contextlib
import sys
from pathlib import Path
from zlib import crc32

from gridq import checkpoints, cli
from gridq._support.folders import RunFolders

RUNS = Path("sweeps", "pretrained")  # apart from the user's runs, which `compare` picks up
# Each run starts from the weights of the one before it. Stages could not change the method.
CONFIGS = {
    "minesweeper-tabular": ["minesweeper-tabular"],
    "minesweeper-tabular-7x7": ["minesweeper-tabular-7x7"],
    "minesweeper-tabular-tuned": ["minesweeper-tabular-tuned"],
    "minesweeper-dqn": ["minesweeper-dqn-full"],
    "minesweeper-hindsight": [
        "minesweeper-hindsight-long",
        "minesweeper-hindsight-adviser",
        "minesweeper-hindsight-adviser-large",
    ],
    "sudoku-reference": ["sudoku-reference"],
    "sudoku-conv": ["sudoku-conv-full"],
    "sudoku-selfplay": ["sudoku-selfplay-full"],
    "sudoku-dqn": ["sudoku-dqn"],
    "sudoku-hindsight": ["sudoku-hindsight"],
}


def remake(agent: str, settings: list[str], into: Path) -> int:
    """The exit status of the first run that fails, or 0."""
    run = f"trial-{crc32(repr(settings).encode()):08x}" if settings else "shipped"
    start: list[str] = []
    RUNS.mkdir(parents=True, exist_ok=True)
    for config in CONFIGS[agent]:
        with contextlib.chdir(RUNS):
            command = ["train", config, f"--run={run}", "--resume-or-start", *start, *settings]
            if status := cli.main(command):
                return status
        best = RunFolders(config, run).best
        start = [f"--init={best.as_posix()}"]
    ship(agent, RUNS / best, into)
    return 0


def ship(agent: str, best: Path, into: Path) -> None:
    """Copy the agent, which names the config before its own in place of that run's folder."""
    saved, (*earlier, _) = checkpoints.load(best), CONFIGS[agent]
    into.mkdir(parents=True, exist_ok=True)
    checkpoints.save(saved | ({"init": earlier[-1]} if earlier else {}), into / f"{agent}.ckpt")
    print(into / f"{agent}.ckpt")


def main(words: list[str]) -> int:
    names = next((words[:at] for at, word in enumerate(words) if word.startswith("-")), words)
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("agents", nargs="*", help=f"default: all of {', '.join(CONFIGS)}")
    parser.parse_known_args(words)  # for --help; it would take a setting's value for an agent
    settings = words[len(names) :]
    if unknown := [name for name in names if name not in CONFIGS]:
        parser.error(f"{unknown[0]} is not shipped; choose from {', '.join(CONFIGS)}")
    into = Path("checkpoints", "remade" if settings else "pretrained")
    return next(filter(None, (remake(agent, settings, into) for agent in names or CONFIGS)), 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
