"""The training loop for a table, from the same parts as the Trainer's callbacks."""

import time
from typing import Any

from gridq.config.stages import locate, stages_of
from gridq.errors import Interrupted
from gridq.evaluation.validation import Scorecard, board_groups, figures, tie_seed
from gridq.protocols import PlainTraining
from gridq.runs.monitor import Monitor
from gridq.runs.saver import SAVE_SECONDS, Saver
from gridq.runs.signals import Signals
from gridq.settings import PlainRecipe


class TableLoop:
    """`weights` and `state` are those to go on from, if there are any."""

    def __init__(
        self, recipe: PlainRecipe, monitor: Monitor, signals: Signals, weights: Any, state: Any
    ) -> None:
        self.monitor, self.run, self.signals = monitor, monitor.run, signals
        self.stages, self.saver = stages_of(recipe), Saver(monitor.run)
        self.stage = self.stages[self.run.progress.stage]
        self.training: PlainTraining = self.stage.make_training(weights, state)

    def train(self) -> None:
        run, progress = self.run, self.run.progress
        self.signals.defer()
        self.monitor.start()
        self.keep()
        began = time.monotonic() - progress.seconds
        timed = progress.moves, time.monotonic()
        while run.used < 1:
            self.training.step(progress.steps, self.follow_stage())
            now = time.monotonic()
            progress.steps = progress.episodes = progress.steps + 1
            progress.seconds, progress.moves = now - began, self.training.moves
            if progress.steps % run.recipe.log_every == 0 or run.used >= 1:
                speed = (progress.moves - timed[0]) / max(now - timed[1], 1e-9)
                timed = progress.moves, now
                counts = {"train/moves_per_second": speed, "train/episodes": progress.episodes}
                self.monitor.record(self.training.drain() | counts)
            late = progress.seconds - self.saver.saved_at >= SAVE_SECONDS
            if late or self.signals.caught or run.validation_due():
                self.keep()
            self.monitor.tick()
        run.stopped_by = self.signals.caught

    def follow_stage(self) -> float:
        """Enter the stage of the coming step, and give the share of it that is over."""
        number, share = locate(self.stages, self.run.used)
        if number != self.run.progress.stage:
            self.stage, before = self.stages[number], self.training
            self.training = self.stage.make_training(before.weights(), before.resume_state())
            self.monitor.enter_stage(number)
        return share

    def keep(self) -> None:
        """Save, and then stop or validate if it is time to."""
        self.save()
        if self.signals.caught:
            raise Interrupted
        if not self.run.validation_due():
            return
        self.signals.give_up_at_once()
        games, result = self.validate()
        self.signals.defer()
        self.monitor.validated(games, result)
        self.saver.after_validation({"weights": self.training.weights()}, result["val/win_rate"])
        self.save()

    def validate(self) -> tuple[Scorecard, dict[str, float]]:
        recipe, seed = self.run.recipe, tie_seed(self.run.progress.steps)
        games = Scorecard(recipe.validation_task(), self.training.agent(seed))
        for boards in board_groups(recipe.validation.games):
            games.play(boards)
        result = figures([games.outcomes])
        if own := self.stage.on_own_boards():  # only played, as a diagnosis would be slow
            played = own.validation_task().play(games.agent, range(recipe.validation.games))
            result |= figures([played], "val-own")
        return games, result

    def save(self) -> None:
        training = self.training
        self.saver.save_last({"weights": training.weights(), "resume": training.resume_state()})
