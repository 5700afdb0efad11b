"""Where a run lives: `logs/<config>/<run>/` and `checkpoints/<config>/<run>/`."""

import re
import shutil
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from gridq.errors import InputError


@dataclass(frozen=True)
class RunFolders:
    config: str
    run: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.,=+ -]{0,199}", self.run) or self.run[-1] in ". ":
            raise InputError(
                f"'{self.run}' cannot name a run: use up to 200 letters, digits and . , = + - _, "
                "starting with a letter or a digit"
            )
        if self.config.lower() in ("pretrained", ".", ".."):
            raise InputError(f"'{self.config}' cannot name a config: rename the file")

    @property
    def logs(self) -> Path:
        return Path("logs", self.config, self.run)

    @property
    def checkpoints(self) -> Path:
        return Path("checkpoints", self.config, self.run)

    @property
    def last(self) -> Path:
        return self.checkpoints / "last.ckpt"

    @property
    def best(self) -> Path:
        return self.checkpoints / "best.ckpt"

    def claim(self) -> bool:
        """Make both folders, unless either exists. Of two runs that race, one wins."""
        try:
            self.checkpoints.mkdir(parents=True)
        except FileExistsError:
            return False
        try:
            self.logs.mkdir(parents=True)
        except OSError as error:
            self.checkpoints.rmdir()
            if not isinstance(error, FileExistsError):
                raise
            return False
        return True

    def discard(self) -> None:
        """Remove a run that failed before its first checkpoint, so that its name is free."""
        for folder in (self.logs, self.checkpoints):
            shutil.rmtree(folder, ignore_errors=True)


def new_run(config: str, run: str | None, reuse_unsaved: bool = False) -> RunFolders:
    """Claim folders under this name, or else under the time.

    With `reuse_unsaved`, take over those of a run that died before its first checkpoint.
    """
    if run is not None:
        folders = RunFolders(config, run)
        unsaved = folders.checkpoints.is_dir() and not any(folders.checkpoints.glob("*.ckpt"))
        if (reuse_unsaved and unsaved) or folders.claim():
            return folders
        # One that has saved nothing may have only just begun, in another process.
        advice = "choose another --run" + ", or add --resume" * folders.last.exists()
        raise InputError(f"run '{run}' of {config} exists already: {advice}")
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    names = (stamp if number == 1 else f"{stamp}-{number}" for number in count(1))
    return next(folders for name in names if (folders := RunFolders(config, name)).claim())


def newest_first(config: str, having: str) -> list[Path]:
    """The files named `having` in the runs of `config` that no sweep made, the latest first."""
    runs = Path("checkpoints", config).glob("*")
    files = [run / having for run in runs if not re.search(r",seed=\d+$", run.name)]
    files = [file for file in files if file.is_file()]
    return sorted(files, key=lambda file: (file.stat().st_mtime_ns, file), reverse=True)


def checkpoint_at(path: Path) -> Path:
    """The file itself, or the best checkpoint of the run whose folder this is."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"there is no checkpoint or run at {path}")
    folders = [path]
    absolute = path.resolve()
    if len(absolute.parts) > 3 and absolute.parts[-3] == "logs":  # the same run's other folder
        folders.append(absolute.parents[2].joinpath("checkpoints", *absolute.parts[-2:]))
    for folder in folders:
        for name in ("best.ckpt", "last.ckpt"):
            if (folder / name).is_file():
                return folder / name
    runs = sorted(file.parent for file in path.glob("*/last.ckpt"))
    files = sorted(path.glob("*.ckpt"))
    hint = f"; give one of its runs, such as {runs[-1]}" if runs else ""
    hint = f"; give one of its files, such as {files[-1]}" if files else hint
    raise InputError(f"{path} holds no best.ckpt or last.ckpt{hint}")
