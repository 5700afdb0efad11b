"""Line charts, in colours, dashes and markers that differ for colour-blind readers too."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#000000", "#56B4E9")  # Okabe-Ito
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^DvPX"


@dataclass
class Line:
    label: str
    style: int  # an agent keeps its style from chart to chart
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[Sequence[float]] = ()  # (low, high) for each point
    faint: list[tuple[Sequence[float], Sequence[float]]] = field(default_factory=list)  # seeds


def draw(axes: Axes, lines: list[Line], x_label: str, y_label: str, log_x: bool = False) -> None:
    handles = []
    for line in lines:
        colour = COLOURS[line.style % len(COLOURS)]
        for x, y in line.faint:
            axes.plot(x, y, color=colour, alpha=0.3, linewidth=0.8)
        if line.band:
            low, high = zip(*line.band, strict=True)
            axes.fill_between(line.x, low, high, color=colour, alpha=0.15, linewidth=0)
        handles += axes.plot(
            line.x,
            line.y,
            color=colour,
            linestyle=DASHES[line.style % len(DASHES)],
            marker=MARKERS[line.style % len(MARKERS)],
            markersize=4,
            markevery=max(len(line.x) // 8, 1),
        )
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log" if log_x else "linear")
    if "rate" in y_label or "share" in y_label:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, -0.02), min(top, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    # A label may be a user's run name: no TeX, and a leading underscore must not hide it.
    labels = [" " + _shortened(line.label).replace("$", r"\$") for line in lines]
    axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.17), frameon=False)


def new_figure(panels: int, lines: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with room for a legend of `lines` entries under each."""
    figure = Figure(figsize=(4.6 * panels, 3.4 + 0.23 * lines), layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def chart(lines: list[Line], x_label: str, y_label: str, log_x: bool = False) -> Figure:
    figure, (axes,) = new_figure(1, len(lines))
    draw(axes, lines, x_label, y_label, log_x)
    return figure


def to_svg(figure: Figure) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="svg", metadata={"Date": None})
    return data.getvalue()


def _shortened(label: str) -> str:
    return label if len(label) <= 46 else f"{label[:20]}…{label[-25:]}"
