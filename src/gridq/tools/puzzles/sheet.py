"""A printable HTML sheet: the puzzles, six to a page up to 10x10, and then their solutions."""

from html import escape

import numpy as np

from gridq.sudoku.grid import Grid, as_grid, grid_of, to_line
from gridq.sudoku.wording import rule

SIDE, LARGE_SIDE = 70, 111  # millimetres: six puzzles, or two, fill a page of A4 or Letter

STYLE = """
body { font-family: system-ui, sans-serif; margin: 1rem auto; max-width: 180mm; }
h1 { font-size: 14pt; margin: 0 0 2mm; }
section { display: flex; flex-wrap: wrap; gap: 3mm 12mm; justify-content: center; }
section + h1 { break-before: page; margin-top: 6mm; }
table { border: 2px solid; border-collapse: collapse; break-inside: avoid; }
caption { font-size: 9pt; text-align: left; }
td { border: 1px solid #888; box-sizing: border-box; font-size: calc(.62 * var(--cell));
     height: var(--cell); line-height: 1; padding: 0; text-align: center; width: var(--cell); }
.puzzles { --cell: var(--size); }
.solutions { --cell: calc(.64 * var(--size)); }
.right { border-right: 2px solid #000; }
.below { border-bottom: 2px solid #000; }
.shaded { background: #d8d8d8; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
.given { font-weight: bold; }
"""


def sheet(
    pairs: list[tuple[np.ndarray, np.ndarray]], title: str, grid: Grid | str | None = None
) -> str:
    """`pairs` are (puzzle, solution), each (size, size)."""
    grid = grid_of(pairs[0][0], grid) if pairs else as_grid(grid)
    puzzles = solutions = ""
    for number, (puzzle, full) in enumerate(pairs, start=1):
        puzzles += _table(f"{number}. {rule(grid)}", puzzle, puzzle, grid)
        solutions += _table(f"{number}.", full, puzzle, grid)
    cell = (SIDE if grid.size <= 10 else LARGE_SIDE) / grid.size
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{STYLE}body {{ --size: {cell:.2f}mm; }}</style><h1>{escape(title)}</h1>"
        f'<section class="puzzles">{puzzles}</section>'
        f'<h1>Solutions</h1><section class="solutions">{solutions}</section></html>\n'
    )


def _table(caption: str, board: np.ndarray, givens: np.ndarray, grid: Grid) -> str:
    marks = {
        "given": np.reshape(givens, grid.shape) > 0,
        "right": np.diff(grid.regions, axis=1, append=-1) != 0,
        "below": np.diff(grid.regions, axis=0, append=-1) != 0,
        "shaded": grid.shaded,
    }
    cells = []
    for at, symbol in enumerate(to_line(board)):
        classes = " ".join(name for name, marked in marks.items() if marked.flat[at])
        opening = f'<td class="{classes}">' if classes else "<td>"
        cells.append(f"{opening}{symbol.strip('.')}</td>")
    starts = range(0, grid.cells, grid.size)
    rows = "".join(f"<tr>{''.join(cells[at : at + grid.size])}</tr>" for at in starts)
    return f"<table><caption>{escape(caption)}</caption>{rows}</table>\n"
