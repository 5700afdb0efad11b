"""A run starts from what it was told to, says what it is made from, and loses no work."""

import linecache
import shutil
from pathlib import Path

import pytest
import torch
from helpers import TINY, flags, last, same
from lightning.pytorch.callbacks import LambdaCallback

from gridq import InputError, build, checkpoints, train
from gridq.config.recipes import find_config
from gridq.errors import TrainingError
from gridq.games import PRETRAINED
from gridq.learning.dqn import DQN
from gridq.runs import train as training
from gridq.runs.origin import changes, origin_of

CONFIG = "minesweeper-dqn"
BRIEF = TINY[CONFIG] | {"steps": 2}
NEURAL = sorted(path.stem for path in PRETRAINED.glob("*.ckpt") if "tabular" not in path.stem)


@pytest.mark.parametrize("name", NEURAL)
def test_every_shipped_network_goes_whole_into_its_own_config(name):
    module, _ = build(name, init=name)
    shipped = checkpoints.load(PRETRAINED / f"{name}.ckpt")["weights"]
    assert same(dict(module.network.state_dict()), dict(shipped))


def test_init_takes_only_the_sizes_that_the_weights_need_and_the_user_left(gridq):
    sizes = {"network.channels": 16, "network.rounds": 1}
    agent = str(train(CONFIG, BRIEF | sizes, "old").folders.checkpoints)
    unsized = flags({key: x for key, x in BRIEF.items() if key not in sizes})
    Path("mine.yaml").write_text(f"extends: {CONFIG}\nseed: 3")
    status, _, err = gridq("train", "mine.yaml", *unsized, "--init", agent, "--run=a")
    assert status == 0 and "Taking network.channels 16 from" in err
    network = last("mine", "a")["config"]["network"]
    assert network["rounds"] == find_config(CONFIG).settings["network"]["rounds"]
    assert gridq("train", "mine.yaml", "--resume", "--steps=3")[0] == 0

    Path("sized.yaml").write_text(f"extends: {CONFIG}\nnetwork: {{channels: 24}}")
    for words in (["sized.yaml"], [CONFIG, "--network.channels=24"]):
        status, _, err = gridq("train", *words, "--init", agent)
        assert status == 2 and "--network.channels 16" in err


def test_a_file_resumes_after_the_config_that_it_extends_was_retuned(monkeypatch):
    Path("mine.yaml").write_text(f"extends: {CONFIG}\nseed: 3")
    train("mine.yaml", BRIEF)
    retuned = find_config("mine.yaml")
    retuned.settings["learning"]["gamma"] = 0.77
    monkeypatch.setattr("gridq.runs.resume.find_config", lambda _: retuned)
    assert train("mine.yaml", {"steps": 3}, resume=True).recipe.learning.gamma != 0.77


def test_a_resume_says_that_it_ignores_init_and_refuses_one_that_is_missing(gridq):
    command = ["train", "minesweeper-tabular", "--run=a", "--validation.games=1"]
    start = [*command, "--steps=2", "--resume-or-start"]
    assert gridq(*start, "--init=minesweeper-tabular")[0] == 0
    assert "ignored" not in gridq(*start, "--init=minesweeper-tabular")[2]
    assert "ignored" in gridq(*start, "--init=minesweeper-tabular-7x7")[2]
    assert gridq(*start, "--init=missing.ckpt")[0] == 2
    status, _, err = gridq(*command, "--steps=3", "--resume", "--init=minesweeper-tabular")
    assert status == 0 and "--init minesweeper-tabular is ignored" in err


