"""Reading Sudoku puzzles as people and programs save them. docs/puzzles.md lists the formats.

A puzzle that cannot be read still gives one entry, which says why, so nothing is dropped.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from gridq.errors import InputError
from gridq.sudoku.formats.cells import Entry
from gridq.sudoku.formats.structured import read_json, read_xml
from gridq.sudoku.formats.text import read_plain
from gridq.textfiles import read_lines

__all__ = ["Entry", "parse_puzzles", "read_puzzles"]

MOST_CHARACTERS = 20_000_000  # in one line, or in a JSON document, as these are not streamed
MOST_PUZZLES = 10_000_000


def read_puzzles(source: str) -> Iterator[Entry]:
    """Stream the puzzles in a file, in stdin ("-"), or in `source` itself if it is pasted."""
    marks = len(re.findall(r"[\d._*-]", source))
    pasted = marks >= max(9, len(source) / 5) and not re.search(r"\.[A-Za-wyz]\w+$", source)
    if pasted and not os.path.exists(source):
        return parse_puzzles(source.splitlines(), "the pasted puzzle")
    return parse_puzzles(read_lines(source, MOST_CHARACTERS), "stdin" if source == "-" else source)


def parse_puzzles(lines: Iterable[str], name: str) -> Iterator[Entry]:
    numbered = enumerate(lines, start=1)
    start: deque[tuple[int, str]] = deque(maxlen=9)  # lines of tabs may be a grid's empty rows
    for each in numbered:
        start.append(each)
        if each[1].strip():
            break
    first = start[-1] if start else (1, "")
    if re.match(r"\s*<[?!A-Za-z]", first[1]):
        entries = read_xml(chain([first], numbered), name)
    elif re.match(r'\s*(\{|\[\s*($|[\[{"\]]|(\d|null)\s*,))', first[1]):
        entries = read_json(chain([first], numbered), name, MOST_CHARACTERS)
    else:
        entries = read_plain(chain(start, numbered), name)
    count = 0
    for count, entry in enumerate(entries, start=1):
        if count > MOST_PUZZLES:
            raise InputError(f"{name} has more than {MOST_PUZZLES:,} puzzles: split it")
        yield entry
    if not count:
        raise InputError(f"{name} holds no puzzle: expected 81 cells in a line, or 9 rows of 9")
