"""Exported programs give the agent's preferences, in a process that has no gridq."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import TINY, tiny
from torch import nn

import gridq
from gridq.games import PRETRAINED
from gridq.sudoku.task import RandomGivens, as_grid

pytestmark = pytest.mark.slow
NEURAL = sorted(path.stem for path in PRETRAINED.glob("*.ckpt") if "tabular" not in path.stem)


def positions(game, grid="9x9"):
    if game == "sudoku":
        boards = RandomGivens(as_grid(grid).cells // 3, "test", 0, as_grid(grid))
        boards = np.int8([boards[n] for n in range(5)]).reshape(-1, *as_grid(grid).shape)
        return [(torch.from_numpy(part),) for part in (boards[:1], boards)]
    generator = torch.Generator().manual_seed(0)
    return [
        (torch.randint(-3, 3, shape, generator=generator).clamp(min=-1).to(torch.int8), mines)
        for shape in [(1, 9, 9), (3, 16, 30), (2, 1, 4)]
        for mines in [torch.full(shape[:1], shape[1] * shape[2] // 7)]
    ]


def assert_prefers_alike(output, agent, inputs, **told):
    expected = agent.preferences(*(part.numpy() for part in inputs), **told)
    legal = ~np.isnan(expected)
    near = {"rtol": 2e-3, "atol": 2e-3 * np.abs(expected[legal]).max()}
    np.testing.assert_allclose(np.asarray(output)[legal], expected[legal], **near)


@pytest.mark.parametrize("name", sorted({*NEURAL} - {"sudoku-dqn"}))  # which is tested below
def test_a_program_gives_each_shipped_agents_preferences(name, monkeypatch):
    agent = gridq.load_agent(name)
    # Every round and view is the same code, and takes a while to trace.
    monkeypatch.setattr("gridq.sudoku.neural.constraint_network.CHECK_EVERY", 2)
    if agent.game == "minesweeper":
        agent.views, agent.rounds = 1, 2
    kind = "onnx" if name in ("minesweeper-dqn", "sudoku-hindsight", "sudoku-conv") else "pt2"
    path = gridq.export(agent, f"a.{kind}")
    session = kind == "onnx" and onnxruntime.InferenceSession(path)
    program = kind == "pt2" and torch.export.load(path).module()
    for inputs in positions(agent.game):
        fed = dict(zip(["boards", "mines"], (part.numpy() for part in inputs), strict=False))
        assert_prefers_alike(
            program(*inputs) if program else session.run(["q"], fed)[0], agent, inputs
        )
    assert list(Path().iterdir()) == [path]


def test_a_program_for_another_grid_runs_without_gridq(gridq):
    from gridq import load_agent

    grid = "6x6/diagonal"
    assert gridq("export", "sudoku-dqn", "a.pt2", "--grid", grid)[0] == 0
    inputs = positions("sudoku", grid)[1]
    torch.save(inputs, "in.pt")
    code = """import sys, torch
sys.modules["gridq"] = None
torch.save(torch.export.load("a.pt2").module()(*torch.load("in.pt")), "out.pt")"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert_prefers_alike(torch.load("out.pt"), load_agent("sudoku-dqn"), inputs, grid=grid)


class OneSize(nn.Linear):
    def __init__(self):
        super().__init__(25, 25)

    def forward(self, boards, mines):
        return super().forward(boards.flatten(1).float())


def test_a_users_network_of_one_size_is_exported():
    tiny = {key: x for key, x in TINY["minesweeper-dqn"].items() if not key.startswith("network")}
    settings = {"steps": 1, "game.board": "5x5/3", "validation.board": "5x5/3"}
    run = gridq.train("minesweeper-dqn", tiny | settings, network=OneSize)
    gridq.export(run.folders.best, "a.pt2", network=OneSize)
    inputs = torch.full((3, 5, 5), -1, dtype=torch.int8), torch.full((3,), 3)
    agent = gridq.load_agent(run.folders.best, network=OneSize)
    assert_prefers_alike(torch.export.load("a.pt2").module()(*inputs), agent, inputs)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("minesweeper-tabular a.pt2", "not a network"),
        ("minesweeper-lookahead a.pt2", "not a network"),
        ("minesweeper-dqn a.txt", ".pt2 or .onnx"),
        ("minesweeper-dqn a.pt2 --grid 6x6", "for Sudoku"),
        ("sudoku-reference a.pt2 --grid 9x9/diagonal", "by specification"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_the_old_file_stays(words, cause, gridq):
    Path("a.pt2").write_text("before")
    status, _, err = gridq("export", *words.split())
    assert status == 2 and cause in err and Path("a.pt2").read_text() == "before"


class Halving(nn.Conv2d):
    """As a U-Net does, it needs a board that it can halve twice."""

    def __init__(self):
        super().__init__(1, 1, 1)

    def forward(self, boards, mines):
        small = nn.functional.avg_pool2d(super().forward(boards[:, None].float()), 4)
        return nn.functional.interpolate(small, boards.shape[1:]).flatten(1)


def test_an_export_says_which_sizes_it_takes(capsys):
    config = "minesweeper-dqn-plain"
    run = gridq.train(config, tiny(config, own_network=True) | {"steps": 1}, network=Halving)
    program = torch.export.load(gridq.export(run.folders.last, "a.pt2", network=Halving)).module()
    least = int(re.search(r"sides of (\d+) or more", capsys.readouterr().err)[1])
    boards, mines = torch.full((2, least, least), -1, dtype=torch.int8), torch.ones(2).long()
    assert program(boards, mines).shape == (2, least * least)
    with pytest.raises((AssertionError, RuntimeError)):
        program(boards[:, 1:, 1:], mines)
