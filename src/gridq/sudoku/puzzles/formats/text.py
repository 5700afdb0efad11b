"""Puzzles in lines of text: one to a line, in a table's column, or as rows of a grid."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from gridq._support.textfiles import plain_digits
from gridq.errors import InputError
from gridq.sudoku.puzzles.formats.cells import (
    BLANKS,
    NOT_UTF8,
    PLAIN_PUZZLE,
    PUZZLE_NAME,
    SOLUTION_NAME,
    WRONG_ENCODING,
    Entry,
    Notation,
    broken,
    from_cells,
)
from gridq.sudoku.puzzles.formats.grids import GridBuilder
from gridq.sudoku.puzzles.formats.latex import without_latex
from gridq.sudoku.puzzles.formats.rows import is_date_or_size, is_rule, read_row, split_fields
from gridq.sudoku.puzzles.formats.variants import further_rules, may_hold_rules

LONGEST_LINE = 10_000
MOST_TITLES = 100_000  # lines in a row without cells
_COMMENT = re.compile(r"(^|\s)(#|//).*|(?<=\S{81})#.*")
_HASHES_AS_BLANKS = re.compile(r"(?=.*#.*#)[#1-9\s|,]*")
_WORD = re.compile(r"""[^\s,;|:"'=()\[\]]+""")
_CELL = rf"(?:[1-9{re.escape(BLANKS)}][ ,|]{{0,3}})"
_NINE_CELLS = re.compile(rf"[:=]\W{{0,3}}{_CELL}{{9}}\W*$|^\W{{0,3}}{_CELL}{{9}}\s")
_DIGIT = re.compile("[1-9]")
_MANY_CELLS = re.compile(rf"{_CELL}{{60}}")
_TITLE_BEFORE_CELLS = re.compile(
    r"([\w *]*(?:puzzle|question|input|board|grid|sudoku|answer|solution|output)[\w *]*):(?:\*\*)?",
    re.IGNORECASE,
)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def read_plain(lines: Iterable[tuple[int, str]], name: str, notation: Notation) -> Iterator[Entry]:
    reader = TextReader(name, notation)
    for number, line in without_latex(lines, notation.size):
        yield from reader.read(number, line)
    yield from reader.finish()


