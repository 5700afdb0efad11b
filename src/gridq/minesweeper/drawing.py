"""A Minesweeper board as a frame."""

from math import isfinite, nan

import numpy as np

from gridq.minesweeper.rules import HIDDEN, Board, Minesweeper
from gridq.protocols import Cell, Frame


def frame(game: Minesweeper, values: np.ndarray | None = None, cell: int | None = None) -> Frame:
    """Hidden cells are coloured by the (H * W,) `values`. A finished game shows its mines."""
    columns = game.board.columns
    known = [nan] * len(game.view) if values is None else values.tolist()
    cells = []
    for at, shown in enumerate(game.view):
        if shown != HIDDEN:
            cells.append(Cell(str(shown or "")))
        elif game.done and at in game.mines:
            cells.append(Cell("*", strong=True))
        else:
            cells.append(Cell("·", known[at] if isfinite(known[at]) else None))
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    chosen = None if cell is None else divmod(cell, columns)
    if game.done or chosen is None:
        ending = "won" if game.won else "hit a mine" if game.lost else "playing"
        caption = f"{ending}, score {game.score}"
    else:
        caption = f"move {game.score + 1}: row {chosen[0] + 1}, column {chosen[1] + 1}"
    return Frame(rows, caption, chosen)


def position_frame(
    board: Board, seen: np.ndarray, values: np.ndarray, caption: str, cell: int | None = None
) -> Frame:
    """The same for an (H, W) position."""
    game = Minesweeper(board, ())
    game.view = seen.ravel().tolist()
    return frame(game, values, cell)._replace(caption=caption)
