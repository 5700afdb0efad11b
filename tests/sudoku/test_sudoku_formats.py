import csv
import json
import sys
import zipfile
from contextlib import suppress
from itertools import count, islice, repeat
from pathlib import Path

import numpy as np
import pyarrow
import pytest
import torch
from helpers import board_of, pattern_board
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from gridq import InputError
from gridq.sudoku.grid import to_line
from gridq.sudoku.puzzles.formats import parse_puzzles, read_puzzles
from gridq.sudoku.puzzles.generator import full_board

SOLUTION = to_line(pattern_board())
PUZZLES = [
    to_line(pattern_board() * (np.random.default_rng(seed).random((9, 9)) < 0.45))
    for seed in range(3)
]
A, B, C = PUZZLES


def rows(line):
    return [line[at : at + 9] for at in range(0, 81, 9)]


def boxed(line, gap=" ", rule="------+-------+------"):
    drawn = [gap.join([*row[:3], "|", *row[3:6], "|", *row[6:]]) for row in rows(line)]
    return "\n".join([*drawn[:3], rule, *drawn[3:6], rule, *drawn[6:]])


def cells(line, delimiter=",", before="", after=""):
    return "\n".join(before + delimiter.join(row).replace(".", "") + after for row in rows(line))


def listed(line, blank):
    return [[int(x) if x != "." else blank for x in row] for row in rows(line)]


def marked(line, entry, notes):
    """Cell by cell, with a player's entries and notes in half of the blanks each."""
    blanks = [entry.format(x) if at % 2 else notes for at, x in enumerate(SOLUTION)]
    return [blank if x == "." else x for x, blank in zip(line, blanks, strict=True)]


def in_rows(marks, gap=" "):
    return "\n".join(gap.join(row) for row in rows(marks))


def saved_game(version, notes):
    def write(line):
        marks = marked(line, f"{{}}|{notes}|1", f"0|{notes}|1")
        data = "".join(f"{x}|" if len(x) > 1 else f"{x}|{notes}|0|" for x in marks)
        return f'<game state="0" data="version: {version}&#10;{data}"/>'

    return lambda ps: f"<opensudoku><folder>{each(write)(ps)}</folder></opensudoku>"


def indexed(line, header, labels, delimiter=","):
    numbered = zip(labels, rows(line.replace(".", "0")), strict=True)
    return "\n".join([header, *(delimiter.join([label, *row]) for label, row in numbered)])


def each(write, between="\n", head=""):
    return lambda puzzles: head + between.join(map(write, puzzles))


def game(line):
    return f'<game data="{line.replace(".", "0")}"/>'


