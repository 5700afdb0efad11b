"""An agent from a file, in a process of its own, so that nothing it does can end a comparison.

The games stay in this process, and a stand-in passes each call on. This guards against mistakes.
It is no security sandbox: the agent's code can do whatever the user can.
"""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterable
from inspect import Signature
from pathlib import Path
from threading import Timer
from types import ModuleType, SimpleNamespace
from typing import Any, Self
from unittest.mock import patch

from gridq.tools.marking import worker
from gridq.tools.marking.worker import AgentError

SLOW_IMPORTS = ("torch", "lightning")


class Isolation:
    """Runs one agent at a time, so that memory does not grow with their number.

    An agent's turn begins at its first call after a `reseed`, or after another agent's call. Each
    turn has a new process, and `seconds` in all to load the agent and to answer.
    """

    def __init__(self, seconds: float, files: Iterable[Path] = ()) -> None:
        self.seconds = seconds
        self.turn: _Turn | None = None
        forks = "forkserver" in multiprocessing.get_all_start_methods()
        self.context: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
        if forks:  # an import that takes seconds is then made once, and not once for each agent
            folders = {file.parent for file in files}
            beside = [x for folder in folders for x in folder.glob("*.py") if x.is_file()]
            code = [x.read_bytes() for x in beside if os.access(x, os.R_OK)]
            wanted = [name for name in SLOW_IMPORTS if any(name.encode() in x for x in code)]
            self.context.set_forkserver_preload([worker.__name__, *wanted])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end_turn()

    def end_turn(self) -> None:
        if self.turn:
            self.turn.close()
        self.turn = None

    def stand_in(self, source: str) -> Any:
        """An object with the attributes and methods of the agent `FILE.py:CLASS`."""
        seeds: list[int] = []

        def ask(method: str, *arguments: Any, **named: Any) -> Any:
            if not (self.turn and self.turn.owner is ask):
                self.end_turn()
                self.turn = _Turn(ask, self.context, source, self.seconds)
                for seed in seeds:
                    self.turn.ask("reseed", seed)
            return self.turn.ask(method, *arguments, **named)

        def reseed(seed: int) -> None:
            self.end_turn()
            seeds[:] = [seed]

        def passing_on(method: str, takes: Signature) -> Callable[..., Any]:
            def call(*arguments: Any, **named: Any) -> Any:
                return ask(method, *arguments, **named)

            call.__signature__ = takes  # type: ignore[attr-defined]
            return call

        name, attributes, methods = ask("describe")
        self.end_turn()
        calls = {method: passing_on(method, takes) for method, takes in methods.items()}
        # It has the class's name, for the messages of the checks on its answers.
        return type(name, (SimpleNamespace,), {})(**attributes, **calls, reseed=reseed)


class _Turn:
    """One process, and the time that is left to it."""

    def __init__(self, owner: object, context: Any, source: str, seconds: float) -> None:
        self.owner, self.seconds, self.left = owner, seconds, seconds
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=worker.serve, args=(theirs, source))
        # The user's script is hidden, or the new process would run it again, `compare` and all.
        # So is the user's folder, where a random.py would be taken for Python's own.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            with patch.dict(os.environ, PYTHONSAFEPATH="1"):
                self.process.start()
        finally:
            sys.modules["__main__"] = script
        theirs.close()
        self.pipe.recv()  # the clock starts only now, as the slow imports are not its doing

    def ask(self, method: str, /, *arguments: Any, **named: Any) -> Any:
        began, alarm = time.monotonic(), Timer(self.left, self.kill)
        alarm.start()
        try:
            self.pipe.send((method, arguments, named))
            answer = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()  # the alarm still bounds this wait
            answer = AgentError(f"its process ended with status {self.process.exitcode}")
        finally:
            alarm.cancel()
        self.left -= time.monotonic() - began
        if self.left <= 0:
            raise AgentError(f"it took more than the {self.seconds:g} seconds of --time-limit")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> None:
        worker.kill_group(self.process.pid)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.join()
        self.pipe.close()
