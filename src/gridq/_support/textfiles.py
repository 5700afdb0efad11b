"""Text as editors and spreadsheets save it: any line end, byte-order marks, UTF-16."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from gridq.errors import InputError

_SCIENTIFIC = re.compile(r"(?<![\w.])(\d)(?:\.0*|,00+)?[eE]\+0([01])\b")
_NOT_TEXT = "not a text file: give plain text in UTF-8"
_TORCH = "a torch file: save the boards as text, or as digits in NumPy's .npy"
_KINDS = {
    ".zip": "a zip archive: unpack it first",
    ".pt": _TORCH,
    ".pth": _TORCH,
    ".mbf": "an MBF file, which lists the mines and is no position: give the board as it is seen",
}


def read_lines(source: str | Path, limit: int) -> Iterator[str]:
    """Stream the lines of a file, or of stdin for "-". No line may pass `limit` characters."""
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            assert isinstance(file, io.BufferedReader)
            # A title in an old code page does no harm. Among cells, the readers report U+FFFD.
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors="replace")
            try:
                number = 0
                while line := text.readline(limit + 1):
                    number += 1
                    if len(line) > limit:
                        raise InputError(f"{source}, line {number}: over {limit:,} characters")
                    if "\0" in line:
                        kind = _KINDS.get(Path(source).suffix.lower(), _NOT_TEXT)
                        raise InputError(f"{source} is {kind}")
                    yield line.rstrip("\n\x1a").lstrip("\ufeff")
            finally:
                text.detach()
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from error


def read_text(source: str | Path, limit: int) -> str:
    """A whole file of up to `limit` characters."""
    lines, size = [], 0
    for line in read_lines(source, limit):
        lines.append(line)
        size += len(line) + 1
        if size > limit:
            raise InputError(f"{source} is too large: over {limit:,} characters")
    return "\n".join(lines)


def plain_digits(text: str) -> str:
    """Undo a spreadsheet's scientific format on small numbers: 4E+00 -> 4, 1.00E+01 -> 10."""
    return _SCIENTIFIC.sub(lambda found: found[1] + "0" * int(found[2]), text)
