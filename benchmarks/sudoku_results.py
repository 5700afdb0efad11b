"""The Sudoku agents on test boards, as the tables of docs/results.md."""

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
from gridq.evaluation.rollout import evaluate
from gridq.sudoku.grid import NAMES
from gridq.sudoku.mix import grids_of
from gridq.sudoku.neural.focus import Focus
from gridq.sudoku.puzzles.formats import read_puzzles
from gridq.sudoku.puzzles.grading import LEVELS, grade
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask
from gridq.tools.results.plots import Line, draw, new_figure
from gridq.tools.results.tables import rate_with_interval

IMAGES = Path(__file__).parents[1] / "docs" / "images"
RUNS = Path("sweeps", "studies")  # apart from the user's runs, which `compare` picks up
BANK = ("easy", "medium", "hard", "diabolical", "hardest")
GIVENS = (10, 17, 24)
GAMES, OPENING = 500, 10
DEFAULTS = ["sudoku-conv", "sudoku-selfplay", "sudoku-4x4"]
FROM_EMPTY = {"reference": 100, "conv": GAMES, "selfplay": GAMES, "fewest": GAMES, "random": GAMES}
# A large board takes up to a second, so the less usual grids get fewer games.
GRIDS = dict.fromkeys(NAMES, 100) | {"12x12/diagonal": 50, "16x16/diagonal": 30}
GRIDS |= dict.fromkeys(["6x6", "9x9", "12x12", "16x16", "9x9/diagonal", "9x9/windoku"], GAMES)
RULED = [("sudoku-conv", grid) for grid in ("9x9", "9x9/diagonal")]
RULED += [("sudoku-selfplay", grid) for grid in ("9x9", "9x9/diagonal", "9x9/windoku")]
RULE_GAMES = 200
PUZZLES = {"4x4": 100, "6x6": 100, "8x8": 100, "9x9": 100, "10x10": 50, "12x12": 20, "16x16": 10}


def different(result: dict) -> str:
    count = next((x for key, x in result.items() if key.startswith("different_up_to")), 0)
    return f"{count} of {result['wins']}"


def from_empty(names: list[str] | None = None) -> None:
    def row(name: str) -> list[object]:
        found = gridq.evaluate(f"sudoku-{name}", games=FROM_EMPTY[name])
        return [
            f"`sudoku-{name}`",
            found["rules"],
            f"{found['wins']:,} of {found['games']:,}",
            rate_with_interval(found),
            different(found),
            *(f"{found[f'mean_{x}']:,.1f}" for x in ("score", "cells_filled", "refused_moves")),
        ]

    header = ["agent", "rules", "completed", "rate", "different", "score", "cells", "refused moves"]
    print_markdown(header, map(row, names or FROM_EMPTY))


def from_givens() -> None:
    def row(name: str) -> list[str]:
        results = (gridq.evaluate(name, games=GAMES, givens=count) for count in GIVENS)
        return [f"`{name}`", *map(rate_with_interval, results)]

    header = ["agent", *(f"{n} givens" for n in GIVENS)]
    print_markdown(header, map(row, ("sudoku-selfplay", "sudoku-dqn", "sudoku-fewest")))


def on_grids(names: list[str] | None = None) -> None:
    trained_on = {x.name for x in grids_of(load("sudoku-selfplay").agent.recipe.grid)}

    def row(name: str) -> list[object]:
        ours, rule = (
            gridq.evaluate(f"sudoku-{x}", games=GRIDS[name], grid=name)
            for x in ("selfplay", "fewest")
        )
        seen, rates = "yes" if name in trained_on else "no", map(rate_with_interval, (ours, rule))
        return [name, seen, GRIDS[name], *rates, different(ours)]

    header = ["grid", "trained on", "games", "`sudoku-selfplay`", "`sudoku-fewest`", "different"]
    print_markdown(header, map(row, names or GRIDS))


