"""How a run is validated, in one place, so that `evaluate --as-validated` plays the same games."""

from collections.abc import Sequence
from math import ceil, inf
from statistics import fmean

from gridq.evaluation.episodes import AT_ONCE, AT_ONCE_ON_GPU, means
from gridq.protocols import Agent, Outcome, Task
from gridq.seeds import derive_seed

DIAGNOSED = ("value_bias", "regret", "q_error")


def tie_seed(steps: int) -> int:
    """For the agent that is validated after this many steps."""
    return derive_seed("validation", steps)


def board_groups(games: int, rank: int = 0, processes: int = 1, on_cpu: bool = True) -> list[range]:
    """One process's boards, in the groups played at once. All processes get as many groups."""
    mine, size = range(rank, games, processes), AT_ONCE if on_cpu else AT_ONCE_ON_GPU
    return [mine[start : start + size] for start in range(0, ceil(games / processes), size)]


def among(task: Task, numbers: Sequence[int]) -> list[int]:
    """A file may have fewer boards than a run asks for."""
    return [number for number in numbers if number < (getattr(task, "size", None) or inf)]


class Scorecard:
    """One agent's games on one task, which are played a group at a time."""

    def __init__(self, task: Task, agent: Agent) -> None:
        self.task, self.agent = task, agent
        self.outcomes: list[Outcome] = []

    def play(self, numbers: Sequence[int]) -> None:
        """If the task can measure the agent's values, each game's sums join its details."""
        if not (numbers := among(self.task, numbers)):
            return
        if measure := getattr(self.task, "episodes", None):
            for episode in measure(self.agent, numbers):
                details = episode.outcome.details | episode.sums()
                self.outcomes.append(episode.outcome._replace(details=details))
        else:
            self.outcomes += self.task.play(self.agent, numbers)


def figures(shares: list[list[Outcome]], prefix: str = "val") -> dict[str, float]:
    """The tags for all processes' games."""
    played = [game for share in shares for game in share]
    found = {
        "win_rate": fmean(bool(game.won) for game in played),
        "score": fmean(game.score for game in played),
    }
    if all(game.won is None for game in played):
        del found["win_rate"]
    if "cells_filled" in played[0].details:
        found["cells_filled"] = fmean(game.details["cells_filled"] for game in played)
    if prefix == "val" and "games" in played[0].details:
        diagnosed = means(game.details for game in played)
        found |= {key: diagnosed[key] for key in DIAGNOSED if key in diagnosed}
    return {f"{prefix}/{key}": round(figure, 6) for key, figure in found.items()}
