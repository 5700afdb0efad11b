"""Clusters, unusable GPUs and Windows, through their environment variables and with mocks."""

import os
import signal
import socket
import sys
from pathlib import Path

import pytest
import torch
from helpers import TINY, events, flags, last, learner, start
from lightning.pytorch.callbacks import LambdaCallback

from gridq import checkpoints, train
from gridq.cli import main
from gridq.learning.optimizers import make_optimizer

CONFIG = "minesweeper-dqn"
COMMAND = ["train", CONFIG, *flags(TINY[CONFIG]), "--steps=10"]
SLURM = {"SLURM_NTASKS": "1", "SLURM_PROCID": "0", "SLURM_LOCALID": "0", "SLURM_NODEID": "0"}


def environment(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def files():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGUSR1")
def test_a_requeued_job_continues_and_leaves_no_hpc_checkpoint(gridq, monkeypatch):
    environment(monkeypatch, SLURM)
    Path("hpc_ckpt_1.ckpt").write_text("left by some other job")
    warn = LambdaCallback(on_validation_end=lambda *_: signal.raise_signal(signal.SIGUSR1))
    run = train(CONFIG, TINY[CONFIG] | {"steps": 10}, "job", resume_or_start=True, callbacks=[warn])
    assert (run.stopped_by, run.progress.steps) == (signal.SIGUSR1, 5)
    assert gridq(*COMMAND, "--run=job", "--resume-or-start")[0] == 0
    assert last(CONFIG, "job")["progress"]["steps"] == 10
    assert len(list(Path().rglob("hpc_ckpt*"))) == 1

    before = files()
    assert gridq(*COMMAND, "--run=job", "--resume-or-start")[0] == 0 and files() == before


def test_a_run_that_died_before_saving_is_not_sent_to_resume(gridq):
    for folder in ("logs", "checkpoints"):
        Path(folder, CONFIG, "a").mkdir(parents=True)
    status, _, err = gridq(*COMMAND, "--run=a")
    assert status == 2 and "--resume" not in err
    assert gridq(*COMMAND, "--run=a", "--resume-or-start")[0] == 0


def test_each_task_of_a_slurm_job_can_train_a_run_of_its_own(gridq, monkeypatch):
    environment(monkeypatch, SLURM | {"SLURM_NTASKS": "4", "SLURM_PROCID": "2"})
    assert gridq(*COMMAND, "--run=a")[0] == 0 and last(CONFIG, "a")["progress"]["steps"] == 10


def test_a_cpu_run_asks_a_busy_card_for_nothing(monkeypatch):
    def busy(*_):
        raise RuntimeError("CUDA-capable device(s) is/are busy or unavailable")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "current_stream", busy)
    for config in (CONFIG, "sudoku-reference"):  # Muon, and Adam
        assert train(config, TINY[config] | {"steps": 2}).progress.steps == 2


def test_torchruns_rank_counts_and_not_slurms(gridq, monkeypatch):
    torchrun = {"TORCHELASTIC_RUN_ID": "x", "RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1"}
    slurm = {"SLURM_NTASKS": "2", "SLURM_PROCID": "1", "GROUP_RANK": "0"}
    environment(monkeypatch, SLURM | slurm | torchrun)
    assert gridq(*COMMAND, "--run=a")[0] == 0 and last(CONFIG, "a")["progress"]["steps"] == 10


@pytest.mark.parametrize(
    ("variables", "devices"),
    [
        ({"SLURM_NTASKS": "4", "SLURM_NTASKS_PER_NODE": "4"}, 2),
        ({"SLURM_NTASKS": "1"}, 2),
        ({"SLURM_NTASKS": "2"}, 2),  # Lightning needs --ntasks-per-node
        ({"WORLD_SIZE": "2"}, 1),
    ],
)
def test_the_wrong_number_of_tasks_is_refused_at_once(variables, devices, gridq, monkeypatch):
    environment(monkeypatch, variables)
    status, _, err = gridq(*COMMAND, f"--trainer.devices={devices}")
    assert status == 2 and "trainer.devices" in err and not files()


@pytest.mark.slow
def test_when_the_first_process_refuses_all_do():
    train(CONFIG, TINY[CONFIG] | {"steps": 1}, "taken")
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    job = os.environ | SLURM | meeting | {"SLURM_NTASKS": "2", "SLURM_NTASKS_PER_NODE": "2"}
    processes = [
        start(
            *COMMAND,
            "--run=taken",
            "--trainer.devices=2",
            env=job | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank},
        )
        for rank in "01"
    ]
    for process in processes:
        _, err = process.communicate(timeout=240)
        assert process.returncode == 2 and "exists already" in err and "Traceback" not in err


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
def test_a_card_that_torch_cannot_use_means_the_cpu_and_a_reason(gridq, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # as importing Lightning leaves it
    assert gridq(*COMMAND, "--trainer.accelerator=cpu", "--run=asked")[0] == 0
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    status, _, err = gridq(*COMMAND, "--trainer.accelerator=auto")
    assert status == 0 and "Using the CPU" in err.splitlines()[0] and len(err.splitlines()) == 2
    assert "Using the CPU" in gridq("evaluate", CONFIG, "--games=1", "--device=auto")[2]
    for command in ([*COMMAND, "--trainer.accelerator=cuda"], ["watch", CONFIG, "--device=cuda"]):
        status, _, err = gridq(*command)
        assert status == 2 and "cannot use this GPU" in err


def test_mixed_precision_leaves_torch_its_foreach_optimiser():
    module = learner(CONFIG)
    settings = make_optimizer(
        module.parameters(), module.recipe.learning, "16-mixed", module.device
    ).defaults
    assert settings["fused"] is None and settings["foreach"] is None


def test_a_resume_does_not_make_the_puzzles_again(monkeypatch):
    run = train("sudoku-hindsight", TINY["sudoku-hindsight"] | {"steps": 2})
    monkeypatch.setattr(type(run.recipe), "make_starts", None)
    assert train("sudoku-hindsight", {"steps": 4}, resume=True).progress.steps == 4


def test_the_hparams_tab_is_left_to_find_every_runs_columns():
    train("minesweeper-tabular", TINY["minesweeper-tabular"] | {"steps": 2}, "a")
    written = events("minesweeper-tabular", "a").PluginTagToContent("hparams")
    assert b"discount" in written["_hparams_/session_start_info"]
    assert "_hparams_/experiment" not in written


def test_a_save_waits_for_a_reader_that_holds_the_file_as_on_windows(monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "in use")] * 2

    def held(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", held)
    checkpoints.save({"name": "new"}, Path("a.ckpt"))
    assert torch.load("a.ckpt")["name"] == "new"


def test_lightning_starts_more_processes_as_a_module_and_not_as_the_exe(monkeypatch):
    from lightning.fabric.strategies.launchers.subprocess_script import _basic_subprocess_cmd

    monkeypatch.setattr(sys.modules["__main__"], "__spec__", None)
    monkeypatch.setattr(sys, "argv", ["gridq.exe", "agents"])
    assert main() == 0
    assert _basic_subprocess_cmd()[1:] == ["-m", "gridq.__main__", "agents"]
