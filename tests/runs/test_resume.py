"""Runs repeat, stop cleanly, survive crashes, and resume to the same weights."""

import os
import shlex
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import TINY, curve, flags, last, same, start, wait_for

from gridq import InputError, checkpoints, load_agent
from gridq._support.folders import new_run
from gridq.config.recipes import find_config, make_recipe
from gridq.errors import TrainingError
from gridq.learning.module import QLearner
from gridq.minesweeper.tabular.training import TableTraining
from gridq.minesweeper.task import MinesweeperTask
from gridq.runs import saver
from gridq.runs.run import Run
from gridq.runs.tensorboard import EventFile
from gridq.runs.train import train


def at_step(monkeypatch, step, action):
    """Do something once, in the middle of a step."""
    waiting = [action]

    def patch(kind, name, number_of):
        original = getattr(kind, name)

        def patched(trained, *arguments):
            if number_of(trained, *arguments) + 1 == step and waiting:
                waiting.pop()(trained)
            return original(trained, *arguments)

        monkeypatch.setattr(kind, name, patched)

    patch(QLearner, "on_before_optimizer_step", lambda module, _: module.global_step)
    patch(TableTraining, "step", lambda _, number, progress: number)


def assert_same_run(config, first, second):
    a, b = last(config, first), last(config, second)
    for saved in (a, b):
        del saved["progress"]["seconds"], saved["progress"]["validated_seconds"]
        del saved["resume"]["overridden"], saved["resume"]["latest"]
        saved.pop("loops", None)  # Lightning's counts of validations
    assert same(a, b)
    for tag in ("train/epsilon", "train/score", "val/score"):
        assert curve(config, first, tag) == curve(config, second, tag)
    bests = [checkpoints.load(Path("checkpoints", config, r, "best.ckpt")) for r in (first, second)]
    assert same(bests[0]["weights"], bests[1]["weights"])


@pytest.mark.parametrize("config", [x for x in TINY if x != "gym-dqn"])  # which starts new episodes
def test_ctrl_c_then_the_printed_command_equals_an_unbroken_run(config, gridq, monkeypatch):
    command = ["train", config, *flags(TINY[config]), "--steps", 20]
    assert gridq(*command, "--run", "whole")[0] == 0
    at_step(monkeypatch, 13, lambda _: signal.raise_signal(signal.SIGINT))
    status, _, err = gridq(*command, "--run", "broken")
    assert status == 130 and last(config, "broken")["progress"]["steps"] == 13
    assert gridq(*shlex.split(err.splitlines()[-1])[1:])[0] == 0
    assert_same_run(config, "whole", "broken")


@pytest.mark.parametrize("config", ["minesweeper-tabular", "minesweeper-dqn"])
def test_ctrl_c_in_a_validation_stops_at_once_and_loses_nothing(config, gridq, monkeypatch):
    command = ["train", config, *flags(TINY[config]), "--steps", 20]
    assert gridq(*command, "--run", "whole")[0] == 0

    play_out = MinesweeperTask.play_out

    def endless(*given):
        if not last(config, "broken")["progress"]["steps"]:
            return play_out(*given)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the validation went on")

    for again in ([], ["--resume"]):
        with monkeypatch.context() as patch:
            patch.setattr(MinesweeperTask, "play_out", endless)
            assert gridq(*command, "--run", "broken", *again)[0] == 130
        assert last(config, "broken")["progress"]["steps"] == 10
    assert gridq("train", config, "--resume")[0] == 0
    assert_same_run(config, "whole", "broken")


@pytest.mark.parametrize("writes", [0, 15])
def test_a_full_disk_under_logs_gets_one_message(writes, gridq, monkeypatch):
    write, left = EventFile.write, iter(range(writes))

    def filling(journal, *arguments, **content):
        if next(left, None) is None:
            raise OSError(28, "No space left on device")
        write(journal, *arguments, **content)

    monkeypatch.setattr(EventFile, "write", filling)
    status, _, err = gridq("train", "minesweeper-dqn", *flags(TINY["minesweeper-dqn"]))
    assert status == 1 and "No space left" in err.splitlines()[-1]
    assert ("--resume" in err) == bool(list(Path().rglob("last.ckpt"))) == bool(writes)


def test_another_seed_gives_other_weights():
    for seed in (0, 1):
        train("minesweeper-dqn", TINY["minesweeper-dqn"] | {"steps": 2, "seed": seed}, str(seed))
    assert not same(*(last("minesweeper-dqn", seed)["weights"] for seed in "01"))


@pytest.mark.slow
def test_a_real_process_saves_on_sigterm_and_survives_kill_9():
    config, settings = "minesweeper-hindsight", TINY["minesweeper-hindsight"] | {"steps": 100}
    settings |= {"validation.times": 10}
    process = start("train", config, *flags(settings), "--run", "broken")
    wait_for(f"checkpoints/{config}/broken/best.ckpt", process)
    with pytest.raises(InputError, match="another process"):
        process.send_signal(signal.SIGSTOP)
        train(config, run_name="broken", resume=True)
    process.terminate()
    process.send_signal(signal.SIGCONT)
    _, err = process.communicate()
    assert process.returncode == 143 and "--resume" in err
    assert len(err.splitlines()) == 3, err  # no warnings and no adverts

    stopped_at = last(config, "broken")["progress"]["steps"]
    process = start("train", config, "--resume")
    while last(config, "broken")["progress"]["steps"] == stopped_at:
        assert process.poll() is None
        time.sleep(0.02)
    time.sleep(0.05)
    process.kill()
    process.communicate()
    assert last(config, "broken")["progress"]["steps"] < settings["steps"]
    train(config, resume=True)
    train(config, settings, "whole")
    assert_same_run(config, "whole", "broken")


