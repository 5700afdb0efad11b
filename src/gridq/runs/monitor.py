"""What a user sees of a run while it trains: the progress bar and TensorBoard."""

from contextlib import ExitStack
from itertools import islice
from typing import cast

from PIL.Image import Image

from gridq.display.progress import ProgressBar
from gridq.display.render import to_image, value_range
from gridq.evaluation.episodes import AT_ONCE, means
from gridq.evaluation.training_games import in_training_games
from gridq.evaluation.validation import Scorecard
from gridq.protocols import Agent, Task
from gridq.runs.run import Run
from gridq.runs.tensorboard import EventFile


class Monitor(ExitStack):
    """Only the first process shows anything."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.events: EventFile | None = None
        self.bar: ProgressBar | None = None

    def start(self) -> None:
        run = self.run
        if run.folders:
            self.events = EventFile(run.folders.logs, run)
            self.callback(self.events.close)
            if run.latest["moves"] == run.progress.moves:
                self.write(run.latest["scalars"])
            self.bar = self.enter_context(ProgressBar(run.name, run.used, keep=True))
        if run.recipe.stages and "train/stage" not in run.history:
            self.record({"train/stage": 1})

    def write(self, scalars: dict[str, float]) -> None:
        if self.events:
            self.events.scalars(scalars, self.run.progress.moves, self.run.progress.stage)

    def record(self, scalars: dict[str, float]) -> None:
        self.run.record(scalars)
        self.write(scalars)

    def enter_stage(self, number: int) -> None:
        if number != self.run.progress.stage:
            self.run.progress.stage = number
            self.record({"train/stage": number + 1})

    def validated(self, games: Scorecard, figures: dict[str, float]) -> None:
        """With a picture of the agent's values, and their bias if the task did not measure it."""
        self.record(figures)
        if not self.events:
            return
        task, agent, recipe = games.task, games.agent, self.run.recipe
        if hasattr(task, "replay"):
            self.events.picture(_values_picture(task, agent), self.run.progress.moves)
        if not hasattr(task, "episodes"):
            episodes = in_training_games(agent, recipe, AT_ONCE, "validation")
            if (
                bias := means(episode.sums() for episode in episodes).get("value_bias")
            ) is not None:
                self.record({"val/value_bias": bias})

    def tick(self) -> None:
        if self.bar:
            history = self.run.history
            rates = [
                f"{label} wins {history[tag][-1][1]:.1%}"
                for label, tag in (("training", "train/win_rate"), ("validation", "val/win_rate"))
                if tag in history
            ]
            if not rates and "val/score" in history:
                rates = [f"validation score {history['val/score'][-1][1]:,.4g}"]
            stages = len(self.run.recipe.stages)
            stage = [f"stage {self.run.progress.stage + 1} of {stages}"] * (stages > 1)
            self.bar.update(self.run.used, "  ".join(stage + rates))


def _values_picture(task: Task, agent: Agent) -> Image:
    """The task's own, or else the agent's values a few moves into the first validation board."""
    if picture := getattr(task, "picture", None):
        return cast(Image, picture(agent))
    frames = list(islice(task.replay(agent, 0), 8))
    valued = [frame for frame in frames if value_range(frame)]  # a finished game has none
    return to_image((valued or frames)[-1])
