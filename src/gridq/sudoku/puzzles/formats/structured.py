"""Puzzles in JSON, in Python's lists and in OpenSudoku XML."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any
from xml.parsers import expat

from gridq.errors import InputError
from gridq.sudoku.puzzles.formats.cells import (
    PUZZLE_NAME,
    SOLUTION_NAME,
    Entry,
    Notation,
    broken,
    from_cells,
    plain_cell,
    size_advice,
)
from gridq.sudoku.puzzles.formats.text import read_plain
from gridq.sudoku.puzzles.formats.variants import FURTHER_RULES, further_rules

Lines = Iterable[tuple[int, str]]
_SPACE = re.compile(r"\s*")
_SEPARATORS = re.compile(r"[\s|/,]+")
_GIVENS_NAME = re.compile(
    r"(givens|clues|initial|original|start(ing)?)(.?(board|grid|puzzle))?", re.I
)


def read_xml(lines: Lines, name: str, notation: Notation) -> Iterator[Entry]:
    parser = expat.ParserCreate()
    found: list[Entry] = []
    number = 0

    def element(tag: str, attributes: dict[str, str]) -> None:
        if tag == "game":
            data = attributes.get("data", "").strip()
            found.append(_game(f"{name}, line {number}", data, notation))

    def refuse(*_: object) -> None:
        raise InputError(f"{name}, line {number}: XML entity declarations are not allowed")

    parser.StartElementHandler, parser.EntityDeclHandler = element, refuse
    try:
        for number, line in lines:  # noqa: B007 (the handlers read it)
            parser.Parse(line.lstrip() + "\n")
            yield from found
            found.clear()
        parser.Parse("", True)
        yield from found
    except expat.ExpatError as error:
        yield from found
        raise InputError(
            f"{name}, line {number}: bad XML, {expat.ErrorString(error.code)}"
        ) from error


def _game(place: str, data: str, notation: Notation) -> Entry:
    """81 digits, or a version and then each cell as `digit|notes|...|editable|`."""
    if not data:
        return broken(place, f"this is not OpenSudoku's XML; {notation.what_to_give}")
    if not (saved := re.match(r"version: *\d+", data)):
        return from_cells(place, data, notation)
    fields = re.findall(r"[^|\s]+", data[saved.end() :])
    size, spare = divmod(len(fields), 81)  # later versions have more notes to a cell
    if size < 3 or spare or not set(editable := fields[size - 1 :: size]) <= {"0", "1"}:
        return broken(place, "this saved game does not have 81 whole cells")
    cells = zip(fields[::size], editable, strict=True)
    return from_cells(place, ["." if entered == "1" else x for x, entered in cells], notation)


def read_json(lines: Lines, name: str, limit: int, notation: Notation) -> Iterator[Entry]:
    """One document, or one per line."""
    parts: list[str] = []
    size = 0
    for number, line in lines:
        parts.append(line if parts else "\n" * (number - 1) + line)
        size += len(line) + 1
        if size > limit:
            raise InputError(f"{name} is too large for JSON: over {limit:,} characters")
    text, decoder = re.sub(r"\bNone\b", "null", "\n".join(parts)), json.JSONDecoder()
    if '"' not in text:  # Python's quotes
        text = text.replace("'", '"')
    at, line_number = 0, 1
    try:
        while (start := at + len(_SPACE.match(text, at)[0])) < len(text):  # type: ignore[index]
            line_number += text.count("\n", at, start)
            value, at = decoder.raw_decode(text, start)
            place = f"{name}, line {line_number}"
            entries = list(_walk(value, place, notation))
            hopeless = all(entry.problem for entry in entries)
            if not entries or (hopeless and len(entries) > 1 and isinstance(value, dict)):
                # Without one of these causes, it is a saved game.
                told = [x for x in entries if "--grid" in x.problem or FURTHER_RULES in x.problem]
                entries = told[:1] or [broken(place, f"no puzzle here; {notation.what_to_give}")]
            yield from entries
            line_number += text.count("\n", start, at)
    except json.JSONDecodeError as error:
        if at or "{" in text or text.count("[") != text.count("]"):
            raise InputError(f"{name}, line {error.lineno}: bad JSON, {error.msg}") from error
        # A list as NumPy prints it, or as people type it, with comments and spare commas.
        yield from read_plain(enumerate(text.split("\n"), start=1), name, notation)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}, line {line_number}: JSON too deep or too long") from error


def _walk(value: Any, place: str, notation: Notation) -> Iterator[Entry]:
    size = notation.size
    if isinstance(value, dict):
        yield from read_record(value, place, notation)
    elif isinstance(value, str):
        yield from_cells(place, _split(value, notation.cells, notation), notation)
    elif not isinstance(value, list):
        yield broken(place, f"{json.dumps(value)[:20]} is not a puzzle")
    elif value and all(_is_cell(item, notation) for item in value):
        yield from_cells(place, _marks(value, notation), notation)
    elif value and all(_is_row(item, notation) for item in value):
        rows = [_split(x, size, notation) if isinstance(x, str) else x for x in value]
        lengths = {len(rows), *map(len, rows)}
        if lengths == {size}:
            yield from_cells(place, _marks(chain(*rows), notation), notation)
        else:
            advice = size_advice(len(rows) ** 2, notation) if len(lengths) == 1 else ""
            yield broken(place, f"a grid needs {size} rows of {size} cells{advice}")
    else:
        for index, item in enumerate(value, start=1):
            inner = f"{place}, item {index}"
            is_message = isinstance(item, dict) and "role" in item  # most of a chat is words
            nothing = [] if is_message else [broken(inner, "no puzzle here")]
            yield from list(_walk(item, inner, notation)) or nothing


def read_record(fields: dict[str, Any], place: str, notation: Notation) -> Iterator[Entry]:
    """Fields named as puzzles if there are any, else any that hold one; never a solution."""
    about = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    if problem := further_rules(about | fields, notation.grid):
        yield broken(place, problem)
        return
    long = notation.cells // 2
    large = {
        key: value
        for key, value in fields.items()
        if isinstance(value, list | dict) or (isinstance(value, str) and len(value) > long)
    }
    named = [key for key in large if PUZZLE_NAME.fullmatch(key)]
    for key in filter(_GIVENS_NAME.fullmatch, large):  # then a "board" holds a player's entries too
        entries = list(_walk(large[key], f"{place}, {key!r}", notation))
        if len(entries) == 1 and entries[0].board.max() > 1:  # not a mask of ones
            yield from entries
            return
    for key in named or [key for key in large if not SOLUTION_NAME.search(key)]:
        entries = list(_walk(large[key], f"{place}, {key[:40]!r}", notation))
        many_digits = len(re.findall(r"[\d.]", str(large[key]))) > long
        if named or many_digits or not all(entry.problem for entry in entries):
            yield from entries


def _split(text: str, count: int, notation: Notation) -> Sequence[str]:
    """The cells of a string that should have `count`, packed or with separators."""
    words = _SEPARATORS.split(text.strip())
    if notation.size > 9 and len(words) > count // 2:
        return words
    return text if len(text) == count else "".join(words)


def _is_cell(value: Any, notation: Notation) -> bool:
    if isinstance(value, str):
        return len(value) < min(notation.size, 9)
    return not isinstance(value, list | dict)


def _is_row(value: Any, notation: Notation) -> bool:
    if isinstance(value, str):
        return len(_split(value, notation.size, notation)) < min(20, notation.cells - 4)
    short = isinstance(value, list) and len(value) < min(20, notation.cells - 4)
    return short and all(_is_cell(cell, notation) for cell in value)


def _marks(values: Iterable[Any], notation: Notation) -> list[str]:
    return [plain_cell(str(value), notation) for value in values]
