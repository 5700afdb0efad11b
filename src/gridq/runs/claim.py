"""A run's hold on its checkpoint folder, which keeps a second process out."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gridq._support.folders import RunFolders
from gridq.errors import InputError

LOCK = ".lock"


class Overtaken(InputError):
    """Another process saved the run between this one's reading it and taking the lock."""


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """It changes whenever the file is replaced. None if there is no such file."""
    with suppress(OSError):
        facts = os.stat(path)
        return facts.st_ino, facts.st_mtime_ns, facts.st_size
    return None


def is_claimed(checkpoints: Path) -> bool:
    """Whether a process is training the run that has this folder."""
    try:
        if (checkpoints / LOCK).exists():
            with FileLock(checkpoints / LOCK, timeout=0):
                pass
    except Timeout:
        return True
    return False


class Claim:
    """The system drops the lock if this process dies."""

    def __init__(self, folders: RunFolders) -> None:
        self.folders, self.path = folders, folders.checkpoints / LOCK
        self.take()

    def take(self) -> None:
        lock = FileLock(self.path, timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(f"run '{self.folders.run}' is training in another process") from error
        self.lock, self.file = lock, os.stat(self.path).st_ino

    @property
    def lost(self) -> bool:
        """Whether the folder has been moved or deleted."""
        stamp = stamp_of(self.path)
        return not stamp or stamp[0] != self.file

    def release(self) -> None:
        self.lock.release()
