"""Reading a Minesweeper position as people type, paste and export it. See docs/hints.md.

`lines` finds the board's lines, `layout` cuts them into cells, and `marks` says what those mean.
Where two readings fit, the position is refused: advice for the wrong one could name a mine as safe.
"""

import re
from typing import NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import MAX_SIDE
from gridq.tools.hints.formats.layout import (
    check_blanks,
    check_edges,
    check_rows,
    to_rows,
    without_labels,
)
from gridq.tools.hints.formats.lines import Line, check_titles, find_board, stated_total
from gridq.tools.hints.formats.marks import MARKS, fits, interpret

__all__ = ["MOST_CHARACTERS", "Seen", "parse_position"]

MOST_CHARACTERS = 1_000_000
_HEADER = re.compile(r"(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})")
_TOTAL = re.compile(r"0|[1-9]\d{0,4}")
_SIZE_AND_TOTAL = re.compile(r"(\d{1,3})[xX\u00d7,;\s]+(\d{1,3})[/,;\s]+(\d{1,5})")


class Seen(NamedTuple):
    board: np.ndarray  # (H, W), -1 for hidden; a flag is only an opinion, so it is hidden too
    flags: np.ndarray  # (H, W) booleans
    mines: int | None  # from the header


class Header(NamedTuple):
    mines: int
    shape: tuple[int, int] | None = None  # rows, columns


def parse_position(
    text: str, name: str, expect_header: bool = True, mines: int | None = None
) -> Seen:
    """Without `expect_header`, a first line such as 1x1x1 is a row if the rows below match it.

    `mines` is the total if the caller knows it, which can rule out a reading.
    """
    if seen := _read_plain(text, mines, name):
        return seen
    _refuse_replays(text, name)
    titles, lines = find_board(text, name)
    first = next(line for line in lines if not line.blank)
    rest = [line for line in lines if line.number > first.number]
    header = _header(first, rest, expect_header)
    if header and header.shape and _is_a_labelled_row(first, rest):
        raise InputError(
            f"{name}, line {first.number}: is this a header, or a row with x for hidden? "
            "Write the header without spaces, or ? for every hidden cell"
        )
    shape = header.shape if header else None
    lines, labelled = without_labels(rest if header else lines)
    rows = to_rows(lines)
    if shape and len(rows) != shape[0] and all(len(row.cells) == shape[1] for row in rows):
        raise InputError(
            f"{name}, line {first.number}: the header has {shape[0]} rows, not {len(rows)}"
        )
    check_rows(rows, name, shape[1] if shape else None)
    if not shape:
        check_titles(titles, [row.cells for row in rows], name)

    total = header.mines if header else stated_total(titles)
    marks = np.array([row.cells for row in rows])
    board, flags = interpret(marks, total if mines is None else mines, name)
    if not shape:
        check_edges(board, name)
    if not shape and not labelled:
        check_blanks(lines, rows, board, flags, name)
    if header and not shape and _could_be_the_top_row(first.text, board):
        raise InputError(
            f"{name}, line {first.number}: is {total} the mine total, or a row with spaces for "
            f"zeros? Write 'Mines: {total}', or 0 for every empty cell"
        )
    return Seen(board, flags, total)


def _read_plain(text: str, mines: int | None, name: str) -> Seen | None:
    """A header and exactly the rows that it announces, which is how the page sends a board.

    Such rows are cells even where they look like labels or a Sudoku.
    """
    header, *rows = text.rstrip().split("\n")
    if not (found := _HEADER.fullmatch(header)) or not MARKS.issuperset("".join(rows)):
        return None
    width, height, total = map(int, found.groups())
    if max(width, height) > MAX_SIDE or not rows or list(map(len, rows)) != [width] * height:
        return None
    marks = np.array(list(map(list, rows)))
    return Seen(*interpret(marks, total if mines is None else mines, name), total)


def _could_be_the_top_row(text: str, board: np.ndarray) -> bool:
    text = text.rstrip().ljust(board.shape[1])
    if (board == 0).any() or not re.fullmatch(f"[ 1-8]{{{board.shape[1]}}}", text):
        return False
    return fits(np.vstack([[int(cell) for cell in text.replace(" ", "0")], board]), None)


def _is_a_labelled_row(first: Line, rest: list[Line]) -> bool:
    """Such as `4 x 3 x 1` above the rows that are labelled 3, 2 and 1."""
    (with_it, labelled), without = without_labels([first, *rest]), without_labels(rest)[0]
    rows = to_rows(with_it)
    return labelled and len(rows) > len(to_rows(without)) and len({len(x.cells) for x in rows}) == 1


def _header(first: Line, rest: list[Line], expected: bool) -> Header | None:
    text = first.text.strip(' \t,;"')
    found = _HEADER.fullmatch(text) or _SIZE_AND_TOTAL.fullmatch(text) or _TOTAL.fullmatch(text)
    if not found:
        return None
    rows = to_rows(without_labels(rest)[0])
    shape = (len(rows), len(rows[0].cells) if rows else 0)
    could_be_a_row = len(re.sub(r"[\s,;]", "", text)) == shape[1] or not rows
    if found.re is _TOTAL:
        return None if could_be_a_row else Header(int(text))
    width, height, mines = map(int, found.groups())
    if found.re is _SIZE_AND_TOTAL:  # programs differ on which side comes first
        agrees = sorted(shape) == sorted((width, height)) and not could_be_a_row
        return Header(mines, shape) if agrees else None
    is_a_row = could_be_a_row and not expected and shape != (height, width)
    return None if is_a_row else Header(mines, (height, width))


def _refuse_replays(text: str, name: str) -> None:
    if re.search(r"^(RawVF_Version|Events):", text, re.MULTILINE | re.IGNORECASE):
        raise InputError(
            f"{name} is a RAWVF replay, which holds the mines and mouse events, not a position: "
            "give the board as the player sees it, with 0-8 for open cells and ? for hidden"
        )
