"""An agent from a file, in a process of its own, so that nothing it does can end a comparison.

The games stay in this process, and a stand-in passes each call on. This guards against mistakes.
It is no security sandbox: the agent's code can do whatever the user can.
"""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from inspect import Parameter, Signature, signature
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread, Timer
from types import ModuleType, SimpleNamespace
from typing import Any, Self

import numpy as np

from gridq._support.user_code import user_agent
from gridq.errors import InputError

ATTRIBUTES = ("name", "game", "aid", "strict", "time_limit", "discount", "rewards")
METHODS = ("act", "values", "preferences", "parts")
SLOW_IMPORTS = ("torch", "lightning")


class AgentError(Exception):
    """An agent from a file failed. The message is one line that says how."""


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
            code = [file.read_bytes() for file in files]
            wanted = [name for name in SLOW_IMPORTS if any(name.encode() in x for x in code)]
            self.context.set_forkserver_preload([__name__, *wanted])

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
        self.process = context.Process(target=_serve, args=(theirs, source))
        # Hidden, or the new process would run the user's script again, `compare` and all.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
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
        _kill_group(self.process.pid)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.join()
        self.pipe.close()


def _kill_group(leader: int) -> None:
    with suppress(AttributeError, OSError):  # Windows has no groups, or this one is empty
        os.killpg(leader, signal.SIGKILL)


# The rest runs in the agent's process.


def _serve(pipe: Connection, source: str) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # a group of its own, so that whatever it starts ends with it
    Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(2, 1)  # stdout is for results alone
    sys.stdout = sys.stderr
    pipe.send("ready")
    agent = None
    with suppress(EOFError):
        while True:
            method, arguments, named = pipe.recv()
            try:
                agent = user_agent(source) if agent is None else agent
                pipe.send(_answer(agent, method, arguments, named))
            except BaseException as error:
                unwritten = isinstance(error, NotImplementedError) and method in METHODS[1:]
                pipe.send(NotImplementedError() if unwritten else AgentError(_told(error, source)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _kill_group(os.getpid())
    os._exit(1)


def _answer(agent: Any, method: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Only plain data goes back, as the other process knows none of the agent's classes."""
    if method == "describe":
        attributes = {x: getattr(agent, x) for x in ATTRIBUTES if hasattr(agent, x)}
        methods = {x: getattr(agent, x) for x in METHODS if callable(getattr(agent, x, None))}
        return (
            type(agent).__name__,
            {name: x if _is_plain(x) else str(x) for name, x in attributes.items()},
            {name: _plain_signature(x) for name, x in methods.items()},
        )
    if method == "reseed":
        if hasattr(agent, "reseed"):
            agent.reseed(*arguments)
        return None
    answer = getattr(agent, method)(*arguments, **named)
    if method == "parts":
        return {str(name): _numbers(part, method) for name, part in answer.items()}
    return _numbers(answer, method)


def _is_plain(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] in ("builtins", "numpy", "gridq")


def _plain_signature(method: Callable[..., Any]) -> Signature:
    return Signature(
        [
            Parameter(x.name, x.kind, default=x.empty if x.default is x.empty else None)
            for x in signature(method).parameters.values()
        ]
    )


def _numbers(answer: Any, method: str) -> np.ndarray:
    with suppress(ValueError):  # `tolist` also takes a tensor from any device
        numbers = np.array(answer.tolist() if hasattr(answer, "tolist") else answer)
        if numbers.dtype.kind in "biuf":
            return numbers
    raise InputError(f"{method} must return an array of numbers, not {answer!r:.60}")


def _told(error: BaseException, source: str) -> str:
    """What went wrong, and on which line of the files in the agent's folder."""
    files = set(Path(source.rpartition(":")[0]).resolve().parent.glob("*.py"))
    ours = isinstance(error, InputError)
    raised = (error.__cause__ or error) if ours else error
    frames = traceback.extract_tb(raised.__traceback__)
    theirs = [x for x in frames if Path(x.filename).resolve() in files]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{str(error) if ours else repr(error):.300}{place}"
