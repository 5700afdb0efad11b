"""Printing tables."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from rich.text import Text

from gridq.display.output import show


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never cut. Those that a terminal has no room for follow in a block
    of their own, which repeats the first."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    blocks = [[0]]
    for column in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[at] + 2 for at in blocks[-1]) + widths[column] > room:
            blocks.append([0])
        blocks[-1].append(column)
    for block in blocks:
        for index, line in enumerate(lines):
            text = "  ".join(line[at].ljust(widths[at]) for at in block)
            show(Text(text.rstrip(), style="" if index else "bold"))
