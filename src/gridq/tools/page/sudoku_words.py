"""Why a Sudoku is stuck, and why a move is forced, in a player's words."""

from bisect import bisect_left
from typing import Any

import numpy as np

from gridq.sudoku.grid import SYMBOLS, Grid
from gridq.sudoku.rules import Sudoku, legal_moves
from gridq.tools.puzzles.solving import verdict

BUDGET = 50_000  # positions for a board in play, which is looked at after every move


def place(cell: int, grid: Grid) -> str:
    return f"row {cell // grid.size + 1}, column {cell % grid.size + 1}"


def dead_end(board: np.ndarray, grid: Grid) -> dict[str, Any] | None:
    """The first cell that no digit fits, or else the first unit with no place for a digit."""
    placed = (board[..., None] == np.arange(1, grid.size + 1)).ravel()
    lost = np.flatnonzero(~(placed | legal_moves(board, grid))[grid.constraints].any(axis=1))
    if not len(lost):
        return None
    if (first := int(lost[0])) < grid.cells:
        return {"cells": [first], "message": f"no digit fits {place(first, grid)}"}
    unit, digit = divmod(first - grid.cells, grid.size)
    return {
        "cells": [cell for cell in grid.units[unit] if not board.flat[cell]],
        "message": f"{grid.unit_names[unit]} has no place left for its {SYMBOLS[digit]}",
    }


def in_order(board: np.ndarray, givens: np.ndarray, order: list[int]) -> list[int]:
    """The cells that have been filled in play, those of `order` first."""
    filled = np.flatnonzero(board != givens).tolist()
    return [cell for cell in dict.fromkeys(order + filled) if cell in filled]


def spoiler(
    board: np.ndarray, givens: np.ndarray, order: list[int], grid: Grid
) -> dict[str, Any] | None:
    """The digit after which no solution was left. `order` has the cells as they were filled."""
    cells = in_order(board, givens, order)

    def is_lost_after(last: int) -> bool:
        then = givens.copy()
        then.flat[cells[: last + 1]] = board.flat[cells[: last + 1]]
        return verdict(then, grid, BUDGET).status == "no_solution"

    if not cells or not is_lost_after(len(cells) - 1):
        return None
    cell = cells[bisect_left(range(len(cells) - 1), True, key=is_lost_after)]
    digit = int(board.flat[cell])
    message = f"the {SYMBOLS[digit - 1]} in {place(cell, grid)} leaves no solution"
    return {"cell": cell, "digit": digit, "message": message}


def why_forced(game: Sudoku, action: int) -> str | None:
    """None unless the move is the last candidate of its cell, or of its digit in a unit."""
    grid = game.grid
    room = legal_moves(game.board, grid)[grid.constraints].sum(axis=1)
    only = np.flatnonzero((room == 1) & (grid.constraints == action).any(axis=1))
    if not len(only):
        return None
    if only[0] < grid.cells:
        return "no other digit fits that cell"
    unit, digit = divmod(int(only[0]) - grid.cells, grid.size)
    return f"{grid.unit_names[unit]} has no other place for its {SYMBOLS[digit]}"


def effects(game: Sudoku, overwritten: int) -> list[str]:
    """What else the last move did, which its reward may include."""
    notes = [f"overwrites the {SYMBOLS[overwritten - 1]}"] if overwritten else []
    if game.won:
        notes.append("completes the board")
    elif game.moves >= game.time_limit:
        notes.append(f"time-out: that was the last of its {game.time_limit:,} moves")
    elif game.lost:
        notes.append("leads to a dead end, which ends its game")
    return notes
