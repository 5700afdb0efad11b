"""`make results`: the shipped agents on test boards, as the tables of docs/results.md."""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import islice, permutations, product
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import hardware, print_markdown
from gridq.catalog import load
from gridq.evaluation.compare import compare
from gridq.evaluation.play import evaluate, outcomes
from gridq.evaluation.plots import Line, draw, new_figure
from gridq.evaluation.tables import board_title, rate_with_interval, result_table
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.sudoku.creating import OPENING
from gridq.sudoku.formats import read_puzzles
from gridq.sudoku.grading import LEVELS, grade
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask

STRONG = "exact hybrid hindsight"
# Board, first click, games, agents. Differences are taken from the first agent.
MINESWEEPER = {
    "small": ("5x5/3", "safe", 2000, f"{STRONG} dqn tabular tabular-7x7 random"),
    "beginner": ("beginner", "safe", 10_000, f"{STRONG} dqn tabular tabular-7x7 random"),
    "intermediate": ("intermediate", "safe", 5000, STRONG),
    "expert": ("expert", "safe", 2000, STRONG),
    "beginner-zero": ("beginner", "zero", 1000, f"{STRONG} dqn"),
    "intermediate-zero": ("intermediate", "zero", 500, STRONG),
    "expert-zero": ("expert", "zero", 300, STRONG),
}
BANK = ("easy", "medium", "hard", "diabolical")


def minesweeper(board: str, rule: str, games: int, agents: str) -> None:
    players = [load(f"minesweeper-{name}") for name in agents.split()]
    rows = compare(players, MinesweeperTask(Board.parse(board, rule)), games)
    print(f"\n{board_title(rows)}")
    print_markdown(*result_table(rows))


def sudoku_boards() -> None:
    def rows() -> Iterator[list[object]]:
        for name in ("dqn", "dqn, varied opening", "fewest", "random", "reference"):
            agent = load(f"sudoku-{name.split(',')[0]}").agent
            agent.opening = OPENING if "varied" in name else 0
            games = 100 if name == "reference" else 200 if "varied" in name else 1000
            row = evaluate(SudokuTask(), agent, games).summary()
            means = [f"{row[f'mean_{x}']:,.1f}" for x in ("score", "cells_filled", "refused_moves")]
            wins = [f"{row['wins']:,} of {games:,}", rate_with_interval(row)]
            yield [f"sudoku-{name}", *wins, row.get("different_boards", 0), *means]

    header = ["agent", "wins", "win rate (95%)", "different", "score", "cells", "refused moves"]
    print_markdown(header, rows())


def canonical(board: np.ndarray) -> tuple[int, ...]:
    """The same for full (9, 9) boards that differ only by relabelling, shuffling or transposing."""
    orders = list(permutations(range(3)))
    columns = [
        [3 * stack + column for stack in stacks for column in within[stack]]
        for stacks, *within in product(orders, repeat=4)
    ]
    grids = np.concatenate([x[:, columns].transpose(1, 0, 2) for x in (board, board.T)]) - 1
    least = []
    for top in range(9):  # relabel so that this row is in order, then sort rows and bands
        labels = grids[:, top].argsort(axis=1)
        rows = np.take_along_axis(labels[:, None], grids, axis=2) @ 9 ** np.arange(8, -1, -1)
        bands = np.sort(rows.reshape(-1, 3, 3), axis=2)
        bands = np.take_along_axis(bands, bands[:, :, :1].argsort(axis=1), axis=1).reshape(-1, 9)
        least.append(min(map(tuple, bands.tolist())))
    return min(least)


def sudoku_grids() -> None:
    def row(opening: int) -> list[int]:
        agent = load("sudoku-dqn").agent
        agent.opening = opening
        made = [game.board for game in outcomes(SudokuTask(), agent, range(200)) if game.won]
        grids = {canonical(np.array(list(line), int).reshape(9, 9)) for line in made}
        return [opening, len(made), len(grids)]

    header = ["opening", "boards completed of 200", "different up to symmetry"]
    print_markdown(header, map(row, (0, OPENING)))


def sudoku_puzzles(bank: Path | None) -> None:
    sets = {"generated": np.stack([GeneratedPuzzles("test")[n].reshape(9, 9) for n in range(500)])}
    for name in BANK if bank else ():
        first = islice(read_puzzles(f"{bank}/{name}.txt"), 500)
        sets[name] = np.stack([entry.board for entry in first])

    def row(name: str) -> list[str]:
        results = (evaluate(SudokuTask(x), load(name).agent, len(x)) for x in sets.values())
        return [name, *(rate_with_interval(result.summary()) for result in results)]

    print_markdown(["agent", *sets], map(row, ("sudoku-hindsight", "sudoku-fewest")))
    grades = {name: Counter(map(grade, boards)) for name, boards in sets.items()}
    rows = [[name, *(counts[level] for level in LEVELS)] for name, counts in grades.items()]
    print_markdown(["set", *(f"our {level}" for level in LEVELS)], rows)


def curves(path: Path) -> None:
    figure, panels = new_figure(2, 3)
    groups = {
        "Minesweeper": ("tabular", "dqn", "hindsight"),
        "Sudoku": ("reference", "dqn", "hindsight"),
    }
    for axes, (game, kinds) in zip(panels, groups.items(), strict=True):
        names = [f"{game.lower()}-{kind}" for kind in kinds]
        lines = [
            Line(name, style, *zip(*load(name).history["train/win_rate"], strict=True))
            for style, name in enumerate(names)
        ]
        draw(axes, lines, "moves played", "win rate on its training boards", log_x=True)
        axes.set_title(game)
    figure.savefig(path, dpi=100)


def main() -> None:
    parts = [*MINESWEEPER, "boards", "grids", "puzzles", "curves"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--bank", type=Path, help=f"a folder with {'.txt, '.join(BANK)}.txt")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for part in arguments.only:
        if part in MINESWEEPER:
            minesweeper(*MINESWEEPER[part])
        elif part == "boards":
            sudoku_boards()
        elif part == "grids":
            sudoku_grids()
        elif part == "puzzles":
            sudoku_puzzles(arguments.bank)
        else:
            curves(Path("docs/images/curves.png"))


if __name__ == "__main__":
    main()
