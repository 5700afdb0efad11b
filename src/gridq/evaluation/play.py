"""Playing a task's boards and summing up the outcomes."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, TypeVar

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.statistics import wilson_interval
from gridq.progress import ProgressBar
from gridq.protocols import Agent, Outcome, Task

AT_ONCE = 100

Kind = TypeVar("Kind", bound=Agent)


def outcomes(task: Task, agent: Agent, numbers: Sequence[int]) -> Iterator[Outcome]:
    """Each numbered board is played once and to its end, so short games are not over-counted."""
    for start in range(0, len(numbers), AT_ONCE):
        yield from task.play(agent, numbers[start : start + AT_ONCE])


@dataclass
class Result:
    """One agent on one task. It keeps a few bytes per game, for paired comparisons."""

    about: dict[str, Any]
    won: bytearray = field(default_factory=bytearray)
    sums: Counter[str] = field(default_factory=Counter)
    boards: "array[int]" = field(default_factory=lambda: array("Q"))  # hashes of boards made

    def add(self, outcome: Outcome) -> None:
        self.won.append(outcome.won)
        self.sums.update({"score": outcome.score, **outcome.details})
        if outcome.won and outcome.board:
            self.boards.frombytes(blake2b(outcome.board.encode(), digest_size=8).digest())

    def summary(self) -> dict[str, Any]:
        games, wins = len(self.won), sum(self.won)
        return {
            **self.about,
            "games": games,
            "wins": wins,
            "win_rate": wins / games,
            "win_rate_ci": list(wilson_interval(wins, games)),
            **{f"mean_{name}": total / games for name, total in self.sums.items()},
            **({"different_boards": len(np.unique(self.boards))} if self.boards else {}),
        }


def check_game(agent: Agent, name: str, game: str) -> None:
    if agent.game != game:
        raise InputError(f"{name} plays {agent.game.title()}; this needs a {game.title()} agent")


def require(agent: Agent, name: str, kind: type[Kind]) -> Kind:
    """The agent as one of a game's own base class, for a command that serves that game only."""
    check_game(agent, name, kind.game)
    assert isinstance(agent, kind)
    return agent


def evaluate(task: Task, agent: Agent, games: int, name: str = "agent") -> Result:
    check_game(agent, name, task.game)
    about = task.describe(agent)
    result = Result({"agent": name, "game": task.game, **about, "aid": agent.aid})
    wins = 0
    with ProgressBar(f"{name} on {about['board']}") as bar:
        for played, outcome in enumerate(outcomes(task, agent, range(games)), start=1):
            result.add(outcome)
            wins += outcome.won
            if played % AT_ONCE == 0:
                bar.update(played / games, f"wins {wins / played:.1%}")
    return result
