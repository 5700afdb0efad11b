"""The page's Sudoku: puzzles, what is wrong with a board, and an agent's values and move."""

from functools import cache, lru_cache
from itertools import islice
from typing import Annotated, Any

import numpy as np
from flask import Blueprint
from pydantic import Field

from gridq.errors import InputError, unknown
from gridq.evaluation.ties import random_argmax
from gridq.seeds import derive_seed
from gridq.sudoku.grid import NAMES, SYMBOLS, Grid, as_grid, find_clash
from gridq.sudoku.puzzles.formats import OtherSize, parse_puzzles
from gridq.sudoku.puzzles.grading import LEVELS, levels
from gridq.sudoku.task import game_for
from gridq.sudoku.wording import rule, why_refused
from gridq.tools.page import sudoku_words as words
from gridq.tools.page.messages import Request, Seed, numbers
from gridq.tools.page.roster import Roster
from gridq.tools.page.sudoku_finishing import FILLER, finish, suited_agent
from gridq.tools.puzzles.creating import create
from gridq.tools.puzzles.solving import verdict

GAME = "sudoku"
FAULTS = {
    "out_of_range": "the cell cannot be changed",
    "line_clash": "row or column clash",
    "box_clash": "box clash",
}

Digits = list[Annotated[int, Field(ge=0, le=len(SYMBOLS))]]


class OnGrid(Request):
    grid: str = "9x9"

    def named_grid(self) -> Grid:
        if self.grid not in NAMES:
            raise unknown("grid", self.grid[:40], NAMES)
        return as_grid(self.grid)

    def shaped(self, name: str) -> np.ndarray:
        """The digits of the field `name`, as (size, size)."""
        grid, digits = self.named_grid(), getattr(self, name)
        if len(digits) != grid.cells or max(digits) > grid.size:
            raise InputError(f"{name} must be {grid.cells} numbers from 0 to {grid.size}")
        return np.array(digits, np.int8).reshape(grid.shape)


class Order(OnGrid):
    level: str
    seed: Seed


class Text(OnGrid):
    text: str


class Pick(OnGrid):
    agent: str


class Entries(OnGrid):
    board: Digits


class Begun(Entries):
    givens: Digits

    def boards(self) -> tuple[np.ndarray, np.ndarray]:
        board, givens = self.shaped("board"), self.shaped("givens")
        if ((givens > 0) & (givens != board)).any():
            raise InputError("the board must keep its givens")
        return board, givens


class Progress(Begun):
    order: list[int] = Field(default=[])  # the cells, as they were filled


class Stuck(Progress):
    own: list[int]  # the cells that the player filled


class Question(Begun):
    agent: str
    moves: int = Field(ge=0, le=10**6)  # that this agent has made, towards its time limit
    seed: Seed = 0
    fatal: list[int] = Field(default=[])  # actions that Go back has ruled out
    numbers: bool = False  # also give those behind the move, unless a rule plays it


