"""Checkpoints and configs from earlier releases. Add to tests/released/; never remake a file."""

import json
import lzma
import tarfile
from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from helpers import ROOT, same

from gridq import build, checkpoints, compare, load_agent, sweep
from gridq.config.methods import settings_of
from gridq.config.parsing import flatten
from gridq.config.recipes import find_config, make_recipe, recipe_for
from gridq.games import PRETRAINED
from gridq.runs.train import train

RELEASED = sorted((ROOT / "tests" / "released").glob("v*/*/"))
RUNS = [folder for folder in RELEASED if folder.name != "lightning"]
CONFIGS = ROOT / "tests/released/configs"


def as_released(agent, *position):
    """Up to version 2, `values` left out the win value, and had the focus in them."""
    if agent.game == "sudoku":
        agent.forced_by_rule = False
        return agent.preferences(*position)
    parts = agent.parts(*position)
    return -parts["risk"] if parts else agent.values(*position)


def classes_in(folder):
    own = {"algorithm": "mine.py:Stateful", "network": "network.py:Mine"}
    return {k: f"{folder}/{x}" for k, x in own.items() if (folder / x.split(":")[0]).exists()}


def unpacked(folder):
    """Its checkpoint as the run "old", once its agent has given the values that it gave then."""
    path = Path("checkpoints", folder.name, "old", "last.ckpt")
    path.parent.mkdir(parents=True)
    path.write_bytes(lzma.decompress((folder / "last.ckpt.xz").read_bytes()))
    expected = json.loads((folder / "values.json").read_text())
    agent = load_agent(path, network=classes_in(folder).get("network"))
    position = map(np.array, expected["arguments"])
    old = folder.parent.name in ("v1", "v2")
    values = as_released(agent, *position) if old else agent.values(*position)
    np.testing.assert_allclose(values, np.array(expected["values"], float), rtol=1e-3, atol=1e-4)
    return path


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_run_opens_whole_and_resumes(folder):
    path, own = unpacked(folder), classes_in(folder)
    before = checkpoints.load(path)
    written, saved = (
        settings_of(make_recipe(x))
        for x in (find_config(folder / "config.yaml").settings, before["config"])
    )
    differing = {key for key in written | saved if written.get(key) != saved.get(key)}
    # Version 2 ran its several clicks with other values than it was given.
    overruled = {"learning.stored_values", "learning.batch_size", "learning.target_update_interval"}
    assert differing <= (overruled if folder.parent.name == "v2" else set())
    steps = before["progress"]["steps"] + 5
    train(folder.name, {"steps": steps}, "old", resume=True, **own)
    after = checkpoints.load(path)
    assert after["progress"]["steps"] == steps and not same(after["weights"], before["weights"])
    assert after["history"]["val/score"][0] == before["history"]["val/score"][0]
    if folder.parent.name < "v4":  # its games were not counted, so no count may be shown
        assert ("train/episodes" in after["history"]) == ("table" in saved["kind"])


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_a_released_lightning_file_resumes_under_a_trainer(version):
    folder = ROOT / "tests/released" / version / "lightning"
    path, (module, data) = unpacked(folder), build(folder / "config.yaml")
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    L.Trainer(max_steps=12, accelerator="cpu", **quiet).fit(module, data, ckpt_path=path)
    assert module.algorithm.updates == data.batches == 12


@pytest.mark.parametrize("file", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_users_config_keeps_its_meaning(file):
    then = flatten(json.loads((CONFIGS / "settings.json").read_text())[file.stem])
    now = settings_of(recipe_for(find_config(file), {})[0])
    differing = {key for key in now if key in then and now[key] != then[key]}
    if "hindsight" in file.stem or file.stem == "extends-sudoku-conv":  # these may be retuned
        differing &= {"kind", "seed", "learning.gamma", "learning.loss"}
    assert not differing
    assert (now["method"] == "teacher") == bool(then.get("teacher"))
    assert (now["method"] == "bounded") == bool(then.get("network.bounded"))


def test_a_released_sweep_is_compared_and_takes_another_seed(swept_here):
    with tarfile.open(ROOT / "tests/released/sweeps/v3.tar.xz") as packed:
        packed.extractall(filter="data")
    old = checkpoints.load(next(Path("checkpoints").rglob("last.ckpt")))
    given = {key: flatten(old["config"])[key] for key in old["resume"]["overridden"]}
    given = {key: x for key, x in given.items() if key not in ("seed", "minutes")}
    result = sweep("minesweeper-dqn", given | {"learning.gamma": [0.9, 1]}, name="old")
    rows = compare(result["folders"], games=2)["results"]
    assert len(swept_here) == 2 and [len(row["runs"]) for row in rows[:2]] == [3, 3]


def test_every_format_version_has_its_files():
    versions = {folder.parent.name for folder in RELEASED}
    assert versions == {f"v{number}" for number in range(1, checkpoints.VERSION + 1)}


def test_the_shipped_files_need_no_migration():
    for file in PRETRAINED.glob("*.ckpt"):
        saved = torch.load(file)
        assert saved["version"] == checkpoints.VERSION and "method" in saved["config"], file
