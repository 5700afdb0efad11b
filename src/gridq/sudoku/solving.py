"""Solving puzzles: the agent plays first, and search finishes what it could not."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.formats import Entry
from gridq.sudoku.generator import after_forced_moves
from gridq.sudoku.grid import find_clash, is_solution
from gridq.sudoku.rules import Sudoku
from gridq.sudoku.solver import solutions
from gridq.sudoku.task import play_out

AT_ONCE = 100


class Answer(NamedTuple):
    entry: Entry
    status: str  # solved, several, unreadable, clash, no_solution or dead_end
    message: str
    solution: np.ndarray | None = None
    searched: bool = False


def solve(entries: Iterable[Entry], agent: SudokuAgent, search: bool = True) -> Iterator[Answer]:
    """One answer per entry, in order.

    The exact solver first counts each puzzle's solutions; the agent never sees them.
    """
    entries = iter(entries)
    players = {"solved": agent, "several": agent.hasty()}
    while batch := list(islice(entries, AT_ONCE)):
        answers = [_inspect(entry) for entry in batch]
        games = {
            at: Sudoku(answer.entry.board, agent.strict, time_limit=agent.time_limit)
            for at, answer in enumerate(answers)
            if answer.status in players
        }
        for status, player in players.items():
            play_out(player, [game for at, game in games.items() if answers[at].status == status])
        for at, answer in enumerate(answers):
            played = at in games
            yield _finish(answer, games[at], players[answer.status], search) if played else answer


def _inspect(entry: Entry) -> Answer:
    if entry.problem:
        return Answer(entry, "unreadable", entry.problem)
    if clash := find_clash(entry.board):
        return Answer(entry, "clash", f"the givens clash: {clash}")
    count = len(solutions(entry.board))
    if count == 0:
        return Answer(entry, "no_solution", "no solution")
    if count > 1:
        return Answer(entry, "several", "several solutions")
    return Answer(entry, "solved", "")


def _finish(answer: Answer, game: Sudoku, agent: SudokuAgent, search: bool) -> Answer:
    puzzle, board = answer.entry.board, game.board
    if not game.won and not search:
        stuck = f"the agent got stuck with {np.count_nonzero(board)} of 81 cells filled"
        message = "; ".join(filter(None, (stuck, answer.message)))
        return answer._replace(status="dead_end", message=message)
    if not game.won:
        values = agent.values(after_forced_moves(puzzle).reshape(1, 9, 9))[0]
        board = solutions(puzzle, np.nan_to_num(values, nan=-np.inf))[0]
    if not is_solution(board, puzzle):
        raise AssertionError(f"{answer.entry.place}: the answer fails verification")
    return answer._replace(solution=board, searched=not game.won)
