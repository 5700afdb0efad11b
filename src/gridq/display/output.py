"""Where results go: stdout, in colour at a terminal and plain in a pipe, or a file."""

import os
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gridq.errors import InputError


def show(text: Text) -> None:
    # Through `print`, as rich would turn a closed pipe into exit status 1.
    console = Console(force_terminal=sys.stdout.isatty(), force_jupyter=False, width=10_000)
    with console.capture() as captured:
        console.print(text)
    print(captured.get(), end="")


def check_writable(path: Path | None) -> None:
    """Refuse an output file before the work that would fill it, and make its folder."""
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"cannot write to {path}")
