"""Printing to stdout: colour at a terminal, plain text in a pipe."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gridq.errors import InputError


def show(text: Text) -> None:
    # Through `print`, as rich would turn a closed pipe into exit status 1.
    console = Console(force_terminal=sys.stdout.isatty(), width=10_000)
    with console.capture() as captured:
        console.print(text)
    print(captured.get(), end="")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never wrapped or cut, whatever the terminal's width."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        show(Text(text.rstrip(), style="" if index else "bold"))


def check_writable(path: Path | None) -> None:
    """Refuse an output file before the work that would fill it, and make its folder."""
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"cannot write to {path}")
