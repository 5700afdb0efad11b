"""The module under a plain Lightning Trainer."""

import csv
import lzma
import signal
from pathlib import Path

import lightning as L
import pytest
import torch
from helpers import ROOT, TINY, curve, last, learner, same
from lightning.pytorch.callbacks import (
    EarlyStopping,
    LambdaCallback,
    LearningRateMonitor,
    ModelCheckpoint,
)
from lightning.pytorch.loggers import CSVLogger

import gridq
from gridq import InputError, QLearner, ReplayData, checkpoints

CONFIG = "minesweeper-dqn-plain"
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(smaller than the logging|exists and is not empty)"
)


def trainer(**options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    return L.Trainer(**{"accelerator": "cpu", **quiet, **options})


def weights(module):
    return dict(module.played.state_dict())


@pytest.mark.parametrize("config", [name for name in TINY if "tabular" not in name])
def test_a_plain_trainer_gives_the_commands_weights(config):
    gridq.train(config, TINY[config] | {"steps": 14}, "a")
    module = learner(config)
    trainer(max_steps=14).fit(module, module.data)
    assert same(weights(module), last(config, "a")["weights"])


@pytest.mark.parametrize(
    ("limits", "steps"),
    [
        ({"max_steps": 10}, 10),
        ({"max_epochs": 2}, 16),  # an epoch is steps / validation.times
        ({"max_epochs": 2, "limit_train_batches": 5}, 10),
        ({"max_steps": 6, "accumulate_grad_batches": 2}, 6),
        ({"max_steps": 9, "val_check_interval": 7}, 9),
        ({"fast_dev_run": 5}, 5),
        ({"max_epochs": -1}, 16),
        pytest.param({}, 16, marks=pytest.mark.filterwarnings("ignore:`max_epochs` was not set")),
    ],
)
def test_the_schedules_follow_the_trainers_limit_or_else_the_configs(limits, steps):
    module, rates = learner(CONFIG, {"steps": 16}), []
    note = LambdaCallback(
        on_before_optimizer_step=lambda _, __, x: rates.append(x.param_groups[0]["lr"])
    )
    trainer(callbacks=[note], **limits).fit(module, module.data)
    assert rates == pytest.approx([1e-4] + [0.01 * (1 - n / steps) for n in range(1, steps)])
    assert module.algorithm.epsilon == pytest.approx(0.01)


def test_max_time_moves_the_schedules(monkeypatch):
    module, now = learner(CONFIG), [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    tick = LambdaCallback(on_train_batch_start=lambda *_: now.append(now.pop() + 1))
    trainer(max_time={"seconds": 8}, num_sanity_val_steps=0, callbacks=[tick]).fit(module)
    assert module.clock.steps == 8
    assert module.algorithm.progress > 0.5 and module.algorithm.epsilon == pytest.approx(0.01)


@pytest.mark.filterwarnings("error::lightning.fabric.utilities.warnings.PossibleUserWarning")
def test_loggers_and_callbacks_get_the_tags():
    module, best = learner(CONFIG), ModelCheckpoint(monitor="val/win_rate", mode="max")
    stop = EarlyStopping("val/score", mode="max", patience=1, min_delta=100)
    fit = trainer(
        max_steps=60,
        val_check_interval=10,
        log_every_n_steps=5,
        logger=CSVLogger("."),
        callbacks=[best, stop, LearningRateMonitor("step")],
    )
    fit.fit(module, module.data)
    assert fit.global_step == 20 and Path(best.best_model_path).exists()

    rows = list(csv.DictReader(Path(fit.log_dir, "metrics.csv").read_text().splitlines()))
    for name in ("score", "win_rate", "loss", "mean_q", "epsilon", "moves_per_second"):
        assert [row["step"] for row in rows if row[f"train/{name}"]] == ["4", "9", "14", "19"]
    ours, theirs = ([float(x[k]) for x in rows if x[k]] for k in ("train/learning_rate", "lr-Muon"))
    assert ours == pytest.approx(theirs) and len(ours) == 4
    assert "gamma: 0.1" in Path(fit.log_dir, "hparams.yaml").read_text()


@pytest.mark.parametrize("stop", [10, 13])  # at an epoch's end, and within one
def test_ckpt_path_resumes_to_the_same_weights(stop):
    settings = {"replay.prioritized": True}
    whole, every = (
        learner(CONFIG, settings),
        ModelCheckpoint(".", "{step}", None, save_top_k=-1, every_n_train_steps=stop),
    )
    trainer(max_steps=20, callbacks=[every]).fit(whole, whole.data)
    resumed = learner(CONFIG, settings)
    trainer(max_steps=20).fit(resumed, resumed.data, ckpt_path=f"step={stop}.ckpt")
    assert same(weights(whole), weights(resumed))


def test_a_trainer_resumes_the_commands_run():
    stop = LambdaCallback(
        on_train_batch_end=lambda t, *_: setattr(t, "should_stop", t.global_step == 7)
    )
    broken = gridq.train(CONFIG, TINY[CONFIG] | {"steps": 20}, "broken", callbacks=[stop])
    gridq.train(CONFIG, TINY[CONFIG] | {"steps": 20}, "whole")
    module = QLearner.load_from_checkpoint(broken.folders.last)
    assert module.clock.steps == 7
    trainer(max_steps=20).fit(module, ReplayData(module.recipe), ckpt_path=broken.folders.last)
    assert same(weights(module), last(CONFIG, "whole")["weights"])


@pytest.mark.parametrize("weights_only", [False, True])
def test_lightnings_file_opens_everywhere_and_repeats_its_figures(weights_only):
    module = learner(CONFIG, {"validation.games": 130})
    best = ModelCheckpoint(monitor="val/score", mode="max", save_weights_only=weights_only)
    trainer(max_steps=10, callbacks=[best], num_sanity_val_steps=0).fit(module, module.data)
    path, logged = best.best_model_path, pytest.approx(best.best_model_score.item())
    assert ("resume" in torch.load(path)) != weights_only

    loaded = QLearner.load_from_checkpoint(path)
    assert same(weights(loaded), dict(gridq.load_agent(path).network.state_dict()))
    assert trainer().validate(loaded, verbose=False)[0]["val/score"] == logged
    assert gridq.evaluate(path, as_validated=True)["mean_score"] == logged
    tested = trainer().test(
        learner(CONFIG, {"validation.games": 130}), ckpt_path=path, verbose=False
    )[0]
    played = gridq.evaluate(path, board="5x5/3", games=130)
    assert tested == pytest.approx(
        {"test/win_rate": played["win_rate"], "test/score": played["mean_score"]}, abs=1e-5
    )


def test_a_subclass_has_its_layer_trained_and_loaded():
    class Scaled(QLearner):
        def __init__(self, *parts, **named):
            super().__init__(*parts, **named)
            self.scale = torch.nn.Parameter(torch.ones(()))

        def training_step(self, batch, index):
            return self.scale * super().training_step(batch, index)

    built, fit = learner(CONFIG), trainer(max_steps=3)
    fit.fit(module := Scaled(built.recipe, built.network))
    loaded = Scaled.load_from_checkpoint(fit.checkpoint_callback.best_model_path)
    assert loaded.scale == module.scale < 1


def test_shipped_and_version_1_files_load_as_modules():
    old = ROOT / "tests/released/v1/sudoku-dqn/last.ckpt.xz"
    Path("old.ckpt").write_bytes(lzma.decompress(old.read_bytes()))
    for source in (
        "old.ckpt",
        "minesweeper-hindsight",
        ROOT / "checkpoints/pretrained/sudoku-dqn.ckpt",
    ):
        module = QLearner.load_from_checkpoint(source, map_location="cpu")
        assert same(weights(module), dict(gridq.load_agent(source).network.state_dict()))
    with pytest.raises(InputError, match="no network"):
        QLearner.load_from_checkpoint("minesweeper-tabular")


def test_no_loader_imports_what_a_file_names(monkeypatch):
    module, fit = learner(CONFIG), trainer(max_steps=1)
    fit.fit(module)
    Path("trap.py").write_text("open('imported', 'w').close()")
    monkeypatch.syspath_prepend(".")
    saved = torch.load(fit.checkpoint_callback.best_model_path)
    for extra in ({"_instantiator": "trap.run"}, {"learning": {"algorithm": "trap.py:A"}}):
        settings = dict.fromkeys(["config", "hyper_parameters"], saved["config"] | extra)
        torch.save(saved | settings, "a.ckpt")
        with pytest.raises(InputError):
            QLearner.load_from_checkpoint("a.ckpt")
    assert checkpoints.load("a.ckpt") and not Path("imported").exists()


def test_the_command_takes_callbacks_and_loggers():
    stop, logger = EarlyStopping("val/score", mode="max", patience=1, min_delta=100), CSVLogger(".")
    settings = TINY[CONFIG] | {"steps": 50, "validation.times": 5}
    run = gridq.train(
        CONFIG, settings, "a", callbacks=[stop, LearningRateMonitor("step")], loggers=[logger]
    )
    assert run.progress.steps == last(CONFIG, "a")["progress"]["steps"] == 20
    assert len(curve(CONFIG, "a", "lr-Muon")) == len(curve(CONFIG, "a", "train/loss")) == 4
    assert "val/win_rate" in Path(logger.log_dir, "metrics.csv").read_text()


def test_a_resume_keeps_the_callbacks_state_and_the_loggers_steps():
    def callbacks():
        stop = EarlyStopping("val/score", mode="max", patience=3, min_delta=100)
        return {"callbacks": [stop, LearningRateMonitor("step")], "loggers": [CSVLogger(".")]}

    def interrupt(trainer, *_):
        if trainer.global_step == 11:
            signal.raise_signal(signal.SIGINT)

    settings, own = TINY[CONFIG] | {"steps": 50, "validation.times": 10}, callbacks()
    own["callbacks"].append(LambdaCallback(on_train_batch_end=interrupt))
    assert gridq.train(CONFIG, settings, "a", **own).progress.steps == 11
    own = callbacks()
    # The first validation sets the best score, and the next three use up the patience.
    assert gridq.train(CONFIG, resume=True, **own).progress.steps == 20
    file = Path(own["loggers"][0].log_dir, "metrics.csv")
    rows = csv.DictReader(file.read_text().splitlines())
    assert [row["step"] for row in rows if row["train/loss"]] == ["14", "19"]


def test_a_callbacks_state_never_spoils_the_runs_file():
    class Odd(L.Callback):
        def state_dict(self):
            return {"folder": Path()}

    with pytest.warns(UserWarning, match="Odd is not plain data"):
        gridq.train(CONFIG, TINY[CONFIG] | {"steps": 1}, "a", callbacks=[Odd()])
    assert last(CONFIG, "a")["callbacks"] == {}


def test_build_warns_of_settings_that_it_cannot_honour():
    with pytest.warns(UserWarning, match="trainer.devices has no effect"):
        gridq.build(CONFIG, {"trainer.devices": 2})
    with pytest.raises(InputError, match=r"gridq\.train"):
        gridq.build("minesweeper-tabular")
