"""The page's Minesweeper: a player's turns, an agent's thoughts, and the analysis of a position."""

from copy import copy
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from flask import Blueprint
from pydantic import Field

from gridq.errors import InputError
from gridq.minesweeper.agents import checked
from gridq.minesweeper.hints.analysis import advise
from gridq.minesweeper.hints.formats import Seen
from gridq.minesweeper.hints.wording import as_record, read_position, reading_warnings
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN, Board, FirstClick, Minesweeper
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.inspection import chosen_window, windows_behind
from gridq.minesweeper.tabular.table import QTable
from gridq.minesweeper.task import MinesweeperTask
from gridq.play.messages import Request, Seed, numbers
from gridq.play.roster import Roster
from gridq.seeds import derive_seed

GAME, ADVISER, ESTIMATOR = "minesweeper", "minesweeper-lookahead", "minesweeper-hindsight"
MOST_SIDE = 50
MOST_TURNS = 10_000

Kind = Literal["open", "flag", "chord", "agent"]
View = list[Annotated[int, Field(ge=HIDDEN, le=8)]]
SIDE = f"rows and columns must be whole numbers from 1 to {MOST_SIDE}"
TOTAL = "the number of mines must be a whole number, and fit on the board"


class Sized(Request):
    rows: int = Field(ge=1, le=MOST_SIDE, description=SIDE)
    columns: int = Field(ge=1, le=MOST_SIDE, description=SIDE)
    mines: int = Field(ge=0, lt=2**63, description=TOTAL)
    first_click: FirstClick = "safe"
    seed: Seed = 0

    def shaped(self, view: list[int]) -> np.ndarray:
        if len(view) != self.rows * self.columns:
            raise InputError("view must have one number for each cell")
        return np.array(view, np.int8).reshape(self.rows, self.columns)


class Game(Sized):
    turns: list[tuple[Kind, list[int]]] = Field(
        max_length=MOST_TURNS, description=f"a game is a list of up to {MOST_TURNS:,} turns"
    )
    no_guess: bool = False


class Question(Sized):
    """All that an agent is told. The seed only breaks its ties."""

    agent: str
    view: View


class Painted(Sized):
    view: View
    flags: list[int] = Field(default=[])


class Text(Request):
    text: str
    mines: Annotated[int, Field(ge=0, le=10**6)] | None = Field(default=None, description=TOTAL)


def api(roster: Roster) -> Blueprint:
    routes = Blueprint(GAME, __name__)

    @routes.post("/game")
    def game() -> dict[str, Any]:
        return replay(Game.read())

    @routes.post("/think")
    def think() -> dict[str, Any]:
        asked = Question.read()
        seed = derive_seed("play", asked.seed, asked.view.count(HIDDEN))
        with roster.borrow(GAME, asked.agent, seed) as agent:
            return thoughts(agent, asked)

    @routes.post("/read")
    def read() -> dict[str, Any]:
        return position(Text.read())

    @routes.post("/analyse")
    def analyse_board() -> dict[str, Any]:
        asked = Painted.read()
        board = asked.shaped(asked.view)
        flags = np.isin(np.arange(board.size), asked.flags).reshape(board.shape)
        with roster.borrow(GAME, ADVISER) as agent, roster.borrow(GAME, ESTIMATOR) as estimator:
            found = advise(board, asked.mines, agent, estimator)
        seen = Seen(board, flags & (board == HIDDEN), None)
        return {"agent": ADVISER} | as_record(seen, asked.mines, found)

    return routes


def thoughts(agent: Any, asked: Question) -> dict[str, Any]:
    """An agent's values and its next moves.

    No agent's values allow for the first-click setting. On an untouched board that setting alone
    decides the chance of a mine, which is `opening_risk`.
    """
    seen = checked(asked.shaped(asked.view)[None], asked.mines)
    if isinstance(agent, TableAgent):
        answer = _table_move(agent.table, asked)
    else:
        answer = {"plan": agent.plan_under(*seen, asked.first_click)[0]}
    if max(asked.view) == HIDDEN:
        answer["opening_risk"] = (asked.first_click == "none") * asked.mines / len(asked.view)
    return answer | {"values": numbers(agent.values(*seen)), "aid": agent.aid}


def _table_move(table: QTable, asked: Question) -> dict[str, Any]:
    """A table's move, and each cell's window. Of the move's, it is the one that the table used."""
    choice = chosen_window(table, asked.view, asked.rows, asked.columns)
    windows = windows_behind(table, asked.view, asked.rows, asked.columns)
    windows[choice["cell"]] = choice["window"]
    return {
        "plan": [choice["cell"]],
        "windows": windows,
        "ties": len(choice["tied"]),
        "start_value": round(table.start_value, 6),
        "own_rewards": None if table.rewards == DEFAULT_REWARDS else table.rewards._asdict(),
    }


def replay(asked: Game) -> dict[str, Any]:
    """The game after its turns, on the board that `watch` plays with this seed.

    `seen` is `view`, but for a losing turn that opened other cells before it hit the mine.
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


def position(asked: Text) -> dict[str, Any]:
    seen, total = read_position(asked.text, asked.mines, "the position")
    if max(seen.board.shape) > MOST_SIDE:
        raise InputError(f"the page shows up to {MOST_SIDE} rows and columns; use 'gridq hint'")
    return {
        "rows": seen.board.shape[0],
        "columns": seen.board.shape[1],
        "mines": total,
        "view": seen.board.ravel().tolist(),
        "flags": np.flatnonzero(seen.flags).tolist(),
        "warnings": reading_warnings(seen, total),
    }
