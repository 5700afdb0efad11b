"""When and what a run saves: `last.ckpt` to resume from, and `best.ckpt` to play."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from gridq import checkpoints
from gridq._support.folders import RunFolders
from gridq.display.progress import say
from gridq.errors import InputError, TrainingError
from gridq.runs.claim import stamp_of
from gridq.runs.run import Run

SAVE_SECONDS = 30


class Saver:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.saved_at = run.progress.seconds
        self.best: dict[str, Any] | None = None  # what `best.ckpt` holds, in case it goes
        self.written: tuple[int, ...] | None = None  # the stamp of our `last.ckpt`

    def save_last(self, parts: dict[str, Any]) -> None:
        """`parts` has the state to `resume` from, and the `weights` or Lightning's own."""
        run = self.run
        if run.folders:
            self.mend_folder(run.folders)
            resume = parts["resume"] | {"overridden": run.overridden, "latest": run.latest}
            contents = parts | run.contents() | {"resume": resume}
            checkpoints.save(contents, run.folders.last)
            run.has_saved, self.written = True, stamp_of(run.folders.last)
        self.saved_at = run.progress.seconds

    def after_validation(self, agent: dict[str, Any], win_rate: float) -> None:
        """`agent` has the `weights` that played."""
        run = self.run
        keep = run.validated(win_rate)
        if not run.folders:
            return
        self.mend_folder(run.folders)
        if keep:
            self.best = deepcopy(agent | run.contents())
            checkpoints.save(self.best, run.folders.best)
        elif run.used >= 1 and self.best:  # an earlier agent, with the whole curves
            checkpoints.save(self.best | {"history": run.history}, run.folders.best)

    def mend_folder(self, folders: RunFolders) -> None:
        """If the folder was moved or deleted, make it again, so that the run's work is kept."""
        claim = self.run.claim
        if claim and claim.lost:
            taken = f"{folders.checkpoints} was moved or deleted, and another run now has its name"
            folders.checkpoints.mkdir(parents=True, exist_ok=True)
            claim.release()
            try:
                claim.take()
            except InputError as error:
                raise TrainingError(taken) from error
            if stamp_of(folders.last) not in (None, self.written):
                raise TrainingError(taken)
            say(f"Warning: {folders.checkpoints} was moved or deleted. The run has made it again.")
        if self.best is None and folders.best.exists():
            with suppress(InputError):  # the next best agent will replace a damaged one
                self.best = checkpoints.load(folders.best)
        elif self.best and not folders.best.exists():
            checkpoints.save(self.best, folders.best)
