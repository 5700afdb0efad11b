"""Playing a task's boards and summing up the outcomes."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, TypeVar

import numpy as np

from gridq.config.stages import stages_of
from gridq.display.progress import ProgressBar
from gridq.errors import InputError
from gridq.evaluation.adapter import as_player
from gridq.evaluation.episodes import AT_ONCE, AT_ONCE_ON_GPU
from gridq.evaluation.statistics import score_interval, wilson_interval
from gridq.protocols import Agent, Outcome, Player, Task

Kind = TypeVar("Kind", bound=Player)


def outcomes(task: Task, agent: Agent, numbers: Sequence[int]) -> Iterator[Outcome]:
    """Each numbered board is played once and to its end, so short games are not over-counted."""
    at_once = AT_ONCE if plays_on_cpu(agent) else AT_ONCE_ON_GPU
    if getattr(agent, "remembers", False) and not getattr(task, "keeps_rows", False):
        at_once = (
            1  # a user's task may drop the rows of finished games, but a lone row cannot shift
        )
    for start in range(0, len(numbers), at_once):
        yield from task.play(agent, numbers[start : start + at_once])


def plays_on_cpu(agent: Agent) -> bool:
    network = getattr(agent, "network", None)
    weights: Iterable[Any] = network.parameters() if hasattr(network, "parameters") else ()  # type: ignore[union-attr]
    return all(weight.is_cpu for weight in weights)


@dataclass
class Result:
    """One agent on one task. It keeps a few bytes per game, for paired comparisons."""

    about: dict[str, Any]
    identity: Callable[[str], str] | None = None  # the same for boards that are one in disguise
    won: bytearray = field(default_factory=bytearray)
    scores: "array[float]" = field(default_factory=lambda: array("d"))
    sums: Counter[str] = field(default_factory=Counter)
    boards: "array[int]" = field(default_factory=lambda: array("Q"))  # hashes of boards made
    grids: "array[int]" = field(default_factory=lambda: array("Q"))  # and of their identities
    up_to: str = "symmetry"  # the disguises that `identity` sees through
    has_wins: bool = False  # whether any game has said if it was won

    def add(self, outcome: Outcome) -> None:
        self.won.append(bool(outcome.won))
        self.has_wins |= outcome.won is not None
        self.scores.append(outcome.score)
        self.sums.update(outcome.details)
        if outcome.won and outcome.board:
            self.boards.frombytes(_hash(outcome.board))
            if self.identity:
                self.grids.frombytes(_hash(self.identity(outcome.board)))

    def summary(self) -> dict[str, Any]:
        games, wins = len(self.won), sum(self.won)
        interval = score_interval(self.scores)
        rate = {"win_rate": wins / games, "win_rate_ci": list(wilson_interval(wins, games))}
        return {
            **self.about,
            "games": games,
            **({"wins": wins, **rate} if self.has_wins else {}),
            "mean_score": float(np.mean(self.scores)),
            "mean_score_ci": interval and list(interval),
            **{f"mean_{name}": float(total) / games for name, total in self.sums.items()},
            **({"different_boards": len(np.unique(self.boards))} if self.boards else {}),
            **({f"different_up_to_{self.up_to}": len(np.unique(self.grids))} if self.grids else {}),
        }


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()


def check_game(agent: Player, name: str, game: str) -> None:
    if agent.game != game:
        raise InputError(f"{name} plays {agent.game.title()}; this needs a {game.title()} agent")


def require(agent: Agent, name: str, kind: type[Kind]) -> Kind:
    """The agent as one of a game's own base class, for a command that serves that game only."""
    player = as_player(agent, game=kind.game)
    check_game(player, name, kind.game)
    if not isinstance(player, kind):
        raise InputError(f"{name} is not a {kind.__name__}")
    return player


def new_result(task: Task, agent: Player, name: str) -> Result:
    check_game(agent, name, task.game)
    about = {"agent": name, "game": task.game, **task.describe(agent)}
    about.setdefault("aid", agent.aid)
    if (training := getattr(agent, "trained_by", None)) and hasattr(task, "seen_in_training"):
        recipe, games = training
        reasons = (task.seen_in_training(stage, games) for stage in stages_of(recipe))
        about |= {"not_unseen": why} if (why := max(reasons)) else {}
    return Result(about, getattr(task, "identity", None), up_to=getattr(task, "up_to", "symmetry"))


def evaluate(task: Task, agent: Agent, games: int, name: str = "agent") -> Result:
    agent = as_player(agent, game=task.game)
    result = new_result(task, agent, name)
    wins = 0
    with ProgressBar(f"{name} on {result.about['board']}") as bar:
        for played, outcome in enumerate(outcomes(task, agent, range(games)), start=1):
            result.add(outcome)
            wins += bool(outcome.won)
            if played % AT_ONCE == 0:
                bar.update(played / games, f"wins {wins / played:.1%}" * result.has_wins)
    return result
