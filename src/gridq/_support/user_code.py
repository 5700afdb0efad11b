"""Classes that the user names as `FILE.py:CLASS`. No name from inside a file ever comes here."""

import importlib.util
import sys
from pathlib import Path

from gridq.errors import InputError, unknown
from gridq.seeds import derive_seed


def names_a_class(text: str) -> bool:
    return text.rpartition(":")[0].endswith(".py")


def user_class(source: str | type, what: str, base: type = object) -> type:
    """The class itself, or the one that `FILE.py:CLASS` names. `what` is for messages."""
    if isinstance(source, str):
        file, _, name = source.rpartition(":")
        # A module name for each file, so that two files' classes can live side by side.
        module_name = f"gridq_user_{derive_seed(ascii(Path(file).absolute())):x}"
        spec = importlib.util.spec_from_file_location(module_name, file)
        if not (spec and Path(file).is_file()):
            raise InputError(f"cannot find {what} '{source}': write FILE.py:CLASS")
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            # From the source: Python's cache misses an edit of equal length within a second.
            exec(compile(Path(file).read_bytes(), module.__file__ or file, "exec"), vars(module))
        except Exception as error:
            raise InputError(f"{file} fails to import: {error!r}") from error
        classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
        if name not in classes:
            raise unknown(f"class in {file}", name, classes)
        source = classes[name]
    if not (isinstance(source, type) and issubclass(source, base)):
        shown = getattr(source, "__name__", source)
        raise InputError(f"{what} {shown} is not a subclass of {base.__module__}.{base.__name__}")
    return source
