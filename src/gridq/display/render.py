"""Frames as terminal text and as pictures. Values are coloured on the viridis scale, whose
lightness rises evenly, so it reads the same with any colour vision."""

from collections.abc import Iterable
from functools import cache, lru_cache
from math import isfinite
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.text import Text

from gridq.display.gif import write_gif
from gridq.protocols import Cell, Frame

Colour = tuple[int, int, int]
SCALE = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])
WHITE, BLACK, GREY, MARK = (255, 255, 255), (0, 0, 0), (215, 215, 215), (213, 94, 0)
COVERED = "·"  # the text of a cell that has not been opened
_STOPS = np.linspace(0, 255, len(SCALE))
_SHADES = np.stack([np.interp(range(256), _STOPS, part) for part in SCALE.T], 1).round()
SHADES: list[Colour] = [(red, green, blue) for red, green, blue in _SHADES.astype(int).tolist()]


def value_of(cell: Cell) -> float | None:
    """A game may pass on its agent's NaN, which means no opinion too."""
    return float(cell.value) if cell.value is not None and isfinite(cell.value) else None


def value_range(frame: Frame) -> tuple[float, float] | None:
    values = [value for row in frame.cells for value in map(value_of, row) if value is not None]
    return (min(values), max(values)) if values else None


def colours(value: float, span: tuple[float, float]) -> tuple[Colour, Colour]:
    """Background and text colour of a value."""
    low, high = span
    share = (value - low) / (high - low) if high - low > 1e-4 else 0.5
    return SHADES[round(255 * min(max(share, 0), 1))], BLACK if share > 0.45 else WHITE


def to_text(frame: Frame, width: int | None = None, height: int | None = None) -> Text:
    """The chosen cell is in brackets, and a strong one is bold and underlined.

    To fit `width` by `height` characters the cells close up. If that is not enough, it shows the
    part of the board round the chosen cell.
    """
    span, text = value_range(frame), Text(no_wrap=True, overflow="crop")

    def style(value: float | None) -> str:
        if value is None or span is None:
            return ""
        back, fore = ("#{:02x}{:02x}{:02x}".format(*colour) for colour in colours(value, span))
        return f"{fore} on {back}"

    rows, columns, roomy = _fitted(frame, width, height)
    for r in rows:
        line, row = Text(), frame.cells[r]
        for c in columns:
            if frame.box and c > columns[0] and c % frame.box == 0:
                line.append("│" if roomy else "]│" if frame.chosen == (r, c - 1) else " │")
                shared = " "
            else:  # cells that have closed up share the gap between them
                shared = "]" if not roomy and frame.chosen == (r, c - 1) else " "
            cell, chosen = row[c], frame.chosen == (r, c)
            shade = style(value_of(cell))
            line.append("[" if chosen else shared, shade)
            line.append(cell.text or " ", "bold underline" if cell.strong else shade)
            if roomy or c == columns[-1]:
                line.append("]" if chosen else " ", shade)
        if frame.box and r > rows[0] and r % frame.box == 0:
            text.append("".join("┼" if mark == "│" else "─" for mark in line.plain) + "\n")
        text.append(line).append("\n")
    text.append(frame.caption)
    if (len(rows), len(columns)) != (len(frame.cells), len(frame.cells[0])):
        text.append(f"\nrows {rows[0] + 1} to {rows[-1] + 1}, ")
        text.append(f"columns {columns[0] + 1} to {columns[-1] + 1}")
    if span:
        text.append(f"\nvalue {_number(span[0])} ")
        for value in np.linspace(*span, 9):
            text.append(" ", style(value))
        text.append(f" {_number(span[1])}")
    return text


def _fitted(frame: Frame, width: int | None, height: int | None) -> tuple[range, range, bool]:
    """The rows and the columns to show, and whether a cell has room for three characters."""
    rows, columns = len(frame.cells), len(frame.cells[0])
    across, down = ((count - 1) // frame.box if frame.box else 0 for count in (columns, rows))
    row, column = frame.chosen or (0, 0)

    def around(at: int, count: int, room: int) -> range:
        if count <= room:
            return range(count)
        room = max(room, 1)
        start = min(at // room * room, count - room)  # by pages, so that it seldom jumps
        return range(start, start + room)

    roomy = not width or 3 * columns + across <= width
    shown = around(column, columns, (width - 1) // 2 - across if width and not roomy else columns)
    if not height or rows + down + 2 + (len(shown) < columns) <= height:
        return range(rows), shown, roomy
    return around(row, rows, height - down - 3), shown, roomy


def to_image(frame: Frame) -> Image.Image:
    rows, columns = len(frame.cells), len(frame.cells[0])
    side = max(min(36, 1100 // max(rows, columns)), 8)
    width, height = columns * side, rows * side
    image = Image.new("RGB", (max(width + 1, 290), height + 52), WHITE)
    draw, span = ImageDraw.Draw(image), value_range(frame)
    for r, row in enumerate(frame.cells):
        for c, cell in enumerate(row):
            back, fore = (GREY if cell.strong or cell.text == COVERED else WHITE), BLACK
            if (value := value_of(cell)) is not None and span:
                back, fore = colours(value, span)
            size = side * (3 if value is None else 2) // 5
            image.paste(
                _tile(cell.text.strip(COVERED), back, fore, side, size), (c * side, r * side)
            )
    for at in range(0, width + 1, frame.box * side) if frame.box else ():
        draw.line((at, 0, at, height), BLACK, 2)
        draw.line((0, at, width, at), BLACK, 2)
    if frame.chosen:
        y, x = (index * side for index in frame.chosen)
        draw.rectangle((x, y, x + side, y + side), outline=MARK, width=max(side // 9, 1))
    draw.text((4, height + 6), frame.caption, BLACK, _font(14))
    if span:
        draw.text((100, height + 29), f"value {_number(span[0])}", BLACK, _font(14), anchor="ra")
        for x, value in enumerate(np.linspace(*span, 100), start=106):
            draw.line((x, height + 31, x, height + 45), colours(value, span)[0])
        draw.text((212, height + 29), f"{_number(span[1])}", BLACK, _font(14))
    return image


def save_gif(frames: Iterable[Frame], path: Path, seconds: float) -> None:
    """`seconds` is the time per frame; the last one stays longer."""
    write_gif(map(to_image, frames), path, round(1000 * seconds))


@lru_cache(maxsize=4096)
def _tile(text: str, back: Colour, fore: Colour, side: int, size: int) -> Image.Image:
    """One cell with its border. A large board has thousands that look alike."""
    tile = Image.new("RGB", (side + 1, side + 1))
    draw = ImageDraw.Draw(tile)
    draw.rectangle((0, 0, side, side), back, (150, 150, 150))
    draw.text((side / 2, side / 2), text, fore, _font(size), anchor="mm")
    return tile


def _number(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:.3g}"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
