import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from gridq import checkpoints
from gridq.games import PRETRAINED
from gridq.tools.table.inspection import describe_table

CORNER, EDGE, UNTRIED = "-1.-1.-1.-1.1.E.-1.1.E", "0.0.-1.1.1.-1.E.E.-1", "1.1.1.1.1.E.0.0.0"


@pytest.fixture
def small():
    """A table of three windows, written by hand in the checkpoint's format."""
    weights = {
        "keys": f"{EDGE} {UNTRIED} {CORNER}",
        "values": torch.tensor([-0.25, -0.5, 0.0, -0.125, -1.0], dtype=torch.float64),
        "updates": torch.tensor([3, 0, 40], dtype=torch.int32),
    }
    saved = checkpoints.load(PRETRAINED / "minesweeper-tabular.ckpt")
    checkpoints.save(saved | {"weights": weights}, Path("small.ckpt"))
    return "small.ckpt"


def test_the_overview_counts_and_ranks_the_windows(gridq, small):
    record = json.loads(gridq("table", small, "--top", 1, "--json")[1])
    counts = [record[x] for x in ("windows", "values", "updates", "practised", "never_updated")]
    assert counts == [3, 5, 43, 1, 1]
    assert [each["key"] for each in record["most_practised"]] == [CORNER]
    assert [each["key"] for each in record["least_practised"]] == [EDGE]
    out = gridq("table", small)[1]
    assert "3 windows" in out and out.index(f"{CORNER}  40 updates") < out.index(EDGE)


def test_every_move_of_training_is_an_update_in_the_shipped_table(gridq):
    moves = checkpoints.load(PRETRAINED / "minesweeper-tabular.ckpt")["progress"]["moves"]
    assert json.loads(gridq("table", "--json")[1])["updates"] == moves


def test_a_window_is_found_by_its_key_even_with_a_leading_minus(gridq, small):
    lines = gridq("table", small, "--window", CORNER)[1].splitlines()
    assert [line.split() for line in lines[2:]] == [
        ["#", "1", "E", ".", ".", "-0.125"],
        ["#", "1", "E", ".", ".", "-1.000"],
    ]
    status, out, _ = gridq("table", small, "--window", "e.e.e.e.8.e.e.e.e")
    assert status == 0 and "unknown" in out


def test_the_csv_has_every_window_and_its_keys_can_be_looked_up(gridq, small):
    assert gridq("table", small, "--csv", "out/table.csv")[0] == 0
    with open("out/table.csv", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    assert [row[:2] for row in rows] == [[f"'{CORNER}", "40"], [EDGE, "3"], [UNTRIED, "0"]]
    assert rows[1][2:] == [""] * 6 + ["-0.25", "-0.5", ""]
    assert json.loads(gridq("table", small, "--window", rows[0][0], "--json")[1])["updates"] == 40


@pytest.mark.parametrize("side", [3, 5])
def test_a_tuned_table_shows_a_window_as_it_was_asked_for(gridq, side):
    settings = ["--table.window", side, "--steps", 40, "--validation.games", 1]
    assert gridq("train", "minesweeper-tabular-tuned", *settings, "--run", "x")[0] == 0
    run = "checkpoints/minesweeper-tabular-tuned/x"
    record = describe_table(run, top=1000, csv="table.csv")
    assert record == json.loads(gridq("table", run, "--top", 1000, "--json")[1])
    assert Path("table.csv").read_text().splitlines()[0].count(",") == 1 + side * side

    def rotated(cells):
        return np.rot90(np.reshape(np.array(cells, object), (side, side))).ravel().tolist()

    for stored in record["most_practised"][:20:5]:
        key = ".".join(rotated(stored["key"].split(".")))
        found = describe_table(run, window=key)
        assert (found["stored_as"], found["updates"]) == (stored["key"], stored["updates"])
        assert [found[x] for x in ("values", "tries")] == [
            rotated(stored[x]) for x in ("values", "tries")
        ]
    lines = gridq("table", run, "--window", key)[1].splitlines()
    assert "".join(lines[1].split()[:side]) == "".join(key.replace("-1", "#").split(".")[:side])
    assert "flips and rotations" in gridq("table", run)[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("minesweeper-random", "not a Q-table"),
        ("sudoku-random", "not a Q-table"),
        (f"--window {EDGE}.E", "nine cells"),
        ("--window 9.0.0.0.0.0.0.0.E", "nine cells"),
        (f"--window {EDGE} --top 2", "not both"),
        ("--csv .", "cannot write"),
    ],
)
def test_bad_input_names_its_cause(gridq, words, cause):
    status, out, error = gridq("table", *words.split())
    assert (status, out) == (2, "") and cause in error
