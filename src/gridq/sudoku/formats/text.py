"""Puzzles in lines of text: one to a line, in a table's column, or as rows of a grid."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator

from gridq.sudoku.formats.cells import MARKS, PUZZLE_NAME, SOLUTION_NAME, Entry, broken, from_cells
from gridq.sudoku.formats.grids import GridBuilder, Row

_COMMENT = re.compile(r"(^\s*|\s)(#|//).*|(?<=\S{81})#.*")
_WORD = re.compile(r"""[^\s,;|:"'=()\[\]]+""")
_DRAWING = re.compile(r"""[\s|+!:,;/"'\[\]\u2500-\u257f]""")
_RULE = re.compile(r"[-=_*~+|!:,;\"\s\u2013\u2014\u2500-\u257f]*")
_CORNERED_RULE = re.compile(r"\s*[.:']-{3}[-.:'+\s]*[.:']\s*")
_DATE = re.compile(r"\W*(\d{4}([-./])\d\d?\2\d\d?|\d\d?([-./])\d\d?\3\d{4})([ T][\d:]+)?[\s,;\"]*")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
LONGEST_LINE = 10_000


def read_plain(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Entry]:
    grids, table = GridBuilder(name), Table()
    title = ""
    one_to_a_line = False

    def wanted(entries: Iterable[Entry]) -> Iterator[Entry]:
        """Leave out a game in progress ([State] in .sdk), and a full grid titled as a solution."""
        for entry in entries:
            answer = SOLUTION_NAME.search(title) and entry.board.all()
            if not answer and title.strip().lower() != "[state]":
                yield entry

    for number, raw in lines:
        place = f"{name}, line {number}"
        # NFKC turns full-width digits, no-break spaces and "…" back into what was typed.
        line = _COMMENT.sub("", unicodedata.normalize("NFKC", raw[:LONGEST_LINE]))
        line = line.translate(_INVISIBLE)
        row = _grid_row(number, line)
        entry = table.puzzle_in(line, place, is_row=row is not None and len(row.cells) == 9)
        if len(raw) > LONGEST_LINE:
            entry = broken(place, f"the line has over {LONGEST_LINE:,} characters")
        elif row and not entry and not row.doubtful:
            stray = one_to_a_line and len(row.cells) != 9
            if stray or (len(row.cells) > 40 and any(row.cells[20:])):
                entry = from_cells(place, row.cells)

        if entry:
            yield from wanted(grids.finish())
            yield entry
            one_to_a_line = True
        elif row:
            yield from wanted(grids.add(row))
            one_to_a_line &= row.doubtful
        elif not line.strip() or not _is_rule(line):
            yield from wanted(grids.end_run())
            if line.strip():
                title = line
                table.read_header(line)
    yield from wanted(grids.finish())


class Table:
    """Finds the puzzle among a line's fields: by the header if there is one, else by its blanks."""

    def __init__(self) -> None:
        self.header: list[str] = []
        self.delimiter = ","
        self.pairs = False  # lines have had a solution beside the puzzle

    def read_header(self, line: str) -> None:
        for delimiter in "\t;,|":
            names = _fields(line, delimiter)
            known = any(PUZZLE_NAME.fullmatch(x) or SOLUTION_NAME.match(x) for x in names)
            if known and sum(map(bool, names)) > 1:
                self.header, self.delimiter = names, delimiter
                return

    def puzzle_in(self, line: str, place: str, is_row: bool) -> Entry | None:
        fields = _fields(line, self.delimiter) if self.header else []
        in_table = not is_row and len(fields) == len(self.header) and sum(map(bool, fields)) > 0
        in_table = in_table and fields != self.header and not _is_rule(line)
        if in_table:
            columns = dict(enumerate(self.header))
            named = [at for at, name in columns.items() if PUZZLE_NAME.fullmatch(name)]
            others = [at for at, name in columns.items() if not SOLUTION_NAME.search(name)]
            holding = [at for at in named if len(fields[at]) > 40]
            line = " ".join(fields[at] for at in holding or others)

        words = [word for word in _WORD.findall(line) if _like_a_puzzle(word)]
        boards = [from_cells(place, word) for word in words]
        unfinished = [entry for entry in boards if not entry.problem and not entry.board.all()]
        damaged = [entry for entry in boards if entry.problem]
        if len(unfinished) > 1:
            return broken(place, "several puzzles on one line: name the column 'puzzle'")
        if unfinished:
            self.pairs |= len(boards) > 1 + len(damaged)
            return unfinished[0]
        if damaged:
            return damaged[0]
        if re.search(r"\d[.,]\d+[eE]\+?[4-8]\d\b", line):
            return broken(place, "a spreadsheet turned the puzzle into a number: save it as text")
        if boards and self.pairs and len(boards) == 1 and not in_table:
            return broken(place, "a solution without its puzzle")
        if boards:
            return boards[0]
        if in_table and (sum(map(bool, fields)) > 1 or any(len(field) > 40 for field in fields)):
            return broken(place, "no puzzle in this row")
        return None


def _like_a_puzzle(word: str) -> bool:
    """Long and mostly cells, which a hash or a line of dashes is not."""
    marks = sum(character in MARKS for character in word)
    return len(word) > 40 and marks > 0.8 * len(word) and not _is_rule(word)


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) or _CORNERED_RULE.fullmatch(line))


def _fields(line: str, delimiter: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter), [])]


def _grid_row(number: int, line: str) -> Row | None:
    """The line's cells if it is, or was meant to be, cells; None for a title, rule or blank."""
    for delimiter, text in (("\t", line), (";", line), (",", line), ("|", line.strip()[1:-1])):
        cells = [re.sub(r"(?<=^\d)[.,]0+$", "", field) for field in _fields(text, delimiter)]
        wordy, marked = sum(len(cell) > 2 for cell in cells), sum(c in MARKS for c in cells)
        if len(cells) >= 9 and (not wordy or (wordy == 1 and marked > 1 and len(line) < 81)):
            lettered = sum(bool(cell) and cell not in MARKS for cell in cells) > 4  # A, B, C, ...
            return None if lettered else Row(number, cells, doubtful=not any(cells))
    if len(line) in (9, 81) and line.strip() and set(line) <= set("123456789 "):
        return Row(number, [cell.strip() for cell in line])  # spaces are the blanks

    cells = list(_DRAWING.sub("", line))
    if _is_rule(line):
        empty_row = len(cells) == 9 and set(cells) <= MARKS and "+" not in line
        return Row(number, cells, doubtful=True) if empty_row else None
    marks = sum(cell in MARKS for cell in cells)
    if marks < 5 or marks < 0.75 * len(cells) or (len(cells) != 9 and _DATE.fullmatch(line)):
        return None
    return Row(number, cells)
