"""Finding the board's lines among titles, fences, brackets and emoji."""

import re
import unicodedata
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import NamedTuple

from gridq._support.textfiles import plain_digits
from gridq.errors import InputError
from gridq.minesweeper.rules import MAX_SIDE
from gridq.tools.hints.formats.marks import BLANK, EITHER_MARKS, HIDDEN_MARKS, MARKS

_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
# The shortcodes that are not their emoji's Unicode name.
_SHORTCODES = {word: str(number) for number, word in enumerate(_NUMBERS)}
_SHORTCODES |= {"question": "?", "grey_question": "?", "hash": "#", "stop_button": "⏹"}
_SHORTCODES |= {"flag": "F", "triangular_flag": "F", "exclamation": "!"}
# Keycaps become their digits, invisible marks go, and every kind of bar is one.
_PLAIN = str.maketrans("│┃║¦\u2212", "||||-", "\ufe0e\ufe0f\u20e3\u200b\u200e\u200f\u2060\ufeff")
_FENCE = re.compile(r"\s*(```+|~~~+)[a-z]*\s*")
_QUOTING = re.compile(r"^> ?|`")
_LIST = re.compile(r"\[([^][]*)\]")
_STRING = re.compile(r"([\"'])([^\"'\n]*)\1")
_ROW_NAME = re.compile(r"^([\W_]{0,9})row[ _]?(?=\d)", re.IGNORECASE | re.MULTILINE)
_NOTHING = re.compile(r"\b(None|null|NaN|nan)\b")
_RULE = re.compile(r"[-=+|:\s\u2013\u2014\u2500-\u257f]+")
_STATED_TOTAL = re.compile(
    r"\W*(?:total\W+)?(?:mines?|bombs?|total|💣)(?:\W+(?:total|count))?[\"':=,;\s]+(\d{1,5})\W*"
    r"|.*\b(?<![-./])(\d{1,5}) (?:mines|bombs)(?: in all| total)?\W*"
    r"|.*\"mines\": ?(\d{1,5})\b.*",
    re.IGNORECASE,
)


class Line(NamedTuple):
    number: int
    text: str

    @property
    def blank(self) -> bool:
        return not self.text.strip(' \t,;"|')

    @property
    def dashes(self) -> bool:
        return "-" in self.text and not self.text.strip(" -:|")


def find_board(text: str, name: str) -> tuple[list[Line], list[Line]]:
    """The lines of words before and after the board, and the lines between them."""
    text = plain_digits(unicodedata.normalize("NFKC", text).translate(_PLAIN))
    text = _ROW_NAME.sub(r"\1R", text)  # "Row 1" is a label, and no title
    lines = _split(re.sub(r":(\w{1,40}):", _emoji, text))
    fences = [line.number for line in lines if _FENCE.fullmatch(line.text)]
    lines = [
        line if line.number in fences[:2] else line._replace(text=_QUOTING.sub("", line.text))
        for line in lines
        if not _is_rule(line.text)
    ]

    def is_title(line: Line) -> bool:
        outside = len(fences) == 2 and not fences[0] < line.number < fences[1]
        return not line.blank and (outside or line.number in fences[:2] or _is_prose(line.text))

    # Lines of dashes are rules if the rows between them mark hidden cells in another way.
    used = {x for line in lines if not line.dashes and not is_title(line) for x in line.text}
    rules = []
    if "-" not in used and used & ((HIDDEN_MARKS | EITHER_MARKS) - {"m"}):
        rules = [line for line in lines if line.dashes and "|" not in line.text]
        lines = [line for line in lines if not line.dashes]

    board = [at for at, line in enumerate(lines) if not line.blank and not is_title(line)]
    if not board:
        raise InputError(f"{name} holds no position: give rows with 0-8 for open, ? for hidden")
    if len(board) > 2 * MAX_SIDE:
        raise InputError(f"{name}: a board has 1 to {MAX_SIDE} rows and columns")
    start, end = board[0], board[-1] + 1
    while start > 0 and lines[start - 1].blank:
        start -= 1
    while end < len(lines) and lines[end].blank:
        end += 1
    while start > 0 and not lines[start].text:  # the gap under a title
        start += 1
    titles = [line for line in lines[:start] + lines[end:] if not line.blank]
    return titles + rules, lines[start:end]


def stated_total(titles: list[Line]) -> int | None:
    """From a title such as "Mines: 10" or "10 mines", but never "3 mines left"."""
    stated = (_STATED_TOTAL.fullmatch(line.text) for line in titles if len(line.text) < 200)
    totals = {int(found[found.lastindex or 0]) for found in stated if found}
    counter = any(re.search("left|remain|to go", line.text, re.IGNORECASE) for line in titles)
    return totals.pop() if len(totals) == 1 and not counter else None