def with_and_without_rules() -> None:
    """What the rules for the order of the cells add, on the same boards."""

    def row(name: str, grid: str) -> list[object]:
        agent, rates = gridq.load_agent(name), []
        for focus in (Focus(0, 0), agent.focus):
            agent.focus = focus
            rates.append(rate_with_interval(gridq.evaluate(agent, games=RULE_GAMES, grid=grid)))
        return [f"`{name}`", grid, *rates]

    print_markdown(["agent", "grid", "by Q alone", "with the rules"], (row(*x) for x in RULED))


def puzzles_by_size() -> None:
    def row(name: str) -> list[object]:
        options = {"grid": name, "puzzles": "generated", "games": PUZZLES[name]}
        results = (gridq.evaluate(f"sudoku-{x}", **options) for x in ("hindsight", "fewest"))
        return [name, PUZZLES[name], *map(rate_with_interval, results)]

    print_markdown(["grid", "puzzles", "`sudoku-hindsight`", "`sudoku-fewest`"], map(row, PUZZLES))


def default_runs(configs: list[str], seeds: list[int]) -> None:
    """Trains them, unless they are there already, and plays their last weights."""

    def row(config: str) -> list[object]:
        runs = [gridq.train(config, {"seed": x}, f"seed{x}", resume_or_start=True) for x in seeds]
        grid, opening = runs[0].recipe.grid, runs[0].recipe.play.opening or OPENING
        found = [
            gridq.evaluate(x.folders.last, games=GAMES, grid=grid, opening=opening) for x in runs
        ]
        minutes = f"{np.mean([run.progress.seconds for run in runs]) / 60:.1f}"
        rates = map(rate_with_interval, found)
        return [f"`{config}`", minutes, *rates, ", ".join(map(different, found))]

    RUNS.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(RUNS):
        header = ["config", "minutes", *(f"seed {seed}" for seed in seeds), "different"]
        print_markdown(header, map(row, configs))


def puzzles(bank: Path | None, names: list[str]) -> None:
    def read(name: str) -> np.ndarray:
        if name == "generated":
            return np.stack([GeneratedPuzzles("test")[n].reshape(9, 9) for n in range(500)])
        return np.stack([x.board for x in islice(read_puzzles(f"{bank}/{name}.txt"), 500)])

    def row(name: str) -> list[object]:
        boards = read(name)
        task = SudokuTask(boards, f"{name} puzzles")
        results = (evaluate(task, load(x).agent, len(boards), x) for x in agents)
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

    played, trained = "moves played", ("reference", "conv")
    draw(scores, lines("train/score", *trained), played, "training score", log_x=True)
    draw(wins, lines("train/win_rate", *trained), played, "training win rate", log_x=True)
    scores.set_yscale("symlog", linthresh=1000)
    scores.set_yticks(ticks := [-70_000, -10_000, -1000, 0, 1000], [f"{x:,}" for x in ticks])
    figure.savefig(IMAGES / "sudoku-curves.png", dpi=100)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "empty": lambda: from_empty(arguments.agents),
        "grids": lambda: on_grids(arguments.grids),
        "rules": with_and_without_rules,
        "sizes": puzzles_by_size,
        "givens": from_givens,
        "puzzles": lambda: puzzles(arguments.bank, arguments.sets),
        "curves": curves,
        "runs": lambda: default_runs(arguments.configs, arguments.seeds),
    }
    sets = ["generated", *BANK]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--bank", type=Path, help=f"a folder with {'.txt, '.join(BANK)}.txt")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets, help="of puzzles")
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[21, 22, 23, 24, 25], help="of the runs"
    )
    parser.add_argument("--configs", nargs="+", default=DEFAULTS, help="of the runs")
    parser.add_argument("--agents", nargs="+", choices=FROM_EMPTY, help="from empty boards")
    parser.add_argument("--grids", nargs="+", choices=GRIDS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for name in arguments.only:
        parts[name]()


if __name__ == "__main__":
    main()
