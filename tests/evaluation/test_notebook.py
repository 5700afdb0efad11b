"""The tour in a real kernel, and results that stay plain dictionaries."""

import copy
import json
import os
import pickle
import re
import subprocess
from importlib import metadata
from inspect import isfunction, signature
from pathlib import Path

import nbformat
import pytest
import yaml
from helpers import ROOT
from nbclient import NotebookClient

import gridq as package


def tour():
    return nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)


def tagged(notebook, tag):
    return next(cell for cell in notebook.cells if tag in cell.metadata.get("tags", ()))


@pytest.mark.slow
def test_the_tour_runs_and_shows_progress_curves_boards_and_tables():
    notebook = tour()
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    tagged(notebook, "parameters").source = "TABLE_GAMES, NETWORK_STEPS, TEST_GAMES = 200, 4, 4"
    tagged(notebook, "tensorboard").source = "%load_ext tensorboard"  # its server would outlive us
    NotebookClient(notebook, timeout=600).execute(env=os.environ | {"OMP_NUM_THREADS": "1"})

    def shown(code):
        cell = next(x for x in notebook.cells if x.cell_type == "code" and code in x.source)
        return "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)

    for run in ("table = gridq.train", "network = gridq.train"):
        assert '<progress value="1.000">' in shown(run) and "data:image/png" in shown(run)
    assert "Most practised" in shown("gridq.table(")
    assert shown("gridq.watch(").count("<iframe") == 1 and "move 1: row" in shown("gridq.watch(")
    assert "Beginner: 9x9, 10 mines" in shown("comparison = ")
    assert shown("paid = ").count("<table>") == 3


def test_the_tour_installs_gridq_and_its_needs_but_never_another_torch(monkeypatch):
    commands = []
    monkeypatch.setattr(metadata, "distributions", lambda name: [])
    monkeypatch.setattr(subprocess, "run", lambda words, check: commands.append(" ".join(words)))
    exec(tagged(tour(), "install").source, {})
    first, second = commands
    assert "--no-deps" in first and re.findall(r"torch\w*", second) == ["torchmetrics"]
    assert "lightning" in second and "--constraint keep.txt" in second and "pytest" not in second
    assert f"torch=={metadata.version('torch')}" in Path("keep.txt").read_text()


class Marked:
    game, name = "minesweeper", "<b>$x$"

    def act(self, boards, mines):
        return (boards < 0).reshape(len(boards), -1).argmax(axis=1)


def test_a_result_is_a_plain_dictionary_to_a_program_and_a_table_to_a_notebook(gridq):
    options = {"board": "4x4/2", "games": 3}
    results = package.evaluate(Marked(), **options), package.compare([Marked()], **options)
    for result in results:
        plain = json.loads(json.dumps(result))
        assert result == plain == yaml.safe_load(yaml.safe_dump(result)) == copy.deepcopy(result)
        assert type(pickle.loads(pickle.dumps(result))) is dict and repr(result) == repr(plain)
        assert "<table>" in (html := result._repr_html_()) and "&lt;b&gt;<span>$</span>x" in html
    assert package.table(top=1) == json.loads(gridq("table", "--top=1", "--json")[1])


def test_watch_does_what_the_command_does(gridq, capsys):
    printed = gridq("watch", "minesweeper-exact", "--board=5x5/3", "--seed=3")[1]
    game = package.watch("minesweeper-exact", board="5x5/3", seed=3, delay=0)
    assert capsys.readouterr().out == printed and game.frames[-1].caption in printed
    assert len(game.frames) == printed.count("move ") + 1 > 2


@pytest.mark.parametrize("name", package.__all__)
def test_help_names_every_argument(name):
    offered = getattr(package, name)
    arguments = signature(offered).parameters if isfunction(offered) else ()
    assert offered.__doc__
    assert not [x for x in arguments if not re.search(rf"\b{x}: |`{x}`", offered.__doc__)]
