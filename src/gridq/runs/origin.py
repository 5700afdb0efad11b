"""What a run is made from beside its settings: the user's code, and any starting weights.

A checkpoint keeps a digest of each, so that runs of different things are never taken for one.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dis import get_instructions
from hashlib import blake2b
from importlib.util import find_spec, resolve_name
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from gridq import checkpoints
from gridq._support.user_code import user_class
from gridq.catalog import find_checkpoint

PARTS = ("network", "algorithm", "init")
_LIBRARIES = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_OURS = Path(__file__).parents[1]


def origin_of(
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
) -> dict[str, str]:
    """A digest of each one that is given, and the `network_name`."""
    origin: dict[str, str] = {}
    if network is not None:
        kind = user_class(network, "network")
        origin |= {"network": _digest_of(kind), "network_name": kind.__name__}
    if algorithm is not None:
        origin["algorithm"] = _digest_of(user_class(algorithm, "algorithm"))
    if init is not None:
        origin["init"] = _digest(_contents(checkpoints.load(find_checkpoint(init))["weights"]))
    return origin


def changes(saved: dict[str, Any], origin: dict[str, str]) -> list[str]:
    """The parts in which a checkpoint's run differs from one with this `origin`."""
    if "origin" not in saved:  # an earlier release's, which noted only whether it had an `init`
        return ["init"] if bool(saved.get("init")) != ("init" in origin) else []
    return [part for part in PARTS if saved["origin"].get(part) != origin.get(part)]


def _digest(parts: Iterable[bytes]) -> str:
    digest = blake2b(digest_size=12)
    for part in parts:
        digest.update(blake2b(part).digest())
    return digest.hexdigest()


def _contents(weights: dict[str, Any]) -> Iterator[bytes]:
    for name, value in sorted(weights.items()):
        yield repr((name, value.tolist() if hasattr(value, "tolist") else value)).encode()


def _digest_of(kind: type) -> str:
    code = _Code()
    code.add_file(_file_of(kind))  # even if it is installed
    code.add(kind)
    return _digest([kind.__name__.encode(), *sorted(code.files.values()), *code.parts])


def _file_of(value: Any) -> Path | None:
    """The module's file. A script does not count, since it also says which runs to make."""
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    file = getattr(module, "__file__", None)
    script = getattr(module, "__name__", "") in ("__main__", "__mp_main__")
    return Path(file) if file and not script else None


def _is_users(file: Path) -> bool:
    return "site-packages" not in file.parts and not any(map(file.is_relative_to, _LIBRARIES))


class _Code:
    """All of the user's code that a class reaches."""

    def __init__(self) -> None:
        self.files: dict[Path, bytes] = {}
        self.parts: list[bytes] = []  # of a script or a notebook, which have no such file
        self.seen: set[int] = set()

    def add_file(self, file: Path | None) -> None:
        """With the user's files that it imports."""
        if not file or file in self.files or file.suffix != ".py" or file.is_relative_to(_OURS):
            return
        with suppress(OSError, SyntaxError):  # it was removed or spoilt after it was imported
            self.files[file] = file.read_bytes().replace(b"\r\n", b"\n")
            for name in _imports(self.files[file], _package_of(file)):
                self.add_module(name)

    def add_module(self, name: str) -> None:
        """And the packages above it. It stops at a library, as looking inside would import it."""
        words = name.split(".")
        for count in range(1, len(words) + 1):
            try:
                spec = find_spec(".".join(words[:count]))
            except (ImportError, ValueError):
                return
            file = Path(spec.origin) if spec and spec.origin else None
            if not spec or words[0] == "gridq" or (file and not _is_users(file)):
                return
            self.add_file(file)

    def add(self, value: Any) -> None:
        """Of values only constants count: a list or an object may change as the run goes."""
        if isinstance(value, str | bytes | int | float | None):
            self.parts.append(repr(value).encode())
        elif isinstance(value, tuple | frozenset):
            for item in value if isinstance(value, tuple) else sorted(value, key=repr):
                self.add(item)
        elif isinstance(value, CodeType):
            self.add((value.co_code, value.co_names, value.co_consts))
        elif isinstance(value, property | staticmethod | classmethod):
            self.add(value.fget if isinstance(value, property) else value.__func__)
        elif id(value) not in self.seen:
            self.seen.add(id(value))
            if isinstance(value, dict):
                self.add(tuple(value.items()))
            elif isinstance(value, type | FunctionType | ModuleType):
                self.add_definition(value)

    def add_definition(self, value: Any) -> None:
        file = _file_of(value)
        if value is object or (file and not _is_users(file)):
            return
        self.add_file(file)
        if isinstance(value, ModuleType):
            return
        if isinstance(value, type):
            self.add(value.__bases__)
        if file and "<locals>" not in value.__qualname__:
            return
        if isinstance(value, type):
            members = vars(value).items()
            self.add(tuple((name, x) for name, x in members if name[:2] != "__" or callable(x)))
            self.add(tuple(base.__name__ for base in value.__bases__))
            return
        self.add(getattr(value, "__wrapped__", None))
        self.add((value.__code__, value.__defaults__, value.__kwdefaults__))
        self.add(tuple(value.__globals__.get(name) for name in _names(value.__code__)))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # it has no value yet
                self.add(cell.cell_contents)


def _names(code: CodeType) -> Iterator[str]:
    """The global names that a function reads."""
    yield from (step.argval for step in get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _package_of(file: Path) -> str:
    folders = takewhile(lambda folder: (folder / "__init__.py").exists(), file.parents)
    return ".".join(reversed([folder.name for folder in folders]))


def _imports(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
