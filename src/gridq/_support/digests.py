"""Digests of code, which tell whether it has been edited.

A file counts with the files that it imports. A notebook has no file, so its bytecode counts.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dis import get_instructions
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec, resolve_name
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_LIBRARIES = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_OURS = Path(__file__).parents[1]


def digest(parts: Iterable[bytes]) -> str:
    whole = blake2b(digest_size=12)
    for part in parts:
        whole.update(blake2b(part).digest())
    return whole.hexdigest()


def module_digest(file: Path) -> str:
    """Of a module, and of those that it imports from its own source tree, however indirectly."""
    package = _package_of(file)
    root = file.parents[len(package.split(".")) if package else 0]
    files, sources = [file], []
    for each in files:  # which grows as we go
        sources.append(each.read_bytes())
        for name in _imports(sources[-1], _package_of(each)):
            for module in (name, name.rpartition(".")[0]):
                found = root / f"{module.replace('.', '/')}.py"
                files += [found] if found not in files and found.is_file() else []
    return digest(sources)


def class_digest(kind: type) -> str:
    """Of a user's class. Stored runs hold these, so an unchanged class must keep its digest."""
    code = _Code()
    code.add_file(_file_of(kind))  # even if it is installed
    code.add(kind)
    return digest([kind.__name__.encode(), *sorted(code.files.values()), *code.parts])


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


@cache
def _imports(source: bytes, package: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{module}.{alias.name}" for alias in node.names]
    return names
