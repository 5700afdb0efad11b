"""Reading a Minesweeper position: a `.mine` file or a typed grid. See docs/hints.md."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN, MAX_SIDE

MOST_CHARACTERS = 1_000_000
HIDDEN_MARKS, FLAG_MARKS = frozenset("?#xXHhEem"), frozenset("Ff*M")
MARKS = HIDDEN_MARKS | FLAG_MARKS | frozenset("012345678.")
_HEADER = re.compile(r"(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})")


class Seen(NamedTuple):
    board: np.ndarray  # (H, W), -1 for hidden; a flag is only an opinion, so it is hidden too
    flags: np.ndarray  # (H, W) booleans
    mines: int | None  # from the header


def parse_position(text: str, name: str, expect_header: bool = True) -> Seen:
    """Without `expect_header`, a first line such as 1x1x1 is a row if the rows below match it."""
    lines = [
        (number, line)
        for number, line in enumerate(unicodedata.normalize("NFKC", text).split("\n"), start=1)
        if line.strip(' \t,;"')
    ]
    while lines and _is_prose(lines[0][1]):
        lines.pop(0)
    while lines and _is_prose(lines[-1][1]):
        lines.pop()
    if not lines:
        raise InputError(f"{name} holds no position")

    header = _HEADER.fullmatch(lines[0][1].strip(' \t,;"'))
    if header and not expect_header:
        widths = {len(_cells(line)) for _, line in lines}
        if len(widths) == 1 and (int(header[1]), int(header[2])) != (*widths, len(lines) - 1):
            header = None
    rows = [(number, _cells(line)) for number, line in lines[bool(header) :]]
    width, height = (int(header[1]), int(header[2])) if header else (len(rows[0][1]), len(rows))
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise InputError(f"{name}: a board has 1 to {MAX_SIDE} rows and columns")
    for number, cells in rows:
        if wrong := [cell for cell in cells if cell not in MARKS]:
            what = repr(wrong[0]) if wrong[0] else "an empty field"
            raise InputError(f"{name}, line {number}: {what} is not a cell; use 0-8, ? or F")
        if len(cells) != width:
            source = "the header (width first)" if header else f"line {rows[0][0]}"
            raise InputError(f"{name}, line {number}: {len(cells)} cells, and {source} has {width}")
    if len(rows) != height:
        raise InputError(
            f"{name}, line {lines[0][0]}: the header has {height} rows, not {len(rows)}"
        )

    marks = np.array([cells for _, cells in rows])
    dot = 0 if np.isin(marks, list(HIDDEN_MARKS)).any() else HIDDEN
    numbers = {str(number): number for number in range(9)} | {".": dot}
    board = np.array([[numbers.get(mark, HIDDEN) for mark in row] for row in marks], np.int8)
    return Seen(board, np.isin(marks, list(FLAG_MARKS)), int(header[3]) if header else None)


def _cells(line: str) -> list[str]:
    line = line.strip().replace('"', "")
    fields = [field.strip() for field in re.split(r"[,;\t]", line.rstrip(",; \t"))]
    if len(fields) > 1 and all(len(field) <= 1 for field in fields):
        return fields
    return list(re.sub(r"[\s,;|]", "", line))


def _is_prose(line: str) -> bool:
    """A title or a closing remark: it has a word that no slip of one key could make of a row."""
    return any(len(set(word) - MARKS) >= 2 for word in re.findall(r"[^\W\d_]{3,}", line))
