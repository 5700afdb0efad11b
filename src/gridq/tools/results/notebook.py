"""Runs and comparisons as the HTML that a notebook shows for them."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from gridq.display.notebook import html_table, html_text
from gridq.tools.results.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def tables_html(tables: list[Table], note: str) -> str:
    return "".join(html_table(*table) for table in tables) + f"<p>{html_text(note)}</p>"


def run_html(
    caption: str, history: Mapping[str, Sequence[Sequence[float]]], init: str | None = None
) -> str:
    """A run's win rate and score, in training and on its validation boards."""
    from gridq.tools.results.curves import line_of, moves_label  # matplotlib is slow to import
    from gridq.tools.results.plots import draw, new_figure

    measures = ["win_rate", "score"] if "val/win_rate" in history else ["score"]
    figure, panels = new_figure(len(measures), 2)
    for axes, measure in zip(panels, measures, strict=True):
        curves = {"validation": f"val/{measure}", "training, with exploration": f"train/{measure}"}
        lines = [
            line_of(label, style, [history], tag)
            for style, (label, tag) in enumerate(curves.items())
            if history.get(tag)
        ]
        draw(axes, lines, moves_label(init), measure.replace("_", " "))
    return f"<p><b>{html_text(caption)}</b></p>{figure_html(figure, 'Learning curves')}"


def figure_html(figure: "Figure", shows: str) -> str:
    from gridq.tools.results.plots import to_bytes

    image = b64encode(to_bytes(figure, "png")).decode()
    width = round(90 * figure.get_figwidth())
    return f'<img alt="{escape(shows)}" width="{width}" src="data:image/png;base64,{image}">'
