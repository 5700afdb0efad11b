"""Cutting lines into cells, and making sure that no row or column is lost on the way."""

import re
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN, MAX_SIDE
from gridq.tools.hints.formats.lines import Line
from gridq.tools.hints.formats.marks import MARKS, could_be_zeros, fits

_WORD = re.compile(r"[^\s,;|]+")
_NUMBER = re.compile(r"(-?\d{1,2})(\.0*)?")
_LABEL = re.compile(r"[\s|]*([Rr]?\d{1,3}|[A-Za-z])(?:( *[|:)]|\. )|[ ,;\t]|$)")


class Row(NamedTuple):
    line: int
    slots: list[str]  # the line's fields, or else its characters; "" where one is blank
    delimited: bool

    @property
    def cells(self) -> list[str]:
        return [slot for slot in self.slots if slot]


def without_labels(lines: list[Line]) -> tuple[list[Line], bool]:
    """Take off the rows' and columns' numbers or letters; also says if both were there.

    No position has 1, 2, 3, ... or 0, 1, 2, ... along a whole edge, so these cannot be cells.
    """
    body, both = _without_labels(lines)
    upturned, both_upturned = _without_labels(lines[::-1])  # for a ruler under the board
    if len(upturned) < len(body) or both_upturned > both:
        return upturned[::-1], both_upturned
    return body, both


def _without_labels(lines: list[Line]) -> tuple[list[Line], bool]:
    """For a ruler, the columns' labels, that is above the board if it is anywhere."""
    lines = [line._replace(text=line.text.replace('"', "")) for line in lines]
    filled = [line for line in lines if not line.blank]
    if len(filled) < 2:
        return lines, False
    words = _WORD.findall(filled[0].text.upper())
    corner = len(words) > 2 and words[0] in ("X", "#", "/", "\\", ".", "+", "*", "-")
    named = all(re.fullmatch(r"C\d+", word) for word in words[corner:])
    ruler = "".join(_unpadded(word, "C") if len(words) > 1 else word for word in words[corner:])
    ruled = ruler in _rulers(len(ruler))
    rest = [line for line in lines if not (ruled and line.text == filled[0].text)]
    if body := _without_row_labels([x for x in rest if not x.blank and not x.dashes], ruled):
        rest = body
    width = max((len(row.cells) for row in to_rows(rest)), default=0)
    counted = ["".join(labels) for labels in _counts(width)]
    if body and _WORD.findall(filled[1].text)[0] == "1":
        counted.append("0" + counted[1])  # with a 0 in the corner
    if not ruled or (ruler in counted and (body or named or (width > 3 and not corner))):
        return rest, ruled and bool(body)
    return lines, False


def _without_row_labels(lines: list[Line], ruled: bool) -> list[Line]:
    """Nothing, unless all the lines have them."""
    labels = [label for line in lines if (label := _LABEL.match(line.text))]
    names = [_unpadded(label[1].upper(), "R") for label in labels]
    marked = all(label[2] or label[1][0] in "Rr" for label in labels)
    least = 2 if ruled or marked else 4  # fewer bare numbers are refused by `check_edges`
    counts = _counts(len(lines))
    if len(lines) < least or (names not in counts and names[::-1] not in counts):
        return []
    texts = [label.string[label.end() :] for label in labels]
    if ruled and all(_WORD.findall(x)[-1:] == [n[1]] for x, n in zip(texts, labels, strict=True)):
        texts = [x.rstrip(" |").removesuffix(n[1]) for x, n in zip(texts, labels, strict=True)]
    body = [line._replace(text=text) for line, text in zip(lines, texts, strict=True)]
    return [] if any(line.blank for line in body) else body  # blanks must not vanish with a label


def _unpadded(label: str, letter: str) -> str:
    """01 -> 1, and so does R1 for the letter R."""
    return re.sub(rf"^{letter}?0?(?=\d)", "", label)


def _counts(size: int) -> list[list[str]]:
    """The ways to label so many rows or columns: from 0, from 1, by last digit, by letter."""
    numbers = [[str(n) for n in range(first, first + size)] for first in (0, 1)]
    return [*numbers, *([n[-1] for n in each] for each in numbers), list(ascii_uppercase[:size])]


def _rulers(length: int) -> set[str]:
    return {"".join(labels)[:length] for labels in _counts(min(length, MAX_SIDE + 1))}


def to_rows(lines: list[Line]) -> list[Row]:
    texts = {at: line.text.replace('"', "") for at, line in enumerate(lines) if not line.blank}
    words = [word for text in texts.values() for word in _WORD.findall(text)]
    numbers = [word for word in words if len(word) > 1 and _NUMBER.fullmatch(word)]
    # In an array, -1 and 10 are one cell each. Elsewhere they are two.
    by_words = len(words) > len(texts) and len(numbers) > sum(len(x) > 1 for x in words) / 2
    return [Row(lines[at].number, *_slots(text, by_words)) for at, text in texts.items()]


