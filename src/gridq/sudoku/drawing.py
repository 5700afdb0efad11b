"""A Sudoku board as a frame."""

import numpy as np

from gridq.protocols import Cell, Frame
from gridq.sudoku.grid import SYMBOLS, Grid, digit_name, grid_of
from gridq.sudoku.rules import Sudoku


def board_frame(
    board: np.ndarray, givens: np.ndarray, caption: str = "", grid: Grid | str | None = None
) -> Frame:
    """A (size, size) board, with the cells that are filled in `givens` marked."""
    grid = grid_of(board, grid)
    parts = (np.ravel(part).tolist() for part in (board, givens, grid.regions, grid.shaded))
    cells = [
        Cell(SYMBOLS[digit - 1] if digit else "", None, bool(given), region, shaded)
        for digit, given, region, shaded in zip(*parts, strict=True)
    ]
    rows = [cells[start : start + grid.size] for start in range(0, grid.cells, grid.size)]
    height, width = grid.box or (0, 0)
    return Frame(rows, caption, box=height if height == width else 0)


def frame(game: Sudoku, values: np.ndarray | None = None, action: int | None = None) -> Frame:
    """Each empty cell shows its best digit, coloured by that move's value in (actions,)."""
    grid, size = game.grid, game.grid.size
    if action is None:
        lost = "out of time" if game.moves >= game.time_limit else "dead end"
        ending = "complete" if game.won else lost if game.lost else "playing"
        return board_frame(game.board, game.givens, f"{ending} after {game.moves} moves", grid)
    cell, digit = divmod(action, size)
    row, column = divmod(cell, size)
    move = f"{digit_name(digit + 1)} in row {row + 1}, column {column + 1}"
    drawn = board_frame(game.board, game.givens, f"move {game.moves + 1}: {move}", grid)
    known = np.full(grid.actions, np.nan) if values is None else values
    for at, options in enumerate(np.where(np.isfinite(known), known, -np.inf).reshape(-1, size)):
        best = digit if at == cell else int(options.argmax())
        value = float(options[best]) if options[best] > -np.inf else None
        if not game.board.flat[at] and (value is not None or at == cell):
            cells = drawn.cells[at // size]
            cells[at % size] = cells[at % size]._replace(text=SYMBOLS[best], value=value)
    return drawn._replace(chosen=(row, column))
