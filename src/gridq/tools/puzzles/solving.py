"""Solving puzzles: by search alone, or with an agent that plays first. Imports no torch."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import compress, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gridq.sudoku.grid import Grid, are_solutions, as_grid, find_clash, grid_of, is_solution
from gridq.sudoku.puzzles.formats import Entry
from gridq.sudoku.puzzles.generator import after_forced_moves
from gridq.sudoku.puzzles.solver import BUDGET, OUT_OF_BUDGET, first_solutions
from gridq.sudoku.rules import Sudoku

if TYPE_CHECKING:
    from gridq.sudoku.agents import SudokuAgent

AT_ONCE = 100
# With search behind it, a network thinks this long at its first free move, its second, and so on.
ROUNDS = (768, 384, 192, 96)
ONE_OF_SOME = "there may be other solutions"


class Answer(NamedTuple):
    entry: Entry
    status: str  # solved, several, unreadable, clash, no_solution, out_of_budget or dead_end
    message: str
    solution: np.ndarray | None = None
    searched: bool = False


def verdict(board: np.ndarray, grid: Grid | str | None = None, budget: int = BUDGET) -> Answer:
    """What the solver alone says of one (size, size) board, in the words of `gridq solve`."""
    return _search([Entry("the board", np.asarray(board))], grid_of(board, grid), budget)[0]


def by_forced_moves(entry: Entry, grid: Grid) -> Answer | None:
    """The answer, if each move on the way to it is forced."""
    if entry.problem or find_clash(entry.board, grid):
        return None
    board = after_forced_moves(entry.board.ravel(), grid).reshape(grid.shape)
    return Answer(entry, "solved", "", board) if is_solution(board, entry.board, grid) else None


def solve(
    entries: Iterable[Entry],
    agent: "SudokuAgent | None",
    search: bool = True,
    grid: Grid | str | None = None,
    budget: int = BUDGET,
) -> Iterator[Answer]:
    """One answer per entry, in order.

    The exact solver first finds each puzzle's solutions; the agent never sees them. With `search`,
    the solver's answer stands wherever the agent fails, or if there is no agent. `budget` is the
    most positions that the solver looks at for one puzzle.
    """
    entries, grid = iter(entries), as_grid(grid)
    at_once = AT_ONCE if grid.size <= 9 else 1  # a large puzzle can keep the others waiting
    while batch := list(islice(entries, at_once)):
        answers = _search(batch, grid, budget)
        if agent is not None:
            players = {"solved": agent, "out_of_budget": agent, "several": agent.hasty()}
            for status, player in players.items():
                chosen = [at for at, answer in enumerate(answers) if answer.status == status]
                games = _play(player, [answers[at] for at in chosen], search, grid)
                for at, game in zip(chosen, games, strict=True):
                    answers[at] = _judge(answers[at], game, search)
        yield from answers


def _search(entries: list[Entry], grid: Grid, budget: int) -> list[Answer]:
    readable = [entry.board for entry in entries if not entry.problem]
    puzzles = np.array(readable, np.int8).reshape(len(readable), grid.cells)
    boards, counts = first_solutions(puzzles, grid, budget)
    if not are_solutions(boards, puzzles, grid)[boards[:, 0] > 0].all():
        raise AssertionError(f"an answer after {entries[0].place} fails verification")
    found = zip(boards.reshape(-1, *grid.shape), counts.tolist(), strict=True)
    return [
        Answer(entry, "unreadable", entry.problem)
        if entry.problem
        else _answer(entry, *next(found), grid, budget)
        for entry in entries
    ]


def _answer(entry: Entry, board: np.ndarray, count: int, grid: Grid, budget: int) -> Answer:
    if count == 1:
        return Answer(entry, "solved", "", board, True)
    if count > 1:
        return Answer(entry, "several", "several solutions", board, True)
    if count == OUT_OF_BUDGET:
        gave_up = f"the search gave up after {budget:,} positions"
        if board.any():
            return Answer(entry, "out_of_budget", f"{ONE_OF_SOME}: {gave_up}", board, True)
        return Answer(entry, "out_of_budget", f"{gave_up}; there may be a solution")
    if clash := find_clash(entry.board, grid):
        return Answer(entry, "clash", f"the givens clash: {clash}")
    return Answer(entry, "no_solution", "no solution")


def _play(agent: "SudokuAgent", answers: list[Answer], search: bool, grid: Grid) -> list[Sudoku]:
    """Play each puzzle. With `search` to fall back on, spend little time on hopeless games."""
    from gridq.sudoku.agents import as_agent, options_of
    from gridq.sudoku.task import game_for, play_out

    agent = copy(as_agent(agent))
    longest, budgets = agent.rounds, iter(ROUNDS)
    games = [game_for(agent, answer.entry.board, grid) for answer in answers]
    if getattr(agent, "remembers", False):  # so no game may leave the batch early
        play_out(agent, games)

    def goes_on(game: Sudoku, answer: Answer) -> bool:
        # Under strict rules a digit stays, so one that is not in the only solution has lost.
        watched = search and game.strict and answer.status == "solved"
        return not game.done and not (watched and game.board[game.board != answer.solution].any())

    while playing := list(compress(games, map(goes_on, games, answers))):
        # Long thought is much cheaper in a batch, so the games wait for each other's forced moves.
        forced = options_of(_seen(playing)[0], grid).forced.any(dim=1).tolist() if longest else []
        playing = list(compress(playing, forced)) or playing
        if search and longest and not any(forced):
            agent.rounds = min(longest, next(budgets, ROUNDS[-1]))
            moves = list(map(_best_moves, playing, agent.values(*_seen(playing), grid)))
        else:
            moves = agent.act(*_seen(playing), grid)[:, None].tolist()
        for game, actions in zip(playing, moves, strict=True):
            for action in actions:
                game.step(action)
    return games


def _seen(games: list[Sudoku]) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([game.board for game in games]), np.stack([game.givens for game in games])


def _best_moves(game: Sudoku, values: np.ndarray) -> list[int]:
    """The best of (actions,) values; or each empty cell's best, if together they keep the rules."""
    values, board = np.nan_to_num(values, nan=-np.inf), game.board.ravel()
    best = values.reshape(game.grid.cells, -1).argmax(axis=1)
    if is_solution(np.where(board, board, best + 1), board, game.grid):
        return [int(game.grid.size * cell + best[cell]) for cell in np.flatnonzero(board == 0)]
    return [int(values.argmax())]


def _judge(answer: Answer, game: Sudoku, search: bool) -> Answer:
    if game.won:
        if not is_solution(game.board, answer.entry.board, game.grid):
            raise AssertionError(f"{answer.entry.place}: the answer fails verification")
        message = ONE_OF_SOME if answer.status == "out_of_budget" else answer.message
        return answer._replace(message=message, solution=game.board, searched=False)
    if search:
        return answer
    filled = np.count_nonzero(game.board)
    stuck = f"the agent got stuck with {filled} of {game.grid.cells} cells filled"
    return Answer(answer.entry, "dead_end", "; ".join(filter(None, (stuck, answer.message))))