class TextReader:
    """Sorts lines into puzzles, rows of grids, titles, and what is none of these for sure."""

    def __init__(self, name: str, notation: Notation) -> None:
        self.name, self.notation, self.size = name, notation, notation.size
        self.grids, self.table = GridBuilder(name, notation), Table(notation)
        between = "[,;\t]".join(map(str, range(1, notation.cells)))
        self.numbered = re.compile(rf"([A-Za-z]*[,;\t])?(0[,;\t])?{between}(.{notation.cells})?")
        self.one_to_a_line = False
        self.indexed = False  # a table with a column for each cell has an index before them
        self.in_progress = False  # the next grid is a game in progress, as under [State] in .sdk
        self.answers = False  # a title has announced solutions
        self.unread: list[tuple[int, str]] = []  # each could be a title, but not many in a row
        self.last_cells = 0  # the number of the last line that had any

    def read(self, number: int, raw: str) -> Iterator[Entry]:
        place = f"{self.name}, line {number}"
        entry: Entry | None
        if self.size == 9 and PLAIN_PUZZLE.fullmatch(raw) and ("." in raw or "0" in raw):
            line, entry = raw, from_cells(place, raw)
        elif len(raw) > LONGEST_LINE:
            line, entry = "", broken(place, f"the line has over {LONGEST_LINE:,} characters")
        else:
            line = _cleaned(raw)
            entry = self.table.puzzle_in(line, place)
        if not entry and (numbered := self.numbered.fullmatch(line)):
            self.indexed = bool(numbered[1])
            return
        if not entry and ":" in line and (title := _TITLE_BEFORE_CELLS.match(line[:80])):
            row = read_row(number, line[title.end() :].strip(" "), self.notation)
            if row and len(row.cells) in (self.size, self.notation.cells):
                yield from self._read_title(number, title[1])
                if len(row.cells) == self.size:
                    self.grids.after_title = row
                    return
                line = line[title.end() :].strip(" ")
        row = None if entry else read_row(number, line, self.notation)
        if row and not row.doubtful:
            stray = self.one_to_a_line and len(row.cells) - row.labelled != self.size
            half = self.notation.cells // 2
            if stray or (len(row.cells) > half and any(row.cells[max(half // 2, self.size + 3) :])):
                entry = from_cells(place, row.cells[self.indexed :], self.notation)
        elif not entry and not row and _could_be_a_puzzle(line):
            entry = broken(place, "cannot tell the cells from the other text on this line")

        if entry:
            if self.grids.waiting or self.unread:
                yield from self.finish()
            yield entry
            self.one_to_a_line, self.last_cells = True, number
        elif row:
            yield from self._report_unread()
            yield from self._wanted(self.grids.add(row))
            self.one_to_a_line &= row.doubtful
            self.last_cells = number
        elif number - self.last_cells > MOST_TITLES:
            yield from self.finish()
            raise InputError(f"{place}: no puzzle in the last {MOST_TITLES:,} lines")
        elif not line.strip():
            yield from self._wanted(self.grids.end_run())
        elif not is_rule(line):
            yield from self._read_title(number, line)

    def finish(self) -> Iterator[Entry]:
        yield from self._wanted(self.grids.finish())
        yield from self._report_unread()

    def _read_title(self, number: int, line: str) -> Iterator[Entry]:
        if _could_be_a_row(line):
            yield from self._wanted(self.grids.finish())
            self.unread.append((number, line))
            if len(self.unread) == self.size:
                yield from self._report_unread()
        else:
            yield from self._wanted(self.grids.end_run(title=True))
            yield from self._report_unread()
        self.in_progress = line.strip().lower() in ("[state]", "[pencilmarks]")
        self.answers |= bool(SOLUTION_NAME.search(line))
        self.table.read_header(line)

    def _report_unread(self) -> Iterator[Entry]:
        unread, self.unread = self.unread, []
        if len(unread) > self.size // 2:
            cause = f"write {self.size} cells to a row, with 0 or a dot for a blank"
            cause = WRONG_ENCODING if NOT_UTF8 in unread[0][1] else cause
            problem = f"cannot read the rows down to line {unread[-1][0]}; {cause}"
            yield broken(f"{self.name}, line {unread[0][0]}", problem)

    def _wanted(self, grids: Iterable[Entry]) -> Iterator[Entry]:
        for entry in grids:
            skipped, self.in_progress = self.in_progress, False
            self.answers &= bool(entry.problem or entry.board.all())
            if not skipped and not (self.answers and entry.board.all()):
                yield entry


class Table:
    """Finds the puzzle among a line's fields: by the header if there is one, else by its blanks."""

    def __init__(self, notation: Notation) -> None:
        self.notation, self.long = notation, notation.cells // 2  # a puzzle is longer than that
        self.header: list[str] = []
        self.delimiter = ","
        self.named: list[int] = []  # the columns that are named as puzzles
        self.others: list[int] = []  # all that are not named as solutions
        self.has_rules = False  # a column may hold further rules
        self.pairs = False  # lines have had a solution beside the puzzle

    def read_header(self, line: str) -> None:
        for delimiter in filter(line.count, "\t;,|"):
            names = split_fields(line, delimiter)
            known = any(PUZZLE_NAME.fullmatch(x) or SOLUTION_NAME.match(x) for x in names)
            has_rules = any(map(may_hold_rules, names))
            if (known or has_rules) and sum(map(bool, names)) > 1:
                self.header, self.delimiter, self.has_rules = names, delimiter, has_rules
                self.named = [at for at, x in enumerate(names) if PUZZLE_NAME.fullmatch(x)]
                self.others = [at for at, x in enumerate(names) if not SOLUTION_NAME.search(x)]
                return

    def puzzle_in(self, line: str, place: str) -> Entry | None:
        fields = split_fields(line, self.delimiter) if self.header else []
        entry = self._puzzle_among(fields, line, place)
        if not (entry and self.has_rules):
            return entry
        if len(fields) != len(self.header):
            return broken(place, "this row does not fit the header, so its rules cannot be read")
        problem = further_rules(dict(zip(self.header, fields, strict=True)), self.notation.grid)
        return broken(place, problem) if problem else entry

    def _puzzle_among(self, fields: list[str], line: str, place: str) -> Entry | None:
        long_field = any(len(field) > self.long for field in fields)
        in_table = len(fields) == len(self.header) and any(fields) and fields != self.header
        if in_table and not long_field and (row := read_row(0, line, self.notation)):
            in_table = len(row.cells) != self.notation.size
        if in_table := in_table and not is_rule(line):
            holding = [at for at in self.named if len(fields[at]) > self.long]
            line = " ".join(fields[at] for at in holding or self.others)

        words = [self._without_entries(x) for x in _WORD.findall(line) if len(x) > self.long]
        boards = [from_cells(place, x, self.notation) for x in words if self._like_a_puzzle(x)]
        if in_table and not boards:  # numbers with separators, inside one field
            rows = [read_row(0, fields[at], self.notation) for at in holding or self.others]
            cells = [row.cells for row in rows if row and len(row.cells) > self.long]
            boards = [from_cells(place, each, self.notation) for each in cells]
        unfinished = [x for x in boards if not x.problem and not x.board.all()]
        damaged = [entry for entry in boards if entry.problem]
        if len(unfinished) > 1:
            return broken(place, "several puzzles on one line: name the column 'puzzle'")
        if unfinished:
            self.pairs |= len(boards) > 1 + len(damaged)
            return unfinished[0]
        if re.search(r"(?<![\w.])\d[.,]\d+[eE](\+[1-9]\d\d?|[4-8]\d)(?![\w.])", line):
            return broken(place, "a spreadsheet turned the puzzle into a number: save it as text")
        if damaged:
            return damaged[0]
        if boards and self.pairs and len(boards) == 1 and not in_table:
            return broken(place, "a solution without its puzzle")
        if boards:
            return boards[0]
        if in_table and (long_field or sum(map(bool, fields)) > 1):
            return broken(place, "no puzzle in this row")
        return None

    def _without_entries(self, word: str) -> str:
        """HoDoKu writes + before a digit that the player entered. Others write it between rows."""
        size = self.notation.size
        between = word[size :: size + 1]
        if len(word) == size * (size + 1) - 1 and set(between) in ({"+"}, {"/"}):
            return word.replace(between[0], "")
        return re.sub(r"\+[1-9]", ".", word) if "+" in word else word

    def _like_a_puzzle(self, word: str) -> bool:
        """Mostly cells, which a hash or a line of dashes is not. Its blank may be unknown to us."""
        if PLAIN_PUZZLE.fullmatch(word):
            return True
        others = Counter(character for character in word if character not in self.notation.marks)
        marks, blanks = len(word) - others.total(), max(others.values(), default=0)
        kinds = len(set(word) & set(self.notation.symbols))
        if blanks > len(word) / 4 and kinds > self.notation.size // 2:
            marks += blanks
        if len(word) != self.notation.cells and is_date_or_size(word):
            return False
        return marks > 0.8 * len(word) and not is_rule(word)


def _cleaned(line: str) -> str:
    if not line.isascii():  # NFKC turns full-width digits, no-break spaces and "…" back
        line = unicodedata.normalize("NFKC", line).translate(_INVISIBLE)
    if ("#" in line or "//" in line) and not _HASHES_AS_BLANKS.fullmatch(line):
        line = _COMMENT.sub("", line)
    line = line.removeprefix("> ")  # quoted in a mail or a forum
    return plain_digits(line) if "+" in line else line


def _could_be_a_puzzle(line: str) -> bool:
    """It has enough digits, among known blanks or else strewn as no date or sentence has them."""
    if len(line) < 70 or len(_DIGIT.findall(line)) < 17:
        return False
    strewn = re.findall(r"(?<![\w:/.-])[1-9]+(?![\w:/.-])", line)
    words = re.findall(r"\b(?!None|null)[^\W\d_]{3,}", line)
    return bool(_MANY_CELLS.search(line)) or len(strewn) > max(9, len(words))


def _could_be_a_row(line: str) -> bool:
    """It has a digit, and either no word or nine cells beside its words."""
    if not _DIGIT.search(line):
        return False
    worded = any(len(set(word)) > 1 for word in re.findall(r"[^\W\d_]{3,}", line))
    return not worded or bool(_NINE_CELLS.search(line))
