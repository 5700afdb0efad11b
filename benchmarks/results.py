"""`make results`: the shipped agents on test boards, as the tables of docs/results.md."""

from functools import partial
from pathlib import Path

from benchmarks import minesweeper_results, sudoku_results
from benchmarks.common import run_parts


def puzzles(bank: Path | None) -> None:
    sudoku_results.puzzles(bank, ["generated", *sudoku_results.BANK])


PARTS = {part: partial(minesweeper_results.table, part) for part in minesweeper_results.PARTS} | {
    "boards": sudoku_results.from_empty,
    "givens": sudoku_results.from_givens,
    "grids": sudoku_results.on_grids,
    "rules": sudoku_results.with_and_without_rules,
    "sizes": sudoku_results.puzzles_by_size,
    "puzzles": puzzles,
    "curves": sudoku_results.curves,
}

if __name__ == "__main__":
    run_parts(__doc__, PARTS, with_bank=["puzzles"])