WRITERS = {
    "lines": each(str),
    **{f"blank {mark}": each(lambda p, m=mark: p.replace(".", m)) for mark in "0_-*x? "},
    "ids and comments": each(lambda p: f"00dc70d10c93 {p}  5.5 # nice", head="# mine\n\n"),
    "long hash": each(lambda p: f"{'ab12cd34' * 8} {p}"),
    "grouped": each(lambda p: " ".join(rows(p))),
    "81 columns": each(lambda p: ",".join(p)),
    "grids": each(lambda p: "\n".join(rows(p)), "\n\n"),
    "grids back to back": each(lambda p: "\n".join(rows(p))),
    "double spaced": each(lambda p: "\n\n".join(rows(p)), "\n\n"),
    "titled": each(lambda p: "Grid 01\n2026-02-04\n" + "\n".join(rows(p.replace(".", "0")))),
    "with solutions": each(lambda p: f"Puzzle\n{boxed(p)}\nSolution\n{boxed(SOLUTION)}"),
    "boxed": each(boxed, "\n\n"),
    "bands": each(lambda p: boxed(p, rule=""), "\n\n"),
    "ss": each(lambda p: boxed(p, "", "-----------"), "\n\n"),
    "nine dashes": each(lambda p: boxed(p, "", "---------"), "\n\n"),
    "sdk": each(lambda p: "#Ame\n[Puzzle]\n" + "\n".join([*rows(p), "[State]", *rows(A)])),
    "markdown": each(lambda p: cells(p, " | ", "| ", " |"), "\n\n"),
    "csv": each(lambda p: f"{p},{SOLUTION}", head="quizzes,solutions\n"),
    "solution first": each(lambda p: f'1;"{SOLUTION}";"{p}";1,5', head="id;Solution;Puzzle;r\n"),
    "no header": each(lambda p: f"{SOLUTION}\t{p}"),
    "two boards": each(lambda p: f"{A},{p}", head="My export\nprogress,puzzle\n,\n"),
    "spreadsheet": each(cells, "\n,,,,,,,,\n", head="Sunday puzzle,,,,,,,,\n,,,,,,,,\n"),
    "tabs": each(lambda p: cells(p, "\t"), "\n\n"),
    "offset": each(lambda p: cells(p, ";", ";", ";;"), "\n\n"),
    "json strings": json.dumps,
    "json grids": lambda ps: json.dumps([board_of(p).tolist() for p in ps], indent=1),
    "json objects": lambda ps: json.dumps(
        {"puzzles": [{"solution": SOLUTION, "q": p} for p in ps]}
    ),
    "json lines": each(lambda p: json.dumps({"solution": SOLUTION, "puzzle": rows(p)})),
    "opensudoku 1": saved_game(1, "1,2,"),
    "opensudoku 2": saved_game(2, "17|"),
    "opensudoku 5": saved_game(5, "17|0|3"),
    "pencil marks": each(lambda p: in_rows(marked(p, "1289", "46"), "   "), "\n\n"),
    "sdx": each(lambda p: in_rows(marked(p, "u{}", "357")), "\n\n"),
    "hodoku": each(lambda p: f":0000:x:{''.join(marked(p, '+{}', '.'))}:112 415::"),
    "python": lambda ps: repr([listed(p, None) for p in ps]),
    "python -1": each(lambda p: f"board = {listed(p, -1)}"),
    "python rows": each(lambda p: "\n".join(map(repr, listed(p, ""))), "\n\n"),
    "numpy": each(lambda p: str(np.array(listed(p, np.nan))), "\n\n"),
    "numpy repr": each(lambda p: repr(np.array(listed(p, 0), np.int8))),
    "pandas": each(lambda p: indexed(p, ",0,1,2,3,4,5,6,7,8", "012345678")),
    "pandas, no index": each(lambda p: "0,1,2,3,4,5,6,7,8\n" + cells(p), "\n\n"),
    "pandas, 81 columns": each(
        lambda p: "7," + ",".join(p), head=f",{','.join(map(str, range(81)))}\n"
    ),
    "lettered rows": each(lambda p: indexed(p, "  1 2 3 4 5 6 7 8 9", "ABCDEFGHI", " "), "\n\n"),
    "scientific": each(lambda p: in_rows([f"{x},00E+00" * (x != ".") for x in p], ";"), "\n\n"),
    "spaces in boxes": each(lambda p: boxed(p).replace(".", " "), "\n\n"),
    "bars between cells": each(lambda p: in_rows(p, "|"), "\n\n"),
    "solutions after": each(lambda p: f"{in_rows(p)}\n\n{in_rows(SOLUTION)}", "\n\n"),
    "solution lines": each(lambda p: f"{p}\n{SOLUTION}"),
    "saved game": each(lambda p: json.dumps({"board": SOLUTION, "initial": p})),
    "xml": lambda ps: f'<?xml version="1.0"?>\n<opensudoku>{each(game)(ps)}</opensudoku>',
}


@pytest.fixture
def few_waiting(monkeypatch):
    """Let 20 grids wait for the end of their run, in place of thousands."""
    monkeypatch.setattr("gridq.sudoku.puzzles.formats.grids.MOST_CELLS", 20 * 81)


def read(text):
    entries = parse_puzzles(text.split("\n"), "f")
    return [f"{e.place}: {e.problem}" if e.problem else to_line(e.board) for e in entries]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r")],
)
def test_every_format_in_every_encoding(name, encoding, newline):
    Path("p.txt").write_bytes(WRITERS[name](PUZZLES).replace("\n", newline).encode(encoding))
    assert [(e.problem, to_line(e.board)) for e in read_puzzles("p.txt")] == [
        ("", puzzle) for puzzle in PUZZLES
    ]


@given(
    st.sampled_from(list(WRITERS)),
    st.lists(st.tuples(st.integers(0, 10**6), st.integers(-1, 8)), min_size=1, max_size=11),
)
def test_any_puzzles_are_read_back_or_refused_never_misread(name, seeds):
    boards = []
    for seed, empty_row in seeds:
        board = pattern_board() * (np.random.default_rng(seed).random((9, 9)) < 0.4)
        boards.append(to_line(board * (np.arange(9) != empty_row)[:, None]))
    got = read(WRITERS[name](boards))
    assert got == boards or (
        name in ("spreadsheet", "offset") and all(g in boards or ", line" in g for g in got)
    )