def _slots(text: str, by_words: bool) -> tuple[list[str], bool]:
    if text.rstrip().endswith("|"):  # a frame
        text = re.sub(r"^\s*\|", "", text.rstrip()[:-1])
    fields = [field.strip() for field in re.split(r"[,;\t|]", text)]
    delimited = len(fields) > 1 and all(len(x) <= 1 or (by_words and " " not in x) for x in fields)
    if by_words:
        words = fields if delimited else _WORD.findall(text)
        return [found[1] if (found := _NUMBER.fullmatch(x)) else x for x in words], delimited
    if delimited:
        return fields, True
    return [mark.strip().strip(",;|") for mark in text.rstrip(",;\t")], False


def check_rows(rows: list[Row], name: str, header_width: int | None) -> None:
    if not rows:
        raise InputError(f"{name} holds no position")
    width = len(rows[0].cells) if header_width is None else header_width
    if not (1 <= width <= MAX_SIDE and len(rows) <= MAX_SIDE):
        raise InputError(f"{name}: a board has 1 to {MAX_SIDE} rows and columns")
    starts = [row.slots.index(row.cells[0]) for row in rows if row.delimited]
    for row in rows:
        place, cells = f"{name}, line {row.line}", row.cells
        if wrong := [cell for cell in cells if cell not in MARKS]:
            if "\ufffd" in wrong[0]:
                raise InputError(f"{place}: some characters are not UTF-8: save the file as UTF-8")
            sudoku = "; for a Sudoku, use 'gridq solve'" if wrong[0] == "9" else ""
            raise InputError(
                f"{place}: {wrong[0][:20]!r} is not a cell; give the board as the player sees it, "
                f"with 0-8 for open, ? for hidden and F for a flag{sudoku}"
            )
        if row.delimited and row.slots[min(starts) : min(starts) + len(cells)] != cells:
            raise InputError(f"{place}: an empty field is not a cell; use 0-8, ? or F")
    for row in rows:
        if len(row.cells) != width:
            source = "the header (width first)" if header_width else f"line {rows[0].line}"
            zeros = "" if any("0" in row.cells for row in rows) else "; write 0 for an empty cell"
            raise InputError(
                f"{name}, line {row.line}: {len(row.cells)} cells, and {source} has {width}{zeros}"
            )


def check_edges(board: np.ndarray, name: str) -> None:
    """Refuse labels that were not taken off, which would pass for an impossible position."""
    edges = {"first row": board[0], "last row": board[-1]}
    edges |= {"first column": board[:, 0], "last column": board[:, -1]}
    for where, edge in edges.items():
        if len(edge) > 2 and HIDDEN not in edge and set(np.diff(edge)) in ({1}, {-1}):
            raise InputError(
                f"{name}: the {where} counts from {edge[0]} to {edge[-1]}, which no position "
                "does; if these are labels, remove them"
            )


def check_blanks(
    lines: list[Line], rows: list[Row], board: np.ndarray, flags: np.ndarray, name: str
) -> None:
    """Blank lines, fields and spaces were taken as layout. Refuse if they could be more."""
    filled = [at for at, line in enumerate(lines) if not line.blank]
    breaks = [n for n, (a, b) in enumerate(pairwise(filled), start=1) if b > a + 1]
    heights = set(np.diff([0, *breaks, len(filled)]))
    if breaks and len(heights) == 1 and min(heights) > 2:
        raise InputError(
            f"{name}, line {lines[filled[breaks[0]]].number}: a second position, or more of the "
            "first? Give one position, without blank lines in it"
        )

    hidden = (board == HIDDEN) & ~flags
    if (board == 0).any() and hidden.any():  # both have a mark, so a blank is neither
        return
    # Lay the cells out as they stand on the page, and see which blanks could be cells.
    ys = np.array([row.line for row in rows])
    ys = np.arange(len(rows)) if len(set(ys)) < len(rows) or not breaks else ys - ys[0]
    xs = np.array([[at for at, slot in enumerate(row.slots) if slot] for row in rows])
    pitch = 1 if rows[0].delimited else max(np.gcd.reduce(xs - xs.min(), axis=None), 1)
    margins = [
        (rows[0].line - 1, "the blank row above", hidden[0], filled[0] > 0),
        (
            rows[-1].line + 1,
            "the blank row below",
            hidden[-1],
            any(x.text for x in lines[filled[-1] + 1 :]),
        ),
        (rows[0].line, "the blanks on the left", hidden[:, 0], xs.min() >= pitch),
        (
            rows[0].line,
            "the blanks on the right",
            hidden[:, -1],
            min(len(row.slots) for row in rows) > xs.max() + pitch,
        ),
    ]
    doubts = [(number, what) for number, what, edge, there in margins if there and not edge.any()]

    ys, xs = ys[:, None], (xs - xs.min()) // pitch
    if board.shape < (ys.max() + 1, xs.max() + 1) and max(ys.max(), xs.max()) < MAX_SIDE:
        spread = np.zeros((ys.max() + 1, xs.max() + 1), np.int8)
        blank, covered = np.ones_like(spread, bool), np.zeros_like(spread, bool)
        spread[ys, xs], blank[ys, xs], covered[ys, xs] = board, False, hidden
        if not hidden.any() or (could_be_zeros(blank, covered) and fits(spread, None)):
            doubts.append((rows[0].line, "the blanks between the cells"))
    if doubts:
        raise InputError(
            f"{name}, line {doubts[0][0]}: {doubts[0][1]} may or may not be part of the board; "
            "write 0 for every empty cell and ? for every hidden one, or remove the blanks"
        )
