"""`make compare-original`: the original's experiment, for the table and for its neural twin.

Both train on 5x5/3 and on 7x7/5, and then play 9x9/10. The same command goes on after a stop.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import fmean

import numpy as np

import gridq
from benchmarks.common import hardware, print_markdown
from gridq._support.files import check_output, write_whole
from gridq.errors import InputError, TrainingError
from gridq.tools.results.curves import across_seeds
from gridq.tools.results.plots import draw, new_figure, to_bytes
from gridq.tools.results.sweeps import CHECKPOINT, read_sweep
from gridq.tools.results.tables import rate_with_interval

BOARDS = {"5x5/3": "", "7x7/5": "-7x7"}  # with the ending of their configs' names
LEARNERS = {"the table": "minesweeper-tabular", "its neural twin": "minesweeper-twin"}
ORIGINAL = {"5x5/3": 16, "7x7/5": 2}  # the wins that the original reports for its tables
GAMES, POINTS, NAME = 1000, 90, "original"


def mean_scores(history: dict[str, list[list[float]]], games: int) -> list[list[float]]:
    """[games played, mean score] for each of `POINTS` equal parts of a run's training games."""
    played = dict(map(tuple, history["train/episodes"]))
    counts = np.array([0] + [played[moves] for moves, _ in history["train/score"]])
    totals = np.cumsum([0, *np.diff(counts) * [score for _, score in history["train/score"]]])
    ends = np.linspace(0, games, POINTS + 1)
    return np.transpose([ends[1:], np.diff(np.interp(ends, counts, totals)) / ends[1]]).tolist()


def compare(seeds: list[int], episodes: int, picture: Path) -> int:
    check_output(picture, ".png")
    configs = [name + ending for ending in reversed(BOARDS.values()) for name in LEARNERS.values()]
    settings, name = {"episodes": episodes}, f"{NAME}-{episodes}"
    swept = gridq.sweep(configs, settings, seeds=seeds, name=name, jobs=os.cpu_count() or 1)
    if swept["failed"]:
        return 1
    (figure, panels), rows = new_figure(len(BOARDS), len(LEARNERS)), []
    for axes, (board, ending) in zip(panels, BOARDS.items(), strict=True):
        lines = []
        for style, (learner, config) in enumerate(LEARNERS.items()):
            (group,) = read_sweep(Path("sweeps", config + ending, name))
            runs = [run for run in group.runs if run.recipe.seed in seeds]
            curves = [mean_scores(run.saved["history"], episodes) for run in runs]
            lines.append(across_seeds(learner, style, curves))
            tests = [gridq.evaluate(run.folder / CHECKPOINT, games=GAMES) for run in runs]
            wins = [test["wins"] for test in tests]
            rate = rate_with_interval(tests[0]) if len(tests) == 1 else f"{fmean(wins) / GAMES:.1%}"
            theirs = "" if style else ORIGINAL[board]
            last = f"{lines[-1].y[-1]:.1f}"
            rows.append([learner, board, last, ", ".join(map(str, wins)), rate, theirs])
        draw(axes, lines, "games played", f"mean score of {episodes // POINTS:,} training games")
        axes.set_title(f"Training on {board}")
    write_whole(picture, to_bytes(figure, "png"))
    header = ["learner", "trained on", "last score", f"wins in {GAMES:,} on 9x9/10, by seed"]
    print_markdown([*header, "win rate", "the original's wins"], rows)
    print(f"\nThe charts are in {picture}. The first click is safe. {hardware()}")
    return 0


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--episodes", type=int, default=90_000, help="training games of each run")
    parser.add_argument("--picture", type=Path, default=Path("reports", "original.png"))
    try:
        return compare(**vars(parser.parse_args(words)))
    except (InputError, TrainingError) as error:
        print(f"compare-original: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
