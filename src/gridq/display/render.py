"""Frames as terminal text and as pictures. Values are coloured on the viridis scale, whose
lightness rises evenly, so it reads the same with any colour vision."""

from functools import cache, lru_cache
from math import isfinite

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.text import Text

from gridq.protocols import Cell, Frame

Colour = tuple[int, int, int]
SCALE = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])
WHITE, BLACK, GREY, MARK = (255, 255, 255), (0, 0, 0), (215, 215, 215), (213, 94, 0)
TINT, DARK_TINT = (205, 225, 250), (170, 190, 220)  # of a shaded cell, and a strong one
COVERED = "·"  # the text of a cell that has not been opened
# Where heavy lines meet, by the sum of up 1, down 2, left 4 and right 8.
_JOINTS = " │││─┘┐┤─└┌├─┴┬┼"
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
    """The chosen cell is in brackets, and a strong one is bold and underlined. A shaded one is
    tinted, and in parentheses.

    To fit `width` by `height` characters the cells close up. If that is not enough, it shows the
    part of the board round the chosen cell.
    """
    span, text = value_range(frame), Text(no_wrap=True, overflow="crop")

    def style(value: float | None) -> str:
        if value is None or span is None:
            return ""
        back, fore = ("#{:02x}{:02x}{:02x}".format(*colour) for colour in colours(value, span))
        return f"{fore} on {back}"

    left, above = _borders(frame)
    gaps = np.asarray(left.any(axis=0))  # the columns that have room for a line before them
    rows, columns, roomy = _fitted(frame, width, height)
    for r in rows:
        line, rule = Text(), ""
        for c in columns:
            # Cells that have closed up share the space between them.
            shared = "]" if not roomy and frame.chosen == (r, c - 1) else " "
            if c > columns[0] and gaps[c]:
                line.append(("" if roomy else shared) + ("│" if left[r, c] else " "))
                arms = left[r - 1, c], left[r, c], above[r, c - 1], above[r, c]
                rule = rule.ljust(len(line) - 1, rule[-1]) + _JOINTS[np.dot(arms, (1, 2, 4, 8))]
                shared = " "
            cell = frame.cells[r][c]
            tint = "#000000 on #{:02x}{:02x}{:02x}".format(*TINT) if cell.shaded else ""
            shade = style(value_of(cell)) or tint
            sides = "[]" if frame.chosen == (r, c) else "()" if cell.shaded and roomy else ""
            line.append(sides[:1] or shared, shade)
            line.append(
                cell.text or " ", f"bold underline {tint}".strip() if cell.strong else shade
            )
            if roomy or c == columns[-1]:
                line.append(sides[1:] or " ", shade)
            rule = rule.ljust(len(line), "─" if above[r, c] else " ")
        if r > rows[0] and above[r].any():
            text.append(rule + "\n")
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


