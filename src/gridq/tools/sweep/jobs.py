"""One run of a sweep, on whichever machine an executor gives it to.

It is a `gridq train` process of its own, so it gives exactly what that command would.
"""

import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from filelock import FileLock, Timeout

from gridq._support.folders import RunFolders
from gridq.errors import InputError
from gridq.runs.claim import LOCK, is_claimed

SWEEP = "GRIDQ_SWEEP"  # the environment variable that names a run's worker and its sweep's flag
POLL_SECONDS = 0.2
# A worker's variables that its runs must not inherit. Lightning would take the SLURM tasks for
# processes of the run, and Dask's threshold has memory handed back and fetched again at every step.
WORKERS_OWN = ("SLURM_", "MALLOC_TRIM_THRESHOLD_")


@dataclass(frozen=True)
class Job:
    words: tuple[str, ...]  # of the command
    run: RunFolders
    cards: int  # the GPUs that it would use
    home: Path  # the folder that the sweep was started in
    # A file that exists for as long as the sweep wants its runs. An executor cannot stop a task.
    flag: Path
    output: Path  # beside the flag
    attempt: int = 1  # Dask would answer an equal job with the earlier result

    def lock(self) -> FileLock:
        """Its worker holds this until the run has ended."""
        return FileLock(self.output.with_suffix(".lock"))


@contextmanager
def sweep_flag() -> Iterator[Path]:
    """A new flag, in a folder that the workers can see and that is locked while the sweep lives."""
    _clear_killed_sweeps()
    with (
        TemporaryDirectory("", ".running-", "sweeps", ignore_cleanup_errors=True) as name,
        FileLock(Path(name, LOCK)),
    ):
        (flag := Path(name, "running").absolute()).touch()
        yield flag


def _clear_killed_sweeps() -> None:
    for folder in Path("sweeps").glob(".running-*"):
        if not _is_alive(folder):
            shutil.rmtree(folder, ignore_errors=True)


def _is_alive(folder: Path) -> bool:
    with suppress(OSError):  # it is being removed, or is another user's
        return is_claimed(folder)
    return False


def _is_wanted(flag: Path) -> bool:
    return os.path.exists(flag) and _is_alive(flag.parent)


def run_job(job: Job) -> tuple[int, str]:
    """The command's exit status, which is negative if it was killed, and its last line."""
    # A worker that has died may have left this run behind, still saving.
    while _is_wanted(job.flag) and is_claimed(job.home / job.run.checkpoints):
        time.sleep(POLL_SECONDS)
    if not _is_wanted(job.flag):
        raise InputError(
            f"a worker on {platform.node()} cannot see {job.home}: every worker needs that "
            "folder, under the same path, with file locks that work across machines"
        )
    with job.lock(), _own_cards(job) as cards, job.output.open("a+", errors="replace") as output:
        given = {key: x for key, x in os.environ.items() if not key.startswith(WORKERS_OWN)}
        given |= cards | {SWEEP: f"{os.getpid()},{job.flag}"}
        command = [sys.executable, "-m", "gridq", *job.words]
        # Not subprocess.run, which kills the run on Ctrl-C, before it has saved.
        process = subprocess.Popen(command, cwd=job.home, env=given, stdout=output, stderr=output)
        status = process.wait()
        output.seek(0)
        return status, output.read().strip().rpartition("\n")[2]


def stop_with_sweep() -> None:
    """In a job's process: save and stop once the sweep has ended, or the worker has died."""
    worker, _, flag = os.environ.pop(SWEEP, "").partition(",")

    def watch() -> None:
        # Windows does not tell of a parent's death.
        while _is_wanted(Path(flag)) and (os.name == "nt" or os.getppid() == int(worker)):
            time.sleep(POLL_SECONDS)
        _clear_killed_sweeps()
        signal.raise_signal(signal.SIGTERM)

    if flag:
        Thread(target=watch, daemon=True).start()


@contextmanager
def _own_cards(job: Job) -> Iterator[dict[str, str]]:
    """The environment that shows the job its GPUs alone. None is shared while another is free."""
    cards = _visible_cards() if job.cards else []
    if len(cards) <= job.cards:
        yield {}
        return
    machine = f"{platform.node()}-{os.environ.get('SLURM_JOB_ID')}"  # each job numbers its own
    taken: list[str] = []
    with ExitStack() as locks:
        for turn, card in ((turn, card) for turn in count() for card in cards):
            if card not in taken:
                with suppress(Timeout):
                    lock = job.flag.with_name(f"{machine}-{card.replace('/', '-')}-{turn}.lock")
                    locks.enter_context(FileLock(lock, timeout=0))
                    taken.append(card)
            if len(taken) == job.cards:
                break
        yield {"CUDA_VISIBLE_DEVICES": ",".join(taken)}


def _visible_cards() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return list(dict.fromkeys(listed.split(",")))
    import torch

    return [str(number) for number in range(torch.cuda.device_count())]
