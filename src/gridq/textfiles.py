"""Text as editors and spreadsheets save it: any line end, byte-order marks, UTF-16."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from gridq.errors import InputError


def read_lines(source: str | Path, limit: int) -> Iterator[str]:
    """Stream the lines of a file, or of stdin for "-". No line may pass `limit` characters."""
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            assert isinstance(file, io.BufferedReader)
            # What is not UTF-8 is most likely a title in an old code page; digits survive.
            text = io.TextIOWrapper(file, _encoding(file.peek(256)[:256]), errors="replace")
            try:
                number = 0
                while line := text.readline(limit + 1):
                    number += 1
                    if len(line) > limit:
                        raise InputError(f"{source}, line {number}: over {limit:,} characters")
                    if "\0" in line:
                        raise InputError(f"{source} is not a text file")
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


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    return "utf-8"
