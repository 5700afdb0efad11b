"""What is played is what was trained."""

from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from helpers import TINY, learner, same, tiny
from torch import nn

import gridq
from gridq import InputError, QLearner
from gridq.learning.dqn import DQN

CONFIG = "minesweeper-dqn"
BRIEF = tiny(CONFIG, own_network=True) | {"steps": 5}
BOARD = np.array([[[0, 1, -1], [0, 1, -1], [0, 1, -1]]])
TEXT = """
import torch.nn.functional as F
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.norm = nn.Conv2d(10, 8, 3, padding=1), nn.BatchNorm2d(8)
        self.b = nn.Conv2d(8, 1, 1)

    def forward(self, boards, mines):
        x = F.one_hot(boards.long() + 1, 10).permute(0, 3, 1, 2).float()
        return self.b(self.norm(self.a(x)).relu()).flatten(1)
"""


def fitted(module, steps=4):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    trainer = L.Trainer(max_steps=steps, accelerator="cpu", limit_val_batches=0, **quiet)
    trainer.fit(module)
    return trainer


class Listed(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.last = [nn.Conv2d(1, 4, 3, padding=1)], nn.Conv2d(4, 1, 1)

    def forward(self, boards, mines):
        return self.last(self.body[0](boards[:, None].float())).flatten(1)


class Centred(nn.Conv2d):
    def __init__(self):
        super().__init__(1, 1, 3, padding=1)
        self.mean = 0.0

    def forward(self, boards, mines):
        if self.training:
            self.mean = 0.5 * self.mean + 0.5 * boards.float().mean().item()
        return super().forward(boards[:, None] - self.mean).flatten(1)


@pytest.mark.parametrize("network", [Listed, Centred])
def test_a_network_that_would_not_be_saved_whole_is_refused_in_its_first_steps(network):
    with pytest.raises(InputError, match=f"{network.__name__} would not load"):
        gridq.train(CONFIG, BRIEF | {"steps": 10**6}, network=network)
    with pytest.raises(InputError, match="would not load"):
        fitted(learner(CONFIG, network=network), steps=10**6)


def test_a_class_that_computes_something_else_is_refused_and_a_tidied_one_is_not():
    file, own = Path("net.py"), {"network": "net.py:Net"}
    file.write_text(TEXT)
    folders = gridq.train(CONFIG, BRIEF, **own).folders
    values = gridq.load_agent(folders.best, **own).values(BOARD, 1)

    tidied = TEXT.replace("Net", "Tidy").replace("x = F", "cells = F").replace("(x)", "(cells)")
    file.write_text(tidied.replace(".relu()", ".clamp(min=0)") + "# a comment")
    np.testing.assert_allclose(
        gridq.load_agent(folders.best, network="net.py:Tidy").values(BOARD, 1), values
    )

    for edit in [(".relu()", ".tanh()"), (".float()", ".float() / 2"), ("3, 1, 2", "3, 2, 1")]:
        file.write_text(TEXT.replace(*edit))
        for opening in (
            lambda: gridq.load_agent(folders.best, **own),
            lambda: QLearner.load_from_checkpoint(folders.last, **own),
            lambda: gridq.train(CONFIG, {"steps": 9}, resume=True, **own),
        ):
            with pytest.raises(InputError, match="does not compute"):
                opening()


@pytest.mark.parametrize("average", [0, 0.5])
def test_every_reader_plays_an_edited_state_dict(average):
    Path("net.py").write_text(TEXT)
    own = {"network": "net.py:Net"}
    fitted(module := learner(CONFIG, {"learning.average": average}, **own)).save_checkpoint(
        "a.ckpt"
    )
    saved = torch.load("a.ckpt")
    saved["state_dict"] = {name: x * 0.5 for name, x in saved["state_dict"].items()}
    torch.save(saved, "a.ckpt")
    halved = 0.5 * module.played.a.weight
    assert gridq.load_agent("a.ckpt", **own).network.a.weight.equal(halved)
    assert QLearner.load_from_checkpoint("a.ckpt", **own).agent().network.a.weight.equal(halved)


def test_the_average_plays_after_load_state_dict_and_in_a_call_of_the_module():
    fitted(trained := learner("minesweeper-dqn-plain", {"learning.average": 0.1}))
    restored = learner("minesweeper-dqn-plain", {"learning.average": 0.1})
    assert restored.played is restored.network
    restored.load_state_dict(trained.state_dict())
    assert same(dict(restored.played.state_dict()), dict(trained.average.state_dict()))
    seen = torch.tensor(BOARD, dtype=torch.int8), torch.tensor([1])
    averaged, raw = (network.eval()(*seen).q for network in (trained.average, trained.network))
    assert restored.eval()(*seen).q.equal(averaged) and not averaged.equal(raw)


class Plain(nn.Linear):
    def __init__(self):
        super().__init__(16, 64)

    def forward(self, boards):
        return super().forward(boards.flatten(1).float())


class Mine(DQN):
    pass


def test_a_users_classes_are_named_and_no_rule_is_credited_that_never_acts():
    settings = tiny("sudoku-conv", own_network=True) | {"steps": 2, "game.grid": "4x4"}
    run = gridq.train("sudoku-conv", settings, network=Plain, algorithm=Mine)
    result = gridq.evaluate(run.folders.best, network=Plain, games=1)
    assert result["agent"] == "Mine and Plain on sudoku-conv" and not result["aid"]
    assert "rule" in gridq.load_agent("sudoku-conv").aid


def test_a_run_says_first_where_it_is_judged_and_last_what_it_started_from(gridq):
    words = "--game.board=6x6/4", "--steps=1", "--validation.games=1", f"--init={CONFIG}"
    _, out, err = gridq("train", CONFIG, *words)
    assert "judged on 9x9/10" in err.splitlines()[0] and f"starting from {CONFIG}" in out


def test_weights_that_do_not_fit_are_named():
    Path("net.py").write_text(TEXT)
    own = gridq.train(CONFIG, BRIEF, network="net.py:Net").folders.best
    with pytest.raises(InputError, match=r"--network FILE\.py:CLASS"):
        gridq.build(CONFIG, init=own)
    with pytest.raises(InputError, match=r"weights of first, .*stem"):
        gridq.build(CONFIG, TINY[CONFIG], init=CONFIG)
