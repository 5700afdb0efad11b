"""How a run is validated, in one place, so that `evaluate --as-validated` plays the same games."""

from collections.abc import Sequence
from math import ceil, inf
from statistics import fmean

from gridq.errors import Interrupted
from gridq.evaluation.diagnosis import means
from gridq.evaluation.rollout import AT_ONCE, AT_ONCE_ON_GPU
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


class Trial:
    """One agent's games on one task. A signal handler may abandon them at any moment."""

    def __init__(self, task: Task, agent: Agent) -> None:
        self.task, self.agent = task, agent
        self.played: list[Outcome] = []
        self.playing = self.abandoned = False

    def play(self, numbers: Sequence[int]) -> None:
        try:
            self.playing = True
            if (numbers := among(self.task, numbers)) and not self.abandoned:
                self.played += self.measured(numbers)
            self.playing = False
        except Interrupted:
            pass

    def measured(self, numbers: Sequence[int]) -> list[Outcome]:
        """The games' outcomes, with the sums of a quick exam for details if the task has one."""
        if not (examine := getattr(self.task, "examine", None)):
            return [game._replace(details={}) for game in self.task.play(self.agent, numbers)]
        exams = examine(self.agent, numbers, quick=True)
        return [exam.outcome._replace(details=exam.sums()) for exam in exams]

    def abandon(self) -> None:
        self.abandoned = True
        if self.playing:
            self.playing = False
            raise Interrupted

    def outcomes(self) -> list[Outcome] | None:
        return None if self.abandoned else self.played


def figures(shares: list[list[Outcome] | None], prefix: str = "val") -> dict[str, float]:
    """The tags for all processes' games; none if one of them abandoned its own."""
    played = [game for share in shares for game in share or ()]
    if None in shares or not played:
        return {}
    found = {
        "win_rate": fmean(bool(game.won) for game in played),
        "score": fmean(game.score for game in played),
    }
    if prefix == "val":
        diagnosed = means(game.details for game in played)
        found |= {key: diagnosed[key] for key in DIAGNOSED if key in diagnosed}
    return {f"{prefix}/{key}": round(figure, 6) for key, figure in found.items()}
