"""A grid's rule, and why a move is refused, in a player's words."""

from gridq.sudoku.grid import SYMBOLS, Grid
from gridq.sudoku.rules import Sudoku


def rule(grid: Grid) -> str:
    """What a player must be told. Everyone knows the usual Sudoku, so that gets nothing."""
    if grid.name == "9x9":
        return ""
    kinds = list(dict.fromkeys(name.rpartition(" ")[0] for name in grid.unit_names))
    *most, last = (x if x in ("row", "column", "box", "region") else f"shaded {x}" for x in kinds)
    letters = {10: " and A"}.get(grid.size, f" and A to {SYMBOLS[grid.size - 1]}")
    digits = f"1 to {grid.size}" if grid.size <= 9 else f"1 to 9{letters}"
    return f"Every {', '.join(most)} and {last} holds {digits} once each."


def why_refused(game: Sudoku, cell: int, digit: int) -> str:
    """For a move that the rules refuse."""
    grid, digits = game.grid, game.board.ravel()
    if not 0 <= cell < grid.cells:
        return "there is no such cell"
    if game.givens.flat[cell]:
        return "the cell is a given"
    if digits[cell] == digit:
        return "the cell already holds that digit"
    if digits[cell] and game.strict:
        return "the cell is filled, and its rules allow no overwriting"
    units = [unit for unit in grid.units_of[cell] if digit in digits[grid.unit_cells[unit]]]
    *first, last = (grid.unit_names[unit] for unit in units)
    where = f"{', '.join(first)} and {last}" if first else last
    tried = f", so it cannot overwrite the {SYMBOLS[digits[cell] - 1]}" if digits[cell] else ""
    return f"the {SYMBOLS[digit - 1]} is already in {where}{tried}"
