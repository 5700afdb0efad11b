"""A printable HTML sheet: six puzzles to a page, then their solutions."""

from html import escape

import numpy as np

STYLE = """
body { font-family: system-ui, sans-serif; margin: 1rem auto; max-width: 180mm; }
h1 { font-size: 14pt; margin: 0 0 2mm; }
section { display: flex; flex-wrap: wrap; gap: 3mm 12mm; justify-content: center; }
section + h1 { break-before: page; margin-top: 6mm; }
table { border: 2px solid; border-collapse: collapse; break-inside: avoid; }
caption { font-size: 9pt; text-align: left; }
td { border: 1px solid #888; font-size: 14pt; height: 7.6mm; padding: 0; text-align: center;
     width: 7.6mm; }
td:nth-child(3n) { border-right: 2px solid #000; }
tr:nth-child(3n) td { border-bottom: 2px solid #000; }
.solutions td { font-size: 9pt; height: 4.8mm; width: 4.8mm; }
.given { font-weight: bold; }
"""


def sheet(pairs: list[tuple[np.ndarray, np.ndarray]], title: str) -> str:
    """`pairs` are (puzzle, solution), each (9, 9)."""
    numbered = list(enumerate(pairs, start=1))
    puzzles = "".join(_grid(number, puzzle, puzzle) for number, (puzzle, _) in numbered)
    solutions = "".join(_grid(number, board, puzzle) for number, (puzzle, board) in numbered)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{STYLE}</style><h1>{escape(title)}</h1><section>{puzzles}</section>"
        f'<h1>Solutions</h1><section class="solutions">{solutions}</section></html>\n'
    )


def _grid(number: int, board: np.ndarray, givens: np.ndarray) -> str:
    cells = [
        f'<td class="given">{digit}</td>' if given else f"<td>{digit or ''}</td>"
        for digit, given in zip(board.flat, givens.flat, strict=True)
    ]
    rows = "".join(f"<tr>{''.join(cells[at : at + 9])}</tr>" for at in range(0, 81, 9))
    return f"<table><caption>{number}</caption>{rows}</table>\n"