def test_a_resume_warns_of_an_edit_to_the_class_or_to_what_it_imports(capsys, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("my_rate.py").write_text("RATE = 1")
    text = "from gridq.learning.dqn import DQN\nfrom my_rate import RATE\nclass Mine(DQN): x = 1"
    Path("mine.py").write_text(text)
    own, first = {"algorithm": "mine.py:Mine"}, origin_of(algorithm="mine.py:Mine")

    def origin():
        return last(CONFIG, "a")["origin"]

    train(CONFIG, BRIEF, "a", **own)
    train(CONFIG, {"steps": 3}, resume=True, **own)
    assert "changed" not in capsys.readouterr().err and not changes(origin(), first)

    Path("mine.py").write_text(text.replace("x = 1", "x = 2"))
    second = origin_of(**own)
    Path("my_rate.py").write_text("RATE = 2")
    assert first != second != origin_of(**own)
    train(CONFIG, {"steps": 4}, resume=True, **own)
    assert "your algorithm has changed" in capsys.readouterr().err
    assert changes(origin(), first) == changes(origin(), origin_of(**own)) != []


def test_a_notebooks_class_has_a_digest_of_its_code_and_constants(monkeypatch):
    cell = """
RATE, LOG, UNUSED = 0.1, [], 5
def scaled(x): return 2 * x
class Base(DQN): depth = 3
class Mine(Base):
    def target(self, batch, bonus=4):
        LOG.append(1)
        return scaled(RATE) - super().target(batch)
"""

    def digest(old="", new=""):
        text, name = cell.replace(old, new), f"<cell {old} {new}>"
        monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
        exec(compile(text, name, "exec"), names := {"__name__": "__main__", "DQN": DQN})
        return origin_of(algorithm=names["Mine"])["algorithm"]

    edits = [("0.1", "0.2"), ("2 * x", "3 * x"), ("= 3", "= 4"), ("=4", "=5"), (") - ", ") + ")]
    assert len({digest(), *(digest(*edit) for edit in edits)}) == 6
    assert digest() == digest("[], 5", "[1], 6") == digest("\ndef", "\n\n# a note\ndef")


def test_an_unchanged_class_has_the_digest_that_the_release_stored(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("kept_rate.py").write_text("RATE = 0.5\n")
    text = "from gridq.learning.dqn import DQN\nfrom kept_rate import RATE\nclass Mine(DQN):\n"
    text += "    def target(self, batch, bonus=2): return RATE * super().target(batch)\n"
    Path("mine.py").write_text(text)
    assert origin_of(algorithm="mine.py:Mine")["algorithm"] == "2edacaa91aa892654171e709"


def test_a_run_resumes_when_its_name_is_no_config_any_more(gridq):
    Path("gone.yaml").write_text("extends: minesweeper-tabular\ntable: {gamma: 0.5}")
    train("gone.yaml", {"steps": 2, "validation.games": 1})
    Path("gone.yaml").unlink()
    assert gridq("train", "gone", "--resume", "--steps=4")[0] == 0
    assert train("gone", {"steps": 5}, resume=True).recipe.table.gamma == 0.5
    for words in ([], ["--resume-or-start", "--run=new"]):
        assert "unknown config" in gridq("train", "gone", *words)[2]


def test_starting_weights_are_told_apart_by_their_values():
    saved = checkpoints.load(PRETRAINED / f"{CONFIG}.ckpt")
    checkpoints.save(saved | {"history": {}}, Path("copy.ckpt"))
    assert origin_of(init="copy.ckpt") == origin_of(init=CONFIG)
    next(iter(saved["weights"].values())).mul_(2)
    checkpoints.save(saved, Path("copy.ckpt"))
    assert origin_of(init="copy.ckpt") != origin_of(init=CONFIG)


def at_step(step, action):
    return LambdaCallback(on_train_batch_end=lambda t, *_: t.global_step == step and action())


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda folder: shutil.move(folder, "moved")])
def test_a_run_whose_checkpoints_vanish_keeps_its_logs_and_writes_them_again(remove, capsys):
    settings = TINY[CONFIG] | {"steps": 6, "learning.learning_rate": 1e-9}
    whole = train(CONFIG, settings, "whole")
    best = checkpoints.load(whole.folders.best)
    run = train(CONFIG, settings, "a", callbacks=[at_step(4, lambda: remove("checkpoints"))])
    assert "moved or deleted" in capsys.readouterr().err and list(run.folders.logs.glob("events*"))
    assert last(CONFIG, "a")["progress"]["steps"] == 6
    assert same(checkpoints.load(run.folders.best)["weights"], best["weights"])


def test_a_run_does_not_write_over_one_that_took_its_name():
    def replace():
        shutil.rmtree("checkpoints"), shutil.rmtree("logs")
        train(CONFIG, BRIEF | {"seed": 5}, "a")

    with pytest.raises(TrainingError, match="another run"):
        train(CONFIG, TINY[CONFIG] | {"steps": 8}, "a", callbacks=[at_step(1, replace)])
    assert last(CONFIG, "a")["config"]["seed"] == 5 and Path("logs", CONFIG, "a").exists()


def test_a_resume_never_goes_back_behind_what_another_process_has_just_saved(monkeypatch):
    config, waiting = "minesweeper-tabular", [9]

    def meanwhile(_):
        if waiting:
            train(config, {"steps": waiting.pop()}, resume=True)

    train(config, TINY[config] | {"steps": 3}, "a")
    monkeypatch.setattr(training, "check_launcher", meanwhile)  # after reading, before the lock
    with pytest.raises(InputError, match="already used 9 steps"):
        train(config, {"steps": 5}, resume=True)
    assert last(config, "a")["progress"]["steps"] == 9


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_the_first_line_names_the_device_and_a_gpu_config_warns_without_one(gridq):
    settings = flags(BRIEF | {"trainer.accelerator": "auto"})
    Path("mine.yaml").write_text(f"extends: {CONFIG}-gpu")
    first, second = gridq("train", "mine.yaml", *settings)[2].splitlines()[:2]
    assert "on cpu, precision bf16-mixed" in first and "sized for a GPU" in second
    assert "sized for a GPU" not in gridq("train", CONFIG, *settings)[2]
    if not torch.mps.is_available():
        with pytest.warns(UserWarning, match="sized for a GPU"):
            build(f"{CONFIG}-gpu")
