"""A game of the page's Minesweeper, played again from its list of turns."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN, Board, FirstClick, Minesweeper
from gridq.minesweeper.solvers.optimal import in_reach, winning_chances
from gridq.minesweeper.task import MinesweeperTask
from gridq.tools.page.messages import Request, Seed

MOST_SIDE = 50
MOST_TURNS = 10_000

Kind = Literal["open", "flag", "chord", "agent"]
SIDE = f"rows and columns must be whole numbers from 1 to {MOST_SIDE}"
TOTAL = "the number of mines must be a whole number, and fit on the board"


class Sized(Request):
    rows: int = Field(ge=1, le=MOST_SIDE, description=SIDE)
    columns: int = Field(ge=1, le=MOST_SIDE, description=SIDE)
    mines: int = Field(ge=0, lt=2**63, description=TOTAL)
    first_click: FirstClick = "safe"
    seed: Seed = 0
    no_guess: bool = False

    @property
    def has_truth(self) -> bool:
        """The search takes every layout as equally likely, which on a no-guess board is wrong."""
        return in_reach(self.rows, self.columns, self.mines) and not self.no_guess


class Game(Sized):
    turns: list[tuple[Kind, list[int]]] = Field(
        max_length=MOST_TURNS, description=f"a game is a list of up to {MOST_TURNS:,} turns"
    )


def replay(
    asked: Game, before_opening: Callable[[int, list[int], int], object] = lambda *_: None
) -> dict[str, Any]:
    """The game after its turns, on the board that `watch` plays with this seed.

    `seen` is `view`, but for a losing turn that opened other cells before it hit the mine.
    `before_opening` is called with the turn's number, the view and the cell.
    """
    board = _board(asked)
    game = copy(_new_game(board, asked.seed, asked.no_guess))
    game.view = seen = game.view.copy()  # all that a move changes in place
    flags: set[int] = set()
    counted, hit = 0, None
    for number, (kind, cells) in enumerate(asked.turns, start=1):
        if not game.done:
            seen = game.view.copy()
        for cell in cells:
            if not 0 <= cell < board.cells:
                raise InputError(f"cell {cell} is not on a {board} board")
            if kind == "flag" and game.view[cell] == HIDDEN and not game.done:
                flags ^= {cell}
                counted = number
            for target in opened_by(kind, cell, game, flags):
                if game.view[target] == HIDDEN and not game.done:
                    before_opening(number, game.view, target)
                    game.step(target)
                    flags.discard(target)
                    counted, hit = number, target if game.lost else None
    seen = seen if game.lost else game.view
    return {
        "view": game.view,
        "seen": seen,
        "flags": sorted(cell for cell in flags if seen[cell] == HIDDEN),
        "turns": counted,  # any later ones did nothing, so undo should not stop at them
        "won": game.won,
        "hit": hit,
        "score": game.score,
        "mine_cells": sorted(game.mines) if game.done else [],
    }


def last_cost(asked: Game) -> dict[str, Any]:
    """The true chance of the last move that opened a cell, and the best that there was.

    Of a move that opened several cells, such as a chord, it takes the cell that cost most.
    """
    opened: list[tuple[int, list[int], int]] = []
    replay(asked, lambda number, view, cell: opened.append((number, view.copy(), cell)))
    steps = []
    for number, view, cell in opened:
        if number == opened[-1][0]:
            board = np.array(view, np.int8).reshape(asked.rows, asked.columns)
            wins = winning_chances(board, asked.mines, asked.first_click)
            by = "agent" if asked.turns[number - 1][0] == "agent" else "player"
            steps.append({"by": by, "cell": cell, "chance": wins[cell], "best": np.nanmax(wins)})
    return max(steps, key=lambda step: step["best"] - step["chance"], default={})


def _board(asked: Game) -> Board:
    rule = "safe" if asked.no_guess else asked.first_click
    try:
        return Board(asked.rows, asked.columns, asked.mines, rule)
    except InputError as error:  # in the words of the page's own settings
        room = asked.rows * asked.columns
        room -= min(3, asked.rows) * min(3, asked.columns) if rule == "zero" else 1
        holds = f"holds 1 to {room:,} mines" if room else "has no room for a mine"
        when = " when the first click opens an area" if rule == "zero" else ""
        size = f"{asked.rows}x{asked.columns}"
        raise InputError(f"that game is impossible: a board of {size} {holds}{when}") from error


@lru_cache(maxsize=32)
def _new_game(board: Board, seed: int, no_guess: bool) -> Minesweeper:
    """Kept, as every click starts from it, and a no-guess board takes many tries to find."""
    return MinesweeperTask(board, "test", seed, no_guess=no_guess).new_game(0)


def opened_by(kind: Kind, cell: int, game: Minesweeper, flags: set[int]) -> list[int]:
    """A flag stops the player's click, but agents do not see flags."""
    if kind == "chord":
        hidden = [each for each in game.neighbours[cell] if game.view[each] == HIDDEN]
        complete = len(flags.intersection(hidden)) == game.view[cell]
        return [each for each in hidden if complete and each not in flags]
    return [cell] if kind == "agent" or (kind == "open" and cell not in flags) else []
