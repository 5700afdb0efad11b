"""`learning.average`: the averaged weights play, and the latest ones train."""

from copy import deepcopy

import lightning as L
import pytest
import torch
from helpers import TINY, last, learner, same
from lightning.pytorch.callbacks import LambdaCallback, ModelCheckpoint

import gridq
from gridq import QLearner, checkpoints

SHARE = {"learning.average": 0.25}


def trainer(**options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    return L.Trainer(accelerator="cpu", num_sanity_val_steps=0, **quiet, **options)


def state(network):
    return deepcopy(dict(network.state_dict()))


@pytest.mark.parametrize(
    ("config", "batches"), [("sudoku-reference", 1), ("minesweeper-hindsight", 2)]
)  # the first has batch norm
def test_the_agent_is_the_mean_of_four_steps_and_then_moves_by_a_quarter(config, batches):
    module, seen = learner(config, SHARE), {}
    note = LambdaCallback(
        on_train_batch_end=lambda t, *_: seen.setdefault(t.global_step, state(module.network))
    )
    saver = ModelCheckpoint(every_n_train_steps=6)
    fit = trainer(max_steps=6, accumulate_grad_batches=batches, callbacks=[note, saver])
    fit.fit(module)

    for name, value in module.agent().network.state_dict().items():
        expected = sum(seen[step][name] for step in (1, 2, 3, 4)) / 4
        for step in (5, 6):
            expected = 0.75 * expected + 0.25 * seen[step][name]
        torch.testing.assert_close(value, expected if value.is_floating_point() else seen[6][name])
    assert same(state(gridq.load_agent(saver.best_model_path).network), state(module.average))
    loaded = QLearner.load_from_checkpoint(saver.best_model_path)
    assert same(state(loaded), state(module))


def test_a_run_trains_as_without_it_and_keeps_and_resumes_the_average():
    config = "minesweeper-dqn"
    settings = TINY[config] | {"steps": 12, "validation.keep": "last", "validation.games": 40}
    stop = LambdaCallback(
        on_train_batch_end=lambda t, *_: setattr(t, "should_stop", t.global_step == 7)
    )
    gridq.train(config, settings, "plain")
    run = gridq.train(config, settings | SHARE, "whole")
    gridq.train(config, settings | SHARE, "broken", callbacks=[stop])
    gridq.train(config, run_name="broken", resume=True)
    plain, whole, broken = (last(config, name) for name in ("plain", "whole", "broken"))

    assert all(x.equal(whole["state_dict"][f"network.{k}"]) for k, x in plain["weights"].items())
    assert not same(whole["weights"], plain["weights"])
    assert same(broken["weights"], whole["weights"])
    assert same(checkpoints.load(run.folders.best)["weights"], whole["weights"])
    again = gridq.evaluate(run.folders.best, as_validated=True)["mean_score"]
    assert again == pytest.approx(whole["history"]["val/score"][-1][1])
