"""What a user sees of a run while it trains: the progress bar and TensorBoard."""

from contextlib import ExitStack
from itertools import islice

from gridq.display.progress import ProgressBar
from gridq.display.render import value_range
from gridq.evaluation.validation import Trial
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
            self.journal = Journal(run.folders.logs, run.recipe, run.progress.moves)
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
        """The agent's values a few moves into the first validation board."""
        if self.journal:
            frames = list(islice(trial.task.replay(trial.agent, 0), 8))
            valued = [frame for frame in frames if value_range(frame)]  # a finished game has none
            self.journal.picture((valued or frames)[-1], self.run.progress.moves)

    def tick(self) -> None:
        if self.bar:
            history = self.run.history
            rates = [
                f"{label} wins {history[tag][-1][1]:.1%}"
                for label, tag in (("training", "train/win_rate"), ("validation", "val/win_rate"))
                if tag in history
            ]
            self.bar.update(self.run.used, "  ".join(rates))
