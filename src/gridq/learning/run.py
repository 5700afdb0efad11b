"""A training run's housekeeping: budget, logging, validation, checkpoints and stopping.

It knows neither the game nor the algorithm, so the table and the networks share it.
"""

import signal
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import torch

from gridq import checkpoints
from gridq.errors import TrainingError
from gridq.evaluation.play import outcomes
from gridq.learning.folders import RunFolders
from gridq.learning.journal import Journal
from gridq.learning.metrics import GameMeans
from gridq.progress import ProgressBar
from gridq.protocols import Learner
from gridq.render import value_range
from gridq.seeds import derive_seed
from gridq.settings import Recipe

SAVE_SECONDS = 30
CURVES = ("train/score", "train/win_rate", "val/score", "val/win_rate")
MOST_POINTS = 2000  # per curve in a checkpoint; TensorBoard gets them all
AGREE_EVERY = 10  # steps between the processes' checks on the clock and on signals


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    moves: int = 0
    validated_steps: int = 0
    validated_seconds: float = 0.0
    best_win_rate: float = -1.0


def budget_used(recipe: Recipe, steps: int, seconds: float) -> float:
    return min(seconds / (60 * recipe.minutes) if recipe.minutes else steps / recipe.steps, 1.0)


class Run:
    """Call `start`, then `after_step` until it is `over`. Only the first process has `folders`."""

    def __init__(
        self,
        name: str,
        recipe: Recipe,
        folders: RunFolders | None,
        overridden: list[str],
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.name, self.recipe, self.folders = name, recipe, folders
        self.overridden, self.saved = overridden, saved
        self.progress = Progress(**saved["progress"]) if saved else Progress()
        self.history: dict[str, list[list[float]]] = saved["history"] if saved else {}
        # The last scalars and their move count: a resume purges that step from TensorBoard.
        self.latest: dict[str, Any] = saved["resume"]["latest"] if saved else {"moves": -1}
        self.caught = 0  # the signal that this process received
        self.stopped_by = 0  # the signal that all processes agreed to stop for
        self.journal: Journal | None = None
        self.bar: ProgressBar | None = None
        self.cleanup = ExitStack()

    @property
    def used(self) -> float:
        return budget_used(self.recipe, self.progress.steps, self.progress.seconds)

    @property
    def over(self) -> bool:
        return self.used >= 1 or bool(self.stopped_by)

    def catch_signals(self) -> None:
        """Turn Ctrl-C and SIGTERM into a request to stop after the current step."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda caught, _: setattr(self, "caught", caught))
                self.cleanup.callback(signal.signal, number, before)

    def start(self, learner: Learner) -> None:
        self.learner = learner
        self.catch_signals()
        if self.folders:
            resumed_at = self.progress.moves if self.saved else None
            self.journal = Journal(self.folders.logs, self.recipe, resumed_at)
            self.cleanup.callback(self.journal.close)
            if self.latest["moves"] == resumed_at:
                self.journal.scalars(self.latest["scalars"], self.progress.moves)
            self.bar = self.cleanup.enter_context(ProgressBar(self.name, self.used))
        self.saved = None  # it holds a second copy of the replay
        self.began = time.monotonic() - self.progress.seconds
        self.logged = (self.progress.moves, time.monotonic())
        self.save()
        if self.validation_due():  # the run was killed in the middle of one
            self.validate()
            self.save()

    def after_step(self) -> None:
        progress = self.progress
        progress.steps += 1
        if self.learner.share.step == 1 or progress.steps % AGREE_EVERY == 0:
            now = time.monotonic() - self.began
            progress.seconds, caught = self.learner.agree([now, self.caught])
            self.stopped_by = int(caught)
        if progress.steps % self.recipe.log_every == 0 or self.used >= 1:
            self.log()
        if self.validation_due():
            self.save()
            self.validate()
            self.save()
        elif self.over or progress.seconds - self.saved_at >= SAVE_SECONDS:
            self.save()
        if self.bar:
            self.bar.update(self.used, self.win_rates())

    def win_rates(self) -> str:
        return "  ".join(
            f"{label} wins {self.history[tag][-1][1]:.1%}"
            for label, tag in (("training", "train/win_rate"), ("validation", "val/win_rate"))
            if tag in self.history
        )

    def check_health(self) -> None:
        if not self.learner.healthy():
            raise TrainingError(
                f"the loss is not finite at step {self.progress.steps}; the checkpoints from "
                "before are intact. Try a lower learning.learning_rate."
            )

    def log(self) -> None:
        self.check_health()
        self.progress.moves, now = self.learner.moves(), time.monotonic()
        speed = (self.progress.moves - self.logged[0]) / max(now - self.logged[1], 1e-9)
        self.logged = (self.progress.moves, now)
        self.record(self.learner.drain() | {"train/moves_per_second": speed})

    def record(self, scalars: dict[str, float]) -> None:
        for tag in CURVES:
            if tag in scalars:
                curve = self.history.setdefault(tag, [])
                if len(curve) >= MOST_POINTS:
                    del curve[1::2]
                curve.append([self.progress.moves, scalars[tag]])
        earlier = self.latest["scalars"] if self.latest["moves"] == self.progress.moves else {}
        self.latest = {"moves": self.progress.moves, "scalars": earlier | scalars}
        if self.journal:
            self.journal.scalars(scalars, self.progress.moves)

    def validation_due(self) -> bool:
        progress, times = self.progress, self.recipe.validation.times
        then = budget_used(self.recipe, progress.validated_steps, progress.validated_seconds)
        return int(self.used * times + 1e-9) > int(then * times + 1e-9)

    def validate(self) -> None:
        progress, settings = self.progress, self.recipe.validation
        task = self.recipe.validation_task()
        agent = self.learner.agent(derive_seed("validation", progress.steps))
        means = GameMeans(["val/win_rate", "val/score"]).to(self.learner.device)
        played = list(outcomes(task, agent, range(settings.games)[self.learner.share]))
        won, score = (
            torch.tensor([game[field] for game in played], device=means.device) for field in (0, 1)
        )
        means.update(
            torch.ones_like(won, dtype=torch.bool), {"val/win_rate": won, "val/score": score}
        )
        result = {tag: round(float(value), 6) for tag, value in means.compute().items()}
        self.record(result)
        if self.journal:
            *early, latest = islice(task.replay(agent, 0), 8)
            # The frame of a finished game has no values.
            self.journal.picture(latest if value_range(latest) else early[-1], progress.moves)

        progress.validated_steps, progress.validated_seconds = progress.steps, progress.seconds
        better = result["val/win_rate"] >= progress.best_win_rate or settings.keep == "last"
        if better:
            progress.best_win_rate = result["val/win_rate"]
        if self.folders and better:
            checkpoints.save(self.contents(), self.folders.best)
        elif self.folders and self.used >= 1 and self.folders.best.exists():
            best = checkpoints.load(self.folders.best)
            checkpoints.save(best | {"history": self.history}, self.folders.best)

    def contents(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "config": self.recipe.model_dump(),
            "weights": self.learner.weights(),
            "progress": asdict(self.progress),
            "history": self.history,
        }

    def save(self) -> None:
        self.check_health()
        self.progress.moves = self.learner.moves()
        resume = self.learner.resume_state() | {
            "overridden": self.overridden,
            "latest": self.latest,
        }
        if self.folders and self.journal:
            self.journal.flush()
            checkpoints.save(self.contents() | {"resume": resume}, self.folders.last)
        self.saved_at = self.progress.seconds