def api(roster: Roster) -> Blueprint:
    routes = Blueprint(GAME, __name__)

    @routes.post("/new")
    def new() -> dict[str, Any]:
        asked = Order.read()
        if asked.level not in LEVELS:
            raise unknown("level", asked.level[:40], LEVELS)
        grid = asked.named_grid()
        with roster.borrow(GAME, FILLER, asked.seed) as agent:
            puzzle, _ = next(create(agent, asked.level, asked.seed, grid))
        return _start(puzzle, grid)

    @routes.post("/read")
    def read() -> dict[str, Any]:
        asked = Text.read()
        grid = asked.named_grid()
        puzzles = parse_puzzles(asked.text.splitlines(), "the pasted text", grid=grid)
        try:
            first, *more = islice(puzzles, 2)
        except OtherSize as error:
            advice = f"that looks like a {error.grid} Sudoku: choose its grid above"
            raise InputError(advice) from error
        if problem := first.problem or find_clash(first.board, grid):
            raise InputError(f"{first.place}: {problem}")
        return _start(first.board, grid) | {"more": bool(more)}

    @routes.post("/check")
    def check() -> dict[str, Any]:
        asked = Entries.read()
        board, grid = asked.shaped("board"), asked.named_grid()
        digits = board.take(grid.unit_cells)  # (units, size)
        repeated = ((digits[:, :, None] == digits[:, None]).sum(axis=2) > 1) & (digits > 0)
        return {
            "clashes": np.unique(grid.unit_cells[repeated]).tolist(),
            "clash": find_clash(board, grid),
            "stuck": words.dead_end(board, grid),
        }

    @routes.post("/solutions")
    def solutions() -> dict[str, Any]:
        """The status that `gridq solve` gives the puzzle, and any digit that has spoilt it."""
        asked = Progress.read()
        (board, givens), grid = asked.boards(), asked.named_grid()
        status = _status(givens.tobytes(), grid) if givens.any() else "several"
        hopeless = status in ("no_solution", "clash")
        spoiler = None if hopeless else words.spoiler(board, givens, asked.order, grid)
        return {"puzzle": status, "spoiler": spoiler}

    @routes.post("/finish")
    def search() -> dict[str, Any]:
        asked = Stuck.read()
        return finish(*asked.boards(), asked.order, asked.own, asked.named_grid())

    @routes.post("/agent")
    def introduce() -> dict[str, Any]:
        asked = Pick.read()
        with roster.borrow(GAME, asked.agent) as agent:
            return _traits(agent, asked.named_grid())

    @routes.post("/think")
    def think() -> dict[str, Any]:
        asked = Question.read()
        seed = derive_seed("play", asked.seed, asked.moves)
        with roster.borrow(GAME, asked.agent, seed) as agent:
            return next_move(agent if any(asked.givens) else agent.hasty(), asked)

    return routes


@cache
def grids() -> list[dict[str, Any]]:
    """What the page needs to draw each named grid."""
    return [
        {
            "name": grid.name,
            "size": grid.size,
            "box": grid.box,
            "shaded": np.flatnonzero(grid.shaded).tolist(),
            "levels": levels(grid),
            "rule": rule(grid),
        }
        for grid in map(as_grid, NAMES)
    ]


def _start(givens: np.ndarray, grid: Grid) -> dict[str, Any]:
    return {"givens": givens.ravel().tolist(), "suited": suited_agent(givens, grid)}


@lru_cache(maxsize=64)
def _status(givens: bytes, grid: Grid) -> str:
    return verdict(np.frombuffer(givens, np.int8).reshape(grid.shape), grid).status


def _traits(agent: Any, grid: Grid) -> dict[str, Any]:
    try:
        agent.check_grid(grid)
    except InputError as error:  # less its advice, as the card names the agent for this board
        raise InputError(str(error).partition(";")[0]) from error
    return {"strict": agent.strict, "aid": agent.aid}


def next_move(agent: Any, asked: Question) -> dict[str, Any]:
    """The agent's move, with what its rules make of it. `values` is None if it ranks by those."""
    (board, givens), grid = asked.boards(), asked.named_grid()
    answer = _traits(agent, grid)
    if clash := find_clash(board, grid):
        raise InputError(f"an agent needs a board without a clash: {clash}")
    game = game_for(agent, board, grid)
    game.givens, game.moves = givens > 0, asked.moves
    if game.done or game.moves >= game.time_limit:
        ending = "complete" if game.won else "dead end" if game.lost else "out of time"
        return answer | {"ending": ending}

    seen = board[None], game.givens[None], grid
    action, left = int(agent.act(*seen)[0]), ~np.isin(np.arange(grid.actions), asked.fatal)
    if action in asked.fatal:
        wishes = agent.preferences(*seen)
        action = int(random_argmax(wishes, left & ~np.isnan(wishes), agent.rng)[0])
    forced = words.why_forced(game, action) if getattr(agent, "forced_by_rule", False) else None
    if asked.numbers and not forced:
        layers = agent.preferences(*seen), agent.values(*seen)
        ranks, values = (numbers(np.where(left, layer, np.nan)) for layer in layers)
        answer |= {"preferences": ranks, "values": None if values == ranks else values}

    cell, digit = action // grid.size, action % grid.size + 1
    refused = [FAULTS[fault] for fault in game.faults(*divmod(cell, grid.size), digit)]
    move = {"cell": cell, "digit": digit, "refused": refused}
    move["why"] = why_refused(game, cell, digit) if refused else None
    move["reward"] = game.step(action)
    move["notes"] = words.effects(game, 0 if refused else int(board.flat[cell]))
    move["last"] = game.moves >= game.time_limit
    return answer | {"move": move, "forced": forced}
