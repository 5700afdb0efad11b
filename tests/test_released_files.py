"""Checkpoints and configs from earlier releases. Add to tests/released/; never remake a file."""

import json
import lzma
from pathlib import Path

import lightning as L
import numpy as np
import pytest
from helpers import ROOT, same

from gridq import build, checkpoints, load_agent
from gridq.config.recipes import find_config, make_recipe
from gridq.runs.train import train

RELEASED = sorted((ROOT / "tests" / "released").glob("v*/*/"))
RUNS = [x for x in RELEASED if x.name != "lightning" and not (x / "network.py").exists()]


def as_released(agent, *position):
    """Up to version 2, `values` left out the win value, and had the focus in them."""
    if agent.game == "sudoku":
        agent.forced_by_rule = False
        return agent.preferences(*position)
    parts = agent.parts(*position)
    return -parts["risk"] if parts else agent.values(*position)


def unpacked(folder):
    """Its checkpoint as the run "old", once its agent has given the values that it gave then."""
    path = Path("checkpoints", folder.name, "old", "last.ckpt")
    path.parent.mkdir(parents=True)
    path.write_bytes(lzma.decompress((folder / "last.ckpt.xz").read_bytes()))
    expected = json.loads((folder / "values.json").read_text())
    agent, position = load_agent(path), map(np.array, expected["arguments"])
    old = folder.parent.name in ("v1", "v2")
    values = as_released(agent, *position) if old else agent.values(*position)
    np.testing.assert_allclose(values, np.array(expected["values"], float), rtol=1e-3, atol=1e-4)
    return path


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_run_opens_whole_and_resumes(folder):
    path = unpacked(folder)
    own = {"algorithm": f"{folder}/mine.py:Stateful" if (folder / "mine.py").exists() else None}
    before = checkpoints.load(path)
    assert make_recipe(find_config(str(folder / "config.yaml")).settings) == make_recipe(
        before["config"]
    )
    again = train(str(folder / "config.yaml"), {"steps": 1, "validation.games": 1}, **own)
    assert again.progress.steps == 1 and again.recipe.kind == before["config"]["kind"]
    steps = before["progress"]["steps"] + 5
    train(folder.name, {"steps": steps}, "old", resume=True, **own)
    after = checkpoints.load(path)
    assert after["progress"]["steps"] == steps and not same(after["weights"], before["weights"])
    assert after["history"]["val/score"][0] == before["history"]["val/score"][0]


def test_a_released_lightning_file_resumes_under_a_trainer():
    folder = ROOT / "tests/released/v2/lightning"
    path, (module, data) = unpacked(folder), build(folder / "config.yaml")
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    L.Trainer(max_steps=12, accelerator="cpu", **quiet).fit(module, data, ckpt_path=path)
    assert module.updates == data.batches == 12


def test_every_format_version_has_its_files():
    versions = {folder.parent.name for folder in RELEASED}
    assert versions == {f"v{number}" for number in range(1, checkpoints.VERSION + 1)}
