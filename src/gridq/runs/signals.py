"""Ctrl-C and a scheduler's signals, as a request to stop where nothing is lost."""

import signal
import threading
from typing import Any

from gridq.errors import Interrupted

# SLURM warns with SIGUSR1. On Windows a sweep stops its runs with SIGBREAK.
NAMES = ("SIGINT", "SIGTERM", "SIGUSR1", "SIGBREAK")


class Signals:
    """`caught` is the signal's number. Until `defer` there is nothing to lose, so it raises."""

    def __init__(self) -> None:
        self.caught = 0
        self.before: dict[int, Any] = {}
        self.at_once = True

    def __enter__(self) -> "Signals":
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in NAMES if hasattr(signal, name)):
                self.before.setdefault(number, signal.signal(number, self.catch))
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self.before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def catch(self, number: int, _: object) -> None:
        self.caught = number
        if self.at_once:
            self.give_up_at_once()

    def give_up_at_once(self) -> None:
        """From now on a signal raises `Interrupted`, as does one that has come already."""
        self.at_once = not self.caught  # a second signal must not break the tidying up
        if self.caught:
            raise Interrupted

    def defer(self) -> None:
        """From now on a signal is only noted, for the end of the step."""
        self.at_once = False
        self.__enter__()  # Lightning has put its own handler before ours
