"""Minesweeper positions as people post them: the right board, or a refusal with its cause."""

import json

import numpy as np
import pytest
from helpers import pattern_board

from gridq import InputError
from gridq.minesweeper.hints.formats import parse_position

ROWS = ["0001??", "0112??", "01F???", "012???"]
BOARD = np.array([[int(x) if x.isdigit() else -1 for x in row] for row in ROWS])
SUDOKU = pattern_board() * (np.random.default_rng(0).random((9, 9)) < 0.4)


def typed(marks="", gap="", rows=ROWS):
    """`marks` replace the 0, the ? and the F."""
    table = dict(zip("0?F", marks, strict=False))
    return "\n".join(gap.join(table.get(x, x) for x in row) for row in rows)


def labelled(ruler, labels, after=" ", gap=" ", marks=""):
    rows = typed(marks, gap).split("\n")
    return "\n".join([*ruler, *(f"{x}{after}{row}" for x, row in zip(labels, rows, strict=True))])


@pytest.mark.parametrize(
    "text",
    [
        typed("0-!"),
        typed("0-m"),
        typed("/.*"),
        typed("-#F"),
        typed("⬛⬜🚩"),
        typed([":zero:", ":blue_square:", ":triangular_flag_on_post:"], " "),
        typed(["0\ufe0f\u20e3", "◻\ufe0f", "🚩"]),
        typed(["0E+00", "?", "F"], ","),
        typed(["0", "10", "11"], " "),
        str(BOARD),
        str(BOARD * 1.0),
        repr(BOARD.astype(np.int8)),
        np.array2string(BOARD, max_line_width=14),
        json.dumps(BOARD.tolist(), indent=1),
        json.dumps(ROWS),
        json.dumps(BOARD.astype(str).tolist()),
        f"board = {np.where(BOARD < 0, None, BOARD).tolist()}",
        f"Hi\n```text\n{typed()}\n```\nok?",
        f"Game 2026-02-04 12:30\n-----------\n{typed()}\n3 mines left",
        f"Game 1 of 3, size 6 x 4\n{typed()}",
        f",,,,,\n{typed(gap=',')}\n,,,,,",
        labelled(["  1 2 3 4 5 6"], "1234"),
        labelled([",0,1,2,3,4,5"], "0123", ",", ","),
        labelled(["x 1 2 3 4 5 6"], "1234"),
        labelled(["  A B C D E F"], "1234", marks="0.F"),
        labelled([" │123456", "—│——————"], "1234", "│", ""),
        labelled(["    1 2 3 4 5 6", "   ------------"], "ABCD", " | ", marks="0-F"),
        labelled([], "0123", ": "),
        "|0|0|0|1|?|?|\n|-|-|-|-|-|-|\n" + typed(gap="|", rows=ROWS[1:]),
    ],
)
def test_layouts(text):
    seen = parse_position(text, "f")
    assert (seen.board.tolist(), seen.mines) == (BOARD.tolist(), None)


@pytest.mark.parametrize(
    "text",
    [
        *[f"{head}\n{typed()}" for head in ("5", "5,,,", "Mines: 5", "5 mines", "6 4 5", "4x6/5")],
        f"5\n{BOARD}",
        json.dumps({"board": BOARD.tolist(), "mines": 5}),
    ],
)
def test_the_total_in_the_file(text):
    seen = parse_position(text, "f")
    assert (seen.board.tolist(), seen.mines) == (BOARD.tolist(), 5)


def test_a_star_is_a_flag_only_beside_other_hidden_cells():
    assert np.argwhere(parse_position(typed("0.*"), "f").flags).tolist() == [[2, 2]]
    assert not parse_position(typed("0**"), "f").flags.any()


def test_the_total_can_rule_out_a_reading():
    assert (parse_position("..1*\n..1*", "f", False, 2).board[:, 0] == -1).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",,,\n1,1,1,1\n?,?,?,?", "line 1: the blank row above"),
        ("\n1111\n????", "line 1: the blank row above"),
        ("????\n1111\n    ", "line 3: the blank row below"),
        ("\t1\t#\n\t1\t#", "on the left"),
        ("  2x\n  2x", "on the left"),
        ("?,1,\n?,1,", "on the right"),
        ("0,1,F,\n0,1,1,", "on the right"),
        ("?1 1?\n?1 1?", "between the cells"),
        ("? 1   1 ?\n? 1   1 ?", "between the cells"),
        ("??\n11\n\n11\n??", "between the cells"),
        (typed(" ?F"), "write 0"),
        (",1,2,3\n1,,1,?\n2,,1,?", "line"),
        (typed(".**"), "whether '.' is an open 0 or a hidden cell"),
        ("..x\n121\n...", "a dot could be"),
        (f"{typed()}\n00112? <- stuck here", "line 5: cannot tell if this is a row"),
        (f"0,0,#DIV/0!,1,?,?\n{typed(gap=',')}", "line 1: cannot tell if this is a row"),
        ("1,NaN,?\n2,?,?\n1,?,?", "line 1: cannot tell if this is a row"),
        ("11\n?211\n????", "line 1: is 11 the mine total"),
        (f"------\n{typed()}", "line 1: cannot tell if this is a row"),
        (f"{typed()}\n\n{typed()}", "line 6: a second position"),
        (typed("0?💣"), "'💣' is not a cell"),
        (typed("0\ufffdF"), "UTF-8"),
        ("RawVF_Version: Rev5\nBoard:\n0*\n00\nEvents:\n0.00 lc 1 1", "RAWVF replay"),
        (str(SUDOKU), "gridq solve"),
        ("".join(map(str, SUDOKU.flat)).replace("0", "."), "gridq solve"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_position(text, "f")
