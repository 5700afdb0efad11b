"""The checkpoint file: plain data and tensors, written whole or not at all.

Every file has `format`, `version`, `name`, `config`, `weights`, `progress` and `history`.
A `last.ckpt` also has `resume`. docs/checkpoints.md describes them. `load` gives the same parts
for an older version, and for a file that Lightning wrote for a `QLearner`.
"""

import io
import os
import time
import zipfile
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version as installed
from pathlib import Path
from typing import IO, Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from gridq.errors import InputError

FORMAT, VERSION = "gridq", 2
LIGHTNING = "pytorch-lightning_version"  # a Trainer's `ckpt_path` needs this key
_FINITE = ConfigDict(allow_inf_nan=False, extra="forbid")


@dataclass(config=_FINITE)
class Progress:
    steps: int = 0
    seconds: float = 0.0
    moves: int = 0
    validated_steps: int = 0
    validated_seconds: float = 0.0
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
    torch.save(header | contents, data)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        for _ in range(50):  # Windows refuses while another process reads the old file
            with suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(0.1)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | Path | IO[bytes]) -> dict[str, Any]:
    """Read a checkpoint onto the CPU. Nothing that the file names is imported or run."""
    contents = _read(path)
    if isinstance(contents, dict) and isinstance(contents.get(FORMAT), dict):
        contents = _from_lightning(contents, path)
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError(f"{path} is not a gridq checkpoint")
    version = contents.get("version")
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is damaged: its 'version' is missing")
    if version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gridq reads up to {VERSION}: "
            "upgrade gridq"
        )
    _check(contents, path)
    if version == 1 and "resume" in contents:
        try:
            contents["resume"] = _resume_from_version_1(contents)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"{path} is damaged: its 'resume' is incomplete") from error
    return contents | {"version": VERSION}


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


def _from_lightning(file: dict[str, Any], path: object) -> dict[str, Any]:
    """The agent in a file from `ModelCheckpoint`. A Trainer's `ckpt_path` reads the rest."""
    from gridq._support.torch_compile import plain_names

    try:
        ours, state = file[FORMAT], plain_names(file["state_dict"])
        averaged = ours["steps"] and file["hyper_parameters"].get("learning", {}).get("average")
        part = "average." if averaged else "network."
        weights = {key.removeprefix(part): x for key, x in state.items() if key.startswith(part)}
        counts = {key: ours[key] for key in ("steps", "seconds", "moves")}
        return {key: ours[key] for key in ("version", "name", "processes")} | {
            "format": FORMAT,
            "config": file["hyper_parameters"],
            "weights": weights,
            "state_dict": state,
            "progress": asdict(Progress(**counts)),
            "history": {},
        }
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is damaged: a part of it is missing") from error


def _resume_from_version_1(contents: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept the algorithm's state by hand, beside the data's."""
    resume = dict(contents["resume"])
    if "ranks" not in resume:  # a table's, which is unchanged
        return resume
    target = {f"target_network.{key}": value for key, value in resume.pop("target").items()}
    ranks = []
    for old in resume["ranks"]:
        data = dict(old)
        means = {"loss": data.pop("mean_loss"), "mean_q": data.pop("mean_q")}
        columns = {name: x for name, x in data["buffer"]["data"].items() if x.numel()}
        data["buffer"] = data["buffer"] | {"data": columns}
        fields = {
            "updates": contents["progress"]["steps"],
            "_sums": {key: x["mean_value"] for key, x in means.items() if x["weight"]},
            "_counts": {key: int(x["weight"]) for key, x in means.items() if x["weight"]},
        }
        ranks.append({"data": data, "algorithm": {"tensors": target, "fields": fields}})
    return resume | {"ranks": ranks}
