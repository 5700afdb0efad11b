"""The one way to write a file: whole or not at all, and never over something of another kind."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gridq.errors import InputError


def check_output(path: str | Path, *suffixes: str, inputs: Iterable[object] = ()) -> Path:
    """Refuse an output file before the work that would fill it, and make its folder.

    Its name must end in one of the `suffixes`, and it may be none of the command's `inputs`.
    """
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: the name must end in {' or '.join(suffixes)}")
    if any(same_file(path, given) for given in inputs):
        raise InputError(f"cannot write {path}, as this command reads it: choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not all(os.access(x, os.W_OK) for x in (path, path.parent) if x.exists()):
        raise InputError(f"cannot write to {path}")
    return path


def same_file(path: Path, other: object) -> bool:
    """Under any name or link. `other` may be anything that a user gave, such as a pasted puzzle."""
    with suppress(OSError, ValueError):
        return isinstance(other, str | Path) and path.samefile(other)
    return False


def as_text(name: str) -> str:
    """A file's name may be bytes that are no UTF-8, which no table or page could hold."""
    return name.encode(errors="backslashreplace").decode()


def write_whole(path: Path, contents: str | bytes | memoryview) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file intact."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # a new file, or a disk without modes
                shutil.copymode(target, draft)  # before there is anything private to read
            file.write(contents.encode(errors="replace") if isinstance(contents, str) else contents)
            file.flush()
            os.fsync(file.fileno())
        for _ in range(50):  # Windows refuses while another process reads the old file
            with suppress(PermissionError):
                return os.replace(draft, target)
            time.sleep(0.1)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
