"""What is known about a position, what the agent thinks of it, and its move."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.agents import as_agent
from gridq.minesweeper.player import SHORT_SIGHTED, MinesweeperAgent
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities
from gridq.minesweeper.solvers.lookahead import Guesses, Search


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


def advise(
    board: np.ndarray,
    total: int,
    agent: Any,
    estimator: Any,
    if_too_hard: Callable[[], Any] | None = None,
) -> Advice:
    """`agent` picks the move, and `estimator` gives the estimates. A solver has none where the
    count fails, so `if_too_hard` may load another estimator for that case."""
    position = Position(board)
    try:
        chances, exact = mine_probabilities(position, total), True
    except TooHardError:
        position.check_total(total)
        chances, exact = np.full(board.shape, np.nan), False
        chances.flat[list(position.known)] = list(position.known.values())
    if not position.hidden:
        raise InputError("the position has no hidden cell")
    safe, mines = chances == 0, chances == 1

    agent = as_agent(agent)
    estimator = as_agent(if_too_hard() if if_too_hard and not exact else estimator)
    boards, totals = board[None], np.array([total])
    # An estimate must never look like a proof.
    estimates = np.clip(estimated_risks(estimator, boards, totals), 1e-6, 1 - 1e-6)
    estimates = estimates.reshape(board.shape)
    if not exact:
        chances = np.where(safe | mines, chances, estimates)

    if mines.sum() == len(position.hidden):
        return Advice(exact, chances, estimates, safe, mines, None)
    guesses, untouched = None, len(position.hidden) == board.size
    if exact and not safe.any() and not untouched:
        guesses = _searched_guesses(Search(board, total))
    move = divmod(int(agent.act(boards, totals)[0]), board.shape[1])
    return Advice(exact, chances, estimates, safe, mines, move, guesses)


def estimated_risks(agent: MinesweeperAgent, boards: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(N, H * W). Minus its values stand in, unless they also count the mines of later moves."""
    if (risks := agent.parts(boards, totals).get("risk")) is not None:
        return risks.astype(float)
    values = agent.values(boards, totals).astype(float)
    return -values if (agent.discount or 0) <= SHORT_SIGHTED else np.full_like(values, np.nan)


def _searched_guesses(search: Search) -> Guesses | None:
    """None if the position is too hard for the search's own count."""
    if not search.count() or search.safe_cells():
        return None
    guesses = search.guesses()
    return None if guesses.method == "estimate" else guesses
