"""`watch` in a real terminal, read back through a terminal emulator, and its GIF."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
import weakref
from pathlib import Path

import numpy as np
import pyte
import pytest
from PIL import Image, ImageSequence

from gridq import load_agent
from gridq.display import progress, render
from gridq.minesweeper import drawing
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Cell, Frame
from gridq.sudoku import drawing as sudoku_drawing
from gridq.sudoku.rules import Sudoku
from gridq.tools.watch.gif import write_gif
from gridq.tools.watch.terminal import show_game

LEFT, RIGHT = "\x1b[D", "\x1b[C"


def numbered(rows, columns, chosen, box=0):
    cells = [[Cell(str((r + c) % 10), r + c) for c in range(columns)] for r in range(rows)]
    return Frame(cells, "caption", chosen, box)


class Terminal:
    """A process on an 80x24 pseudo-terminal."""

    def __init__(self, *words):
        self.end, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
        self.process = subprocess.Popen([sys.executable, *words], env=env, **streams)
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)

    def press(self, keys, until):
        os.write(self.end, keys.encode())
        deadline = time.monotonic() + 120
        while not re.search(until, text := "\n".join(self.screen.display), re.DOTALL):
            assert time.monotonic() < deadline, text
            self.read()
        return text

    def read(self):
        while select.select([self.end], [], [], 0.05)[0]:
            self.stream.feed(os.read(self.end, 1 << 16))

    def status(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            self.read()
        return self.process.poll()


@pytest.mark.parametrize(("key", "status"), [("q", 0), ("\x03", 130)], ids=["q", "ctrl-c"])
def test_expert_fits_80_columns_and_keys_pause_and_step(key, status):
    command = "-m gridq watch minesweeper-exact --board expert --first-click zero --delay 60000"
    terminal = Terminal(*command.split())
    try:
        lines = terminal.press("", "move 1:.*space: pause").splitlines()
        assert [line.count("·") for line in lines[:17]] == [30] * 16 + [0]
        terminal.press(" ", "move 1:.*go on")
        terminal.press(RIGHT * 2, "move 3:.*go on")
        terminal.press(LEFT, "move 2:.*go on")
        terminal.press(" ", "move 2:.*space: pause")
        terminal.press(key, "move 2:")
        assert terminal.status() == status
        assert termios.tcgetattr(terminal.theirs)[3] & termios.ECHO
    finally:
        terminal.process.kill()


@pytest.mark.parametrize(("rows", "columns", "box"), [(16, 30, 0), (128, 128, 0), (30, 30, 3)])
def test_any_board_fits_the_terminal_with_its_move_in_view(rows, columns, box):
    for chosen in [(0, 0), (5, 2), (rows // 2, columns // 2), (rows - 1, columns - 1)]:
        lines = render.to_text(numbered(rows, columns, chosen, box), 80, 22).plain.split("\n")
        assert len(lines) <= 22 and max(map(len, lines)) <= 80
        assert re.findall(r"\[.?|\]", "".join(lines)) == [f"[{sum(chosen) % 10}", "]"]
        assert len({len(line) for line in lines[: lines.index("caption")]}) == 1


def test_a_pipe_gets_whole_expert_rows_within_80_columns(gridq, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = gridq("watch", "minesweeper-random", "--board", "expert")[1].splitlines()
    assert max(map(len, lines)) <= 80 and lines[0].count("·") == 30


def test_a_move_without_values_is_still_drawn():
    game = MinesweeperTask(Board(3, 3, 1)).new_game(0)
    for values in (None, np.full(9, np.nan), np.full(9, -np.inf)):
        assert render.to_text(drawing.frame(game, values, 4)).plain.split("\n")[1] == " · [·] · "
    text = render.to_text(sudoku_drawing.frame(Sudoku(), None, 81 + 6)).plain
    assert "[7]" in text and text.endswith("move 1: 7 in row 2, column 1")


def test_the_gif_decodes_to_the_frames_that_went_in():
    task = MinesweeperTask(Board(6, 8, 6, "zero"))
    frames = list(task.replay(load_agent("minesweeper-exact"), 0))
    frames.insert(1, frames[0])
    write_gif(map(render.to_image, frames), Path("game.gif"), 200)
    with Image.open("game.gif") as gif:
        assert gif.info["loop"] == 0
        durations = []
        for shown, frame in zip(ImageSequence.Iterator(gif), frames, strict=True):
            error = np.asarray(shown.convert("RGB"), int) - np.asarray(render.to_image(frame))
            assert np.abs(error).mean() < 1
            durations.append(shown.info["duration"])
    assert len(frames) > 4 and durations == [200] * (len(frames) - 1) + [2500]


def test_the_gif_holds_a_few_pictures_at_a_time_and_an_interruption_keeps_the_old_file():
    made = []

    def pictures():
        for shade in range(50):
            assert sum(each() is not None for each in made) <= 4
            made.append(weakref.ref(picture := Image.new("RGB", (8, 8), (shade, 0, 0))))
            yield picture
        raise KeyboardInterrupt

    Path("game.gif").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_gif(pictures(), Path("game.gif"), 100)
    assert Path("game.gif").read_text() == "old"


def test_writing_a_gif_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    frames = (Frame([[Cell("1")] * done + [Cell("·")] * (4 - done)], "") for done in range(4))
    show_game(frames, Path("game.gif"), 0.1)
    assert re.findall(r"\d+%", capsys.readouterr().err) == ["25%", "50%", "75%"]


def test_a_gif_never_replaces_an_input_or_another_kind_of_file(gridq):
    for name in ("puzzle.gif", "notes.txt"):
        Path(name).write_text("." * 81)
        status, _, err = gridq("watch", "sudoku-random", "--puzzle=puzzle.gif", "--gif", name)
        assert status == 2 and "cannot write" in err and Path(name).read_text() == "." * 81
