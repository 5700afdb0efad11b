"""Played Sudoku games, with the agent's values beside the returns that followed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.episodes import Episode, discount_of, returns_of, sample_of, turns
from gridq.protocols import Outcome
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.rules import SCORE, Rewards, Sudoku

VALUED_AT_ONCE = 500  # positions


class Move(NamedTuple):
    game: Sudoku
    seen: np.ndarray  # (size, size), before the move
    action: int
    reward: float


class Played(NamedTuple):
    number: int
    moves: list[Move]
    outcome: Outcome


def moves_in(agent: SudokuAgent, games: list[Sudoku]) -> Iterator[Move]:
    """Play games on one grid to their end, in one batch."""
    for rows, boards in turns(agent, games, lambda game: game.board.copy()):
        shown = [games[at] for at in rows]
        actions = agent.act(boards, np.stack([game.givens for game in shown]), games[0].grid)
        for game, seen, action in zip(shown, boards, actions.tolist(), strict=True):
            if not game.done:
                yield Move(game, seen, action, game.step(action))


def rewards_of(agent: Any) -> Rewards:
    """What its Q-values count."""
    rewards = (agent.discount is not None and agent.rewards) or SCORE
    try:
        return rewards if isinstance(rewards, Rewards) else Rewards(**rewards)
    except TypeError as error:
        names = ", ".join(vars(SCORE))
        raise InputError(f"a Sudoku agent's rewards are a dict of {names}") from error


def values_of(agent: SudokuAgent, moves: Sequence[Move]) -> Iterator[float]:
    """What the agent thought of each; NaN for one that is off the board."""
    for start in range(0, len(moves), VALUED_AT_ONCE):
        some = moves[start : start + VALUED_AT_ONCE]
        boards, givens = np.stack([x.seen for x in some]), np.stack([x.game.givens for x in some])
        for move, row in zip(some, agent.values(boards, givens, some[0].game.grid), strict=True):
            yield float(row[move.action]) if 0 <= move.action < len(row) else np.nan


def valued(agent: SudokuAgent, games: list[Played], most: int) -> list[Episode]:
    """The games, with up to `most` moves of each valued."""
    episodes, sampled, discount = [], [], discount_of(agent)
    for number, moves, outcome in games:
        episode = Episode(outcome)
        if moves and discount is not None:
            sample = sample_of(len(moves), most, number)
            returns = returns_of([move.reward for move in moves], discount)[sample]
            episode = episode._replace(returns=returns, stands_for=len(moves) / len(sample))
            sampled += [moves[at] for at in sample]
        episodes.append(episode)
    played = values_of(agent, sampled)
    return [x._replace(values=np.fromiter(played, float, len(x.returns))) for x in episodes]
