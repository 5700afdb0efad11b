"""Random puzzles and positions in random layouts, some damaged: the right answer or a refusal."""

import random
from itertools import product

import numpy as np
import pytest

from gridq import InputError
from gridq.sudoku.grid import find_clash, to_line
from gridq.sudoku.puzzles.formats import parse_puzzles
from gridq.sudoku.puzzles.generator import full_board
from gridq.sudoku.rules import legal_moves
from gridq.tools.hints.formats import parse_position

TRIALS = 250


def damage(rng, rows, kinds):
    """Spoil one of `rows`, which are lists of cells."""
    at, kind = rng.randrange(len(rows)), rng.choice(kinds)
    if kind == "lost row":
        del rows[at]
    elif kind == "repeated row":
        rows.insert(at, rows[at])
    elif kind == "lost cell":
        del rows[at][rng.randrange(len(rows[at]))]
    elif kind == "extra cell":
        rows[at].insert(rng.randrange(len(rows[at])), rng.choice(rows[at]))
    elif kind == "wrong cell":
        rows[at][rng.randrange(len(rows[at]))] = rng.choice("q%\ufffd")
    elif kind == "code page":
        rows[at] = [cell if cell.isdigit() else "\ufffd" for cell in rows[at]]
    elif kind == "remark":
        rows[rng.choice([0, -1])][-1] += " <- stuck here"


def threes(cells, gap):
    return [gap.join(cells[at : at + 3]) for at in range(0, len(cells), 3)]


def banded(lines, rule, frame=()):
    return [*frame, *lines[:3], rule, *lines[3:6], rule, *lines[6:], *frame]


def delimited(delimiter, before="", after=""):
    return lambda rows: [before + delimiter.join(row) + after for row in rows]


def boxed(gap, before, bar, after, rule):
    def write(rows):
        lines = [before + bar.join(threes(row, gap)) + after for row in rows]
        return banded(lines, rule, [rule] * bool(before))

    return write


def frame(delimiter):
    def write(rows):
        lines = [delimiter.join([str(at), *row]) for at, row in enumerate(rows)]
        return [delimiter + delimiter.join("012345678"), *lines]

    return write


# name: (how to write the rows, the blanks that suit it)
GRIDS = {
    "compact": (delimited(""), ".0_-*x "),
    "spaced": (delimited(" "), ".0_ "),
    "double spaced": (lambda rows: "\n\n".join(map("".join, rows)).split("\n"), ".0"),
    "bands": (boxed(" ", "", "  ", "", ""), ".0"),
    "boxed": (boxed(" ", "| ", " | ", " |", "+-------+-------+-------+"), ".0 "),
    "unframed": (boxed(" ", "", " | ", "", "------+-------+------"), ".0"),
    "narrow": (boxed("", "|", "|", "|", "+---+---+---+"), ". "),
    "box drawing": (boxed(" │ ", "║ ", " ║ ", " ║", "╠═══╪═══╪═══╬"), ". "),
    "csv": (delimited(","), ["", "0", "."]),
    "offset": (delimited(";", ";", ";;"), ["", "0"]),
    "tsv": (delimited("\t"), ["", "0"]),
    "bars": (delimited("|"), ["", "0", "."]),
    "markdown": (delimited(" | ", "| ", " |"), " ."),
    "pandas": (frame(","), ["", "0"]),
    "printed frame": (frame("  "), ["0", "NaN"]),
    "python": (
        lambda rows: ["grid = [", *delimited(", ", "  [", "],")(rows), "]"],
        ["0", "None", "-1"],
    ),
    "line": (lambda rows: ["".join(map("".join, rows))], ".0_*"),
    "rated line": (lambda rows: [f"00dc70d1 {''.join(map(''.join, rows))} 5.5"], ".0"),
    "pencil marks": (boxed("  ", "| ", " | ", " |", "+------+------+------+"), [None]),
}


def puzzle_file(seed):
    """(text, the puzzles in it, whether some may be refused)."""
    rng, boards = random.Random(seed), np.random.default_rng(seed)
    layout = rng.choice(list(GRIDS))
    write, blanks = GRIDS[layout]
    blank, count, solved = rng.choice(blanks), rng.randint(1, 5), rng.random() < 0.2
    gap = rng.choice([[], [""], [""], ["", "Grid 7"], ["Sunday, hard"], ["", "12."], ["# next"]])
    spoilt = rng.sample(range(count), min(count, rng.choice([0, 0, 1, 1, 2])))
    lines, puzzles = [], []
    for index in range(count):
        solution = full_board(boards).reshape(9, 9)
        board = solution * (boards.random((9, 9)) < 0.42)
        board[[0, 4, 8], [0, 4, 8]] = solution[[0, 4, 8], [0, 4, 8]]
        rows = [[str(digit or blank) for digit in row] for row in board]
        if blank is None:
            legal = legal_moves(board).reshape(9, 9, 9)
            for r, c in np.argwhere(board == 0):
                rows[r][c] = "".join(map(str, np.flatnonzero(legal[r, c]) + 1))
                board[r, c] = int(rows[r][c]) if len(rows[r][c]) == 1 else 0
        if index in spoilt:
            kinds = ["lost row", "repeated row", "lost cell", "extra cell", "wrong cell"]
            damage(rng, rows, [*kinds, "code page"])
        lines += [*write(rows), *gap]
        if solved and not board.all():
            lines += [*write([list(map(str, row)) for row in solution]), *gap]
        puzzles.append(to_line(board))
    empty_row = any(p[at : at + 9] == "." * 9 for p in puzzles for at in range(0, 81, 9))
    unclear = empty_row or (not gap and layout in ("bands", "double spaced"))
    return "\n".join(lines), puzzles, bool(spoilt) or unclear


