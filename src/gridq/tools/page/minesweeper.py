"""The page's Minesweeper: its requests, an agent's thoughts, and the analysis of a position."""

from inspect import signature
from typing import Annotated, Any

import numpy as np
from flask import Blueprint
from pydantic import Field

from gridq.errors import InputError
from gridq.minesweeper.player import checked
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN
from gridq.minesweeper.solvers.optimal import winning_chances
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.table import QTable
from gridq.seeds import derive_seed
from gridq.tools.hints.analysis import advise
from gridq.tools.hints.formats import Seen
from gridq.tools.hints.wording import as_record, read_position, reading_warnings
from gridq.tools.page.messages import Request, numbers
from gridq.tools.page.minesweeper_turns import MOST_SIDE, TOTAL, Game, Sized, last_cost, replay
from gridq.tools.page.roster import Roster
from gridq.tools.table.inspection import chosen_window, windows_behind

GAME, ADVISER, ESTIMATOR = "minesweeper", "minesweeper-lookahead", "minesweeper-hindsight"


class Position(Sized):
    view: list[Annotated[int, Field(ge=HIDDEN, le=8)]]

    def board(self) -> np.ndarray:
        if len(self.view) != self.rows * self.columns:
            raise InputError("view must have one number for each cell")
        return np.array(self.view, np.int8).reshape(self.rows, self.columns)

    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """All that an agent is told: the (1, H, W) board and the (1,) mine total."""
        return checked(self.board()[None], self.mines)


class Question(Position):
    agent: str

    @property
    def tie_seed(self) -> int:
        return derive_seed("play", self.seed, self.view.count(HIDDEN))


class Painted(Position):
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
        with roster.borrow(GAME, asked.agent, asked.tie_seed) as agent:
            return thoughts(agent, asked)

    @routes.post("/plan")
    def plan() -> dict[str, Any]:
        """All the cells that an agent would open before it needs to look again."""
        asked = Question.read()
        with roster.borrow(GAME, asked.agent, asked.tie_seed) as agent:
            return {"cells": agent.plan_under(*asked.seen(), asked.first_click)[0]}

    @routes.post("/truth")
    def truth() -> dict[str, Any]:
        asked = Position.read()
        if not asked.has_truth:
            return {"wins": None}
        wins = winning_chances(asked.seen()[0][0], asked.mines, asked.first_click)
        return {"wins": numbers(wins)}

    @routes.post("/cost")
    def cost() -> dict[str, Any]:
        asked = Game.read()
        return last_cost(asked) if asked.has_truth else {}

    @routes.post("/read")
    def read() -> dict[str, Any]:
        asked = Text.read()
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

    @routes.post("/analyse")
    def analyse_board() -> dict[str, Any]:
        asked = Painted.read()
        board = asked.board()
        flags = np.isin(np.arange(board.size), asked.flags).reshape(board.shape)
        with roster.borrow(GAME, ADVISER) as agent, roster.borrow(GAME, ESTIMATOR) as estimator:
            found = advise(board, asked.mines, agent, estimator)
        seen = Seen(board, flags & (board == HIDDEN), None)
        return {"agent": ADVISER} | as_record(seen, asked.mines, found)

    return routes


def thoughts(agent: Any, asked: Question) -> dict[str, Any]:
    """An agent's next move, and its numbers for each cell. It may rank by its values alone."""
    seen = asked.seen()
    if isinstance(agent, TableAgent):
        answer = _table_move(agent.table, asked)
    else:
        answer = {"move": int(agent.act(*seen, asked.first_click)[0])}
    layers = {}
    for name in ("preferences", "values"):
        method = getattr(agent, name)
        knows_rule = "first_click" in signature(method).parameters
        layers[name] = method(*seen, asked.first_click) if knows_rule else method(*seen)
    if not agent.aid and np.array_equal(layers["preferences"], layers["values"], equal_nan=True):
        del layers["preferences"]
    layers |= agent.parts(*seen)
    by_rule = agent.opens_by_rule and asked.first_click == "zero" and max(asked.view) == HIDDEN
    if by_rule:  # no number has a part in that move
        layers = dict.fromkeys(layers, np.full(len(asked.view), np.nan))
    return answer | {
        "layers": {name: numbers(layer) for name, layer in layers.items()},
        "by_rule": by_rule,
        "aid": agent.aid,
        "own_rewards": agent.rewards._asdict() if agent.rewards != DEFAULT_REWARDS else None,
    }


def _table_move(table: QTable, asked: Question) -> dict[str, Any]:
    """A table's move, and each cell's window. Of the move's, it is the one that the table used."""
    choice = chosen_window(table, asked.view, asked.rows, asked.columns)
    windows = windows_behind(table, asked.view, asked.rows, asked.columns)
    windows[choice["cell"]] = choice["window"]
    return {
        "move": choice["cell"],
        "windows": windows,
        "ties": len(choice["tied"]),
        "start_value": table.start_value,
    }
