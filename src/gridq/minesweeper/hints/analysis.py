"""What is known about a position, what the agent thinks of it, and its move."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.agents import as_agent
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.solvers.exact import SECONDS, Position, TooHardError, mine_probabilities
from gridq.minesweeper.solvers.lookahead import Guesses, LookaheadAgent, Search


@dataclass(frozen=True)
class Advice:
    """Every array is (H, W). Chances are NaN on open cells."""

    exact: bool  # if not, `chances` are the estimates, apart from the proven cells
    chances: np.ndarray
    estimates: np.ndarray
    safe: np.ndarray  # proven
    mines: np.ndarray  # proven
    move: tuple[int, int] | None  # None when every hidden cell is a mine
    guesses: Guesses | None = None  # the search's candidates, where a guess must be made
    searched: bool = False  # the agent chose among those


def advise(
    board: np.ndarray,
    total: int,
    agent: Any,
    estimator: Any,
    seconds: float = SECONDS,
) -> Advice:
    """`agent` picks the move and `estimator`, which must not be a solver, gives the estimates."""
    agent, estimator = as_agent(agent), as_agent(estimator)
    position = Position(board)
    try:
        chances, exact = mine_probabilities(position, total, seconds), True
    except TooHardError:
        position.check_total(total)
        chances, exact = np.full(board.shape, np.nan), False
        chances.flat[list(position.known)] = list(position.known.values())
    if not position.hidden:
        raise InputError("the position has no hidden cell")
    safe, mines = chances == 0, chances == 1

    boards, totals = board[None], np.array([total])
    # An estimate must never look like a proof.
    estimates = np.clip(-estimator.values(boards, totals).astype(float), 1e-6, 1 - 1e-6)
    estimates = estimates.reshape(board.shape)
    if not exact:
        chances = np.where(safe | mines, chances, estimates)

    if mines.sum() == len(position.hidden):
        return Advice(exact, chances, estimates, safe, mines, None)
    guesses, untouched = None, len(position.hidden) == board.size
    if exact and not safe.any() and not untouched:
        guesses = _searched_guesses(Search(board, total))

    if not isinstance(agent, ExactAgent):
        cell = agent.act(boards, totals)[0]
    elif safe.any():
        cell = safe.argmax()
    elif isinstance(agent, LookaheadAgent) and guesses:
        cell = guesses.cells[agent.pick(boards, totals, [guesses])[0]]
    else:  # with the chances at hand, so that a slow count is not made twice
        cell = agent.guess(boards, totals, chances.reshape(1, -1))[0]
    move = divmod(int(cell), board.shape[1])
    searched = isinstance(agent, LookaheadAgent)
    return Advice(exact, chances, estimates, safe, mines, move, guesses, searched)


def _searched_guesses(search: Search) -> Guesses | None:
    """None if the position is too hard for the search's own count."""
    if not search.count() or search.safe_cells():
        return None
    guesses = search.guesses()
    return None if guesses.method == "estimate" else guesses
