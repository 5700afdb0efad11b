"""Charts, in colours, dashes and markers that differ for colour-blind readers too."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor, log10
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#000000", "#56B4E9")  # Okabe-Ito
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^DvPX"
HATCHES = ("", "////", "..", "xxx")


@dataclass
class Line:
    label: str
    style: int  # an agent keeps its style from chart to chart
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[Sequence[float]] = ()  # (low, high) for each point
    faint: list[tuple[Sequence[float], Sequence[float]]] = field(default_factory=list)  # seeds
    stages: Sequence[Sequence[float]] = ()  # (x, number) where each stage after the first begins


class Point(NamedTuple):
    label: str
    value: float
    interval: Sequence[float] | None
    runs: Sequence[float] = ()


def draw(axes: Axes, lines: list[Line], x_label: str, y_label: str, log_x: bool = False) -> None:
    handles = []
    for line in lines:
        colour = COLOURS[line.style % len(COLOURS)]
        for x, y in line.faint:
            axes.plot(x, y, color=colour, alpha=0.3, linewidth=0.8)
        if line.band:
            low, high = zip(*line.band, strict=True)
            axes.fill_between(line.x, low, high, color=colour, alpha=0.15, linewidth=0)
        for start, number in line.stages:
            axes.axvline(start, color=colour, alpha=0.6, linewidth=0.8)
            look: dict[str, Any] = {"color": colour, "rotation": 90, "ha": "right", "size": "small"}
            axes.text(
                start, 0.02, f"stage {number:.0f}", transform=axes.get_xaxis_transform(), **look
            )
        handles += axes.plot(
            line.x,
            line.y,
            color=colour,
            linestyle=DASHES[line.style % len(DASHES)],
            marker=MARKERS[line.style % len(MARKERS)],
            markersize=4,
            markevery=max(len(line.x) // 8, 1),
        )
    axes.set(xlabel=x_label, ylabel=y_label)
    if log_x:  # straight up to a tenth of the shortest line, so that it has a 0 and several labels
        shortest = min(line.x[-1] for line in lines if line.x)
        axes.set_xscale("symlog", linthresh=10 ** floor(log10(max(shortest / 10, 1))))
    if "rate" in y_label or "share" in y_label:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, -0.02), min(top, 1.02))
    if "played" in x_label:
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    # A leading underscore would hide a label.
    labels = [" " + _as_text(line.label).replace("\n", "\n ") for line in lines]
    axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.17), frameon=False)


def new_figure(panels: int, lines: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with room for a legend of `lines` entries under each."""
    figure = Figure(figsize=(4.6 * panels, 3.4 + 0.23 * lines), layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def chart(lines: list[Line], x_label: str, y_label: str, title: str = "") -> Figure:
    figure, (axes,) = new_figure(1, sum(_as_text(line.label).count("\n") + 1 for line in lines))
    # Agents may differ a hundredfold in the moves that they need.
    ends = [line.x[-1] for line in lines if line.x and "played" in x_label] or [0]
    log_x = max(ends) > 10 * min(ends)
    draw(axes, lines, x_label + " (log scale)" * log_x, y_label, log_x)
    figure.suptitle(_as_text(title), fontsize="medium")
    return figure


def interval_chart(points: list[Point], x_label: str, title: str) -> Figure:
    """One row for each agent: its figure, a bar for the interval, and a tick for each run."""
    labels = [_as_text(point.label, 26) for point in points]
    rows = len(points) * (0.18 + 0.16 * max(label.count("\n") + 1 for label in labels))
    figure = Figure(figsize=(4.6, 1.1 + rows), layout="constrained")
    axes = figure.subplots()
    for row, point in enumerate(points):
        colour = COLOURS[row % len(COLOURS)]
        if point.interval:
            axes.plot(
                point.interval, [row, row], color=colour, alpha=0.4, lw=8, solid_capstyle="butt"
            )
        axes.plot(point.runs, [row] * len(point.runs), "|", color="black", markersize=11)
        axes.plot(point.value, row, MARKERS[row % len(MARKERS)], color=colour)
    axes.set_yticks(range(len(points)), labels)
    axes.set(xlabel=x_label, ylim=(len(points) - 0.5, -0.5))
    figure.suptitle(_as_text(title), fontsize="medium")
    axes.locator_params(axis="x", nbins=4)
    if "rate" in x_label:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", alpha=0.25)
    return figure


def stacked_chart(bars: dict[str, dict[str, float]], x_label: str, title: str) -> Figure:
    """One bar for each agent, of its parts end to end. A part is hatched as well as coloured."""
    labels = [_as_text(name, 30) for name in bars]
    parts = list(dict.fromkeys(part for bar in bars.values() for part in bar))
    rows = len(bars) * (0.18 + 0.16 * max(label.count("\n") + 1 for label in labels))
    figure = Figure(figsize=(5.6, 1.3 + rows + 0.22 * len(parts)), layout="constrained")
    axes, ends = figure.subplots(), np.zeros(len(bars))
    for style, part in enumerate(parts):
        widths = [bar.get(part, 0.0) for bar in bars.values()]
        look: dict[str, Any] = {"color": COLOURS[style], "hatch": HATCHES[style]}
        axes.barh(range(len(bars)), widths, 0.7, ends, label=part, edgecolor="white", lw=0, **look)
        ends = ends + widths
    for row, end in enumerate(ends):
        axes.annotate(f" {end:z.1f}", (end, row), va="center", fontsize="small")
    axes.set_yticks(range(len(bars)), labels)
    axes.set(xlabel=x_label, xlim=(0, 1.15 * ends.max() or 1), ylim=(len(bars) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(_as_text(title), fontsize="medium")
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def to_bytes(figure: Figure, kind: str) -> bytes:
    """The figure as a "png", "svg" or "pdf" file."""
    data = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # Publishers refuse the Type 3 fonts that a PDF would have by default.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        figure.savefig(data, format=kind, dpi=150, metadata=undated)
    return data.getvalue()


def _as_text(label: str, width: int = 46) -> str:
    """A user's name, wrapped and not cut, as two may differ anywhere. A dollar would start TeX."""
    return textwrap.fill(label, width, max_lines=8).replace("$", r"\$")
