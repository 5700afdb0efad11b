"""Frames as terminal text and as pictures. Values are coloured on the viridis scale, whose
lightness rises evenly, so it reads the same with any colour vision."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.text import Text

from gridq.protocols import Frame

Colour = tuple[int, int, int]
SCALE = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])
WHITE, BLACK, GREY, MARK = (255, 255, 255), (0, 0, 0), (215, 215, 215), (213, 94, 0)


def value_range(frame: Frame) -> tuple[float, float] | None:
    values = [cell.value for row in frame.cells for cell in row if cell.value is not None]
    return (min(values), max(values)) if values else None


def colours(value: float, span: tuple[float, float]) -> tuple[Colour, Colour]:
    """Background and text colour of a value."""
    low, high = span
    share = (value - low) / (high - low) if high - low > 1e-4 else 0.5
    red, green, blue = (
        round(float(np.interp(share, np.linspace(0, 1, len(SCALE)), part))) for part in SCALE.T
    )
    return (red, green, blue), BLACK if share > 0.45 else WHITE


def to_text(frame: Frame) -> Text:
    """The chosen cell is in brackets, and a strong one is bold and underlined."""
    span, text = value_range(frame), Text(no_wrap=True, overflow="crop")

    def style(value: float | None) -> str:
        if value is None or span is None:
            return ""
        back, fore = ("#{:02x}{:02x}{:02x}".format(*colour) for colour in colours(value, span))
        return f"{fore} on {back}"

    for r, row in enumerate(frame.cells):
        if frame.box and r and r % frame.box == 0:
            text.append("┼".join(["─" * 3 * frame.box] * (len(row) // frame.box)) + "\n")
        for c, cell in enumerate(row):
            if frame.box and c and c % frame.box == 0:
                text.append("│")
            left, right = "[]" if frame.chosen == (r, c) else "  "
            text.append(left, style(cell.value))
            text.append(cell.text or " ", "bold underline" if cell.strong else style(cell.value))
            text.append(right, style(cell.value))
        text.append("\n")
    text.append(frame.caption)
    if span:
        text.append(f"\nvalue {_number(span[0])} ")
        for value in np.linspace(*span, 9):
            text.append(" ", style(value))
        text.append(f" {_number(span[1])}")
    return text


def to_image(frame: Frame) -> Image.Image:
    rows, columns = len(frame.cells), len(frame.cells[0])
    side = max(min(36, 1100 // max(rows, columns)), 8)
    width, height = columns * side, rows * side
    image = Image.new("RGB", (max(width + 1, 290), height + 52), WHITE)
    draw, span = ImageDraw.Draw(image), value_range(frame)
    for r, row in enumerate(frame.cells):
        for c, cell in enumerate(row):
            back, fore = (GREY if cell.strong or cell.text == "·" else WHITE), BLACK
            if cell.value is not None and span:
                back, fore = colours(cell.value, span)
            x, y = c * side, r * side
            draw.rectangle((x, y, x + side, y + side), back, (150, 150, 150))
            font = _font(side * (2 if cell.value is not None else 3) // 5)
            draw.text((x + side / 2, y + side / 2), cell.text.strip("·"), fore, font, anchor="mm")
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
    first, *rest = (to_image(frame).quantize() for frame in frames)
    durations = [round(1000 * seconds)] * len(rest) + [2500]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _number(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:.3g}"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
