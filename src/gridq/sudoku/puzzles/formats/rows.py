"""One line of text as one row of a grid."""

import csv
import re
from typing import NamedTuple

from gridq.sudoku.puzzles.formats.cells import MARKS, plain_cell

CANDIDATES = re.compile(r"(?=\d\d)1?2?3?4?5?6?7?8?9?")  # a cell's pencil marks
PLAYERS_ENTRY = re.compile(r"u[1-9]")  # in .sdx
_BARS = str.maketrans(dict.fromkeys("│┃║┆┊╎¦", "|"))
_DRAWING = re.compile(r"""[\s|+!:,;/"'\[\]\u2500-\u257f]""")
_WORD = re.compile(r"""[^\s|!:,;\u2500-\u257f]+""")
_RULE = re.compile(r"[-=_*~+|!:,;\"\s\u2013\u2014\u2500-\u257f]*")
_CORNERED_RULE = re.compile(r"\s*[.:']-{3}[-.:'+\s]*[.:']\s*")
_DATE = re.compile(r"\W*(\d{4}([-./])\d\d?\2\d\d?|\d\d?([-./])\d\d?\3\d{4})([ T][\d:]+)?[\s,;\"]*")
# What opens a list in code, as in `board = np.array([[`.
_OPENING = re.compile(r"\s*([A-Za-z_][\w\[\]: ]*=\s*)?([A-Za-z_][\w.]*\(\s*(?=\[))?[\[({][\[({\s]*")


class Row(NamedTuple):
    line: int
    cells: list[str]
    # Only dashes, commas or bars: either an empty Sudoku row or a separator.
    doubtful: bool = False
    # Where spaces are the blanks: each digit's (offset in its box, width of that box).
    offsets: frozenset[tuple[int, int]] = frozenset()
    labelled: bool = False  # it stands under the columns' numbers, so it starts with its own


def read_row(number: int, line: str) -> Row | None:
    """The line's cells if it is, or was meant to be, cells; None for a title, rule or blank."""
    line = _without_brackets(line.translate(_BARS))
    row = _delimited(number, line) or _spaces_as_blanks(number, line) or _words(number, line)
    if row:
        return row
    cells = list(_DRAWING.sub("", line))
    if is_rule(line):
        empty_row = len(cells) == 9 and set(cells) <= MARKS and "+" not in line
        return Row(number, cells, doubtful=True) if empty_row else None
    marks = sum(cell in MARKS for cell in cells)
    if marks < 5 or marks < 0.75 * len(cells) or (len(cells) != 9 and _DATE.fullmatch(line)):
        return None
    return Row(number, cells)


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) or _CORNERED_RULE.fullmatch(line))


def split_fields(line: str, delimiter: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter), [])]


def _without_brackets(line: str) -> str:
    if not (opening := _OPENING.match(line)) or "[ ]" in line:
        return re.sub(r"\] ?\[", "|", line).strip("[]") if opening else line
    inside = line[opening.end() :].partition("dtype=")[0].rstrip("])},; ")
    return re.sub(r",? ?[\])}],? ?[\[({]", ",", inside)


def _is_cell(word: str) -> bool:
    return word in MARKS or bool(CANDIDATES.fullmatch(word) or PLAYERS_ENTRY.fullmatch(word))


def _delimited(number: int, line: str) -> Row | None:
    """A row of a spreadsheet or of a table with a bar after each cell."""
    for delimiter in "\t;,|":
        if line.count(delimiter) < 8:
            continue
        if delimiter == "|" and "| " in line:  # padded cells, so a double bar holds none
            line = line.replace("||", "|")
        if delimiter == "|" and line.count("|") > 9 and re.fullmatch(r" *\|.*\| *", line):
            line = line.strip()[1:-1]
        cells = [plain_cell(field) for field in split_fields(line, delimiter)]
        strange = [cell for cell in cells if cell and not _is_cell(cell)]
        wordy, marked = sum(len(cell) > 2 for cell in strange), sum(c in MARKS for c in cells)
        one_slip = wordy == 1 and marked > 1 and len(line) < 81
        if len(cells) >= 9 and len(strange) <= 4 and (not wordy or one_slip):
            ruled = delimiter == "|" and set(cells) == {"-"}
            return Row(number, cells, doubtful=ruled or not any(cells))
    return None


def _spaces_as_blanks(number: int, line: str) -> Row | None:
    """A row in which only its position tells a digit's column."""
    if re.fullmatch(r" *[1-9][1-9 ]*", line):
        if len(line) in (9, 81):
            return Row(number, [cell.strip() for cell in line])
        if len(line) in (17, 18) and not line[1::2].strip():
            return Row(number, [cell.strip() for cell in line[::2]])
    if framed := re.fullmatch(r" *(\w?) *\|([1-9 ]*)\|([1-9 ]*)\|([1-9 ]*)\| *", line):
        label, *boxes = framed.groups()
    elif re.fullmatch(r"[1-9 ]*\|[1-9 ]*\|[1-9 ]*", line):
        label, (left, middle, right) = "", line.split("|")
        if len(left) < max(3, len(middle) - 1):
            return None
        boxes = [left.lstrip().rjust(len(middle)), middle, right.rstrip().ljust(len(middle))]
    else:
        return None
    width = len(boxes[0])
    digits = [(n, at, x) for n, box in enumerate(boxes) for at, x in enumerate(box) if x != " "]
    if width < 3 or set(map(len, boxes)) != {width} or len(digits) >= 9:
        return None
    cells = [""] * 9
    for box, offset, digit in digits:
        cells[3 * box + 3 * offset // width] = digit
    offsets = frozenset((offset, width) for _, offset, _ in digits)
    return Row(number, [*label, *cells], not digits and not label, offsets)


def _words(number: int, line: str) -> Row | None:
    """A row whose cells may be several characters long: pencil marks, `None`, `5.0`."""
    words = _WORD.findall(line)
    if len(words) not in (9, 10, 81):
        return None
    cells = [plain_cell(word) for word in words]
    label = len(cells) == 10 and len(cells[0]) == 1
    return Row(number, cells) if all(map(_is_cell, cells[label:])) else None