@pytest.mark.parametrize("first", range(0, 4 * TRIALS, TRIALS))
def test_puzzles(first):
    for seed in range(first, first + TRIALS):
        check_puzzles(*puzzle_file(seed))


def check_puzzles(text, puzzles, may_refuse):
    entries = list(parse_puzzles(text.split("\n"), "f"))
    read = [to_line(x.board) for x in entries if not x.problem and not find_clash(x.board)]
    if len(read) == len(entries) or not may_refuse:
        assert read == puzzles, text
    remaining = iter(puzzles)
    assert all(puzzle in remaining for puzzle in read), text


def position(rng):
    """A game after a few safe clicks, as rows of digits, ? and F, and its mine total."""
    cells = list(product(range(rng.randint(4, 12)), range(rng.randint(4, 12))))
    mines = set(rng.sample(cells, len(cells) // rng.randint(5, 9)))
    shown = dict.fromkeys(cells, "?") | dict.fromkeys(
        rng.sample(sorted(mines), len(mines) // 3), "F"
    )
    clicks = rng.sample([cell for cell in cells if cell not in mines], rng.randint(1, 5))
    while clicks:
        r, c = clicks.pop()
        if shown.get((r, c)) == "?":
            around = list(product((r - 1, r, r + 1), (c - 1, c, c + 1)))
            shown[r, c] = str(len(mines.intersection(around)))
            clicks += around if shown[r, c] == "0" else []
    return [[shown[r, c] for c in range(cells[-1][1] + 1)] for r in range(cells[-1][0] + 1)], len(
        mines
    )


def labelled(first, delimiter):
    def write(rows):
        ruler = delimiter.join(["", *(str(first + at) for at in range(len(rows[-1])))])
        return [ruler, *(delimiter.join([str(first + at), *row]) for at, row in enumerate(rows))]

    return write


def framed(rows):
    rule = "+" + "-" * len(rows[0]) + "+"
    return [rule, *delimited("", "|", "|")(rows), rule]


WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
KEYCAPS = {str(n): f"{n}\ufe0f\u20e3" for n in range(9)} | {"?": "⬜", "F": "🚩"}
SHORTCODES = {str(n): f":{word}:" for n, word in enumerate(WORDS)}
SHORTCODES |= {"?": ":white_large_square:", "F": ":triangular_flag_on_post:"}
SCIENTIFIC = {str(n): f"{n}E+00" for n in range(9)}
COMPACT = [delimited(""), delimited("", "    "), framed]
SPREAD = [delimited(" "), delimited(","), delimited("\t"), delimited(" | ", "| ", " |")]
SPREAD += [delimited(";", "", ";"), labelled(0, ","), labelled(1, "  "), labelled(0, "\t")]
ARRAYS = [lambda rows: ["[", *delimited(", ", " [", "],")(rows), "]"], delimited(" ", " [", "]")]
# (the marks that replace ours, the layouts that suit them, whether two readings may fit)
STYLES = [
    *[({"?": x, "F": y}, COMPACT + SPREAD, False) for x, y in ["?F", "#*", "x!", "HF", ".F", "-!"]],
    (KEYCAPS, COMPACT + SPREAD, False),
    (SHORTCODES, COMPACT + SPREAD, False),
    (SCIENTIFIC, SPREAD, False),
    ({"?": "-1", "F": "-1"}, SPREAD + ARRAYS, False),
    ({"?": "10", "F": "11"}, SPREAD + ARRAYS, False),
    ({"0": ".", "?": "#"}, COMPACT + SPREAD, False),
    ({"0": ".", "?": "*", "F": "*"}, COMPACT + SPREAD, True),
    ({"0": "/", "?": ".", "F": "*"}, COMPACT + SPREAD, True),
    (KEYCAPS | {"0": "⬛"}, COMPACT, True),
    ({"0": " "}, COMPACT + SPREAD, True),
    ({"0": " ", "?": "."}, COMPACT + SPREAD, True),
    ({"?": " "}, COMPACT + SPREAD, True),
]


def position_file(seed):
    """(text, the board, its mine total, whether the text states it, whether it may be refused)."""
    rng = random.Random(seed)
    rows, mines = position(rng)
    board = [[int(cell) if cell.isdigit() else -1 for cell in row] for row in rows]
    marks, layouts, unclear = rng.choice(STYLES)
    unclear |= not any("0" in row for row in rows) or not any("?" in row for row in rows)
    header = f"{len(rows[0])}x{len(rows)}x{mines}"
    head = rng.choice([[], [], ["My game", ""], [header], [str(mines)], [f"Mines: {mines}"]])
    rows = [[marks.get(cell, cell) for cell in row] for row in rows]
    if spoilt := rng.random() < 0.4 and " " not in marks.values():
        kinds = ["lost cell", "extra cell", "wrong cell", "remark"]
        damage(rng, rows, kinds + ["lost row", "repeated row"] * (head == [header]))
    lines = [*head, *rng.choice(layouts)(rows)]
    lines = ["```", *lines, "```"] if rng.random() < 0.2 else lines
    return "\n".join(lines), board, mines, len(head) == 1, unclear or spoilt


@pytest.mark.parametrize("first", range(0, 4 * TRIALS, TRIALS))
def test_positions(first):
    for seed in range(first, first + TRIALS):
        check_position(*position_file(seed))


def check_position(text, board, mines, stated, may_refuse):
    try:
        seen = parse_position(text, "f", stated, None if stated else mines)
    except InputError as error:
        assert may_refuse, f"{error}\n{text}"
    else:
        assert (seen.board.tolist(), seen.mines) == (board, mines if stated else None), text
