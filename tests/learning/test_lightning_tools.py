"""Lightning's own tools, on the module."""

import os
import sys
from pathlib import Path
from unittest import mock

import lightning as L
import pytest
import torch
from helpers import TINY, last, learner, same
from lightning.pytorch.callbacks import (
    EMAWeightAveraging,
    LambdaCallback,
    StochasticWeightAveraging,
)
from lightning.pytorch.tuner import Tuner
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

import gridq
from gridq import InputError, QLearner, checkpoints
from gridq.learning.dqn import DQN
from gridq.learning.hindsight import Hindsight

CONFIG = "minesweeper-dqn-plain"
forks = pytest.mark.skipif(sys.platform != "linux", reason="it forks")


@pytest.fixture(autouse=True)
def own_environment():
    """Lightning leaves its seed and its port there."""
    with mock.patch.dict(os.environ):
        yield


def trainer(**options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    brief = {"enable_checkpointing": False, "limit_val_batches": 0}
    return L.Trainer(**{"accelerator": "cpu", **quiet, **brief, **options})


def noting_rates(rates):
    note = lambda _, __, optimizer: rates.append(optimizer.param_groups[0]["lr"])  # noqa: E731
    return LambdaCallback(on_before_optimizer_step=note)


def stop_at(step):
    return LambdaCallback(
        on_train_batch_end=lambda t, *_: setattr(t, "should_stop", t.global_step == step)
    )


def weights(module):
    return {name: x.clone() for name, x in module.played.state_dict().items()}


def test_build_takes_lightnings_seed_unless_the_user_set_one():
    by_setting = weights(learner(CONFIG, {"seed": 2}))
    Path("seeded.yaml").write_text(f"extends: {CONFIG}\nseed: 0")
    Path("unseeded.yaml").write_text(f"extends: {CONFIG}")
    L.seed_everything(1)
    assert not same(weights(learner(CONFIG)), by_setting)
    assert same(weights(learner(CONFIG, {"seed": 2})), by_setting)
    L.seed_everything(2)
    assert same(weights(learner(CONFIG)), by_setting)
    assert [gridq.build(f"{x}.yaml")[0].hparams.seed for x in ("seeded", "unseeded")] == [0, 2]


def test_the_callers_generator_is_left_as_it_was(capsys):
    L.seed_everything(7)
    before = torch.get_rng_state()
    trainer(max_steps=2).fit(learner("minesweeper-hindsight"))
    gridq.train(CONFIG, TINY[CONFIG] | {"steps": 1})
    assert "takes no seed from L.seed_everything" in capsys.readouterr().err
    failing = LambdaCallback(on_train_batch_end=lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        trainer(max_steps=2, callbacks=[failing]).fit(learner(CONFIG))
    assert torch.get_rng_state().equal(before)


def test_an_update_is_a_step_of_the_optimiser():
    events = []

    class Noting(DQN):
        def before_update(self):
            events.append(self.updates)

        def target(self, batch):
            events.append("batch")
            return super().target(batch)

    module = learner(CONFIG, algorithm=Noting)
    torch.optim.AdamW(module.parameters())  # after which Muon must still run each hook once
    # An epoch's last step has only the two batches that are left.
    fit = trainer(max_epochs=2, limit_train_batches=5, accumulate_grad_batches=3)
    with register_optimizer_step_pre_hook(lambda *_: events.append("step")):
        fit.fit(module)
    assert module.algorithm.updates == fit.global_step == events.count("step") == 4
    sizes = enumerate([3, 2, 3, 2])
    assert [x for x in events if x != "step"] == [x for n, k in sizes for x in [n, *["batch"] * k]]


class Layered(nn.Module):
    def __init__(self):
        super().__init__()
        self.frozen, self.free, self.noise = nn.BatchNorm1d(25), nn.BatchNorm1d(25), nn.Dropout()
        self.noise.explores_with_noise = True

    def forward(self, boards, mines):
        if boards.shape[1:] != (5, 5):  # gridq tries other sizes too
            return boards.flatten(1) * self.free.weight[0]
        return self.noise(self.free(self.frozen(boards.flatten(1).float())))


@pytest.mark.filterwarnings("ignore:.*in eval mode")
def test_a_frozen_part_stays_frozen_and_noise_is_on_only_to_explore_and_learn():
    modes = set()

    class Noting(DQN):
        def explore(self, *seen):
            modes.add(("explore", self.network.noise.training, self.network.free.training))
            return super().explore(*seen)

        def target(self, batch):
            modes.add(("target", self.network.noise.training, self.network.free.training))
            return super().target(batch)

    module = learner(CONFIG, network=Layered, algorithm=Noting)
    network = module.network
    network.frozen.eval()
    for _ in range(2):
        assert not any(layer.training for layer in module.agent().network.modules())
        trainer(max_steps=3, limit_val_batches=1.0).fit(module)
    assert (network.frozen.num_batches_tracked, network.free.num_batches_tracked) == (0, 6)
    assert modes == {("explore", True, False), ("target", False, False)}


def test_a_supervised_learner_also_explores_with_noise():
    modes = set()

    class Noting(Hindsight):
        def explore(self, *seen):
            modes.add((self.network.noise.training, self.network.free.training))
            return super().explore(*seen)

    trainer(max_steps=3).fit(learner("minesweeper-hindsight", network=Layered, algorithm=Noting))
    assert modes == {(True, False)}


def test_lr_find_uses_the_rates_that_it_reports_and_the_fit_takes_its_choice():
    module, used, rates = learner(CONFIG), [], []
    fit = trainer(max_steps=5, callbacks=[noting_rates(rates)])
    with register_optimizer_step_pre_hook(
        lambda optimizer, *_: used.append(optimizer.param_groups[0]["lr"])
    ):
        found = Tuner(fit).lr_find(module, num_training=16, early_stop_threshold=None)
    assert list(dict.fromkeys(used)) == found.results["lr"] and len(found.results["lr"]) == 16
    assert module.lr == module.hparams.learning["learning_rate"] == found.suggestion()

    fit.fit(module)
    assert rates == pytest.approx([module.lr * x for x in (0.01, 0.8, 0.6, 0.4, 0.2)])
    direct = learner(CONFIG, {"learning.learning_rate": module.lr})
    trainer(max_steps=5).fit(direct)
    assert same(weights(module), weights(direct))


@pytest.mark.filterwarnings("ignore:SWA is currently only supported every epoch")
@pytest.mark.parametrize("config", [CONFIG, "sudoku-reference"])  # the second has batch norm
def test_stochastic_weight_averaging_sets_the_rate(config):
    rates, averaging = [], StochasticWeightAveraging(0.0625, 2, annealing_epochs=1)
    options = {"max_epochs": 4, "limit_train_batches": 2}
    trainer(callbacks=[averaging, noting_rates(rates)], **options).fit(learner(config))
    assert rates[4:8] == pytest.approx([0.0625] * 4) and averaging.n_averaged == 3


def test_a_subclass_with_a_scheduler_resumes_the_commands_run():
    class Halving(QLearner):
        def configure_optimizers(self):
            optimizer = self.make()
            return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]

        def make(self):
            return super().configure_optimizers()

    class Plain(Halving):
        def make(self):
            return torch.optim.SGD(self.network.parameters(), 0.01)

    path = gridq.train(CONFIG, TINY[CONFIG] | {"steps": 4}).folders.last
    rates, moments = [], []
    look = LambdaCallback(on_train_start=lambda t, _: moments.append(len(t.optimizers[0].state)))
    options = {"max_steps": 6, "limit_train_batches": 1, "callbacks": [noting_rates(rates), look]}
    trainer(**options).fit(Halving.load_from_checkpoint(path), ckpt_path=path)
    with pytest.warns(UserWarning, match="starts afresh"):
        trainer(**options).fit(Plain.load_from_checkpoint(path), ckpt_path=path)
    assert rates == [0.01, 0.005] * 2 and moments[0] > 0 == moments[1]


def test_ckpt_path_names_the_setting_that_does_not_fit():
    ours = gridq.train(CONFIG, TINY[CONFIG] | {"steps": 2}).folders.last
    fit = trainer(max_steps=2)
    fit.fit(learner(CONFIG))
    fit.save_checkpoint("lightning.ckpt")
    others = {"learning.optimizer": "adamw", "learning.n_steps": 2, "network.channels": 16}
    for key, value in (others | {"game.board": "6x6/3"}).items():
        for path in (ours, "lightning.ckpt"):
            with pytest.raises(InputError, match=f"{key} {value}: it was"):
                trainer(max_steps=4).fit(learner(CONFIG, {key: value}), ckpt_path=path)


def test_validation_can_go_by_the_clock():
    times = []
    note = LambdaCallback(on_validation_end=lambda t, _: times.append(t.global_step))
    options = {"limit_val_batches": 1.0, "num_sanity_val_steps": 0, "callbacks": [note]}
    trainer(max_steps=3, val_check_interval={"microseconds": 1}, **options).fit(learner(CONFIG))
    assert times == [1, 2, 3]


def test_a_run_validates_keeps_and_resumes_lightnings_average():
    settings = TINY[CONFIG] | {"steps": 8, "validation.keep": "last", "validation.games": 30}
    seen = []
    note = LambdaCallback(on_train_batch_end=lambda _, module, *__: seen.append(weights(module)))
    run = gridq.train(CONFIG, settings, "whole", callbacks=[note, EMAWeightAveraging(decay=0.5)])
    for name, kept in checkpoints.load(run.folders.best)["weights"].items():
        expected = seen[0][name]
        for step in seen[1:]:
            expected = (expected + step[name]) / 2
        torch.testing.assert_close(kept, expected)
    again = gridq.evaluate(run.folders.best, as_validated=True)["mean_score"]
    assert again == pytest.approx(run.history["val/score"][-1][1])

    gridq.train(CONFIG, settings, "broken", callbacks=[EMAWeightAveraging(decay=0.5), stop_at(5)])
    gridq.train(CONFIG, {}, "broken", resume=True, callbacks=[EMAWeightAveraging(decay=0.5)])
    assert same(last(CONFIG, "broken")["weights"], last(CONFIG, "whole")["weights"])


@pytest.mark.slow
@pytest.mark.parametrize("whole", [False, True])
def test_torch_compile_settles_and_its_checkpoint_loads(whole):
    torch.compiler.reset()
    graphs, counts, module = [], [], learner(CONFIG)

    def backend(graph, _):
        graphs.append(graph)
        return graph.forward

    if not whole:
        module.network = torch.compile(module.network, backend=backend)
    count = LambdaCallback(on_train_batch_end=lambda *_: counts.append(len(graphs)))
    fit = trainer(max_steps=9, callbacks=[count], limit_val_batches=1.0)
    with torch.compiler.set_stance(force_backend=backend):
        fit.fit(torch.compile(module) if whole else module)
    assert 0 < counts[1] == len(graphs)

    fit.save_checkpoint("a.ckpt")
    assert same(weights(QLearner.load_from_checkpoint("a.ckpt")), weights(module))
    assert same(dict(gridq.load_agent("a.ckpt").network.state_dict()), weights(module))
    trainer(max_steps=10).fit(learner(CONFIG), ckpt_path="a.ckpt")
    trainer(max_steps=10).fit(module, ckpt_path="a.ckpt")


def test_a_notebook_is_told_how_to_train_on_two_devices(monkeypatch):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    with pytest.raises(InputError, match="!gridq train"):
        gridq.train(CONFIG, TINY[CONFIG] | {"trainer.devices": 2})


def test_a_subclass_cannot_lose_the_modules_callbacks():
    class Mine(QLearner):
        def configure_callbacks(self):
            return []

    built = learner(CONFIG)
    with pytest.raises(InputError, match=r"super\(\)\.configure_callbacks"):
        trainer(max_steps=1).fit(Mine(built.recipe, built.network))


@pytest.mark.slow
@forks
def test_the_average_comes_back_from_spawned_processes_which_drew_the_same_rounds():
    def note(trainer, module, *_):
        with open(f"rank{trainer.global_rank}", "a") as file:
            print(module.network.train().plan_rounds(None), file=file)

    module = learner("minesweeper-hindsight", {"learning.average": 0.5, "network.free_rounds": 9})
    callbacks = [LambdaCallback(on_train_batch_start=note)]
    trainer(max_steps=6, devices=2, strategy="ddp_fork", callbacks=callbacks).fit(module)
    assert module.played is module.average
    first, second = (Path(f"rank{rank}").read_text().splitlines() for rank in (0, 1))
    assert first == second and len(set(first)) > 1
