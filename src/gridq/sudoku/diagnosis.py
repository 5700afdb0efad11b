"""Sudoku games, measured move by move. The solver knows which move first left no solution."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.diagnosis import LOST_BY, Exam, Mistake, discount_of, returns_of, said
from gridq.protocols import Frame, Outcome
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import frame
from gridq.sudoku.rules import SCORE, Rewards, Sudoku

BUDGET = 200_000  # positions for each proof; a game in which one is too hard has no verdict

Values = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (N, S, S) boards, givens -> (N, actions)


class Move(NamedTuple):
    before: Sudoku
    action: int
    reward: float


def rewards_of(agent: SudokuAgent) -> Rewards:
    rewards = said(agent, "rewards") or SCORE
    try:
        return rewards if isinstance(rewards, Rewards) else Rewards(**rewards)
    except TypeError as error:
        names = ", ".join(vars(SCORE))
        raise InputError(f"a Sudoku agent's rewards are a dict of {names}") from error


def examine(
    agent: SudokuAgent,
    ask: Values,
    games: list[tuple[Sudoku, list[int], Outcome]],
    quick: bool,
) -> list[Exam]:
    """Each game is its start, its actions and its outcome. A `quick` exam values one move of
    each, and leaves the solver out."""
    discount, rewards = discount_of(agent), rewards_of(agent)
    exams, valued, rng = [], [], np.random.default_rng(0)
    for start, actions, outcome in games:
        exam = Exam(outcome)
        moves = _moves(start, actions, rewards) if discount is not None or not quick else []
        if moves and discount is not None:
            sample = rng.integers(len(moves), size=1) if quick else np.arange(len(moves))
            returns = returns_of([move.reward for move in moves], discount)[sample]
            exam = exam._replace(returns=returns, stands_for=len(moves) / len(sample))
            valued += [moves[at] for at in sample]
        exams.append(exam if quick else _judged(exam, moves, ask))
    ends = np.cumsum([len(exam.returns) for exam in exams])
    by_game = np.split(_values(ask, valued), ends[:-1])
    return [exam._replace(values=own) for exam, own in zip(exams, by_game, strict=True)]


def _moves(game: Sudoku, actions: list[int], rewards: Rewards) -> list[Move]:
    """The game again, as it was seen and paid."""
    game.rewards, moves = rewards, []
    for action in actions:
        before = copy(game)
        before.board = game.board.copy()
        moves.append(Move(before, action, game.step(action)))
    return moves


def _values(ask: Values, moves: list[Move]) -> np.ndarray:
    """(moves,) what the agent thought of each; NaN for one that is off the board."""
    found = np.full(len(moves), np.nan)
    for start in range(0, len(moves), 500):
        some = moves[start : start + 500]
        seen = (np.stack([getattr(x.before, part) for x in some]) for part in ("board", "givens"))
        for at, (move, values) in enumerate(zip(some, ask(*seen), strict=True), start):
            found[at] = values[move.action] if 0 <= move.action < len(values) else np.nan
    return found


def _judged(exam: Exam, moves: list[Move], ask: Values) -> Exam:
    exam = exam._replace(costs=dict.fromkeys(LOST_BY, 0.0))
    if exam.outcome.won:
        return exam
    exam = exam._replace(costs={**exam.costs, _lost_by(exam.outcome, moves): 1.0})
    if not (fatal := _first_fatal(moves)):
        return exam
    at, solution = fatal
    move = moves[at]
    filled = int(np.count_nonzero(move.before.board))
    *earlier, value = _values(ask, moves[max(at - 1, 0) : at + 1]).tolist()
    figures = {"cells_filled": filled, "value": value, "value_before": [np.nan, *earlier][-1]}
    return exam._replace(
        mistakes=[
            Mistake(
                (move.before.board.tobytes(), move.action), 1.0, partial(_draw, move, solution, ask)
            )
        ],
        dead_end={key: figure for key, figure in figures.items() if np.isfinite(figure)},
    )


def _lost_by(outcome: Outcome, moves: list[Move]) -> str:
    """A strict game ends at a dead end. Any other ran out of moves, by what wasted most of them."""
    if not moves or len(moves) < moves[0].before.time_limit:
        return "dead_end"
    overwriting = outcome.details["overwrites"] > outcome.details["refused_moves"]
    return "overwriting" if overwriting else "refused_moves"


def _first_fatal(moves: list[Move]) -> tuple[int, np.ndarray] | None:
    """The number of the first move that left no solution, and a (cells,) solution before it."""
    from gridq.sudoku.puzzles.solver import OutOfBudget, search, to_masks  # Numba is slow to import

    def solve(game: Sudoku, board: np.ndarray) -> np.ndarray:
        return search(to_masks(board), None, 1, game.grid, BUDGET)

    try:
        found = solve(moves[0].before, moves[0].before.board) if moves else np.zeros(0)
        for at, (game, action, _) in enumerate(moves if len(found) else ()):
            solution, (cell, below) = found[0], divmod(action, game.grid.size)
            refused = game.faults(*divmod(cell, game.grid.size), below + 1)
            if not refused and solution[cell] != below + 1:
                after = game.board.copy()
                after.flat[cell] = below + 1
                if not len(found := solve(game, after)):
                    return at, solution
    except OutOfBudget:
        pass
    return None


def _draw(move: Move, solution: np.ndarray, ask: Values) -> tuple[Frame, Frame]:
    game, size = move.before, move.before.grid.size
    cell, values = move.action // size, ask(game.board[None], game.givens[None])[0]
    sound = np.full(game.grid.actions, np.nan)
    sound[np.arange(solution.size) * size + solution - 1] = 0
    right = frame(game, sound, cell * size + int(solution[cell]) - 1)
    return (
        frame(game, values, move.action)._replace(caption="its move leaves no solution"),
        right._replace(caption="a solution that there was"),
    )
