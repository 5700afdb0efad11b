"""Progress: a live bar at a terminal or in a notebook, and a plain line now and then in a log."""

import sys
import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from gridq.display.notebook import LiveOutput, html_text, kernel

LINE_SECONDS = 15


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class ProgressBar:
    """Shows the share done, the time left and a note such as the win rate.

    A notebook shows it only while there is work to wait for, or with `keep`, from start to end.
    """

    def __init__(self, title: str, start: float = 0.0, keep: bool = False) -> None:
        self.title, self.start, self.keep = title, start, keep
        self.began = self.shown = time.monotonic()
        self.latest = start, ""
        self.cell = LiveOutput() if kernel() else None
        self.live = sys.stderr.isatty() and not self.cell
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
        elif self.cell and self.keep:
            self._draw(*self.latest)
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        if self.live:
            self.bar.stop()
        elif self.cell and self.keep:
            self._draw(*self.latest)
        elif self.cell:
            self.cell.clear()

    def update(self, done: float, note: str = "") -> None:
        now, self.latest = time.monotonic(), (done, note)
        pause = 0.25 if self.live or self.cell else LINE_SECONDS
        if now - self.shown < pause or done <= self.start:
            return
        self.shown = now
        left = timedelta(seconds=round((now - self.began) * (1 - done) / (done - self.start)))
        self._draw(done, f"{left} left  {note}")

    def _draw(self, done: float, note: str) -> None:
        line = f"{self.title} {done:4.0%}  {note}"
        if self.live:
            self.bar.update(self.task, completed=done, note=note, refresh=True)
        elif self.cell:
            self.cell.show(f'<progress value="{done:.3f}"></progress> {html_text(line)}', line)
        else:
            say(line)
