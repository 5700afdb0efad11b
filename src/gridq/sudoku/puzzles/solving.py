"""Solving puzzles: by search alone, or with an agent that plays first. Imports no torch."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import compress, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gridq.sudoku.grid import CELLS, are_solutions, find_clash, is_solution
from gridq.sudoku.puzzles.formats import Entry
from gridq.sudoku.puzzles.solver import first_solutions
from gridq.sudoku.rules import Sudoku

if TYPE_CHECKING:
    from gridq.sudoku.agents import SudokuAgent

AT_ONCE = 100
# With search behind it, a network thinks this long at its first free move, its second, and so on.
ROUNDS = (768, 384, 192, 96)


class Answer(NamedTuple):
    entry: Entry
    status: str  # solved, several, unreadable, clash, no_solution or dead_end
    message: str
    solution: np.ndarray | None = None
    searched: bool = False


def solve(
    entries: Iterable[Entry], agent: "SudokuAgent | None", search: bool = True
) -> Iterator[Answer]:
    """One answer per entry, in order.

    The exact solver first finds each puzzle's solutions; the agent never sees them. With `search`,
    the solver's answer stands wherever the agent fails, or if there is no agent.
    """
    entries = iter(entries)
    while batch := list(islice(entries, AT_ONCE)):
        answers = _search(batch)
        if agent is not None:
            for status, player in (("solved", agent), ("several", agent.hasty())):
                chosen = [at for at, answer in enumerate(answers) if answer.status == status]
                games = _play(player, [answers[at] for at in chosen], search)
                for at, game in zip(chosen, games, strict=True):
                    answers[at] = _judge(answers[at], game, search)
        yield from answers


def _search(entries: list[Entry]) -> list[Answer]:
    puzzles = np.array([entry.board for entry in entries], np.int8).reshape(-1, CELLS)
    boards, counts = first_solutions(puzzles)
    if not are_solutions(boards, puzzles)[counts > 0].all():
        raise AssertionError(f"an answer after {entries[0].place} fails verification")
    return list(map(_answer, entries, boards.reshape(-1, 9, 9), counts.tolist()))


def _answer(entry: Entry, board: np.ndarray, count: int) -> Answer:
    if entry.problem:
        return Answer(entry, "unreadable", entry.problem)
    if count == 1:
        return Answer(entry, "solved", "", board, True)
    if count > 1:
        return Answer(entry, "several", "several solutions", board, True)
    if clash := find_clash(entry.board):
        return Answer(entry, "clash", f"the givens clash: {clash}")
    return Answer(entry, "no_solution", "no solution")


def _play(agent: "SudokuAgent", answers: list[Answer], search: bool) -> list[Sudoku]:
    """Play each puzzle. With `search` to fall back on, spend little time on hopeless games."""
    from gridq.sudoku.agents import as_agent, options_of

    agent = copy(as_agent(agent))
    longest, budgets = agent.rounds, iter(ROUNDS)
    games = [Sudoku(x.entry.board, agent.strict, time_limit=agent.time_limit) for x in answers]

    def goes_on(game: Sudoku, answer: Answer) -> bool:
        # Under strict rules a digit stays, so one that is not in the only solution has lost.
        watched = search and game.strict and answer.status == "solved"
        return not game.done and not (watched and game.board[game.board != answer.solution].any())

    while playing := list(compress(games, map(goes_on, games, answers))):
        # Long thought is much cheaper in a batch, so the games wait for each other's forced moves.
        forced = options_of(_seen(playing)[0]).forced.any(dim=1).tolist() if longest else []
        playing = list(compress(playing, forced)) or playing
        if search and longest and not any(forced):
            agent.rounds = min(longest, next(budgets, ROUNDS[-1]))
            moves = list(map(_best_moves, playing, agent.values(*_seen(playing))))
        else:
            moves = agent.act(*_seen(playing))[:, None].tolist()
        for game, actions in zip(playing, moves, strict=True):
            for action in actions:
                game.step(action)
    return games


def _seen(games: list[Sudoku]) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([game.board for game in games]), np.stack([game.givens for game in games])


def _best_moves(game: Sudoku, values: np.ndarray) -> list[int]:
    """The best of (729,) values; or each empty cell's best, if together they keep the rules."""
    values, board = np.nan_to_num(values, nan=-np.inf), game.board.ravel()
    best = values.reshape(CELLS, 9).argmax(axis=1)
    if is_solution(np.where(board, board, best + 1), board):
        return [int(9 * cell + best[cell]) for cell in np.flatnonzero(board == 0)]
    return [int(values.argmax())]


def _judge(answer: Answer, game: Sudoku, search: bool) -> Answer:
    if game.won:
        if not is_solution(game.board, answer.entry.board):
            raise AssertionError(f"{answer.entry.place}: the answer fails verification")
        return answer._replace(solution=game.board, searched=False)
    if search:
        return answer
    stuck = f"the agent got stuck with {np.count_nonzero(game.board)} of 81 cells filled"
    return Answer(answer.entry, "dead_end", "; ".join(filter(None, (stuck, answer.message))))
