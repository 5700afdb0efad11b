"""Classes that the user names as `FILE.py:CLASS`. No name from inside a file ever comes here."""

import builtins
import importlib.util
import pkgutil
import random
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gridq.errors import InputError, unknown
from gridq.seeds import derive_seed


def names_a_class(text: str) -> bool:
    return text.rpartition(":")[0].endswith(".py")


def user_class(source: str | type, what: str, base: type = object) -> type:
    """The class itself, or the one that `FILE.py:CLASS` names. `what` is for messages."""
    if isinstance(source, str):
        file, name = file_and_class(source, what)
        module = _run(file)
        classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
        if name not in classes:
            raise unknown(f"class in {file}", name, classes)
        source = classes[name]
    if not (isinstance(source, type) and issubclass(source, base)):
        shown = getattr(source, "__name__", source)
        raise InputError(f"{what} {shown} is not a subclass of {base.__module__}.{base.__name__}")
    return source


def user_agent(source: str) -> Any:
    """It is built from a fixed seed, as random weights or tables would change its mark."""
    with seeded(0):
        kind = user_class(source, "agent")
    try:
        with seeded(0):  # again, as the file may have imported torch
            return kind()
    except Exception as error:
        raise InputError(f"cannot build {source} with no arguments: {error!r}") from error


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The global generators start from `seed`. They are put back afterwards, or a training loop
    that evaluates now and then would draw the same numbers after each time."""
    torch = sys.modules.get("torch")
    generators = [torch.default_generator, *torch.cuda.default_generators] if torch else []
    pythons, numpys = random.getstate(), np.random.get_state()
    states = [generator.get_state() for generator in generators]
    random.seed(seed)
    np.random.seed(seed % 2**32)
    for generator in generators:
        generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)


def file_and_class(source: str, what: str) -> tuple[Path, str]:
    file, _, name = source.rpartition(":")
    if not (names_a_class(source) and Path(file).is_file()):
        raise InputError(f"cannot find {what} '{source}': write FILE.py:CLASS")
    return Path(file), name


def _run(file: Path) -> ModuleType:
    # A module name for each file, so that two files' classes can live side by side.
    name = f"gridq_user_{derive_seed(ascii(file.absolute())):x}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    folder = file.resolve().parent

    def import_here(*arguments: Any, **named: Any) -> Any:
        _NEIGHBOURS.turn_to(folder)  # a method may import long after another file was loaded
        return __import__(*arguments, **named)

    vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_here}
    _NEIGHBOURS.turn_to(folder)
    try:
        # From the source: Python's cache misses an edit of equal length within a second.
        exec(compile(file.read_bytes(), module.__file__ or file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} fails to import: {error!r}") from error
    return module


class _Neighbours:
    """Lets a file import those beside it, as it could if Python ran it.

    Python knows one module of each name, so two folders that both have a `helper.py` take turns.
    """

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.set_aside: dict[Path, dict[str, ModuleType]] = defaultdict(dict)

    def turn_to(self, folder: Path) -> None:
        if folder == self.folder and str(folder) in sys.path:
            return
        if str(self.folder) in sys.path:
            sys.path.remove(str(self.folder))
        sys.path.insert(0, str(folder))
        self.folder = folder
        names = {each.name for each in pkgutil.iter_modules([str(folder)])}
        names |= {each.name for each in folder.glob("*/")}  # a package needs no __init__.py
        homes = {name: _home(sys.modules[name]) for name in names & sys.modules.keys()}
        for name in list(sys.modules):
            if (home := homes.get(name.partition(".")[0])) and home != folder:
                self.set_aside[home][name] = sys.modules.pop(name)
        sys.modules.update(self.set_aside.pop(folder, {}))


def _home(module: ModuleType) -> Path | None:
    """The folder of the user's that a top-level module was found in; None for a library."""
    places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
    if not places[0] or module.__name__ in ("gridq", "__main__"):
        return None
    home = Path(places[0]).resolve().parent
    libraries = [Path(sysconfig.get_path(x)).resolve() for x in ("stdlib", "purelib", "platlib")]
    return (
        None if "site-packages" in home.parts or any(map(home.is_relative_to, libraries)) else home
    )


_NEIGHBOURS = _Neighbours()
