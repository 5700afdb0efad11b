"""The training loop for a table, from the same parts as the Trainer's callbacks."""

import time

from gridq.evaluation.validation import Trial, board_groups, figures, tie_seed
from gridq.protocols import PlainTraining
from gridq.runs.monitor import Monitor
from gridq.runs.run import Run
from gridq.runs.saver import SAVE_SECONDS, Saver
from gridq.runs.signals import Signals


def train_plainly(run: Run, training: PlainTraining, monitor: Monitor, signals: Signals) -> None:
    progress, saver = run.progress, Saver(run)

    def save() -> None:
        saver.save_last({"weights": training.weights(), "resume": training.resume_state()})

    def validate() -> None:
        trial = Trial(run.recipe.validation_task(), training.agent(tie_seed(progress.steps)))
        signals.defer(trial.abandon)
        for boards in board_groups(run.recipe.validation.games):
            trial.play(boards)
        signals.defer()
        run.stopped_by = signals.caught
        if result := figures([trial.outcomes()]):
            monitor.record(result)
            monitor.picture(trial)
            saver.after_validation(training.weights(), result["val/win_rate"])
            save()

    signals.defer()
    monitor.start()
    save()
    if run.validation_due():  # the run was stopped in the middle of one
        validate()
    began, timed = time.monotonic() - progress.seconds, (progress.moves, time.monotonic())
    while not run.over:
        training.step(progress.steps, run.used)
        now = time.monotonic()
        progress.steps += 1
        progress.seconds, progress.moves = now - began, training.moves
        run.stopped_by = signals.caught
        if progress.steps % run.recipe.log_every == 0 or run.used >= 1:
            speed = (progress.moves - timed[0]) / max(now - timed[1], 1e-9)
            timed = (progress.moves, now)
            monitor.record(training.drain() | {"train/moves_per_second": speed})
        if run.over or run.validation_due() or progress.seconds - saver.saved_at >= SAVE_SECONDS:
            save()
        if run.validation_due():
            validate()
        monitor.tick()
