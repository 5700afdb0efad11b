"""Training, resuming and playing on a stand-in for a GPU."""

import pytest
import torch
from helpers import TINY, tiny
from lightning.pytorch.callbacks import LambdaCallback
from stand_in_card import on_card, stand_in_card
from torch import nn

import gridq

pytestmark = [pytest.mark.slow, pytest.mark.skipif(torch.cuda.is_available(), reason="a real card")]
ON_CARD = {"trainer.accelerator": "cuda", "steps": 4, "validation.times": 1, "validation.games": 1}


def test_the_stand_in_refuses_what_cuda_would():
    with stand_in_card():
        here, there = torch.ones(2), torch.ones(2, device="cuda")
        assert (there + 1).is_cuda and (there.cpu() + here).is_cpu
        for mistake in (lambda: here + there, there.numpy, lambda: here[there.long()]):
            with pytest.raises((RuntimeError, TypeError)):
                mistake()


@pytest.mark.parametrize("config", [name for name in TINY if "tabular" not in name])
def test_a_run_trains_resumes_and_plays_there_and_then_on_the_cpu(config):
    kept = []
    look = LambdaCallback(on_train_end=lambda _, x: kept.extend(x.data.buffer.data.values()))
    stages = [{"steps": 2}, {"steps": 2, "learning": {"average": 0.5}}]
    with stand_in_card() as card:
        gridq.train(config, TINY[config] | ON_CARD | {"stages": stages}, callbacks=[look])
        run = gridq.train(config, {"steps": 6}, resume=True)
        before = card.operations
        gridq.evaluate(run.folders.last, games=1, device="cuda", **run.recipe.task_options())
    assert kept and all(map(on_card, kept)) and card.operations > before
    on_cpu = {"trainer.accelerator": "cpu", "steps": 8}
    assert gridq.train(config, on_cpu, resume=True).progress.steps == 8


class Own(nn.Conv2d):
    def __init__(self):
        super().__init__(1, 1, 3, padding=1)

    def forward(self, boards, mines):
        return super().forward(boards[:, None].float()).flatten(1)


def test_a_users_network_is_checked_there_and_opens_on_the_cpu():
    with stand_in_card():
        settings = tiny("minesweeper-dqn", own_network=True) | ON_CARD
        run = gridq.train("minesweeper-dqn", settings, network=Own)
    assert gridq.evaluate(run.folders.best, games=1, network=Own)["games"] == 1
