"""Showing a game's frames: live at a terminal, one after another in a pipe, or as a GIF."""

import shutil
import sys
import time
from collections import deque
from collections.abc import Iterator
from math import inf
from pathlib import Path

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys
from rich.live import Live

from gridq.display.output import show
from gridq.display.progress import ProgressBar, say
from gridq.display.render import COVERED, to_image, to_text
from gridq.protocols import Frame
from gridq.tools.watch.gif import write_gif

KEPT_CELLS = 1_000_000  # over all the frames that one can step back to


def show_game(frames: Iterator[Frame], gif: Path | None, seconds: float) -> None:
    """`seconds` is the time per move."""
    if gif:
        write_gif(map(to_image, with_progress(frames, gif.name)), gif, round(1000 * seconds))
        say(f"The game is in {gif}")
    elif sys.stdout.isatty():
        play_live(frames, seconds)
    else:
        for frame in frames:
            show(to_text(frame, shutil.get_terminal_size().columns).append("\n"))


def with_progress(frames: Iterator[Frame], title: str) -> Iterator[Frame]:
    """A game's length is not known ahead, so the bar counts the cells that are left to play."""
    most = 1
    with ProgressBar(title) as bar:
        for frame in frames:
            cells = (cell for row in frame.cells for cell in row)
            left = sum(cell.value is not None or cell.text == COVERED for cell in cells)
            most = max(most, left)
            bar.update(1 - left / most, frame.caption)
            yield frame


def play_live(frames: Iterator[Frame], seconds: float) -> None:
    keyboard, first = create_input(always_prefer_tty=True), next(frames)
    seen = deque([first], maxlen=KEPT_CELLS // sum(map(len, first.cells)) + 1)
    back, paused = 0, False  # `back` counts frames from the newest
    pressed: deque[str] = deque()
    with keyboard.raw_mode(), Live(auto_refresh=False) as live:
        while True:
            width, height = live.console.size
            text = to_text(seen[-1 - back], width, height - 2)
            keys = f"space: {'go on' if paused else 'pause'}   left, right: step   q: quit"
            live.update(text.copy().append(f"\n{keys}", "dim"), refresh=True)
            pressed += pressed_keys(keyboard, 0 if pressed else inf if paused else seconds)
            key = pressed.popleft() if pressed else None
            if key in ("q", "Q"):
                break
            if key == " ":
                paused = not paused
            elif key == Keys.Left:
                back, paused = min(back + 1, len(seen) - 1), True
            elif key in (Keys.Right, None):
                paused = key is not None
                if back:
                    back -= 1
                elif frame := next(frames, None):
                    seen.append(frame)
                elif not paused:
                    break
        live.update(text)


def pressed_keys(keyboard: Input, seconds: float) -> list[str]:
    """Wait that long at most for some."""
    due = time.monotonic() + seconds
    while not (keys := [press.key for press in keyboard.read_keys()]) and time.monotonic() < due:
        time.sleep(0.01)
    if Keys.ControlC in keys:  # raw mode makes a key of it
        raise KeyboardInterrupt
    return keys
