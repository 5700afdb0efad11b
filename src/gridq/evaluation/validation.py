"""How a run is validated, in one place, so that `evaluate --as-validated` plays the same games."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from gridq.errors import Interrupted
from gridq.evaluation.rollout import AT_ONCE, AT_ONCE_ON_GPU
from gridq.protocols import Agent, Outcome, Task
from gridq.seeds import derive_seed


def tie_seed(steps: int) -> int:
    """For the agent that is validated after this many steps."""
    return derive_seed("validation", steps)


def board_groups(games: int, rank: int = 0, processes: int = 1, on_cpu: bool = True) -> list[range]:
    """One process's boards, in the groups played at once. All processes get as many groups."""
    mine, size = range(rank, games, processes), AT_ONCE if on_cpu else AT_ONCE_ON_GPU
    return [mine[start : start + size] for start in range(0, ceil(games / processes), size)]


class Trial:
    """One agent's games on one task. A signal handler may abandon them at any moment."""

    def __init__(self, task: Task, agent: Agent) -> None:
        self.task, self.agent = task, agent
        self.played: list[Outcome] = []
        self.playing = self.abandoned = False

    def play(self, numbers: Sequence[int]) -> None:
        try:
            self.playing = True
            if numbers and not self.abandoned:
                self.played += self.task.play(self.agent, numbers)
            self.playing = False
        except Interrupted:
            pass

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
    return {
        f"{prefix}/win_rate": round(fmean(bool(game.won) for game in played), 6),
        f"{prefix}/score": round(fmean(game.score for game in played), 6),
    }