def _borders(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Whether each cell has a heavy line to its left, and above it: (rows, columns) each."""
    regions = np.array([[cell.region for cell in row] for row in frame.cells])
    if frame.box:
        down, across = np.indices(regions.shape) // frame.box
        regions = down * regions.shape[1] + across
    left = np.diff(regions, axis=1, prepend=regions[:, :1]) != 0
    return left, np.diff(regions, axis=0, prepend=regions[:1]) != 0


def _fitted(frame: Frame, width: int | None, height: int | None) -> tuple[range, range, bool]:
    """The rows and the columns to show, and whether a cell has room for three characters."""
    rows, columns = len(frame.cells), len(frame.cells[0])
    left, above = _borders(frame)
    across, down = int(left.any(axis=0).sum()), int(above.any(axis=1).sum())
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


def to_image(frame: Frame, span: tuple[float, float] | None = None) -> Image.Image:
    """The colours run over `span`, or else from the frame's lowest value to its highest."""
    span = span or value_range(frame)
    board = _board(frame, span, max(min(36, 1100 // _cells_across(frame)), 8))
    image = Image.new("RGB", (max(board.width, 290), board.height + 51), WHITE)
    image.paste(board)
    draw = ImageDraw.Draw(image)
    draw.text((4, board.height + 5), frame.caption, BLACK, _font(14))
    if span:
        _draw_scale(draw, span, 156, board.height + 28, 14)
    return image


def side_by_side(frames: list[Frame], span: tuple[float, float]) -> Image.Image:
    """Under their captions and over one scale, in letters large enough for TensorBoard's cards,
    which show the picture at about half its size."""
    room, letters = 340, 32
    side = max((room - 20) // _cells_across(frames[0]), 2)
    boards = [_board(frame, span, side) for frame in frames]
    image = Image.new("RGB", (2 * room, boards[0].height + 4 * letters), WHITE)
    draw = ImageDraw.Draw(image)
    for at, (frame, board) in enumerate(zip(frames, boards, strict=True)):
        middle = image.width * (2 * at + 1) // (2 * len(frames))
        draw.text((middle, letters // 4), frame.caption, BLACK, _font(letters), anchor="ma")
        image.paste(board, (middle - board.width // 2, 2 * letters))
    _draw_scale(draw, span, room, image.height - 3 * letters // 2, letters)
    return image


def _cells_across(frame: Frame) -> int:
    return max(len(frame.cells), len(frame.cells[0]))


def _board(frame: Frame, span: tuple[float, float] | None, side: int) -> Image.Image:
    """The cells alone, each `side` pixels wide."""
    width, height = len(frame.cells[0]) * side, len(frame.cells) * side
    image = Image.new("RGB", (width + 2, height + 2), WHITE)
    draw = ImageDraw.Draw(image)
    for r, row in enumerate(frame.cells):
        for c, cell in enumerate(row):
            back, fore = (GREY if cell.strong or cell.text == COVERED else WHITE), BLACK
            if cell.shaded:
                back = DARK_TINT if cell.strong else TINT
            if (value := value_of(cell)) is not None and span:
                back, fore = colours(value, span)
            size = max(side * (3 if value is None else 2) // 5, 1)
            tile = _tile(cell.text.strip(COVERED), back, fore, side, size, cell.shaded)
            image.paste(tile, (c * side, r * side))
    left, above = _borders(frame)
    for y, x in (np.argwhere(left) * side).tolist():
        draw.line((x, y, x, y + side), BLACK, 2)
    for y, x in (np.argwhere(above) * side).tolist():
        draw.line((x, y, x + side, y), BLACK, 2)
    if frame.box or left.any() or above.any():
        draw.line([(0, 0), (width, 0), (width, height), (0, height), (0, 0)], BLACK, 2)
    if frame.chosen:
        y, x = (index * side for index in frame.chosen)
        draw.rectangle((x, y, x + side, y + side), outline=MARK, width=max(side // 9, 1))
    return image


def _draw_scale(
    draw: ImageDraw.ImageDraw, span: tuple[float, float], middle: int, top: int, letters: int
) -> None:
    font, left, right = _font(letters), middle - 7 * letters // 2, middle + 7 * letters // 2
    draw.text((left - 6, top), f"value {_number(span[0])}", BLACK, font, anchor="ra")
    for x, value in enumerate(np.linspace(*span, right - left), start=left):
        draw.line((x, top + 2, x, top + 2 + letters), colours(value, span)[0])
    draw.text((right + 6, top), _number(span[1]), BLACK, font)


def tiled(rows: list[list[Image.Image]]) -> Image.Image:
    """Pictures of one size as a single one."""
    width, height = (side + 12 for side in rows[0][0].size)
    whole = Image.new("RGB", (width * len(rows[0]), height * len(rows)), WHITE)
    for down, row in enumerate(rows):
        for across, image in enumerate(row):
            whole.paste(image, (across * width, down * height))
    return whole


@lru_cache(maxsize=4096)
def _tile(text: str, back: Colour, fore: Colour, side: int, size: int, shaded: bool) -> Image.Image:
    """One cell with its border. A large board has thousands that look alike."""
    tile = Image.new("RGB", (side + 1, side + 1))
    draw = ImageDraw.Draw(tile)
    draw.rectangle((0, 0, side, side), back, (150, 150, 150))
    if shaded:  # a corner keeps the tint where a value's colour covers it
        draw.polygon([(1, 1), (side // 3, 1), (1, side // 3)], TINT)
    draw.text((side / 2, side / 2), text, fore, _font(size), anchor="mm")
    return tile


def _number(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:.3g}"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
