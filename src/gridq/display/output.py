"""Where results go: stdout, in colour at a terminal and plain in a pipe."""

import sys

from rich.console import Console
from rich.text import Text


def show(text: Text) -> None:
    # Through `print`, as rich would turn a closed pipe into exit status 1.
    console = Console(force_terminal=sys.stdout.isatty(), force_jupyter=False, width=10_000)
    with console.capture() as captured:
        console.print(text)
    print(captured.get(), end="")
