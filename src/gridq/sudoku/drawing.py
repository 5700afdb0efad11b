"""A Sudoku board as a frame."""

import numpy as np

from gridq.protocols import Cell, Frame
from gridq.sudoku.grid import SYMBOLS, Grid, digit_name, grid_of
from gridq.sudoku.rules import Sudoku
from gridq.sudoku.wording import why_refused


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
    """Each empty cell shows its best digit, coloured by that move's value in (actions,).

    The cell of `action` has that move's colour. If it is filled, it keeps its digit.
    """
    grid, size = game.grid, game.grid.size
    if action is None:
        lost = "out of time" if game.moves >= game.time_limit else "dead end"
        ending = "complete" if game.won else lost if game.lost else "playing"
        return board_frame(game.board, game.givens, f"{ending} after {game.moves} moves", grid)
    cell, digit = divmod(action, size)
    row, column = divmod(cell, size)
    move = f"{digit_name(digit + 1)} in row {row + 1}, column {column + 1}"
    if game.faults(row, column, digit + 1):
        move += f", refused: {why_refused(game, cell, digit + 1)}"
    elif game.board[row, column]:
        move += f", in place of the {digit_name(int(game.board[row, column]))}"
    drawn = board_frame(game.board, game.givens, f"move {game.moves + 1}: {move}", grid)
    known = np.full(grid.actions, np.nan) if values is None else values
    for at, options in enumerate(np.where(np.isfinite(known), known, -np.inf).reshape(-1, size)):
        best = digit if at == cell else int(options.argmax())
        value = float(options[best]) if options[best] > -np.inf else None
        if at == cell or (value is not None and not game.board.flat[at]):
            cells, text = drawn.cells[at // size], SYMBOLS[(game.board.flat[at] or best + 1) - 1]
            cells[at % size] = cells[at % size]._replace(text=text, value=value)
    return drawn._replace(chosen=(row, column))