def test_a_quick_resume_is_read_after_the_run_it_continues(monkeypatch):
    """TensorBoard reads event files by name: the second they were made in, then the process id."""
    run = Run("a", make_recipe(find_config("minesweeper-dqn").settings), [])
    for process_id, resumed_at, points in ((9, 0, (1, 2)), (5, 2, (2, 3)), (1, 3, (3, 4))):
        monkeypatch.setattr(os, "getpid", lambda process_id=process_id: process_id)
        run.progress.moves = resumed_at
        journal = EventFile(Path("logs/a/b"), run)
        for moves in points:
            journal.scalars({"x": moves}, moves)
        journal.close()
    assert curve("a", "b", "x") == [(1, 1), (2, 2), (3, 3), (4, 4)]


@pytest.mark.parametrize("failing_save", [2, 3, 4])  # before validation, the best, and after it
def test_a_full_disk_in_mid_save_loses_nothing(failing_save, gridq, monkeypatch):
    config = "minesweeper-dqn"
    command = ["train", config, *flags(TINY[config]), "--steps", 10]
    gridq(*command, "--run", "whole")
    saves = iter(range(100))  # the untrained agent's validation comes first

    def fsync(descriptor):
        if next(saves) == failing_save:
            os.ftruncate(descriptor, 100)
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    status, _, err = gridq(*command, "--run", "broken")
    assert status == 1 and "No space left" in err
    assert not list(Path("checkpoints").rglob("*.part"))
    assert gridq("train", config, "--resume")[0] == 0
    assert_same_run(config, "whole", "broken")


@pytest.mark.parametrize("config", ["minesweeper-tabular", "minesweeper-dqn"])
def test_a_checkpoint_is_written_whenever_the_interval_has_passed(config, monkeypatch):
    assert saver.SAVE_SECONDS <= 30
    for loop in ("table_loop", "callbacks"):
        monkeypatch.setattr(f"gridq.runs.{loop}.SAVE_SECONDS", 0)
    seen = []
    at_step(monkeypatch, 4, lambda _: seen.append(last(config, "a")["progress"]))
    train(config, TINY[config] | {"steps": 10}, "a")
    assert seen[0]["steps"] == 3


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoints(monkeypatch):
    config = "minesweeper-dqn"
    at_step(monkeypatch, 22, lambda module: module.network.head.bias.data.fill_(float("nan")))
    with pytest.raises(TrainingError, match="not finite"):
        train(config, TINY[config] | {"steps": 40}, "a")
    assert last(config, "a")["progress"]["steps"] == 20
    for file in Path("checkpoints", config, "a").glob("*.ckpt"):
        assert all(p.isfinite().all() for p in load_agent(file).network.parameters())


@pytest.mark.parametrize("config", ["minesweeper-tabular", "minesweeper-dqn"])
def test_a_finished_run_can_be_extended(config, gridq):
    train(config, TINY[config] | {"steps": 10}, "a")
    before = last(config, "a")
    assert "used its budget" in gridq("train", config, "--resume")[2]
    assert same(last(config, "a"), before)
    assert gridq("train", config, "--resume", "--steps", 30)[0] == 0
    assert last(config, "a")["progress"]["steps"] == 30
    moves = [step for step, _ in curve(config, "a", "train/epsilon")]
    assert len(moves) == 6 and moves == sorted(set(moves))


def test_resuming_with_an_edited_file_is_refused_unless_only_the_budget_changed(gridq):
    Path("mine.yaml").write_text(
        "extends: minesweeper-tabular\nsteps: 4\nseed: 1\ntable: {gamma: 0}"
    )
    gridq("train", "mine.yaml", "--seed", 2, "--validation.games", 1)
    Path("mine.yaml").write_text(
        "extends: minesweeper-tabular\nsteps: 8\nseed: 1\ntable: {gamma: 0}"
    )
    assert gridq("train", "mine.yaml", "--resume")[0] == 0
    assert "8 steps" in gridq("train", "mine.yaml", "--resume")[1]
    Path("mine.yaml").write_text(
        "extends: minesweeper-tabular\nsteps: 9\nseed: 1\ntable: {gamma: 1}"
    )
    status, _, err = gridq("train", "mine.yaml", "--resume")
    assert status == 2 and "table.gamma" in err


def test_runs_started_at_once_never_share_a_folder():
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: new_run("config", None).run, range(40)))
    assert len(set(runs)) == 40


def test_the_loser_of_two_runs_under_one_name_is_not_told_to_delete_the_winner(gridq):
    new_run("minesweeper-tabular", "a")
    status, _, err = gridq("train", "minesweeper-tabular", "--run=a")
    assert status == 2 and err.endswith("exists already: choose another --run\n")


def test_a_resume_takes_the_users_own_latest_run_and_never_a_sweeps(gridq):
    config, swept = "minesweeper-tabular", "sweep,steps=2,seed=0"
    train(config, TINY[config] | {"steps": 2}, swept)
    assert "nothing to resume" in gridq("train", config, "--resume", "--steps=4")[2]
    train(config, TINY[config] | {"steps": 2}, "mine")
    Path("checkpoints", config, swept, "last.ckpt").touch()
    assert gridq("train", config, "--resume", "--steps=4")[0] == 0
    assert [last(config, run)["progress"]["steps"] for run in ("mine", swept)] == [4, 2]
