"""Progress on stderr: a live bar at a terminal, a plain line now and then in a log."""

import sys
import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

LINE_SECONDS = 15


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class ProgressBar:
    """Shows the share done, the time left and a note such as the win rate."""

    def __init__(self, title: str, start: float = 0.0) -> None:
        self.title, self.start = title, start
        self.began = self.shown = time.monotonic()
        self.live = sys.stderr.isatty()
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        )
        self.task = self.bar.add_task(title, total=1.0, note="")

    def __enter__(self) -> "ProgressBar":
        if self.live:
            self.bar.start()
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        if self.live:
            self.bar.stop()

    def update(self, done: float, note: str = "") -> None:
        now = time.monotonic()
        if now - self.shown < (0.25 if self.live else LINE_SECONDS) or done <= self.start:
            return
        self.shown = now
        left = timedelta(seconds=round((now - self.began) * (1 - done) / (done - self.start)))
        note = f"{left} left  {note}"
        if self.live:
            self.bar.update(self.task, completed=done, note=note, refresh=True)
        else:
            say(f"{self.title} {done:4.0%}  {note}")
