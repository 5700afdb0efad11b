"""Digests of a user's code, which tell whether it has been edited.

A file counts with the user's files that it imports. In a notebook or a script, the source of the
class's methods counts, with the functions and constants that they use.
"""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from importlib.util import find_spec, resolve_name
from itertools import takewhile
from pathlib import Path
from typing import Any

_LIBRARIES = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_OURS = Path(__file__).parents[1]


def digest(parts: Iterable[bytes]) -> str:
    whole = blake2b(digest_size=12)
    for part in parts:
        whole.update(blake2b(part).digest())
    return whole.hexdigest()


def class_digest(kind: type) -> str:
    """Stored runs hold these, so an unchanged class must keep its digest. Empty if unknown."""
    files: dict[Path, bytes] = {}
    for base in kind.__mro__:
        if (file := _file_of(base)) and (base is kind or _is_users(file)):
            _add_file(file, files)
    loose = [x for x in kind.__mro__[:-1] if not _file_of(x) or "<locals>" in x.__qualname__]
    members = [x for base in loose for name, x in vars(base).items() if _counts(name, x)]
    try:
        sources = [text.encode() for text in _sources(members, set())]
    except OSError:  # as at a Python prompt, which keeps no source
        return ""
    return "source " * bool(loose) + digest(
        [kind.__name__.encode(), *sorted(files.values()), *sources]
    )


def _counts(name: str, member: Any) -> bool:
    return callable(member) or not name.startswith("__")


def _sources(values: Iterable[Any], seen: set[int]) -> Iterator[str]:
    """Of values only constants count: a list or an object may change as the run goes."""
    for value in values:
        function = getattr(value, "__func__", getattr(value, "fget", value))
        if isinstance(value, str | int | float | None):
            yield repr(value)
        elif inspect.isfunction(function) and id(function) not in seen:
            seen.add(id(function))
            if not (file := _file_of(function)) or _is_users(file):
                used = inspect.getclosurevars(function)
                yield inspect.getsource(function)
                named = sorted({**used.globals, **used.nonlocals}.items())
                yield from _sources((each for _, each in named), seen)


def _file_of(value: Any) -> Path | None:
    """The module's file. A script does not count, since it also says which runs to make."""
    file = getattr(sys.modules.get(value.__module__), "__file__", None)
    return Path(file) if file and value.__module__ not in ("__main__", "__mp_main__") else None


def _is_users(file: Path) -> bool:
    return "site-packages" not in file.parts and not any(map(file.is_relative_to, _LIBRARIES))


def _add_file(file: Path | None, files: dict[Path, bytes]) -> None:
    """With the user's files that it imports."""
    if not file or file in files or file.suffix != ".py" or file.is_relative_to(_OURS):
        return
    with suppress(OSError, SyntaxError):  # it was removed or spoilt after it was imported
        files[file] = file.read_bytes().replace(b"\r\n", b"\n")
        for name in _imports(files[file], _package_of(file)):
            _add_module(name, files)


def _add_module(name: str, files: dict[Path, bytes]) -> None:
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
        _add_file(file, files)


def _package_of(file: Path) -> str:
    folders = takewhile(lambda folder: (folder / "__init__.py").exists(), file.parents)
    return ".".join(reversed([folder.name for folder in folders]))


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
