"""Reading Sudoku puzzles as people and programs save them. docs/puzzles.md lists the formats.

A puzzle that cannot be read still gives one entry, which says why, so nothing is dropped.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from gridq._support.textfiles import read_lines
from gridq.errors import InputError
from gridq.sudoku.grid import find_clash, is_solution
from gridq.sudoku.puzzles.formats.cells import WHAT_TO_GIVE, Entry, broken
from gridq.sudoku.puzzles.formats.structured import read_json, read_xml
from gridq.sudoku.puzzles.formats.text import MOST_TITLES, read_plain

__all__ = ["Entry", "parse_puzzles", "read_puzzles"]

MOST_CHARACTERS = 20_000_000  # in one line, or in a JSON document, as these are not streamed
MOST_PUZZLES = 10_000_000
MOST_FAULTS = 10_000  # before the first puzzle
Listener = Callable[[Entry], object]


def read_puzzles(source: str, on_solution: Listener | None = None) -> Iterator[Entry]:
    """Stream the puzzles in a file, in stdin ("-"), or in `source` itself if it is pasted.

    A solution that is printed after its puzzle is no puzzle, and goes to `on_solution` instead.
    """
    marks = len(re.findall(r"[\d._*-]", source))
    pasted = marks >= max(9, len(source) / 5) and not re.search(r"\.[A-Za-wyz]\w+$", source)
    if pasted and not os.path.exists(source):
        return parse_puzzles(source.splitlines(), "the pasted puzzle", on_solution)
    name = "stdin" if source == "-" else source
    return parse_puzzles(read_lines(source, MOST_CHARACTERS), name, on_solution)


def parse_puzzles(
    lines: Iterable[str], name: str, on_solution: Listener | None = None
) -> Iterator[Entry]:
    count, any_read = 0, False
    for count, entry in enumerate(_without_solutions(_entries(lines, name), on_solution), start=1):
        any_read = any_read or not entry.problem
        if count > MOST_PUZZLES:
            raise InputError(f"{name} has more than {MOST_PUZZLES:,} puzzles: split it")
        if count > MOST_FAULTS and not any_read:
            raise InputError(f"{entry.place}: no puzzle so far; {WHAT_TO_GIVE}")
        yield entry
    if not count:
        raise InputError(f"{name} holds no puzzle; {WHAT_TO_GIVE}")


def _entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    numbered = enumerate(lines, start=1)
    start: deque[tuple[int, str]] = deque(maxlen=9)  # lines of tabs may be a grid's empty rows
    for each in numbered:
        start.append(each)
        if each[1].strip() or each[0] > MOST_TITLES:
            break
    first = start[-1] if start else (1, "")
    if re.match(r"\s*<[?!A-Za-z]", first[1]):
        return read_xml(chain([first], numbered), name)
    listed = re.match(
        r"""\s*(\{\s*($|["'}])|\[\s*($|[\[{"'\]]|(-?[\d.]+|null|None)\s*,))""", first[1]
    )
    one_row = re.fullmatch(r"\s*\[([^][,]{1,8},){8}[^][,]{1,8}\],?\s*|(\s*\[.\]){9}", first[1])
    if listed and not one_row:
        return read_json(chain([first], numbered), name, MOST_CHARACTERS)
    return read_plain(chain(start, numbered), name)


def _without_solutions(entries: Iterable[Entry], on_solution: Listener | None) -> Iterator[Entry]:
    """A full grid is a puzzle in its own right only where the file does not print solutions."""
    before: Entry | None = None  # the last entry, unless that was a full grid
    any_solution = any_full = False
    for entry in entries:
        if np.count_nonzero(entry.board) < 81:
            yield (before := entry)
            continue
        if before and not before.problem and is_solution(entry.board, before.board):
            any_solution = True
            if on_solution:
                on_solution(entry)
        elif any_solution or (
            before and not any_full and (before.problem or find_clash(before.board))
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