@given(st.text(alphabet='0123456789.,;|-x# \t\n"[]{}<>a\u00b2\r', max_size=300))
def test_any_text_gives_entries_or_a_clear_error(text):
    Path("p.txt").write_text(text, encoding="utf-8")
    try:
        assert all(entry.board.shape == (9, 9) for entry in read_puzzles("p.txt"))
    except InputError as error:
        assert "p.txt" in str(error)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (B[:-1], "has 80"),
        (B + "1", "has 82"),
        (B[:30], "has 30"),
        ("12345", "has 5"),
        (B[:40] + "q" + B[41:], "'q'"),
        (f"{B[1:]},{SOLUTION}", "has 80"),
        (f"{B} {C}", "several puzzles"),
        (B.replace(".", "\ufffd"), "UTF-8"),
        (B.replace(".", "o"), "'o'"),
        (B.replace(".", "#"), "'#'"),
        (" ".join(B.replace(".", "o")), "cannot tell"),
        ("Monday's puzzle: " + B.replace(".", " "), "cannot tell"),
        (f"2.09E+79,{SOLUTION}", "spreadsheet"),
    ],
)
def test_a_bad_line_keeps_its_place(bad, cause):
    first, second, third = read(f"{A}\n{bad}\n{C}")
    assert (first, third) == (A, C)
    assert second.startswith("f, line 2: ") and cause in second


@pytest.mark.parametrize("head", ["", "puzzle,solution\n"])
def test_a_solution_never_stands_in_for_a_missing_puzzle(head):
    got = read(f"{head}{A},{SOLUTION}\n,{SOLUTION}\n{C},{SOLUTION}")
    assert got[::2] == [A, C] and "line" in got[1]


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (rows(B)[:8], "line 11: a grid has 9 rows"),
        (["123456789", *rows(B)], "line 11: a grid has 9 rows"),
        (rows(B.replace(".", "o")), "line 11"),
        (in_rows([*B[:-1], "12"]).split("\n"), "line 19: '12' is neither"),
        (cells(B).replace(",,", ",,,", 1).split("\n"), "a row has 9 cells"),
        ([*rows(B)[:4], rows(B)[4][1:], *rows(B)[5:]], "line 15: a row has 9 cells"),
    ],
)
def test_a_bad_grid_keeps_its_place(middle, cause):
    got = read("\n".join([*rows(A), "", *middle, "", *rows(C)]))
    assert got[::2] == [A, C] and cause in got[1]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("grids", [4, 50])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_lost_row_never_shifts_later_grids(gap, grids, repeated, few_waiting):
    rng = np.random.default_rng(0)
    puzzles = [to_line(full_board(rng) * (rng.random(81) < 0.4)) for _ in range(grids)]
    lines = [row for puzzle in puzzles for row in rows(puzzle)]
    lines[30:31] *= 1 + repeated
    del lines[17]
    got = []
    with suppress(InputError):
        got += parse_puzzles(gap.join(lines).split("\n"), "f")
        assert any(entry.problem for entry in got)
    assert all(entry.problem or to_line(entry.board) in puzzles for entry in got)


def test_a_full_grid_is_a_puzzle_unless_it_is_printed_as_a_solution():
    other = SOLUTION.translate(str.maketrans("12", "21"))
    assert read(f"{SOLUTION}\n{A}\n{other}") == [SOLUTION, A, other]
    assert "solution without its puzzle" in read(f"{A}\n{SOLUTION}\n{other}")[1]


@pytest.mark.parametrize("line", ["", "some words", "1 2 3 4 5 6 7", "1.5,2.5,3.5", A[:60]])
def test_an_endless_file_without_puzzles_is_given_up(line, few_waiting, monkeypatch):
    monkeypatch.setattr("gridq.sudoku.puzzles.formats.text.MOST_TITLES", 500)
    monkeypatch.setattr("gridq.sudoku.puzzles.formats.MOST_FAULTS", 500)
    with pytest.raises(InputError, match="f, line"):
        assert all(entry.problem for entry in parse_puzzles(repeat(line), "f"))


def test_a_note_and_an_empty_row_inside_a_spreadsheets_grid():
    assert read(cells(A).replace("\n", "\nA note,,,,,,,,\n,,,,,,,,\n", 1)) == [A]


def test_empty_rows_at_the_end_of_a_spreadsheet(few_waiting):
    assert read(cells(A) + "\n,,,,,,,," * 1000) == [A]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"cells": [{"position": [0, n], "value": n} for n in range(1, 9)]}),
        "<saved><game><values>__c_be</values></game></saved>",
    ],
)
def test_a_private_save_file_gets_one_refusal(text):
    (message,) = read(text)
    assert "81 cells in a line" in message


def test_one_bad_cell_is_named():
    assert "line 9: '#N/A' is neither" in read(cells(A[:-1] + "!").replace("!", "#N/A"))[0]
    grid = board_of(A).tolist()
    grid[4][4] = "n/a"
    assert read(json.dumps([grid, B])) == [
        "f, line 1, item 1: 'n/a' is neither a digit nor a blank",
        B,
    ]


