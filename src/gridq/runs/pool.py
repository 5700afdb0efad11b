"""Several `gridq` commands at a time, each in a process of its own."""

import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from threading import Thread, current_thread, main_thread
from typing import NamedTuple, Self


class Ended(NamedTuple):
    number: int  # its place among the commands
    status: int  # as a shell gives it: 128 plus the number of a signal that killed it


class Pool:
    """Iterate over it inside `with`, to get the commands as they end.

    Leaving the block, for whatever reason, asks those still running to stop, and waits while they
    save. Their output goes to stderr in whole lines, so they can share a terminal.
    """

    def __init__(self, commands: Sequence[Sequence[str]], at_once: int) -> None:
        self.waiting, self.at_once = deque(enumerate(commands)), at_once
        self.running: dict[int, tuple[subprocess.Popen[str], Thread]] = {}

    def __enter__(self) -> Self:
        if current_thread() is main_thread():  # so that SIGTERM, like Ctrl-C, leaves the block
            self.handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def __iter__(self) -> Iterator[Ended]:
        while self.waiting or self.running:
            if self.waiting and len(self.running) < self.at_once:
                number, words = self.waiting.popleft()
                self.running[number] = start(words)
            for number, (process, reader) in list(self.running.items()):
                if (status := process.poll()) is not None:
                    reader.join()
                    del self.running[number]
                    yield Ended(number, status if status >= 0 else 128 - status)
            time.sleep(0.05)

    def __exit__(self, *_: object) -> None:
        for process, _reader in self.running.values():
            process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))
        for process, reader in self.running.values():
            process.wait()
            reader.join()
        if current_thread() is main_thread():
            signal.signal(signal.SIGTERM, self.handler or signal.SIG_DFL)


def start(words: Sequence[str]) -> tuple[subprocess.Popen[str], Thread]:
    """Start `gridq WORDS`, and a thread that reads its output."""
    process = subprocess.Popen(
        [sys.executable, "-m", "gridq", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        # On Windows only a process in its own group can be asked to stop, and not just killed.
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )

    def read() -> None:
        assert process.stdout is not None
        with process.stdout as lines:
            for line in lines:
                sys.stderr.write(line)

    reader = Thread(target=read)
    reader.start()
    return process, reader
