"""Putting rows together into grids, so that a lost row never shifts the grids after it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from string import ascii_uppercase

from gridq.errors import InputError
from gridq.sudoku.grid import SYMBOLS, find_clash
from gridq.sudoku.puzzles.formats.cells import (
    USUAL,
    Entry,
    Notation,
    broken,
    from_cells,
    strange_cell,
)
from gridq.sudoku.puzzles.formats.rows import PLAYERS_ENTRY, Row, is_pencilled

MOST_CELLS = 10_000 * 81  # waiting at once, which keeps a long file streaming
MOST_EMPTY_ROWS = 20  # in a row; a spreadsheet may end in a million
SHIFTED = "a row is missing or extra, so it is not clear where each grid starts"


class GridBuilder:
    """Rows come in runs, between blank lines or titles. A run is whole grids or part of one."""

    def __init__(self, name: str, notation: Notation = USUAL) -> None:
        self.name, self.notation, self.size = name, notation, notation.size
        self.band = notation.grid.box[0] if notation.grid.box else self.size  # rows between rules
        self.labels = _labels(self.size)
        self.after_title: Row | None = None  # on a title's line: a first row, or else a number
        self.run: list[Row] = []
        self.parts: list[list[Row]] = []  # earlier runs that may yet add up to whole grids
        self.waiting = 0  # cells in both
        self.empty_rows = self.overdue = 0

    def add(self, row: Row) -> Iterator[Entry]:
        self.empty_rows = self.empty_rows + 1 if row.doubtful else 0
        if self.empty_rows > MOST_EMPTY_ROWS:
            return
        above = self.run or (self.parts[-1] if self.parts else [])
        if len(row.cells) > self.size and above and self._numbers_the_columns(above[-1], row):
            above.pop()
            if self.parts and not self.parts[-1]:
                self.parts.pop()
            row = row._replace(labelled=True)
        self.run.append(row)
        self.waiting += len(row.cells)
        if self.waiting >= MOST_CELLS:
            yield from self._make_room()

    def end_run(self, title: bool = False) -> Iterator[Entry]:
        run, self.run, self.empty_rows = self.run, [], 0
        first, self.after_title = self.after_title, None
        if first and run and any((count + 1) % self.band == 0 for count in (_count(run), len(run))):
            run = run if self._whole_grids(run) else [first, *run]
        if len(run) == self.size + 1 and run[0].cells == list(map(str, range(self.size))):
            del run[0]  # pandas without its index
        if len(self.parts) == 1 and _count(self.parts[0] + run) == self.size:
            run = self.parts.pop() + run  # before an empty row can stand in for the earlier ones
        if self._whole_grids(run):
            yield from self._settle()
            self.parts = [run]
            yield from self._settle()
        elif not all(row.doubtful for row in run):
            self.parts.append(run)
        # A title that comes earlier is a band's.
        if not self.parts or (title and sum(map(len, self.parts)) > self.size - self.band):
            yield from self._settle()

    def finish(self) -> Iterator[Entry]:
        yield from self.end_run()
        yield from self._settle()

    def _make_room(self) -> Iterator[Entry]:
        """Let go of the waiting rows at the next end of a grid, if they are still in step."""
        rows = [row for run in (*self.parts, self.run) for row in run]
        self.overdue += 1
        if self.overdue > self.size + MOST_EMPTY_ROWS or self._whole_grids(rows):
            entries = list(self.finish())
            for entry in entries:
                if entry.problem and entries[-1].problem:
                    raise InputError(f"{entry.place}: {entry.problem}")
                yield entry

    def _settle(self) -> list[Entry]:
        """Short runs are trusted as a grid only if counting from either end finds that grid."""
        parts, self.parts, self.waiting, self.overdue = self.parts, [], 0, 0
        backwards = self._groups(run[::-1] for run in reversed(parts))
        confirmed = {(group[-1].line, group[0].line) for group in backwards}
        entries = []
        for group in self._groups(parts):
            if not (rows := self._whole_grids(group)):
                entries.append(self._not_a_grid(group))
            elif (group[0].line, group[-1].line) in confirmed:
                entries += self._grids(rows)
            else:
                entries.append(broken(self._place(group[0]), SHIFTED))
        if suspect := self._first_shifted(entries):  # one row too few and one too many add up
            lines = f"between lines {parts[0][0].line} and {parts[-1][-1].line}"
            return [broken(suspect.place, f"the givens clash; {lines} {SHIFTED}")]
        return entries

    def _not_a_grid(self, rows: list[Row]) -> Entry:
        if len(rows) == 1:
            return from_cells(self._place(rows[0]), rows[0].cells, self.notation)
        sure = [row for row in rows if not row.doubtful]
        empty = f" and {len(rows) - len(sure)} empty" if len(sure) < len(rows) else ""
        found = f"down to line {rows[-1].line} there are {len(sure)}{empty}"
        problem = f"a grid has {self.size} rows, and {found}"
        if not empty and (suspect := self._first_shifted(self._grids(sure))):
            problem += f"; look near {suspect.place.removeprefix(f'{self.name}, ')}"
        return broken(self._place(rows[0]), problem)

    def _grids(self, rows: list[Row]) -> list[Entry]:
        starts = range(0, len(rows) - self.size + 1, self.size)
        return [self._grid(rows[start : start + self.size]) for start in starts]

    def _grid(self, rows: list[Row]) -> Entry:
        size, notation, place = self.size, self.notation, self._place(rows[0])
        unclear = broken(place, "cannot tell which column each digit is in: write 0 for blanks")
        if min(len(row.cells) for row in rows) > size and self._are_labels(_column(rows, 0)):
            if not rows[0].labelled and not any(_column(rows, size)):
                return unclear
            twice = all(
                len(row.cells) == size + 2 and row.cells[-1] == row.cells[0] for row in rows
            )
            rows = [row._replace(cells=row.cells[1 : -1 if twice else None]) for row in rows]
        elif all(row.labelled for row in rows):
            return broken(place, "the rows' labels are not in order")
        widths = [len(row.cells) for row in rows]
        has_blanks = any(not notation.blanks.isdisjoint(row.cells) for row in rows)
        offsets = frozenset().union(*(row.offsets for row in rows))
        columns = {size // self.band * at // width for at, width in offsets}
        if len(columns) < len(offsets) or (offsets and has_blanks):
            return unclear

        # A spreadsheet may have empty columns beside the grid.
        used = [at for row in rows for at, cell in enumerate(row.cells) if cell] or [0]
        wide, usual = min(widths) > size, sorted(widths)[size // 2]
        left = min(used) if wide and max(used) - min(used) == size - 1 else 0
        right = left + size
        cells = [cell for row in rows for cell in row.cells[left:right]]
        # Among other blanks, or alone, 12 is a slip and not a cell's pencil marks.
        pencilled = all(cells) and not has_blanks and sum(len(cell) > 1 for cell in cells) > 1
        cells = [self._given(cell, pencilled) if len(cell) > 1 else cell for cell in cells]
        for at, row in enumerate(rows):
            uneven = len(row.cells) != usual and not all(row.cells[left:right]) and any(row.cells)
            if len(row.cells) < right or any(row.cells[right:]) or uneven:
                expected = usual if uneven and usual > size else size
                return broken(
                    self._place(row), f"a row has {expected} cells, and this has {len(row.cells)}"
                )
            for cell in cells[size * at : size * at + size]:
                if cell not in notation.digits:
                    return broken(self._place(row), strange_cell(cell, notation))
        if wide and not left and min(used) > 0 and max(used) < size - 1 + min(used):
            return unclear
        # Labels or a border on one side, with an empty column on the other, would shift the grid.
        for edge in (cells[::size], cells[size - 1 :: size]) if wide else ():
            if self._are_labels(edge) or (edge[0] and len(set(edge)) == 1 and "" in cells):
                return unclear
        return from_cells(place, cells, notation)

    def _given(self, cell: str, pencilled: bool) -> str:
        noted = pencilled and is_pencilled(cell, self.notation)
        return "" if noted or PLAYERS_ENTRY.fullmatch(cell) else cell

    def _are_labels(self, cells: list[str]) -> bool:
        return all(cells) and "".join(cells).upper() in self.labels

    def _numbers_the_columns(self, header: Row, row: Row) -> bool:
        corner, numbers = header.cells[: -self.size], header.cells[-self.size :]
        first = row.cells[0].upper() in ("0", "1", "A", str(self.size))
        return first and self._are_labels(numbers) and not "".join(corner).isdigit()

    def _place(self, row: Row) -> str:
        return f"{self.name}, line {row.line}"

    def _groups(self, runs: Iterable[list[Row]]) -> Iterator[list[Row]]:
        """Join runs until they make whole grids, or until the next one would pass a grid's end."""
        group: list[Row] = []
        for run in runs:
            if group and _count(group + run) > self.size:
                yield group
                group = []
            group = group + run
            if self._whole_grids(group):
                yield group
                group = []
        if group:
            yield group

    def _first_shifted(self, entries: list[Entry]) -> Entry | None:
        """Grids that are out of step clash one after another, in their columns and boxes."""

        def clashes(entry: Entry) -> bool:
            clash = None if entry.problem else find_clash(entry.board, self.notation.grid)
            return (clash or "").startswith(("column", "box", "region"))

        def repeats_a_row(entry: Entry) -> bool:
            return any(a.any() and (a == b).all() for a, b in pairwise(entry.board))

        for first, second in pairwise(entries):
            if clashes(first) and (clashes(second) or repeats_a_row(first)):
                return first
        return entries[-1] if len(entries) > 1 and repeats_a_row(entries[-1]) else None

    def _whole_grids(self, rows: list[Row]) -> list[Row]:
        """The rows that make whole grids, once the doubtful ones are decided; else nothing."""
        size, sure = self.size, [row for row in rows if not row.doubtful]
        if all(all(row.cells[:size]) for row in sure) and any(
            self.notation.blanks.intersection(row.cells[1:]) for row in sure
        ):
            rows = [row for row in rows if any(row.cells)]  # an empty row would have blanks too
        before = 0
        between_bands = True
        for row in rows:
            between_bands &= not row.doubtful or before % self.band == 0
            before += not row.doubtful
        if len(sure) % size == 0 and (between_bands or len(sure) == size):
            return sure
        if len(rows) == size:
            return rows
        trimmed, period = rows[rows.index(sure[0]) : rows.index(sure[-1]) + 1], size + 1
        if len(trimmed) % period == size and all(row.doubtful for row in trimmed[size::period]):
            return [row for at, row in enumerate(trimmed) if at % period != size]
        too_few_to_separate = len(rows) - len(sure) < len(rows) // size - 1
        return rows if len(rows) % size == 0 and too_few_to_separate else []


def _count(rows: list[Row]) -> int:
    return sum(not row.doubtful for row in rows)


def _column(rows: list[Row], at: int) -> list[str]:
    return [row.cells[at] for row in rows]


def _labels(size: int) -> set[str]:
    """The usual ways to name rows, each joined up. Numbers may count down, as on a chessboard."""
    counts = range(size), range(1, size + 1), range(size, 0, -1), range(size - 1, -1, -1)
    letters = ascii_uppercase, ascii_uppercase.replace("I", ""), SYMBOLS, f"0{SYMBOLS}"
    return {"".join(map(str, count)) for count in counts} | {x[:size] for x in letters}
