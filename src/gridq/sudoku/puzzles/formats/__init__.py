"""Reading Sudoku puzzles as people and programs save them. docs/puzzles.md lists the formats.

A puzzle that cannot be read still gives one entry, which says why, so nothing is dropped.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from gridq._support.textfiles import read_lines
from gridq.errors import InputError
from gridq.sudoku.grid import SIZES, Grid, as_grid, find_clash, is_solution
from gridq.sudoku.puzzles.formats.arrays import first_bytes, load_array, read_array
from gridq.sudoku.puzzles.formats.cells import Entry, Notation, broken, notations
from gridq.sudoku.puzzles.formats.parquet import MAGIC, read_parquet
from gridq.sudoku.puzzles.formats.structured import read_json, read_xml
from gridq.sudoku.puzzles.formats.text import MOST_TITLES, read_plain

__all__ = ["Entry", "OtherSize", "parse_puzzles", "read_puzzles"]

MOST_CHARACTERS = 20_000_000  # in one line, or in a JSON document, as these are not streamed
MOST_PUZZLES = 10_000_000
MOST_FAULTS = 10_000  # before the first puzzle
SAMPLE = 100  # the entries that decide a file's notation, or that it has another size
SAMPLE_LINES = 400  # tried as each other size
Listener = Callable[[Entry], object]
Reader = Callable[[Notation], Iterator[Entry]]


class OtherSize(InputError):
    """The text holds no puzzle of the grid that was asked for, but it reads as one of `grid`."""

    def __init__(self, name: str, grid: Grid, asked: Grid) -> None:
        size = f"{asked.size}x{asked.size}"
        super().__init__(f"{name} looks like {grid} Sudoku, not {size}: give --grid {grid}")
        self.grid = grid


def read_puzzles(
    source: str, on_solution: Listener | None = None, grid: Grid | str | None = None
) -> Iterator[Entry]:
    """Stream the puzzles in a file, in stdin ("-"), or in `source` itself if it is pasted.

    on_solution: is given each solution that is printed after its puzzle, as that is no puzzle.
    grid: a name or a Grid. Only puzzles of its size are read. The default is 9x9.
    """
    marks = len(re.findall(r"[\d._*-]", source))
    file_name = marks < 40 and re.search(r"\.[A-Za-wyz]\w+$", source)
    if marks >= max(9, len(source) / 5) and not file_name and not os.path.exists(source):
        return parse_puzzles(source.splitlines(), "the pasted puzzle", on_solution, grid)
    name, array = "stdin" if source == "-" else source, load_array(source)
    if array is not None:
        read: Reader = partial(read_array, array, name)
    elif first_bytes(source).startswith(MAGIC):
        read = partial(read_parquet, source)
    else:
        return parse_puzzles(read_lines(source, MOST_CHARACTERS), name, on_solution, grid)
    notation = _notation(read, name, as_grid(grid))
    return _puzzles(read(notation), name, on_solution, notation)


def parse_puzzles(
    lines: Iterable[str],
    name: str,
    on_solution: Listener | None = None,
    grid: Grid | str | None = None,
) -> Iterator[Entry]:
    """`read_puzzles` for lines of text. Messages call them `name`."""
    lines, grid = iter(lines), as_grid(grid)
    start = _first_lines(lines, MOST_CHARACTERS) if grid.size > 9 else []
    notation = _notation(lambda each: _entries(start, name, each), name, grid)
    entries = _of_this_size(chain(start, lines), name, notation)
    yield from _puzzles(entries, name, on_solution, notation)


def _puzzles(
    entries: Iterator[Entry], name: str, on_solution: Listener | None, notation: Notation
) -> Iterator[Entry]:
    count, any_read = 0, False
    for count, entry in enumerate(_without_solutions(entries, on_solution, notation.grid), start=1):
        any_read = any_read or not entry.problem
        if count > MOST_PUZZLES:
            raise InputError(f"{name} has more than {MOST_PUZZLES:,} puzzles: split it")
        if count > MOST_FAULTS and not any_read:
            raise InputError(f"{entry.place}: no puzzle so far; {notation.what_to_give}")
        yield entry
    if not count:
        raise InputError(f"{name} holds no puzzle; {notation.what_to_give}")


def _notation(read: Reader, name: str, grid: Grid) -> Notation:
    """The notation that reads the most puzzles. If two read as many, but differently, it asks."""
    if len(possible := notations(grid)) == 1:
        return possible[0]
    samples = {notation: _sample(read, notation) for notation in possible}

    def merit(notation: Notation) -> tuple[int, int]:
        sample = samples[notation]
        return sum(not x.problem for x in sample), sum(_is_sound(x, grid) for x in sample)

    best, second, _ = sorted(possible, key=merit, reverse=True)
    one, other = ([x.board for x in samples[each] if not x.problem] for each in (best, second))
    if merit(best) == merit(second) and not np.array_equal(one, other):
        raise InputError(
            f"{name} could be written in {best.name} or in {second.name}: "
            f"write 1 to {grid.size} with spaces between them, and 0 for a blank"
        )
    if not merit(best)[0]:  # then the messages should come from one that knows the file's marks
        known = (x for x in possible if any("neither" not in y.problem for y in samples[x]))
        return next(known, best)
    return best


def _sample(read: Reader, notation: Notation) -> list[Entry]:
    entries: list[Entry] = []
    with suppress(InputError):  # the reading that counts will meet it again
        entries += islice(read(notation), SAMPLE)
    return entries


def _is_sound(entry: Entry, grid: Grid) -> bool:
    return not entry.problem and not find_clash(entry.board, grid)


def _of_this_size(lines: Iterator[str], name: str, notation: Notation) -> Iterator[Entry]:
    """The entries. If the first ones are all faulty, see whether another size explains that."""
    start: list[str] = []

    def noted() -> Iterator[str]:
        for line in islice(lines, SAMPLE_LINES):
            start.append(line)
            yield line

    entries, first, error = _entries(chain(noted(), lines), name, notation), [], None
    try:
        for entry in islice(entries, SAMPLE):
            first.append(entry)
            if _is_sound(entry, notation.grid):
                return chain(first, entries)
    except InputError as raised:
        error = raised
    if other := _other_size(_first_lines(iter(start), 100_000), notation.size):
        raise OtherSize(name, other, notation.grid)
    return chain(first, _raising(error) if error else entries)


def _raising(error: InputError) -> Iterator[Entry]:
    yield from ()
    raise error


def _other_size(lines: list[str], size: int) -> Grid | None:
    """The largest other grid on which most of these lines' entries are sound puzzles."""
    for grid in (as_grid(size=each) for each in reversed(SIZES) if each != size):
        for notation in notations(grid):
            sample = _sample(lambda each: _entries(lines, "", each), notation)
            if 2 * sum(_is_sound(x, grid) and x.board.any() for x in sample) >= max(len(sample), 1):
                return grid
    return None