@pytest.mark.parametrize("row", range(9))
def test_an_empty_row_of_a_spreadsheet_is_a_row(row):
    puzzle = A[: row * 9] + "." * 9 + A[row * 9 + 9 :]
    assert read("Title,,,,,,,,\n" + cells(puzzle)) == [puzzle]
    assert read("\n".join(rows(puzzle.replace(".", "-")))) == [puzzle]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no puzzle"),
        ("just words", "holds no puzzle"),
        ('<!DOCTYPE x [\n<!ENTITY a "1">]><x/>', "line 2: XML entity"),
        ("<opensudoku>\n<game", "line 2: bad XML"),
        ("[[1,\n2,,", "line 2: bad JSON"),
        ("[" * 100_000, "too deep"),
    ],
    ids=range(6),
)
def test_broken_files_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("lines", [[A], rows(A)])
def test_an_endless_file_streams(lines, few_waiting):
    endless = (line for _ in count() for line in lines)
    assert [to_line(e.board) for e in islice(parse_puzzles(endless, "f"), 3)] == [A] * 3


@pytest.mark.parametrize("pasted", [A, boxed(A), " " + A.replace(".", "-"), A.replace(".", "x")])
def test_a_pasted_puzzle(pasted):
    assert [to_line(entry.board) for entry in read_puzzles(pasted)] == [A]


def test_a_chats_other_messages_are_no_faulty_puzzles():
    chat = [{"role": "system", "content": "Solve it."}, {"role": "user", "content": A}]
    (entry,) = parse_puzzles([json.dumps({"input": chat, "ideal": SOLUTION})], "f")
    assert to_line(entry.board) == A
    (entry,) = parse_puzzles([json.dumps({"input": chat[:1]})], "f")
    assert "no puzzle" in entry.problem


def write_records(kind, records):
    path = Path(f"records.{kind}")
    if kind == "parquet":
        parquet.write_table(pyarrow.Table.from_pylist(records), path, row_group_size=2)
    elif kind == "csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([records[0], *(record.values() for record in records)])
    else:
        path.write_text("\n".join(map(json.dumps, records)))
    return [entry.problem or to_line(entry.board) for entry in read_puzzles(str(path))]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("field", "plain", "further"),
    [
        ("rules", "Normal sudoku rules apply.", "Normal rules apply. Knights' moves differ."),
        ("rules", "", "The usual rules hold.\nCages show their sums."),
        ("variant", "classic", "diagonal"),
        ("cages", [], [[3, 0, 1], [9, 2, 3]]),
        ("visual_elements", "[]", '[{"type": "arrow", "cells": ["r1c1", "r1c2"]}]'),
    ],
)
def test_a_record_with_further_rules_is_refused_in_its_place(kind, field, plain, further):
    pairs = zip([plain, further, plain], PUZZLES, strict=True)
    first, second, third = write_records(kind, [{field: x, "start": y} for x, y in pairs])
    assert (first, third) == (A, C) and "rules" in second


def test_the_rules_of_the_grid_that_was_asked_for_are_no_further_ones():
    record = json.dumps({"puzzle": A, "variant": "Diagonal Sudoku"})
    assert not next(parse_puzzles([record], "f", grid="9x9/diagonal")).problem
    assert "further rules" in read(f'{{"puzzles": [{record}, {record}]}}')[0]


def test_parquet_is_read_by_its_puzzle_column(monkeypatch):
    records = [{"solution": SOLUTION, "puzzle": x, "rating": 1.5} for x in (A, None, C)]
    assert write_records("parquet", records) == [A, "no puzzle", C]
    assert write_records("parquet", [{"board": listed(x, 0)} for x in PUZZLES]) == PUZZLES
    Path("cut").write_bytes(Path("records.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        list(read_puzzles("cut"))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        list(read_puzzles("records.parquet"))


@pytest.mark.parametrize("pack", [str.encode, lambda line: board_of(line).astype("u1").tobytes()])
def test_parquet_may_hold_its_puzzles_as_bytes_beside_columns_of_any_type(pack):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "made": arrow.array([1, 2], arrow.timestamp("ns")),
        "expires": arrow.array([2**60] * 2, arrow.timestamp("ms")),
        "image": [bytes(range(256))] * 2,
        "data": [pack(A), pack(C)],
    }
    parquet.write_table(arrow.table(columns), "a.parquet")
    assert [to_line(entry.board) for entry in read_puzzles("a.parquet")] == [A, C]


def test_other_files_of_data_sets_are_refused_by_their_kind(gridq):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", A)
    torch.save(torch.tensor(board_of(A)), "a.pt")
    np.save("a.npy", np.stack([board_of(x) + 1 for x in PUZZLES]))
    Path("a.mbf").write_bytes(bytes([8, 8, 0, 2, 1, 1, 5, 6]))
    kinds = {"solve a.zip": "unpack", "solve a.pt": "torch", "solve a.npy": "subtract 1"}
    for command, word in (kinds | {"hint a.mbf": "MBF"}).items():
        status, out, err = gridq(*command.split())
        assert (status, out) == (2, "") and err.count(word) == 1
