"""The checkpoint file: plain data and tensors, written whole or not at all.

Every file has `format`, `version`, `name`, `config`, `progress` and `history`, and either `weights`
or Lightning's own parts, which hold them. docs/training.md describes them all.
"""

import io
import zipfile
from collections import Counter, OrderedDict
from dataclasses import asdict
from importlib.metadata import version as installed
from pathlib import Path
from typing import IO, Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from gridq._support.files import write_whole
from gridq.errors import InputError

FORMAT, VERSION = "gridq", 4
LIGHTNING = "pytorch-lightning_version"  # a Trainer's `ckpt_path` needs this key
PLAIN = (type(None), bool, int, float, str, bytes)
_FINITE = ConfigDict(allow_inf_nan=False, extra="forbid")


@dataclass(config=_FINITE)
class Progress:
    steps: int = 0
    seconds: float = 0.0
    moves: int = 0
    episodes: int = 0  # below 0 if they were not counted from the start
    stage: int = 0
    validated_steps: int = 0
    validated_seconds: float = 0.0
    validated_episodes: int = 0
    best_win_rate: float = -1.0


_PARTS: dict[str, TypeAdapter[Any]] = {
    "name": TypeAdapter(str),
    "config": TypeAdapter(dict[str, Any]),
    "weights": TypeAdapter(dict[str, Any]),
    "progress": TypeAdapter(Progress),
    "history": TypeAdapter(dict[str, list[tuple[float, float]]]),
}


def save(contents: dict[str, Any], path: Path) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file intact."""
    import torch

    # In memory first: torch reports a full disk as an internal error, Python as an OSError.
    data = io.BytesIO()
    header = {"format": FORMAT, "version": VERSION, LIGHTNING: installed("lightning")}
    once = {
        key: x for key, x in contents.items() if key != "weights" or "state_dict" not in contents
    }
    torch.save(header | once, data)
    write_whole(path, data.getbuffer())


def is_plain(value: Any) -> bool:
    """Whether a file that holds it still opens with `weights_only=True`."""
    import torch

    if type(value) in (dict, OrderedDict, Counter):
        return all(map(is_plain, value.items()))
    if type(value) in (list, tuple, set):
        return all(map(is_plain, value))
    return type(value) in PLAIN or isinstance(value, torch.Tensor | torch.Size | torch.dtype)


def load(path: str | Path | IO[bytes]) -> dict[str, Any]:
    """Read a checkpoint onto the CPU. Nothing that the file names is imported or run."""
    return checked(_read(path), path)


def is_ours(file: Any) -> bool:
    return isinstance(file, dict) and (file.get("format") == FORMAT or FORMAT in file)


def checked(file: Any, path: object) -> dict[str, Any]:
    """What was read from `path`, in today's form whichever release wrote it."""
    if not is_ours(file):
        raise InputError(f"{path} is not a gridq checkpoint")
    ours = file.get(FORMAT, file)  # before version 3, a user's Trainer wrote ours under a key
    version = ours.get("version") if isinstance(ours, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is damaged: its 'version' is missing")
    if version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gridq reads up to {VERSION}: "
            "upgrade gridq"
        )
    if version < VERSION:
        from gridq.migration.checkpoints import todays_form

        try:
            file = todays_form(file, version) | {"version": VERSION}
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"{path} is damaged: a part of it is missing or wrong") from error
    if isinstance(file.get("state_dict"), dict):  # so that there is no copy to fall behind an edit
        file["weights"] = _part(file["state_dict"], f"{file.get('played')}.")
    _check(file, path)
    return file


def _part(state: dict[str, Any], prefix: str) -> dict[str, Any]:
    named = ((name.replace("_orig_mod.", ""), x) for name, x in state.items())  # if compiled
    return {name.removeprefix(prefix): x for name, x in named if name.startswith(prefix)}


def _read(path: str | Path | IO[bytes]) -> Any:
    import torch

    try:
        with open(path, "rb") if isinstance(path, str | Path) else path as file:
            try:
                if zipfile.ZipFile(file).testzip():  # torch does not verify the checksums
                    raise zipfile.BadZipFile
            except Exception as error:
                raise InputError(f"{path} is cut short, damaged or not a checkpoint") from error
            file.seek(0)
            try:
                return torch.load(file, map_location="cpu", weights_only=True)
            except Exception as error:
                raise InputError(f"{path} is not a gridq checkpoint") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _check(contents: dict[str, Any], path: object) -> None:
    import torch

    for part, kind in _PARTS.items():
        try:
            checked = kind.validate_python(contents.get(part))
            if isinstance(checked, Progress) and asdict(checked) != contents[part]:
                raise ValueError
        except (ValidationError, ValueError) as error:
            raise InputError(f"{path} is damaged: its '{part}' is missing or wrong") from error
    for name, value in contents["weights"].items():
        if isinstance(value, torch.Tensor) and value.isnan().any():
            raise InputError(f"{path} is damaged: its weights hold NaN, in {name}")
        if isinstance(value, torch.Tensor) and value.isinf().any() and "weight" in name:
            raise InputError(f"{path} is damaged: its weights are not finite, in {name}")