def _first_lines(lines: Iterator[str], characters: int) -> list[str]:
    """Take lines until they have that many characters."""
    taken = []
    while characters > 0 and (line := next(lines, None)) is not None:
        taken.append(line)
        characters -= len(line) + 1
    return taken


def _entries(lines: Iterable[str], name: str, notation: Notation) -> Iterator[Entry]:
    numbered, size = enumerate(lines, start=1), notation.size
    start: deque[tuple[int, str]] = deque(maxlen=size)  # lines of tabs may be a grid's empty rows
    for each in numbered:
        start.append(each)
        if each[1].strip() or each[0] > MOST_TITLES:
            break
    first = start[-1] if start else (1, "")
    if re.match(r"\s*<[?!A-Za-z]", first[1]):
        yield from read_xml(chain([first], numbered), name, notation)
        return
    listed = re.match(
        r"""\s*(\{\s*($|["'}])|\[\s*($|[\[{"'\]]|(-?[\d.]+|null|None)\s*,))""", first[1]
    )
    cell = r"[^][,]{1,8}"
    one_row = rf"\s*\[({cell},){{{size - 1}}}{cell}\],?\s*|(\s*\[.\]){{{size}}}"
    if listed and not re.fullmatch(one_row, first[1]):
        yield from read_json(chain([first], numbered), name, MOST_CHARACTERS, notation)
    else:
        yield from read_plain(chain(start, numbered), name, notation)


def _without_solutions(
    entries: Iterable[Entry], on_solution: Listener | None, grid: Grid
) -> Iterator[Entry]:
    """A full grid is a puzzle in its own right only where the file does not print solutions."""
    before: Entry | None = None  # the last entry, unless that was a full grid
    any_solution = any_full = False
    for entry in entries:
        if np.count_nonzero(entry.board) < grid.cells:
            yield (before := entry)
            continue
        if before and not before.problem and is_solution(entry.board, before.board, grid):
            any_solution = True
            if on_solution:
                on_solution(entry)
        elif any_solution or (
            before and not any_full and (before.problem or find_clash(before.board, grid))
        ):
            yield broken(
                entry.place, "a full grid, which seems to be a solution without its puzzle"
            )
        else:
            any_full = True
            yield entry
        before = None


def command_for(text: str, name: str) -> str | None:
    """For another game's reader, which was handed this text: `gridq solve` if it is a Sudoku."""
    try:
        board = next(parse_puzzles(text[:20_000].split("\n"), name)).board
    except InputError:
        return None
    # Nothing else has so many numbers, of so many kinds, with no two alike in a row or column.
    givens = board[board > 0]
    sudoku = len(givens) >= 17 and len(set(givens)) >= 8 and not find_clash(board)
    return "gridq solve" if sudoku else None
