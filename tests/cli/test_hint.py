import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import pattern_board
from hypothesis import given
from hypothesis import strategies as st
from test_minesweeper_search import guesses_for, most_wins, parts, small_positions, stuck_positions

from gridq import InputError, load_agent
from gridq.minesweeper.solvers import exact
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.tools.hints import wording
from gridq.tools.hints.analysis import advise
from gridq.tools.hints.formats import parse_position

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


def typed(board):
    return "\n".join("".join("?" if x < 0 else str(x) for x in row) for row in board)


def hint_on(gridq, text, mines, *options):
    Path("p.txt").write_text(text)
    status, out, err = gridq("hint", "p.txt", "--mines", mines, *options)
    assert status == 0, err
    return json.loads(out) if "--json" in options else out


def record_of(text, mines, agent):
    seen, total = wording.read_position(text, mines, "the position")
    return wording.as_record(seen, total, advise(seen.board, total, agent, agent))


@pytest.mark.parametrize("name", ["minesweeper-lookahead", "minesweeper-exact"])
def test_the_move_is_the_one_that_the_agent_plays(name):
    """Several cells are safe here, and the first in row order is not the easiest to prove."""
    text = "6x4x4\n001???\n012???\n01????\n01F???"
    played = load_agent(name).act(parse_position(text, "f").board[None], 4)[0]
    assert record_of(text, 4, load_agent(name))["move"] == divmod(played, 6)


def test_an_end_game_lists_exact_chances_of_winning(gridq):
    board, mines, layouts = next(
        each for each in small_positions() if most_wins(each[2]) < 0.7 * len(each[2]) > 10
    )
    hint = hint_on(gridq, typed(board), mines, "--json")
    assert hint["candidates"][0]["cell"] == hint["move"] and len(hint["candidates"]) > 1
    for each in hint["candidates"]:
        split = parts(layouts, np.ravel_multi_index(each["cell"], board.shape))
        assert each["risk"] == pytest.approx(1 - sum(map(len, split)) / len(layouts))
        assert each["win_chance"] == pytest.approx(sum(map(most_wins, split)) / len(layouts))
    best = f"{most_wins(layouts) / len(layouts):.1%}"
    assert best in hint["why"] and f"wins {best}" in hint_on(gridq, typed(board), mines)


def test_a_guess_lists_two_move_survival(gridq):
    text = "1" + "?" * 8 + ("\n" + "?" * 9) * 8
    hint = hint_on(gridq, text, 10, "--json", "--agent", "minesweeper-lookahead")
    assert hint["candidates"][0]["cell"] == hint["move"] and hint["why"]
    for each in hint["candidates"]:
        assert each["risk"] == pytest.approx(9 / 77) and each["win_chance"] is None
        assert (68 / 77) * (67 / 76) < each["survival"] <= 68 / 77 + 1e-9
    assert "survives two moves" in hint_on(gridq, text, 10)
    other = hint_on(gridq, text, 10, "--json", "--agent", "minesweeper-random")
    assert "the search would open" in other["why"]


def test_a_fifty_fifty_is_taken_before_a_safer_guess(gridq):
    boards = stuck_positions("expert", 40)
    board = next(each for each in boards if guesses_for(each, 99).method == "fifty-fifty")
    hint = hint_on(gridq, typed(board), 99, "--json")
    lowest = min(x for row in hint["mine_probability"] for x in row if x is not None)
    assert hint["candidates"][0]["risk"] > lowest and "50/50" in hint["why"]


def test_expert_fits_80_columns_and_shows_the_flags(gridq, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = "01F" + "?" * 26 + "F\n01F" + "?" * 27 + "\n12?" + "?" * 27 + ("\n" + "?" * 30) * 13
    lines = hint_on(gridq, text, 99).splitlines()
    assert max(map(len, lines)) <= 80
    first_rows = [re.split(r"[][ ]+", x)[2:] for x in lines if x.startswith("  1")]
    assert first_rows[1][-1].startswith("F2") and len(first_rows[0] + first_rows[1]) == 30
    assert first_rows[-1] == [".", "1", "F", *"?" * 26, "F"]


def test_any_object_with_act_gives_a_hint():
    class LastCell:
        def act(self, boards, mines):
            return [boards[0].size - 1]

    record = record_of("01??\n02??\n01??", 3, LastCell())
    assert tuple(record["move"]) == (2, 3) and "though there is a safe cell" in record["reason"]
    assert record["agent_estimate"] == [[None] * 4] * 3
    json.dumps(record, allow_nan=False)


def test_a_value_that_looks_ahead_is_never_shown_as_a_risk(gridq):
    text, optimal = "1??\n???", load_agent("minesweeper-optimal")
    assert record_of(text, 2, optimal)["agent_estimate"] == [[None] * 3] * 2
    optimal.parts = lambda boards, mines: {"risk": np.full((1, 6), 0.25)}
    assert record_of(text, 2, optimal)["agent_estimate"][1] == [0.25] * 3
    out = hint_on(gridq, text, 2, "--agent", "minesweeper-optimal")
    assert "Estimates" not in out
    assert "Estimates of minesweeper-dqn" in hint_on(gridq, text, 2, "--agent", "minesweeper-dqn")


def test_the_record_holds_every_warning_that_the_command_gives(gridq, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(exact, "MOST_COUNTS", 0)
    text = "6x3x4\n0F????\n01???1\n011???"
    Path("p.txt").write_text(text)
    _, out, err = gridq("hint", "p.txt", "--mines", 3)
    total, estimates, flags = hint_on(gridq, text, 3, "--json")["warnings"]
    assert total in err and "3, in place of the text's 4" in total
    assert estimates in out and "estimates" in estimates
    assert flags in out and "(1, 2)" in flags
    assert record_of("2x1x1\n1F", 1, ExactAgent())["warnings"] == []


@pytest.mark.parametrize(
    "text",
    [
        "5x2x3\n12345\n?????",
        "4x4x3\n0123\n1???\n2???\n3???",
        "9x9x30\n" + typed(np.where(np.tri(9, dtype=bool), pattern_board() % 9, -1)),
        "01??\n02??\n01??",
    ],
)
def test_refusals_fit_a_player_who_paints_or_pastes_in_the_page(text):
    with pytest.raises(InputError, match=r"impossible position|how many mines") as refusal:
        record_of(text, None, ExactAgent())
    assert not re.search("header|line|--|gridq", str(refusal.value))


def test_the_default_agent_is_the_look_ahead(gridq):
    assert hint_on(gridq, "1?\n1?", 1, "--json")["agent"] == "minesweeper-lookahead"
