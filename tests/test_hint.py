import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridq import InputError
from gridq.minesweeper.formats import parse_position

BOARD = [[0, 1, -1, -1], [0, 2, -1, -1], [0, 1, -1, -1]]


@pytest.mark.parametrize(
    "text",
    [
        "4x3x3\n01HH\n02H?\n01FH\n",
        "4x3x3\n01mh\n02hh\n01Mh\nGame saved by a solver",
        "0 1 ? ?\n0 2 ? ?\n0 1 * ?",
        "My game\n\n0,1,x,x,\n0,2,x,x,\n,,,,\n0,1,x,x,",
        "0\t1\tE\tE\n0\t2\tE\tE\n0\t1\tE\tE",
        ".1##\n.2##\n.1##",
        "01..\n02..\n01F.",
    ],
)
def test_formats(text):
    assert parse_position(text, "f").board.tolist() == BOARD


@given(st.text(alphabet="0123489xHF.#?, \n\tab", max_size=60), st.booleans())
def test_any_text_gives_a_board_or_a_clear_error(text, expect_header):
    try:
        assert np.isin(parse_position(text, "f", expect_header).board, range(-1, 9)).all()
    except InputError as error:
        assert str(error).startswith("f")


@pytest.mark.parametrize("agent", [None, "minesweeper-dqn", "minesweeper-tabular"])
def test_hint_gives_exact_probabilities_whatever_the_agent(gridq, agent):
    Path("p.mine").write_bytes("4x3x3\r\n01HH\r\n02FH\r\n01HH\r\n".encode("utf-16"))
    status, out, _ = gridq("hint", "p.mine", "--json", *(["--agent", agent] if agent else []))
    hint = json.loads(out)
    assert status == 0 and hint["exact"]
    assert [row[2] for row in hint["mine_probability"]] == [1, 0, 1]
    assert hint["mine_probability"][0] == [None, None, 1, pytest.approx(1 / 3)]
    assert hint["safe_cells"] == hint["wrong_flags"] == [[1, 2]]
    assert hint["certain"] == (hint["move"] == [1, 2]) and (hint["certain"] or agent)


def test_hint_explains_a_guess_and_a_won_game(gridq):
    Path("p.txt").write_text("1?\n1?")
    out = gridq("hint", "p.txt", "--mines", 1)[1]
    assert "a guess at a risk of 50.0%" in out and "Certainly safe (row, column): none" in out
    Path("p.txt").write_text("1?\n11")
    assert "the game is won" in gridq("hint", "p.txt", "--mines", 1)[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3x2x2\n41H\nHHH", "row 1, column 1"),
        ("3x2x1\n3HH\nHHH", "total 1: this position holds 3 to 5"),
        ("3x2x6\n3HH\nHHH", "total 6"),
        ("3x2x1\n1HH\nHH", "line 3: 2 cells"),
        ("2x3x1\n1HH\nHHH", "width first"),
        ("3x3x1\n1HH\nHHH", "3 rows"),
        ("3x2x1\n9HH\nHHH", "line 2: '9'"),
        ("1??\n???", "--mines"),
        ("500x500x9\n1", "1 to 128"),
        ("", "no position"),
    ],
)
def test_impossible_positions_are_refused_with_the_cause(gridq, text, cause):
    Path("p.mine").write_text(text)
    status, out, err = gridq("hint", "p.mine")
    assert (status, out) == (2, "") and cause in err
