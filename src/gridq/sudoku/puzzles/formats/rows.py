"""One line of text as one row of a grid."""

import csv
import re
from typing import NamedTuple

from gridq.sudoku.puzzles.formats.cells import Notation, plain_cell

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
_ROW_NAME = re.compile(r""" *\|? *"?r(?:ow)?[ _]?(\d\d?)\b"?(?::|[,;\t])?""", re.IGNORECASE)
_COLUMN_NAMES = re.compile(r"\W*(\w+\W+)?(c(ol(umn)?)?[ _]?\d\d?\b\W*){4,}", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]
    # Only dashes, commas or bars: either an empty Sudoku row or a separator.
    doubtful: bool = False
    # Where spaces are the blanks: each digit's (offset in its box, width of that box).
    offsets: frozenset[tuple[int, int]] = frozenset()
    labelled: bool = False  # its first cell is its number or letter for sure


def read_row(number: int, line: str, notation: Notation) -> Row | None:
    """The line's cells if it is, or was meant to be, cells; None for a title, rule or blank."""
    size, line = notation.size, line.translate(_BARS)
    if named := _ROW_NAME.match(line):
        rest = line[named.end() :]
        rest = rest.lstrip(" ").removeprefix("|") if rest.count("|") == size else rest
        row = _cells_of(number, rest, notation)
        return row and Row(number, [named[1], *row.cells], False, row.offsets, labelled=True)
    return None if _COLUMN_NAMES.fullmatch(line) else _cells_of(number, line, notation)


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) or _CORNERED_RULE.fullmatch(line))


def is_date_or_size(line: str) -> bool:
    """Titles that are made of the same marks as cells."""
    return bool(_DATE.fullmatch(line) or re.fullmatch(r"\W*(\d\d?) ?x ?\1\W*", line))


def split_fields(line: str, delimiter: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter), [])]


def _cells_of(number: int, line: str, notation: Notation) -> Row | None:
    size, line = notation.size, _without_brackets(line)
    row = _delimited(number, line, notation) or _spaces_as_blanks(number, line, notation)
    if row := row or _words(number, line, notation):
        return row
    cells = list(_DRAWING.sub("", line))
    if is_rule(line):
        empty_row = len(cells) == size and set(cells) <= notation.marks and "+" not in line
        return Row(number, cells, doubtful=True) if empty_row else None
    marks = sum(cell in notation.marks for cell in cells)
    if marks <= size // 2 or marks < 0.75 * len(cells):
        return None
    if len(cells) != size and is_date_or_size(line):
        return None
    # Where letters are digits, a title can be made of them too.
    return None if size > 9 and re.search("[A-Z][a-wyz]{2}", line) else Row(number, cells)


def _without_brackets(line: str) -> str:
    if not (opening := _OPENING.match(line)) or "[ ]" in line:
        return re.sub(r"\] ?\[", "|", line).strip("[]") if opening else line
    inside = line[opening.end() :].partition("dtype=")[0].rstrip("])},; ")
    return re.sub(r",? ?[\])}],? ?[\[({]", ",", inside)


def is_pencilled(word: str, notation: Notation) -> bool:
    """Above 9x9, 12 is a number. Below it, only marks that the grid has can be meant."""
    known = notation.size <= 9 and word[-1:] in notation.symbols
    return known and bool(CANDIDATES.fullmatch(word))


def _is_cell(word: str, notation: Notation) -> bool:
    entered = bool(PLAYERS_ENTRY.fullmatch(word))
    return word in notation.marks or entered or is_pencilled(word, notation)


def _delimited(number: int, line: str, notation: Notation) -> Row | None:
    """A row of a spreadsheet or of a table with a bar after each cell."""
    size = notation.size
    for delimiter in "\t;,|":
        if line.count(delimiter) < size - 1:
            continue
        if delimiter == "|":
            if size == 4 and re.search(r"[^|\s]{2}", line):  # as many bars stand round its boxes
                continue
            if "| " in line:  # padded cells, so a double bar holds none
                line = line.replace("||", "|")
            if line.count("|") > size and re.fullmatch(r" *\|.*\| *", line):
                line = line.strip()[1:-1]
        cells = [plain_cell(field, notation) for field in split_fields(line, delimiter)]
        strange = [cell for cell in cells if cell and not _is_cell(cell, notation)]
        wordy = sum(len(cell) > 2 for cell in strange)
        marked = sum(cell in notation.marks for cell in cells)
        one_slip = wordy == 1 and marked > 1 and len(line) < notation.cells
        if len(cells) >= size and len(strange) <= size // 2 and (not wordy or one_slip):
            ruled = delimiter == "|" and set(cells) in ({"-"}, {"--"})
            return Row(number, cells, doubtful=ruled or not any(cells))
    return None


def _spaces_as_blanks(number: int, line: str, notation: Notation) -> Row | None:
    """A row in which only its position tells a digit's column."""
    size = notation.size
    if size > 9:  # here spaces part numbers
        return None
    if re.fullmatch(r" *[1-9][1-9 ]*", line):
        if len(line) in (size, notation.cells):
            return Row(number, [cell.strip() for cell in line])
        if len(line) in (2 * size - 1, 2 * size) and not line[1::2].strip():
            return Row(number, [cell.strip() for cell in line[::2]])
    if not notation.grid.box:
        return None
    across, wide = notation.grid.box  # a row has as many boxes as a box has rows
    if framed := re.fullmatch(rf" *(\w?) *\|((?:[1-9 ]*\|){{{across}}}) *", line):
        label, boxes = framed[1], framed[2].split("|")[:-1]
    elif across == 3 and re.fullmatch(r"[1-9 ]*\|[1-9 ]*\|[1-9 ]*", line):
        label, (left, middle, right) = "", line.split("|")
        if len(left) < max(3, len(middle) - 1):
            return None
        boxes = [left.lstrip().rjust(len(middle)), middle, right.rstrip().ljust(len(middle))]
    else:
        return None
    width = len(boxes[0])
    digits = [(n, at, x) for n, box in enumerate(boxes) for at, x in enumerate(box) if x != " "]
    if width < wide or set(map(len, boxes)) != {width} or len(digits) >= size:
        return None
    cells = [""] * size
    for box, offset, digit in digits:
        cells[wide * box + wide * offset // width] = digit
    offsets = frozenset((offset, width) for _, offset, _ in digits)
    return Row(number, [*label, *cells], not digits and not label, offsets)


def _words(number: int, line: str, notation: Notation) -> Row | None:
    """A row whose cells may be several characters long: `12`, pencil marks, `None`, `5.0`."""
    size, words = notation.size, _WORD.findall(line)
    if size > 9:
        cells = [plain_cell(word, notation) for word in words if word != "+"]
        marks = sum(cell in notation.marks for cell in cells)
        # However many there are: a row that lost a cell must not make up for it by splitting a 12.
        if marks <= size // 2 or marks < 0.75 * len(cells):
            return None
        if is_rule(line):
            return Row(number, cells, doubtful=True) if len(cells) == size else None
        return Row(number, cells)
    if len(words) not in (size, size + 1, notation.cells):
        return None
    cells = [plain_cell(word) for word in words]
    label = len(cells) == size + 1 and len(cells[0]) == 1
    return Row(number, cells) if all(_is_cell(x, notation) for x in cells[label:]) else None
