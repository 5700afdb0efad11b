"""Games as HTML that steps through their frames, for the report and for notebooks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

from gridq.catalog import Loaded
from gridq.display.notebook import kernel
from gridq.display.render import colours, value_of, value_range
from gridq.protocols import Cell, Frame, Task

LEGEND = (
    "The ringed cell is the next move. A coloured cell shows, rounded, the value that the agent "
    "gives to playing there: yellow is its best on that move and purple its worst, so compare "
    "colours within one board only."
)


def legend(task: Task, players: Sequence[Loaded]) -> str:
    """How to read the players' replays."""
    sentences = [LEGEND, getattr(task, "values_mean", "")]
    for player in players:
        if player.runs:
            sentences.append(f"{player.name} is shown by its first run.")
        if type(digits := getattr(player.agent, "opening", 0)) is int and digits:
            sentences.append(
                f"So that its boards differ, {player.name} picks at random among its near-best "
                f"moves until the board has {digits} digits."
            )
    return " ".join(filter(None, sentences))


def first_frames(frames: Iterator[Frame], most_cells: int) -> list[Frame]:
    """As many frames as hold that many cells. If the game goes on, the last one says so."""
    first = next(frames)
    most = max(most_cells // sum(map(len, first.cells)), 1)
    kept = [first, *islice(frames, most)]
    if len(kept) > most:
        kept[-1] = kept[-1]._replace(caption=f"{kept[-1].caption} (the replay stops here)")
    return kept


def replay_html(games: Mapping[str, Sequence[Frame]], game: str = "") -> str:
    """Each agent's game side by side, under one set of controls. A page can hold it once."""
    replays = [
        {"name": name, "frames": [_frame(x, game) for x in frames], "borders": _borders(frames[0])}
        for name, frames in games.items()
    ]
    # With "<" escaped, no name can close the script element.
    data = json.dumps(replays, separators=(",", ":")).replace("<", "\\u003c")
    page = Path(__file__).with_name("replay.html").read_text(encoding="utf-8")
    return page.replace("$replays", data)


def _frame(frame: Frame, game: str) -> dict[str, Any]:
    """A cell is [text, strong], followed by its value and two colours if it has a value."""
    span = value_range(frame)

    def drawn(cell: Cell, at: tuple[int, int]) -> list[Any]:
        if not span or (value := value_of(cell)) is None:
            return [cell.text, int(bool(cell.strong))]
        # Sudoku writes its best digit in each empty cell, where it would look like a placed one.
        text = "" if game == "sudoku" and at != frame.chosen else cell.text
        return [text, int(bool(cell.strong)), round(value, 3), *colours(value, span)]

    cells = [[drawn(x, (r, c)) for c, x in enumerate(row)] for r, row in enumerate(frame.cells)]
    chosen = frame.chosen and [int(index) for index in frame.chosen]
    return {"cells": cells, "caption": frame.caption, "chosen": chosen}


def _borders(frame: Frame) -> list[list[str]]:
    """Each cell's CSS classes: the heavy lines round its region, and its further unit."""
    box = frame.box or max(len(frame.cells), len(frame.cells[0]))
    regions = {
        (r, c): (cell.region, r // box, c // box)
        for r, row in enumerate(frame.cells)
        for c, cell in enumerate(row)
    }
    divided = len(set(regions.values())) > 1

    def classes(r: int, c: int) -> str:
        sides = {"top": (r - 1, c), "right": (r, c + 1), "bottom": (r + 1, c), "left": (r, c - 1)}
        edges = [name for name, at in sides.items() if divided and regions.get(at) != regions[r, c]]
        return " ".join(edges + ["unit"] * bool(frame.cells[r][c].shaded))

    return [[classes(r, c) for c in range(len(row))] for r, row in enumerate(frame.cells)]


class Replay:
    """A game that was watched. `frames` has its boards, each with the agent's values."""

    def __init__(self, name: str, frames: list[Frame], game: str, legend: str) -> None:
        self.name, self.frames, self._game, self._legend = name, frames, game, legend
        self._shown_by_cell: int | None = None

    def __repr__(self) -> str:
        return f"<{self.name}: {self.frames[-1].caption}>"

    def _repr_html_(self) -> str:
        # In a frame of its own, its styles, ids and keys cannot meet the notebook's.
        page = (
            '<!doctype html><meta charset="utf-8">'
            '<body style="background: #fff; color: #111; font: 14px system-ui, sans-serif">'
            f"{replay_html({self.name: self.frames}, self._game)}<p>{escape(self._legend)}</p>"
        )
        height = 33 * len(self.frames[0].cells) + 260
        return (
            f'<div><iframe title="Replay" sandbox="allow-scripts" width="100%" height="{height}" '
            f'style="border: 0" srcdoc="{escape(page)}"></iframe></div>'
        )

    def _ipython_display_(self) -> None:
        """Once in a cell, since `watch` shows it and the cell's last line would show it again."""
        from IPython.display import display

        cell = getattr(kernel(), "execution_count", None)
        if cell is None or cell != self._shown_by_cell:
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)
        self._shown_by_cell = cell
