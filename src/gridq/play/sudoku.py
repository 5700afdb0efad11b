"""The page's Sudoku: puzzles, clashes, and an agent's values, move and reward."""

from itertools import islice
from typing import Annotated, Any

import numpy as np
from flask import Blueprint
from pydantic import Field

from gridq.errors import InputError, unknown
from gridq.play.messages import Request, Seed, numbers
from gridq.play.roster import Roster
from gridq.seeds import derive_seed
from gridq.sudoku.grid import UNITS, find_clash
from gridq.sudoku.puzzles.creating import create
from gridq.sudoku.puzzles.formats import parse_puzzles
from gridq.sudoku.puzzles.grading import LEVELS
from gridq.sudoku.rules import Sudoku, is_dead_end

GAME, MAKER = "sudoku", "sudoku-selfplay"
FAULTS = {
    "out_of_range": "the cell cannot be changed",
    "line_clash": "row or column clash",
    "box_clash": "box clash",
}

Digits = Annotated[list[Annotated[int, Field(ge=0, le=9)]], Field(min_length=81, max_length=81)]


class Order(Request):
    level: str
    seed: Seed


class Text(Request):
    text: str


class Entries(Request):
    board: Digits


class Question(Entries):
    agent: str
    givens: Digits
    moves: int = Field(ge=0, le=10**6)  # that this agent has made, towards its time limit
    seed: Seed = 0


def api(roster: Roster) -> Blueprint:
    routes = Blueprint(GAME, __name__)

    @routes.post("/new")
    def new() -> dict[str, Any]:
        asked = Order.read()
        if asked.level not in LEVELS:
            raise unknown("level", asked.level[:40], LEVELS)
        with roster.borrow(GAME, MAKER, asked.seed) as agent:
            puzzle, _ = next(create(agent, asked.level, asked.seed))
        return {"givens": puzzle.ravel().tolist()}

    @routes.post("/read")
    def read() -> dict[str, Any]:
        first, *more = islice(parse_puzzles(Text.read().text.splitlines(), "the pasted text"), 2)
        if problem := first.problem or find_clash(first.board):
            raise InputError(f"{first.place}: {problem}")
        return {"givens": first.board.ravel().tolist(), "more": bool(more)}

    @routes.post("/check")
    def check() -> dict[str, Any]:
        board = np.array(Entries.read().board, np.int8)
        digits = board[UNITS]  # (27, 9)
        repeated = ((digits[:, :, None] == digits[:, None]).sum(axis=2) > 1) & (digits > 0)
        return {
            "clashes": np.unique(UNITS[repeated]).tolist(),
            "clash": find_clash(board),
            "dead_end": is_dead_end(board.reshape(9, 9)),
        }

    @routes.post("/think")
    def think() -> dict[str, Any]:
        asked = Question.read()
        with roster.borrow(
            GAME, asked.agent, derive_seed("play", asked.seed, asked.moves)
        ) as agent:
            return next_move(agent if any(asked.givens) else agent.hasty(), asked)

    return routes


def next_move(agent: Any, asked: Question) -> dict[str, Any]:
    """The agent's values and its move, with what its rules make of that move."""
    board, givens = (np.array(x, np.int8).reshape(9, 9) for x in (asked.board, asked.givens))
    if ((givens > 0) & (givens != board)).any():
        raise InputError("the board must keep its givens")
    if clash := find_clash(board):
        raise InputError(f"an agent needs a board without a clash: {clash}")
    game = Sudoku(board, agent.strict, time_limit=agent.time_limit)
    game.givens, game.moves = givens > 0, asked.moves
    about = {"strict": agent.strict, "aid": agent.aid}
    if game.done or game.moves >= game.time_limit:
        return about | {
            "ending": "complete" if game.won else "dead end" if game.lost else "out of time"
        }

    seen = board[None], game.givens[None]
    values, action = agent.values(*seen), int(agent.act(*seen)[0])
    cell, digit = action // 9, action % 9 + 1
    refused = [FAULTS[fault] for fault in game.faults(*divmod(cell, 9), digit)]
    move = {"cell": cell, "digit": digit, "reward": game.step(action), "refused": refused}
    return about | {"values": numbers(values), "move": move}
