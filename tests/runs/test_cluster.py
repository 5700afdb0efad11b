"""Sweeps through an executor: a real Dask cluster on this machine, and what each worker does."""

import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from helpers import flags, last, same

import gridq as package
from gridq._support.folders import RunFolders
from gridq.runs.claim import Claim
from gridq.tools.sweep import jobs
from gridq.tools.sweep.jobs import Job, run_job

TABLE = "minesweeper-tabular"
BRIEF = {"steps": 5, "validation.games": 1}

# Stands in for `gridq train`: it prints its cards, and waits until `{runs}` runs have started.
STAND_IN = """
import glob, os, time
open(f"started-{{os.getpid()}}", "w").close()
while len(glob.glob("started-*")) < {runs}:
    time.sleep(0.01)
print(os.environ["CUDA_VISIBLE_DEVICES"], *(key for key in os.environ if "SLURM" in key))
"""


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def job():
    Path("flag").touch()
    return Job((), RunFolders("a", "b"), 0, Path.cwd(), Path("flag").absolute())


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
def test_a_killed_workers_run_resumes_on_the_other_and_ends_as_if_alone(gridq):
    settings = {"steps": 1500, "validation.games": 1, "validation.times": 20}
    run = RunFolders(TABLE, "sweep,steps=1500,validation.games=1,validation.times=20,seed=0")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # it serves its health there
    with (
        LocalCluster(n_workers=0, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
        ExitStack() as cleanup,
    ):
        workers = {}
        for name in ("a", "b"):
            words = f"{cluster.scheduler_address} --name {name} --nthreads 1 --host 127.0.0.1"
            words += " --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
            command = [sys.executable, "-m", "dask", "worker", *words.split()]
            workers[name] = cleanup.enter_context(subprocess.Popen(command, cwd=Path.cwd().parent))
            cleanup.callback(workers[name].kill)

        def kill_the_busy_worker():
            until(run.last.exists)
            (address,) = (address for address, tasks in client.processing().items() if tasks)
            workers[client.scheduler_info()["workers"][address]["name"]].kill()

        client.wait_for_workers(2, timeout=300)
        killing = cleanup.enter_context(ThreadPoolExecutor(1)).submit(kill_the_busy_worker)
        command = ["sweep", TABLE, *flags(settings), "--seeds=0"]
        status, out, err = gridq(*command, "--scheduler", cluster.scheduler_address)
        killing.result()
    assert status == 0 and " 0: " in out, err
    assert len(list(run.logs.glob("events*"))) == 2  # one for each time that it was started
    alone = package.train(TABLE, settings, "alone")
    swept = last(TABLE, run.run)
    assert same(swept["weights"], last(TABLE, "alone")["weights"])
    assert swept["history"] == alone.history
    assert [path.name for path in Path("sweeps").iterdir()] == [TABLE]


def test_a_scheduler_that_cannot_be_reached_is_refused(gridq, monkeypatch):
    monkeypatch.setattr("gridq.cli.sweep.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, err = gridq("sweep", TABLE, f"--scheduler=127.0.0.1:{deaf.getsockname()[1]}")
    assert status == 2 and "cannot reach" in err and not any(Path().iterdir())


def test_a_worker_that_cannot_see_the_folder_stops_the_sweep():
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, function, job):
            return super().submit(function, replace(job, flag=Path("unshared", "flag")))

    with Elsewhere(1) as executor, pytest.raises(package.InputError, match="cannot see"):
        package.sweep(TABLE, BRIEF, executor=executor)
    assert not Path("checkpoints").exists()


def test_a_run_that_a_signal_stops_is_tried_again_but_not_for_ever(gridq):
    Path("gridq.py").write_text("open('tries', 'a').write('x'); raise SystemExit(143)")
    status, _, err = gridq("sweep", TABLE, *flags(BRIEF), "--seeds=0")
    assert status == 1 and "killed 3 times" in err and Path("tries").read_text() == "xxx"


def test_ctrl_c_lets_the_running_run_save_and_starts_no_other(gridq):
    def interrupt():
        until(lambda: any(Path().glob("checkpoints/*/*/last.ckpt")))
        signal.raise_signal(signal.SIGINT)

    settings = {"steps": 100_000, "validation.games": 1, "validation.times": 1000}
    with ThreadPoolExecutor(1) as threads:
        threads.submit(interrupt)
        status, _, err = gridq("sweep", TABLE, *flags(settings))
    (folder,) = Path("checkpoints", TABLE).iterdir()
    assert status == 130 and "Stopped" in err and not jobs.is_claimed(folder)
    assert 100 <= last(TABLE, folder.name)["progress"]["steps"] < 100_000


def test_a_job_waits_while_another_process_has_its_run(job, monkeypatch):
    Path("gridq.py").write_text("import os; print(os.path.exists('released'))")
    job.run.claim()
    claim = Claim(job.run)

    def sleep(_):
        Path("released").touch()
        claim.release()

    monkeypatch.setattr(time, "sleep", sleep)
    assert run_job(job) == (0, "True")


@pytest.mark.parametrize(
    ("cards", "runs", "expected"),
    [(1, 4, "3 5 6 7"), (1, 5, "3 3 5 6 7"), (2, 2, "3 5 6 7"), (0, 1, "3 5 6 7")],
)
def test_runs_share_no_gpu_while_another_is_free(cards, runs, expected, job, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5,6,7")
    monkeypatch.setenv("SLURM_NTASKS", "4")
    Path("gridq.py").write_text(STAND_IN.format(runs=runs))
    with ThreadPoolExecutor(runs) as threads:
        seen = [x.split(",") for _, x in threads.map(run_job, [replace(job, cards=cards)] * runs)]
    assert {len(each) for each in seen} == {cards or 4}
    assert sorted(card for each in seen for card in each) == expected.split()
