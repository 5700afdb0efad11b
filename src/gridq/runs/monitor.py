"""What a user sees of a run while it trains: the progress bar and TensorBoard."""

from contextlib import ExitStack
from itertools import islice
from typing import cast

from PIL.Image import Image

from gridq.display.progress import ProgressBar
from gridq.display.render import to_image, value_range
from gridq.evaluation.diagnosis import means
from gridq.evaluation.examining import in_training_games
from gridq.evaluation.rollout import AT_ONCE
from gridq.evaluation.validation import Trial
from gridq.protocols import Agent, Task
from gridq.runs.run import Run
from gridq.runs.tensorboard import Journal


class Monitor(ExitStack):
    """Only the first process shows anything."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.journal: Journal | None = None
        self.bar: ProgressBar | None = None

    def start(self) -> None:
        run = self.run
        if run.folders:
            self.journal = Journal(run.folders.logs, run)
            self.callback(self.journal.close)
            if run.latest["moves"] == run.progress.moves:
                self.write(run.latest["scalars"])
            self.bar = self.enter_context(ProgressBar(run.name, run.used, keep=True))

    def write(self, scalars: dict[str, float]) -> None:
        if self.journal:
            self.journal.scalars(scalars, self.run.progress.moves)

    def record(self, scalars: dict[str, float]) -> None:
        self.run.record(scalars)
        self.write(scalars)

    def picture(self, trial: Trial) -> None:
        """After a validation: the agent's values, and their bias if the task did not measure it."""
        if not self.journal:
            return
        task, agent, recipe = trial.task, trial.agent, self.run.recipe
        self.journal.picture(_values_picture(task, agent), self.run.progress.moves)
        if not hasattr(task, "examine"):
            exams = in_training_games(agent, recipe, AT_ONCE, "validation")
            if (bias := means(exam.sums() for exam in exams).get("value_bias")) is not None:
                self.record({"val/value_bias": bias})

    def tick(self) -> None:
        if self.bar:
            history = self.run.history
            rates = [
                f"{label} wins {history[tag][-1][1]:.1%}"
                for label, tag in (("training", "train/win_rate"), ("validation", "val/win_rate"))
                if tag in history
            ]
            self.bar.update(self.run.used, "  ".join(rates))


def _values_picture(task: Task, agent: Agent) -> Image:
    """The task's own, or else the agent's values a few moves into the first validation board."""
    if picture := getattr(task, "picture", None):
        return cast(Image, picture(agent))
    frames = list(islice(task.replay(agent, 0), 8))
    valued = [frame for frame in frames if value_range(frame)]  # a finished game has none
    return to_image((valued or frames)[-1])
