"""Two CPU processes through Lightning's DDP."""

import shlex
import signal
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from helpers import TINY, flags, last, same, start, wait_for

from gridq import checkpoints, evaluate
from gridq.config.recipes import make_recipe
from gridq.evaluation.rollout import outcomes
from gridq.learning.processes import Processes
from gridq.seeds import derive_seed

CONFIG = "minesweeper-hindsight"
STEPS = 60
SETTINGS = TINY[CONFIG] | {"trainer.devices": 2, "steps": STEPS, "validation.games": 7}
SETTINGS |= {"validation.times": 6}


def finish(process):
    _, err = process.communicate(timeout=240)
    return process.returncode, err


@pytest.mark.slow
def test_two_processes_have_their_own_games_share_validation_and_resume():
    status, err = finish(start("train", CONFIG, *flags(SETTINGS), "--run", "whole"))
    assert status == 0 and "Warning" not in err, err
    assert [path.name for path in Path("checkpoints", CONFIG).iterdir()] == ["whole"]
    whole = last(CONFIG, "whole")
    first, second = (rank["data"] for rank in whole["resume"]["ranks"])
    assert not same(first["games"], second["games"]) and not same(first["buffer"], second["buffer"])
    assert whole["progress"]["moves"] == first["moves"] + second["moves"]

    recipe, scores = make_recipe(whole["config"]), []
    network = recipe.make_network(weights=whole["weights"]).eval()
    for boards in ([0, 2, 4, 6], [1, 3, 5]):
        agent = recipe.make_agent(network, derive_seed("validation", STEPS), quick=True)
        scores += [game.score for game in outcomes(recipe.validation_task(), agent, boards)]
    assert abs(whole["history"]["val/score"][-1][1] - sum(scores) / 7) < 1e-4
    again = evaluate(f"checkpoints/{CONFIG}/whole/last.ckpt", as_validated=True)
    assert abs(again["mean_score"] - sum(scores) / 7) < 1e-4

    process = start("train", CONFIG, *flags(SETTINGS), "--run", "broken")
    wait_for(f"checkpoints/{CONFIG}/broken/best.ckpt", process)
    process.send_signal(signal.SIGTERM)  # to one process only; the other must learn of it
    status, err = finish(process)
    assert status == 143, err
    assert last(CONFIG, "broken")["progress"]["steps"] < STEPS
    status, err = finish(start(*shlex.split(err.splitlines()[-1])[1:]))
    assert status == 0, err
    resumed = checkpoints.load(Path("checkpoints", CONFIG, "broken", "last.ckpt"))
    assert same(resumed["weights"], whole["weights"]) and resumed["history"] == whole["history"]


SCRIPT = """
import lightning as L
from lightning.pytorch.callbacks import ModelCheckpoint
import gridq

every = ModelCheckpoint("saved", "{step}", monitor="val/score", mode="max", save_top_k=-1)
options = dict(accelerator="cpu", devices=2, strategy="ddp", max_steps=12, logger=False)
ends = []
for path in (None, "saved/step=6.ckpt"):
    module, data = gridq.build("minesweeper-dqn", SETTINGS)
    L.Trainer(callbacks=[every], **options).fit(module, data, ckpt_path=path)
    ends.append(module.network.head.weight)
assert ends[0].equal(ends[1])
"""


@pytest.mark.slow
def test_a_plain_trainer_saves_and_resumes_both_processes():
    settings = TINY["minesweeper-dqn"] | {"validation.games": 1}  # none for the second process
    Path("script.py").write_text(SCRIPT.replace("SETTINGS", repr(settings)))
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr.decode()
    first, second = torch.load("saved/step=6.ckpt")["resume"]["ranks"]
    assert not same(first["data"]["buffer"], second["data"]["buffer"])


def test_the_group_is_gone_before_python_shuts_down(monkeypatch):
    at_exit = []
    monkeypatch.setattr("atexit.register", at_exit.append)
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    try:
        first, second = Processes(2), Processes(2)
        groups = [weakref.ref(each.group) for each in (first, second)]
        at_exit.pop()()
        assert groups[0]() is not None and groups[1]() is None
    finally:
        dist.destroy_process_group()
    at_exit.pop()()  # a user's script may have closed every group itself
    assert groups[0]() is None
