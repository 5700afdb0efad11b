"""Minesweeper positions as people post them: the right board, or a refusal with its cause."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import pattern_board
from test_minesweeper_exact import numbers

from gridq import InputError
from gridq.cli.hint import read
from gridq.tools.hints.formats import parse_position

ROWS = ["0001??", "0112??", "01F???", "012???"]
BOARD = np.array([[int(x) if x.isdigit() else -1 for x in row] for row in ROWS])
SUDOKU = pattern_board() * (np.random.default_rng(0).random((9, 9)) < 0.4)


def typed(marks="", gap="", rows=ROWS):
    """`marks` replace the 0, the ? and the F."""
    table = dict(zip("0?F", marks, strict=False))
    return "\n".join(gap.join(table.get(x, x) for x in row) for row in rows)


def as_lists(marks):
    return [row.split(",") for row in typed(marks, ",").split("\n")]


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
        labelled([], "3210"),
        labelled(["    0 1 2 3 4 5"], "3210", " | "),
        labelled([], "4321") + "\n  0 1 2 3 4 5",
        labelled([], "4321") + "\n  a b c d e f",
        labelled(["  1 2 3 4 5 6"], "DCBA"),
        labelled(["   C1 C2 C3 C4 C5 C6"], ["R1", "R2", "R3", "R4"], gap="  "),
        labelled([",c0,c1,c2,c3,c4,c5"], ["r3", "r2", "r1", "r0"], ",", ","),
        labelled([], ["Row 1", "Row 2", "Row 3", "Row 4"], ": "),
        labelled([",col1,col2,col3,col4,col5,col6"], ["row1", "row2", "row3", "row4"], ",", ","),
        "C1,C2,C3,C4,C5,C6\n" + typed(gap=","),
        str(as_lists("0 F")),
        str(as_lists(" ?F")),
        str(as_lists(" _F")),
        str(np.array(as_lists("0 F"))),
        json.dumps(as_lists(["0", "", "F"]), indent=1),
        json.dumps(typed("0 F").split("\n")),
        json.dumps(typed("0 *").split("\n")),
        json.dumps(typed(gap=" ").split("\n")),
        json.dumps(typed(gap=",").split("\n")),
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
        ("[['1', ' '], ['?', ' ']]", "a blank could be"),
        ("['1 1    ', '1 1    ']", "blanks"),
        ("? ? 1 | 3\n? ? 1 | 2\n? ? 1 | 1", "last column counts from 3 to 1"),
        ("4 1 ? ?\n5 1 ? ?\n6 1 ? ?", "if these are labels"),
        (labelled([], ["R3", "R4", "R5", "R6"]), "'R' is not a cell"),
        ("C3 C4 C5\n1 ? ?\n1 ? ?", "'C' is not a cell"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_position(text, "f")


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 1), (2, 2), (3, 3), (4, 4), (6, 5)])
def test_real_positions_keep_every_cell_with_labels_or_without(shape):
    rng = np.random.default_rng(0)
    for _ in range(40):
        mines = (rng.random(shape) < 0.3).astype(int)
        board = np.where((rng.random(shape) < 0.8) & (mines == 0), numbers(mines), -1)
        rows = [" ".join(map(str, row)).replace("-1", "x") for row in board]
        texts = [str(board.tolist()), "\n".join(rows)] if shape[1] > 1 else [str(board.tolist())]
        if min(shape) > 1:
            ruler = "  " + " ".join(map(str, range(shape[1])))
            downwards = [f"{len(rows) - at} {row}".replace("x", "?") for at, row in enumerate(rows)]
            texts += ["\n".join([ruler, *downwards]), "\n".join([*downwards, ruler])]
        for text in texts:
            assert parse_position(text, "f", False).board.tolist() == board.tolist(), text


@pytest.mark.parametrize(
    "text",
    ["3 x 2 1\n2 2 3 x\n1 x x 1\n  0 1 2", "4 x 3 x 1\n3 2 x 2 x\n2 1 1 x x\n1 0 x x x\n  0 1 2 3"],
)
def test_a_labelled_row_that_looks_like_a_header_is_refused(text):
    with pytest.raises(InputError, match="a header, or a row"):
        parse_position(text, "f", False)


def test_the_reader_needs_nothing_of_sudokus(monkeypatch):
    for name in ["gridq.sudoku", *(x for x in sys.modules if x.startswith("gridq.sudoku."))]:
        monkeypatch.setitem(sys.modules, name, None)  # so that importing it fails
    assert parse_position(typed(), "f").board.tolist() == BOARD.tolist()
    with pytest.raises(InputError):
        parse_position(str(SUDOKU), "f")


def test_the_command_names_a_sudoku_in_any_of_its_formats(gridq):
    Path("s.csv").write_text("quizzes,rating\n" + "".join(map(str, SUDOKU.flat)) + ",easy")
    status, _, err = gridq("hint", "s.csv", "--mines", 10)
    assert status == 2 and "is a Sudoku" in err and "gridq solve" in err


@pytest.mark.parametrize(
    "array",
    [
        BOARD,
        BOARD[None].astype(np.int8),
        np.asfortranarray(BOARD, ">f4"),
        np.where(BOARD < 0, np.nan, BOARD),
        np.array(as_lists("0 F")),
    ],
)
def test_numpy_files(array):
    np.save("p.npy", array)
    assert read("p.npy", 5)[0].board.tolist() == BOARD.tolist()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[Trap()]]), "never unpickled"),
        (np.stack([BOARD, BOARD]), "save one position"),
        (BOARD.ravel(), "shape"),
        (BOARD < 0, "type bool"),
        (BOARD / 2, "is not a cell"),
        (SUDOKU, "gridq solve"),
    ],
)
def test_other_numpy_files_are_refused(array, cause):
    np.save("p.npy", array)
    with pytest.raises(InputError, match=cause):
        read("p.npy", 5)
    assert not Path("unpickled").exists()


def test_a_numpy_file_that_is_cut_short_is_refused():
    np.save("p.npy", BOARD)
    whole = Path("p.npy").read_bytes()
    for size in range(0, len(whole), 9):
        Path("p.npy").write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged"):
            read("p.npy", 5)
