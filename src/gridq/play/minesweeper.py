"""The page's Minesweeper: a player's turns, an agent's thoughts, and the analysis of a position."""

from typing import Annotated, Any, Literal

import numpy as np
from flask import Blueprint
from pydantic import Field

from gridq.errors import InputError
from gridq.minesweeper.agents import TableAgent, checked
from gridq.minesweeper.hints.wording import hint, read_position
from gridq.minesweeper.rules import HIDDEN, Board, FirstClick, Minesweeper
from gridq.minesweeper.tabular.inspection import windows_behind
from gridq.minesweeper.task import MinesweeperTask
from gridq.play.messages import Request, Seed, numbers
from gridq.play.roster import Roster
from gridq.seeds import derive_seed

GAME, ADVISER, ESTIMATOR = "minesweeper", "minesweeper-hybrid", "minesweeper-hindsight"
MOST_SIDE = 50
MOST_TURNS = 10_000

Kind = Literal["open", "flag", "chord", "agent"]


class Sized(Request):
    rows: int = Field(ge=1, le=MOST_SIDE)
    columns: int = Field(ge=1, le=MOST_SIDE)
    mines: int = Field(ge=0, le=MOST_SIDE**2)
    first_click: FirstClick = "safe"
    seed: Seed = 0


class Game(Sized):
    turns: list[tuple[Kind, list[int]]] = Field(max_length=MOST_TURNS)


class Question(Sized):
    """All that an agent is told. The seed only breaks its ties."""

    agent: str
    view: list[Annotated[int, Field(ge=HIDDEN, le=8)]]


class Text(Request):
    text: str
    mines: Annotated[int, Field(ge=0, le=10**6)] | None = None


def api(roster: Roster) -> Blueprint:
    routes = Blueprint(GAME, __name__)

    @routes.post("/game")
    def game() -> dict[str, Any]:
        return replay(Game.read())

    @routes.post("/think")
    def think() -> dict[str, Any]:
        asked = Question.read()
        if len(asked.view) != asked.rows * asked.columns:
            raise InputError("view must have one number for each cell")
        seen = checked(np.reshape(asked.view, (1, asked.rows, asked.columns)), asked.mines)
        seed = derive_seed("play", asked.seed, asked.view.count(HIDDEN))
        with roster.borrow(GAME, asked.agent, seed) as agent:
            plan = agent.plan_under(*seen, asked.first_click)[0]
            answer = {"plan": plan, "values": numbers(agent.values(*seen)), "aid": agent.aid}
            if isinstance(agent, TableAgent):
                answer["windows"] = windows_behind(
                    agent.table, asked.view, asked.rows, asked.columns
                )
        return answer

    @routes.post("/read")
    def read() -> dict[str, Any]:
        return position(Text.read())

    @routes.post("/hint")
    def analyse() -> dict[str, Any]:
        asked = Text.read()
        position(asked)
        with roster.borrow(GAME, ADVISER) as agent, roster.borrow(GAME, ESTIMATOR) as estimator:
            return {"agent": ADVISER} | hint(asked.text, asked.mines, agent, estimator)

    return routes


def replay(asked: Game) -> dict[str, Any]:
    """The game after its turns, on the board that `watch` plays with this seed."""
    board = Board(asked.rows, asked.columns, asked.mines, asked.first_click)
    game = MinesweeperTask(board, "test", asked.seed).new_game(0)
    flags: set[int] = set()
    counted, hit = 0, None
    for number, (kind, cells) in enumerate(asked.turns, start=1):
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
    return {
        "view": game.view,
        "flags": sorted(cell for cell in flags if game.view[cell] == HIDDEN),
        "turns": counted,  # any later ones did nothing, so undo should not stop at them
        "won": game.won,
        "hit": hit,
        "score": game.score,
        "mine_cells": sorted(game.mines) if game.done else [],
    }


def opened_by(kind: Kind, cell: int, game: Minesweeper, flags: set[int]) -> list[int]:
    """A flag stops the player's click, but agents do not see flags."""
    if kind == "chord":
        hidden = [each for each in game.neighbours[cell] if game.view[each] == HIDDEN]
        complete = len(flags.intersection(hidden)) == game.view[cell]
        return [each for each in hidden if complete and each not in flags]
    return [cell] if kind == "agent" or (kind == "open" and cell not in flags) else []


def position(asked: Text) -> dict[str, Any]:
    seen, total = read_position(asked.text, asked.mines, "the position")
    rows, columns = seen.board.shape
    if max(rows, columns) > MOST_SIDE:
        raise InputError(f"the page shows up to {MOST_SIDE} rows and columns; use 'gridq hint'")
    view, flags = seen.board.ravel().tolist(), np.flatnonzero(seen.flags).tolist()
    return {"rows": rows, "columns": columns, "mines": total, "view": view, "flags": flags}
