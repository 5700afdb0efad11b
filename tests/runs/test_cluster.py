"""Sweeps through an executor: a real Dask cluster on this machine, and what each worker does."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from helpers import flags, last, same

import gridq as package
from gridq import checkpoints
from gridq._support.folders import RunFolders
from gridq.runs.claim import Claim
from gridq.tools.sweep import jobs
from gridq.tools.sweep.jobs import Job, run_job, sweep_flag

TABLE = "minesweeper-tabular"
BRIEF = {"steps": 5, "validation.games": 1}
LONG = {"steps": 100_000, "validation.games": 1, "validation.times": 1000}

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


def has_saved():
    """After some training, and not just round the validation at move 0."""
    files = Path().glob("checkpoints/*/*/last.ckpt")
    return any(checkpoints.load(file)["progress"]["steps"] for file in files)


@pytest.fixture
def job():
    Path("sweeps").mkdir()
    with sweep_flag() as flag:
        yield Job((), RunFolders("a", "b"), 0, Path.cwd(), flag, flag.with_name("0.txt"))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two workers that are started as docs/platforms.md says, and so have nannies."""
    if sys.platform == "win32":
        pytest.skip("sends SIGKILL")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # it serves its health there
    with (
        LocalCluster(n_workers=0, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        words = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --nworkers 2 --nthreads 1"
        command = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            cluster.scheduler_address,
            *words.split(),
        ]
        elsewhere = tmp_path_factory.mktemp("workers")
        with subprocess.Popen(command, cwd=elsewhere, start_new_session=True) as workers:
            try:
                client.wait_for_workers(2, timeout=300)
                yield client
            finally:
                os.killpg(workers.pid, signal.SIGKILL)


@pytest.mark.slow
def test_a_run_does_not_inherit_the_nannys_memory_setting(client, job):
    assert all(client.run(os.getenv, "MALLOC_TRIM_THRESHOLD_").values())
    Path("gridq.py").write_text("import os; print(os.getenv('MALLOC_TRIM_THRESHOLD_'))")
    assert client.submit(run_job, job).result() == (0, "None")


@pytest.mark.slow
def test_a_killed_workers_run_resumes_and_ends_as_if_alone(client, gridq):
    settings = {"steps": 1500, "validation.games": 1, "validation.times": 20}
    run = RunFolders(TABLE, "sweep,steps=1500,validation.games=1,validation.times=20,seed=0")
    processes = client.run(os.getpid)

    def kill_the_busy_worker():
        until(run.last.exists)
        (address,) = (address for address, tasks in client.processing().items() if tasks)
        os.kill(processes[address], signal.SIGKILL)

    with ThreadPoolExecutor(1) as threads:
        killing = threads.submit(kill_the_busy_worker)
        command = ["sweep", TABLE, *flags(settings), "--seeds=0"]
        status, out, err = gridq(*command, "--scheduler", client.scheduler.address)
        killing.result()
    assert status == 0 and " 0: " in out, err
    assert len(list(run.logs.glob("events*"))) == 2  # one for each time that it was started
    alone = package.train(TABLE, settings, "alone")
    swept = last(TABLE, run.run)
    assert same(swept["weights"], last(TABLE, "alone")["weights"])
    assert swept["history"] == alone.history
    assert [path.name for path in Path("sweeps").iterdir()] == [TABLE]


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("on_dask", [False, True])
def test_ctrl_c_returns_when_the_runs_have_saved_and_starts_no_other(on_dask, gridq, request):
    def interrupt():
        until(has_saved)
        signal.raise_signal(signal.SIGINT)

    cluster = (
        ["--scheduler", request.getfixturevalue("client").scheduler.address] if on_dask else []
    )
    with ThreadPoolExecutor(1) as threads:
        threads.submit(interrupt)
        status, _, err = gridq("sweep", TABLE, *flags(LONG), *cluster)
    folders = list(Path("checkpoints", TABLE).iterdir())
    assert status == 130 and "Stopped" in err and not any(map(jobs.is_claimed, folders))
    assert len(folders) <= 1 + on_dask
    assert max(checkpoints.load(x)["progress"]["steps"] for x in Path().rglob("last.ckpt")) >= 100


@pytest.mark.slow
def test_a_killed_sweeps_runs_stop_on_the_cluster_and_leave_no_folder(client):
    words = ["sweep", TABLE, *flags(LONG), "--seeds=0", "--scheduler", client.scheduler.address]
    with subprocess.Popen([sys.executable, "-m", "gridq", *words]) as sweep:
        try:
            until(has_saved)
        finally:
            sweep.kill()
    (folder,) = Path("checkpoints", TABLE).iterdir()
    until(lambda: not jobs.is_claimed(folder))
    assert last(TABLE, folder.name)["progress"]["steps"] < LONG["steps"]
    assert not list(Path("sweeps").glob(".running-*"))


def test_a_sweep_clears_what_a_killed_one_left_but_not_a_live_ones_folder(job, gridq, swept_here):
    Path("sweeps/.running-killed").mkdir()
    assert gridq("sweep", TABLE, *flags(BRIEF), "--seeds=0")[0] == 0
    assert [x.absolute() for x in Path("sweeps").glob(".running-*")] == [job.flag.parent]


NOTICING = """
import os, sys, time
print("Using the CPU, as the card is full\\nchatter\\nWarning: idle", file=sys.stderr, flush=True)
deadline = time.monotonic() + 60
while not os.path.exists("heard") and time.monotonic() < deadline:
    time.sleep(0.01)
sys.exit(f"heard: {os.path.exists('heard')}")
"""


def test_a_runs_notices_are_passed_on_while_it_trains(gridq, monkeypatch):
    said = []

    def say(message):
        said.append(message.partition("seed=0: ")[2])
        if "Warning" in message:
            Path("heard").touch()

    monkeypatch.setattr("gridq.tools.sweep.training.say", say)
    Path("gridq.py").write_text(NOTICING)
    gridq("sweep", TABLE, *flags(BRIEF), "--seeds=0")
    assert said[1:] == ["Using the CPU, as the card is full", "Warning: idle", "heard: True"]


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
    each = [replace(job, cards=cards, output=job.output.with_stem(str(x))) for x in range(runs)]
    with ThreadPoolExecutor(runs) as threads:
        seen = [x.split(",") for _, x in threads.map(run_job, each)]
    assert {len(each) for each in seen} == {cards or 4}
    assert sorted(card for each in seen for card in each) == expected.split()
