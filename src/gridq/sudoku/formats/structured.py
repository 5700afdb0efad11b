"""Puzzles in JSON and in OpenSudoku XML."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.parsers import expat

from gridq.errors import InputError
from gridq.sudoku.formats.cells import PUZZLE_NAME, SOLUTION_NAME, Entry, broken, from_cells

Lines = Iterable[tuple[int, str]]
_SPACE = re.compile(r"\s*")


def read_xml(lines: Lines, name: str) -> Iterator[Entry]:
    parser = expat.ParserCreate()
    found: list[Entry] = []
    number = 0

    def element(tag: str, attributes: dict[str, str]) -> None:
        if tag == "game":
            found.append(from_cells(f"{name}, line {number}", attributes.get("data", "").strip()))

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


def read_json(lines: Lines, name: str, limit: int) -> Iterator[Entry]:
    """One document, or one per line."""
    parts: list[str] = []
    size = 0
    for number, line in lines:
        parts.append(line if parts else "\n" * (number - 1) + line)
        size += len(line) + 1
        if size > limit:
            raise InputError(f"{name} is too large for JSON: over {limit:,} characters")
    text, decoder = "\n".join(parts), json.JSONDecoder()
    at, line_number = 0, 1
    try:
        while (start := at + len(_SPACE.match(text, at)[0])) < len(text):  # type: ignore[index]
            line_number += text.count("\n", at, start)
            value, at = decoder.raw_decode(text, start)
            place = f"{name}, line {line_number}"
            yield from list(_walk(value, place)) or [broken(place, "no puzzle here")]
            line_number += text.count("\n", start, at)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: bad JSON, {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}, line {line_number}: JSON too deep or too long") from error


def _walk(value: Any, place: str) -> Iterator[Entry]:
    if isinstance(value, dict):
        yield from _walk_object(value, place)
    elif isinstance(value, str):
        yield from_cells(place, value if len(value) == 81 else re.sub(r"[\s|/,]", "", value))
    elif not isinstance(value, list):
        yield broken(place, f"{json.dumps(value)[:20]} is not a puzzle")
    elif value and all(_is_cell(item) for item in value):
        yield from_cells(place, [_mark(item) for item in value])
    elif value and all(_is_row(item) for item in value):
        if {len(value), *map(len, value)} == {9}:
            yield from_cells(place, [_mark(cell) for row in value for cell in row])
        else:
            yield broken(place, "a grid needs 9 rows of 9 cells")
    else:
        for index, item in enumerate(value, start=1):
            inner = f"{place}, item {index}"
            yield from list(_walk(item, inner)) or [broken(inner, "no puzzle here")]


def _walk_object(fields: dict[str, Any], place: str) -> Iterator[Entry]:
    """Fields named as puzzles if there are any, else any that hold one; never a solution."""
    large = {
        key: value
        for key, value in fields.items()
        if isinstance(value, list | dict) or (isinstance(value, str) and len(value) > 40)
    }
    named = [key for key in large if PUZZLE_NAME.fullmatch(key)]
    for key in named or [key for key in large if not SOLUTION_NAME.search(key)]:
        entries = list(_walk(large[key], f"{place}, {key[:40]!r}"))
        many_digits = len(re.findall(r"[\d.]", str(large[key]))) > 40
        if named or many_digits or not all(entry.problem for entry in entries):
            yield from entries


def _is_cell(value: Any) -> bool:
    return len(value) < 9 if isinstance(value, str) else not isinstance(value, list | dict)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | str) and len(value) < 20 and all(map(_is_cell, value))


def _mark(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0")