def check_titles(titles: list[Line], rows: list[list[str]], name: str) -> None:
    """Refuse to skip a line that holds a row, as "001?? <- stuck here" and "0,1,#DIV/0!,?" do."""
    marks = {mark for mark in MARKS if mark.isdigit() or not mark.isascii()}.union("?", *rows)
    for line in titles:
        if _holds_a_row(line, len(rows[0]), marks):
            raise InputError(
                f"{name}, line {line.number}: cannot tell if this is a row of the board; "
                "leave only cells on it, with ? for hidden, or remove it"
            )


def _holds_a_row(line: Line, width: int, marks: set[str]) -> bool:
    if line.dashes:
        return line.text.count("-") == width
    words = re.findall(r"[^\s,;|\"]+", re.sub(r":\w+:", "?", line.text))
    strange = sum(word not in marks and not word.isdigit() for word in words)
    if strange == 1 and len(words) > 2 and abs(len(words) - width) <= 1:  # one cell is spoilt
        return True
    # After a word, as in "Game 2026", digits alone are more likely a number than a row.
    for end, number in ((words, "mine" in line.text.lower()), (words[::-1], True)):
        spaced = len(list(takewhile(lambda word: word in marks or word.isdigit(), end)))
        packed = next((cells for cells in accumulate(end) if len(cells) >= width), "")
        number &= packed.isdigit() and packed[0] != "0"
        whole = len(packed) == width < 2 * sum(cell in marks for cell in packed)
        if width > 2 and not number and (whole or spaced >= width):
            return True
    return False


def _emoji(shortcode: re.Match[str]) -> str:
    name = shortcode[1].replace("_", " ")
    for official in (name, f"large {name}"):
        with suppress(KeyError):
            return _SHORTCODES.get(shortcode[1]) or unicodedata.lookup(official)
    return shortcode[0]


def _split(text: str) -> list[Line]:
    """Lines, except that in an array each innermost list is one line, however it is wrapped."""
    if "[" not in text and re.search(r"\(-?\d+,.*\),?\s*\(", text[:10_000]):  # Python's tuples
        text = text.replace("(", "[").replace(")", "]")
    nested = re.search(r"\[\s*\[", text)  # otherwise [1][?] is a row, with each cell in brackets
    lists = [inside for inside in _LIST.findall(text) if nested or re.search(r"\S[,\s]+\S", inside)]
    pieces = _LIST.split(text) if lists else [text]
    lines, number = [], 1
    for at, piece in enumerate(pieces):
        if at % 2:
            rows = _rows_of_strings(piece) if len(lists) == 1 else []
            lines += [Line(number, row) for row in rows or [_row_of_items(piece)]]
        elif lists:  # between the rows, punctuation is nothing, but `]], [[` parts two boards
            lines += [Line(number, "")] * bool(re.match(r"[\s,]*\][\s,]*\[", piece))
            for down, part in enumerate(piece.split("\n")):
                if part := re.sub(r"\b\w+ ?= ?(?=\[)", "", part).strip("[](){},; \t"):
                    lines.append(Line(number + down, part))
        else:
            piece = re.sub(r"\] ?\[|[][]", "|", piece)
            lines += [Line(down, part) for down, part in enumerate(piece.split("\n"), start=1)]
        number += piece.count("\n")
    return lines


def _row_of_items(items: str) -> str:
    """The inside of a list of cells, as a typed row."""
    items = _STRING.sub(lambda string: string[2].strip() or BLANK, items)
    row = _NOTHING.sub("_", " ".join(items.split()))
    return "?" if re.fullmatch(r"-1(\.0*)?", row) else row  # alone, -1 would be two cells


def _rows_of_strings(items: str) -> list[str]:
    """The inside of a list of whole rows, as typed rows; nothing if its items are cells."""
    rows = [string for _, string in _STRING.findall(items)]
    if len(rows) < 2 or all(len(row) < 2 or row in MARKS for row in rows):
        return []
    used = set("".join(rows))
    # Spaces are hidden cells if they do not part the others, and no other mark could be hidden.
    packed = any(row[1::2].strip() for row in rows) and len(set(map(len, rows))) == 1
    if packed and used - {" ", "*"} <= MARKS - HIDDEN_MARKS - EITHER_MARKS:
        return [row.replace(" ", BLANK) for row in rows]
    return rows


def _is_rule(line: str) -> bool:
    """A border or a table's rule. Plain dashes are not one here, as they may be hidden cells."""
    drawn = re.search(r"[=+\u2013\u2014\u2500-\u257f]|--:? ?\| ?:?--", line)
    return bool(drawn and _RULE.fullmatch(line))


def _is_prose(line: str) -> bool:
    """A title or a closing remark: it has a word that no slip of one key could make of a row."""
    words = re.findall(r"[^\W\d_]{3,}", line)
    return any(len(set(word) - MARKS) >= 2 for word in words) or bool(re.match(r"💣\W+\d+$", line))
