"""What runs in a submission's own process: it loads the agent, and answers calls on a pipe."""

import multiprocessing
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, Signature, signature
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any

from gridq._support.user_code import file_and_class, user_agent
from gridq.errors import InputError
from gridq.evaluation.adapter import Adapter, as_numbers

ATTRIBUTES = ("name", "game", "aid", "strict", "stateless", "discount", "rewards")
METHODS = ("act", "values", "preferences")
OUR_MODULES = frozenset(sys.modules)  # before any that are loaded ahead for the submissions


class AgentError(Exception):
    """An agent from a file failed. The message is one line that says how."""


def serve(pipe: Connection, source: str) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # a group of its own, so that whatever it starts ends with it
    Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(2, 1)  # stdout is for results alone
    sys.stdout = sys.stderr
    pipe.send("ready")
    agent, folder = None, Path(source.rpartition(":")[0]).resolve().parent
    with suppress(EOFError):
        while True:
            method, arguments, named = pipe.recv()
            try:
                agent = agent or _load(source)
                pipe.send(_answer(agent, method, arguments, named))
            except BaseException as error:
                unwritten = isinstance(error, NotImplementedError) and method in METHODS[1:]
                pipe.send(NotImplementedError() if unwritten else AgentError(_told(error, folder)))


def _load(source: str) -> Adapter:
    """As if the student had started Python in the file's folder."""
    file, name = file_and_class(source, "agent")
    sys.path[:] = [place for place in sys.path if Path(place).resolve() != Path.cwd()]
    os.chdir(file.parent)
    os.environ.pop("PYTHONSAFEPATH", None)
    own = {module.name for module in pkgutil.iter_modules(["."])} - OUR_MODULES
    for module in [x for x in sys.modules if x.partition(".")[0] in own]:
        del sys.modules[module]  # torch may be loaded for others' sake, and it imports a `timeit`
    multiprocessing.set_start_method(None, force=True)  # else its own workers would start as it did
    return Adapter(user_agent(f"{file.name}:{name}"))


def kill_group(leader: int) -> None:
    with suppress(AttributeError, OSError):  # Windows has no groups, or this one is empty
        os.killpg(leader, signal.SIGKILL)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    kill_group(os.getpid())
    os._exit(1)


def _answer(
    adapter: Adapter, method: str, arguments: tuple[Any, ...], named: dict[str, Any]
) -> Any:
    """Only plain data goes back, as the other process knows none of the agent's classes."""
    if method == "reseed":
        return adapter.reseed(*arguments)
    if method != "describe":
        return as_numbers(adapter.call(method, *arguments, **named), method)
    agent = adapter.agent
    attributes = {x: getattr(agent, x) for x in ATTRIBUTES if hasattr(agent, x)}
    methods = {x: getattr(agent, x) for x in METHODS if callable(getattr(agent, x, None))}
    return (
        adapter.label,
        {name: x if _is_plain(x) else str(x) for name, x in attributes.items()},
        {name: _plain_signature(x) for name, x in methods.items()},
    )


def _is_plain(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] in ("builtins", "numpy", "gridq")


def _plain_signature(method: Callable[..., Any]) -> Signature:
    return Signature(
        [
            Parameter(x.name, x.kind, default=x.empty if x.default is x.empty else None)
            for x in signature(method).parameters.values()
        ]
    )


def _told(error: BaseException, folder: Path) -> str:
    """What went wrong, and on which line of the files in the agent's folder."""
    files, ours = set(folder.glob("*.py")), isinstance(error, InputError)
    raised = (error.__cause__ or error) if ours else error
    frames = traceback.extract_tb(raised.__traceback__)
    theirs = [x for x in frames if Path(x.filename).resolve() in files]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{str(error) if ours else repr(error):.300}{place}"
