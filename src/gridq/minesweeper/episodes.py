"""Played Minesweeper games, with the agent's values beside the returns that followed."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gridq.evaluation.episodes import Episode, discount_of, returns_of, sample_of
from gridq.minesweeper.player import MinesweeperAgent
from gridq.minesweeper.rules import DEFAULT_REWARDS, Board, Minesweeper, Rewards
from gridq.protocols import Outcome


class Move(NamedTuple):
    seen: np.ndarray  # (H, W), before the click
    cell: int


class Played(NamedTuple):
    start: Minesweeper  # as it was dealt
    clicks: list[int]
    rewards: list[float]
    outcome: Outcome

    def moves(self, numbers: Sequence[int] | np.ndarray) -> Iterator[Move]:
        """Those with these rising `numbers`. Playing them again is cheaper than keeping all."""
        game, clicks, done = restarted(self.start), iter(self.clicks), 0
        for number in numbers:
            for cell in islice(clicks, number - done):
                game.step(cell)
            done, seen = number, np.array(game.view, np.int8)
            yield Move(seen.reshape(game.board.rows, game.board.columns), self.clicks[number])


def restarted(start: Minesweeper, rewards: Rewards = DEFAULT_REWARDS) -> Minesweeper:
    """A copy that can be played without changing `start`."""
    game = copy(start)
    game.view, game.rewards = list(start.view), rewards
    return game


def rewards_of(agent: Any) -> Rewards:
    """What its Q-values count."""
    rewards = (agent.discount is not None and agent.rewards) or DEFAULT_REWARDS
    return rewards if isinstance(rewards, Rewards) else Rewards.parse(rewards)


def learns_to_win(agent: MinesweeperAgent) -> bool:
    """Whether its true Q is the chance of winning, scaled from a mine's reward to a win's."""
    rewards = rewards_of(agent)
    return discount_of(agent) == 1 and not rewards.safe and rewards.win > rewards.mine


def values_of(agent: MinesweeperAgent, boards: Sequence[np.ndarray], board: Board) -> np.ndarray:
    """(N, H * W) for N (H, W) positions, of which equal ones are asked about once."""
    distinct = {seen.tobytes(): seen for seen in boards}
    values = agent.values(np.stack(list(distinct.values())), board.mines, board.first_click)
    rows = dict(zip(distinct, values, strict=True))
    return np.array([rows[seen.tobytes()] for seen in boards], float)


def valued(
    agent: MinesweeperAgent,
    games: dict[int, Played],
    most: int,
    true_q: Callable[[Move], float] | None = None,
) -> list[Episode]:
    """The games, given by their numbers, with up to `most` moves of each valued."""
    if (discount := discount_of(agent)) is None:
        return [Episode(game.outcome) for game in games.values()]
    episodes, moves = [], []
    for number, game in games.items():
        sample = sample_of(len(game.clicks), most, number)
        moves += (own := list(game.moves(sample)))
        episode = Episode(
            game.outcome,
            returns=returns_of(game.rewards, discount)[sample],
            truths=np.array(list(map(true_q, own))) if true_q else None,
            stands_for=len(game.clicks) / len(sample),
        )
        episodes.append(episode)
    rows = values_of(agent, [move.seen for move in moves], game.start.board)
    played = (row[move.cell] for row, move in zip(rows, moves, strict=True))
    return [x._replace(values=np.fromiter(played, float, len(x.returns))) for x in episodes]
