"""The checkpoint file: plain data and tensors, written whole or not at all.

Every file has `format`, `version`, `name`, `config`, `weights`, `progress` and `history`.
A `last.ckpt` also has `resume`. docs/experiments.md describes them.
"""

import io
import os
import zipfile
from pathlib import Path
from typing import Any

import torch

from gridq.errors import InputError

FORMAT, VERSION = "gridq", 1
PARTS = {"name": str, "config": dict, "weights": dict, "progress": dict, "history": dict}


def save(contents: dict[str, Any], path: Path) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file intact."""
    # In memory first: torch reports a full disk as an internal error, Python as an OSError.
    data = io.BytesIO()
    torch.save({"format": FORMAT, "version": VERSION, **contents}, data)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def load(path: Path) -> dict[str, Any]:
    """Read a checkpoint onto the CPU. Nothing that the file names is imported or run."""
    with path.open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():  # torch does not verify the checksums
                raise zipfile.BadZipFile
        except Exception as error:
            raise InputError(f"{path} is cut short, damaged or not a checkpoint") from error
        file.seek(0)
        try:
            contents = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:
            raise InputError(f"{path} is not a gridq checkpoint") from error
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError(f"{path} is not a gridq checkpoint")
    version = contents.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gridq reads up to {VERSION}: "
            "upgrade gridq"
        )
    for part, kind in {"version": int, **PARTS}.items():
        if not isinstance(contents.get(part), kind):
            raise InputError(f"{path} is damaged: its '{part}' is missing")
    return contents
