"""Putting rows together into 9x9 grids."""

from collections.abc import Iterator
from typing import NamedTuple

from gridq.sudoku.formats.cells import Entry, broken, from_cells

MOST_ROWS = 9000  # waiting at once, which keeps a long file streaming


class Row(NamedTuple):
    line: int
    cells: list[str]
    # Only dashes, or only commas: either an empty Sudoku row or a separator.
    doubtful: bool = False


class GridBuilder:
    """Rows come in runs, between blank lines or titles. A run is whole grids or part of one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.run: list[Row] = []
        self.part: list[Row] = []  # short runs that may yet add up to nine rows

    def add(self, row: Row) -> Iterator[Entry]:
        self.run.append(row)
        if len(self.run) >= MOST_ROWS and _whole_grids(self.run):
            yield from self.end_run()

    def end_run(self) -> Iterator[Entry]:
        run, self.run = self.run, []
        if all(row.doubtful for row in run):
            return
        if sum(not row.doubtful for row in self.part + run) > 9:
            yield from self._give_up()
        self.part += run
        if rows := _whole_grids(self.part):
            self.part = []
            for start in range(0, len(rows), 9):
                yield self._grid(rows[start : start + 9])

    def finish(self) -> Iterator[Entry]:
        yield from self.end_run()
        yield from self._give_up()

    def _give_up(self) -> Iterator[Entry]:
        rows, self.part = self.part, []
        if len(rows) == 1:
            yield from_cells(f"{self.name}, line {rows[0].line}", rows[0].cells)
        elif rows:
            filled = sum(not row.doubtful for row in rows)
            empty = f" and {len(rows) - filled} empty" if filled < len(rows) else ""
            yield broken(
                f"{self.name}, line {rows[0].line}",
                f"a grid has 9 rows, and down to line {rows[-1].line} there are {filled}{empty}",
            )

    def _grid(self, rows: list[Row]) -> Entry:
        # A spreadsheet may have empty columns beside the grid.
        used = [at for row in rows for at, cell in enumerate(row.cells) if cell]
        wide = min(len(row.cells) for row in rows) > 9
        left = min(used) if wide and max(used) - min(used) == 8 else 0
        for row in rows:
            if len(row.cells) < left + 9 or any(row.cells[left + 9 :]):
                problem = f"a row has 9 cells, and this has {len(row.cells)}"
                return broken(f"{self.name}, line {row.line}", problem)
            checked = from_cells(f"{self.name}, line {row.line}", row.cells[left : left + 9] * 9)
            if checked.problem:
                return checked
        place = f"{self.name}, line {rows[0].line}"
        if wide and not left and min(used) > 0 and max(used) < 8 + min(used):
            return broken(place, "cannot tell which nine columns are the grid: write 0 for blanks")
        return from_cells(place, [cell for row in rows for cell in row.cells[left : left + 9]])


def _whole_grids(rows: list[Row]) -> list[Row]:
    """The rows that make whole grids, once the doubtful ones are decided; else nothing."""
    sure = [row for row in rows if not row.doubtful]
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
