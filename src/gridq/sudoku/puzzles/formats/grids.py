"""Putting rows together into 9x9 grids, so that a lost row never shifts the grids after it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from gridq.errors import InputError
from gridq.sudoku.grid import find_clash
from gridq.sudoku.puzzles.formats.cells import BLANKS, MARKS, Entry, broken, from_cells
from gridq.sudoku.puzzles.formats.rows import CANDIDATES, PLAYERS_ENTRY, Row

MOST_CELLS = 10_000 * 81  # waiting at once, which keeps a long file streaming
MOST_EMPTY_ROWS = 20  # in a row; a spreadsheet may end in a million
ROW_LABELS = ("012345678", "123456789", "ABCDEFGHI", "ABCDEFGHJ")
SHIFTED = "a row is missing or extra, so it is not clear where each grid starts"
_BLANKS = frozenset(BLANKS)


class GridBuilder:
    """Rows come in runs, between blank lines or titles. A run is whole grids or part of one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.run: list[Row] = []
        self.parts: list[list[Row]] = []  # earlier runs that may yet add up to whole grids
        self.waiting = 0  # cells in both
        self.empty_rows = self.overdue = 0

    def add(self, row: Row) -> Iterator[Entry]:
        self.empty_rows = self.empty_rows + 1 if row.doubtful else 0
        if self.empty_rows > MOST_EMPTY_ROWS:
            return
        above = self.run or (self.parts[-1] if self.parts else [])
        if len(row.cells) > 9 and above and _numbers_the_columns(above[-1], row):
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
        if len(run) == 10 and "".join(run[0].cells) == ROW_LABELS[0]:  # pandas without its index
            del run[0]
        if len(self.parts) == 1 and sum(not row.doubtful for row in self.parts[0] + run) == 9:
            run = self.parts.pop() + run  # before an empty row can stand in for the earlier ones
        if _whole_grids(run):
            yield from self._settle()
            self.parts = [run]
            yield from self._settle()
        elif not all(row.doubtful for row in run):
            self.parts.append(run)
        if not self.parts or (title and sum(map(len, self.parts)) > 6):  # else a band's title
            yield from self._settle()

    def finish(self) -> Iterator[Entry]:
        yield from self.end_run()
        yield from self._settle()

    def _make_room(self) -> Iterator[Entry]:
        """Let go of the waiting rows at the next end of a grid, if they are still in step."""
        rows = [row for run in (*self.parts, self.run) for row in run]
        self.overdue += 1
        if self.overdue > 9 + MOST_EMPTY_ROWS or _whole_grids(rows):
            entries = list(self.finish())
            for entry in entries:
                if entry.problem and entries[-1].problem:
                    raise InputError(f"{entry.place}: {entry.problem}")
                yield entry

    def _settle(self) -> list[Entry]:
        """Short runs are trusted as a grid only if counting from either end finds that grid."""
        parts, self.parts, self.waiting, self.overdue = self.parts, [], 0, 0
        backwards = _groups(run[::-1] for run in reversed(parts))
        confirmed = {(group[-1].line, group[0].line) for group in backwards}
        entries = []
        for group in _groups(parts):
            if not (rows := _whole_grids(group)):
                entries.append(self._not_a_grid(group))
            elif (group[0].line, group[-1].line) in confirmed:
                entries += self._grids(rows)
            else:
                entries.append(broken(self._place(group[0]), SHIFTED))
        if suspect := _first_shifted(entries):  # one row too few and one too many add up
            lines = f"between lines {parts[0][0].line} and {parts[-1][-1].line}"
            return [broken(suspect.place, f"the givens clash; {lines} {SHIFTED}")]
        return entries

    def _not_a_grid(self, rows: list[Row]) -> Entry:
        if len(rows) == 1:
            return from_cells(self._place(rows[0]), rows[0].cells)
        sure = [row for row in rows if not row.doubtful]
        empty = f" and {len(rows) - len(sure)} empty" if len(sure) < len(rows) else ""
        problem = (
            f"a grid has 9 rows, and down to line {rows[-1].line} there are {len(sure)}{empty}"
        )
        if not empty and (suspect := _first_shifted(self._grids(sure))):
            problem += f"; look near {suspect.place.removeprefix(f'{self.name}, ')}"
        return broken(self._place(rows[0]), problem)

    def _grids(self, rows: list[Row]) -> list[Entry]:
        return [self._grid(rows[start : start + 9]) for start in range(0, len(rows) - 8, 9)]

    def _grid(self, rows: list[Row]) -> Entry:
        place = self._place(rows[0])
        unclear = broken(place, "cannot tell which column each digit is in: write 0 for blanks")
        widths = [len(row.cells) for row in rows]
        if min(widths) > 9 and "".join(map(_label, rows)) in ROW_LABELS:
            if not rows[0].labelled and not any(row.cells[9] for row in rows):
                return unclear
            rows = [row._replace(cells=row.cells[1:]) for row in rows]
            widths = [width - 1 for width in widths]
        has_blanks = any(not _BLANKS.isdisjoint(row.cells) for row in rows)
        offsets = frozenset().union(*(row.offsets for row in rows))
        if len({3 * at // width for at, width in offsets}) < len(offsets) or (
            offsets and has_blanks
        ):
            return unclear

        # A spreadsheet may have empty columns beside the grid.
        used = [at for row in rows for at, cell in enumerate(row.cells) if cell]
        wide, usual = min(widths) > 9, sorted(widths)[4]
        left = min(used) if wide and max(used) - min(used) == 8 else 0
        cells = [cell for row in rows for cell in row.cells[left : left + 9]]
        # Among other blanks, or alone, 12 is a slip and not a cell's pencil marks.
        pencilled = all(cells) and not has_blanks and sum(len(cell) > 1 for cell in cells) > 1
        cells = [_given(cell, pencilled) if len(cell) > 1 else cell for cell in cells]
        for at, row in enumerate(rows):
            nine = cells[9 * at : 9 * at + 9]
            uneven = (
                len(row.cells) != usual and not all(row.cells[left : left + 9]) and any(row.cells)
            )
            if len(row.cells) < left + 9 or any(row.cells[left + 9 :]) or uneven:
                expected = usual if uneven and usual > 9 else 9
                return broken(
                    self._place(row), f"a row has {expected} cells, and this has {len(row.cells)}"
                )
            if not MARKS.issuperset(filter(None, nine)):
                return from_cells(self._place(row), nine)
        if wide and not left and min(used) > 0 and max(used) < 8 + min(used):
            return unclear
        return from_cells(place, cells)

    def _place(self, row: Row) -> str:
        return f"{self.name}, line {row.line}"


def _given(cell: str, pencilled: bool) -> str:
    return (
        "" if PLAYERS_ENTRY.fullmatch(cell) or (pencilled and CANDIDATES.fullmatch(cell)) else cell
    )


def _label(row: Row) -> str:
    return row.cells[0].upper().removeprefix("R")


def _numbers_the_columns(header: Row, row: Row) -> bool:
    corner = header.cells[:-9]
    numbered = "".join(header.cells[-9:]) in ROW_LABELS and not "".join(corner).isdigit()
    return numbered and _label(row) in ("0", "1", "A")


def _groups(runs: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """Join runs until they make whole grids, or until the next one would pass nine rows."""
    group: list[Row] = []
    for run in runs:
        if group and sum(not row.doubtful for row in group + run) > 9:
            yield group
            group = []
        group = group + run
        if _whole_grids(group):
            yield group
            group = []
    if group:
        yield group


def _first_shifted(entries: list[Entry]) -> Entry | None:
    """Grids that are out of step clash one after another, in their columns and boxes."""

    def clashes(entry: Entry) -> bool:
        return (find_clash(entry.board) or "").startswith(("column", "box"))

    def repeats_a_row(entry: Entry) -> bool:
        return any(a.any() and (a == b).all() for a, b in pairwise(entry.board))

    for first, second in pairwise(entries):
        if clashes(first) and (clashes(second) or repeats_a_row(first)):
            return first
    return entries[-1] if len(entries) > 1 and repeats_a_row(entries[-1]) else None


def _whole_grids(rows: list[Row]) -> list[Row]:
    """The rows that make whole grids, once the doubtful ones are decided; else nothing."""
    sure = [row for row in rows if not row.doubtful]
    if all(all(row.cells[:9]) for row in sure) and any(
        _BLANKS.intersection(row.cells[1:]) for row in sure
    ):
        rows = [row for row in rows if any(row.cells)]  # here an empty row would have blanks too
    before = 0
    between_bands = True
    for row in rows:
        between_bands &= not row.doubtful or before % 3 == 0
        before += not row.doubtful
    if len(sure) % 9 == 0 and (between_bands or len(sure) == 9):
        return sure
    if len(rows) == 9:
        return rows
    trimmed = rows[rows.index(sure[0]) : rows.index(sure[-1]) + 1]
    if len(trimmed) % 10 == 9 and all(row.doubtful for row in trimmed[9::10]):
        return [row for at, row in enumerate(trimmed) if at % 10 != 9]
    too_few_to_separate = len(rows) - len(sure) < len(rows) // 9 - 1
    return rows if len(rows) % 9 == 0 and too_few_to_separate else []
