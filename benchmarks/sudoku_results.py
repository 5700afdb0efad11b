"""The Sudoku agents on test boards, as the tables of docs/results-sudoku.md."""

import argparse
import contextlib
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import gridq
from benchmarks.common import hardware, print_markdown
from gridq.catalog import load
from gridq.evaluation.plots import Line, draw, new_figure
from gridq.evaluation.rollout import evaluate
from gridq.evaluation.tables import rate_with_interval
from gridq.sudoku.puzzles.formats import read_puzzles
from gridq.sudoku.puzzles.grading import LEVELS, grade
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask

IMAGES = Path(__file__).parents[1] / "docs" / "images"
RUNS = Path("sweeps", "studies")  # apart from the user's runs, which `compare` picks up
BANK = ("easy", "medium", "hard", "diabolical", "hardest")
GIVENS = (10, 17, 24)
# Agent, games, and an opening other than its own.
FROM_EMPTY = [
    ("reference", 100, None),
    ("conv", 1000, None),
    ("conv", 200, 0),
    ("selfplay", 1000, None),
    ("dqn", 200, None),
    ("dqn", 200, 10),
    ("fewest", 1000, None),
    ("random", 1000, None),
]


def from_empty() -> None:
    def row(name: str, games: int, opening: int | None) -> list[object]:
        found = gridq.evaluate(f"sudoku-{name}", games=games, opening=opening)
        return [
            f"`sudoku-{name}`" + (f", `--opening {opening}`" if opening is not None else ""),
            found["rules"],
            f"{found['wins']:,} of {games:,}",
            rate_with_interval(found),
            found.get("different_up_to_symmetry", 0),
            *(f"{found[f'mean_{x}']:,.1f}" for x in ("score", "cells_filled", "refused_moves")),
        ]

    header = ["agent", "rules", "completed", "rate", "different", "score", "cells", "refused moves"]
    print_markdown(header, (row(*each) for each in FROM_EMPTY))


def rates(agent: str | Path, givens: tuple[int, ...]) -> list[str]:
    return [rate_with_interval(gridq.evaluate(agent, games=1000, givens=n)) for n in givens]


def from_givens() -> None:
    names = ("sudoku-selfplay", "sudoku-dqn", "sudoku-fewest")
    rows = ([f"`{name}`", *rates(name, GIVENS)] for name in names)
    print_markdown(["agent", *(f"{n} givens" for n in GIVENS)], rows)


def default_runs(seeds: list[int]) -> None:
    """Trains them, unless they are there already."""

    def row(seed: int) -> list[object]:
        run = gridq.train("sudoku-selfplay", {"seed": seed}, f"seed{seed}", resume_or_start=True)
        return [seed, f"{run.progress.seconds / 60:.1f}", *rates(run.folders.best, (0, *GIVENS))]

    RUNS.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(RUNS):
        header = ["seed", "minutes", "empty", *(f"{n} givens" for n in GIVENS)]
        print_markdown(header, map(row, seeds))


def puzzles(bank: Path | None, names: list[str]) -> None:
    def read(name: str) -> np.ndarray:
        if name == "generated":
            return np.stack([GeneratedPuzzles("test")[n].reshape(9, 9) for n in range(500)])
        return np.stack([x.board for x in islice(read_puzzles(f"{bank}/{name}.txt"), 500)])

    def row(name: str) -> list[object]:
        boards = read(name)
        results = (evaluate(SudokuTask(boards), load(x).agent, len(boards)) for x in agents)
        levels = Counter(map(grade, boards))
        solved = [rate_with_interval(result.summary()) for result in results]
        return [name, len(boards), *solved, *(levels[level] for level in LEVELS)]

    agents = ("sudoku-hindsight", "sudoku-fewest")
    header = ["set", "puzzles", *(f"`{x}`" for x in agents), *(f"our {x}" for x in LEVELS)]
    print_markdown(header, (row(name) for name in names if bank or name == "generated"))


def curves() -> None:
    figure, (scores, wins) = new_figure(2, 4)

    def lines(tag: str, *kinds: str) -> list[Line]:
        names = [f"sudoku-{kind}" for kind in kinds]
        return [
            Line(name, style, *zip(*load(name).history[tag], strict=True))
            for style, name in enumerate(names)
        ]

    played, trained = "moves played", ("reference", "conv", "selfplay", "dqn")
    draw(scores, lines("train/score", *trained[:2]), played, "training score", log_x=True)
    draw(wins, lines("train/win_rate", *trained), played, "training win rate", log_x=True)
    scores.set_yscale("symlog", linthresh=1000)
    scores.set_yticks(ticks := [-70_000, -10_000, -1000, 0, 1000], [f"{x:,}" for x in ticks])
    figure.savefig(IMAGES / "sudoku-curves.png", dpi=100)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "empty": from_empty,
        "givens": from_givens,
        "puzzles": lambda: puzzles(arguments.bank, arguments.sets),
        "curves": curves,
        "runs": lambda: default_runs(arguments.seeds),
    }
    sets = ["generated", *BANK]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--bank", type=Path, help=f"a folder with {'.txt, '.join(BANK)}.txt")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets, help="of puzzles")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="of the runs")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for name in arguments.only:
        parts[name]()


if __name__ == "__main__":
    main()
