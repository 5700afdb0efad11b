"""Runs and comparisons as the HTML that a notebook shows for them."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from gridq.display.notebook import html_table, html_text
from gridq.tools.results.tables import Row, Table, board_tables, interval_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def comparison_html(agents: Table, tables: list[list[Row]], boards: Sequence[str]) -> str:
    shown = [x for each in zip(tables, boards, strict=True) for x in board_tables(*each)]
    html = "".join(html_table(*table) for table in (agents, *shown))
    return f"{html}<p>{html_text(interval_note(tables[0]))}</p>"


def run_html(caption: str, history: Mapping[str, Sequence[Sequence[float]]]) -> str:
    """A run's win rate and score, in training and on its validation boards."""
    from gridq.tools.results.curves import across_seeds  # matplotlib is slow to import
    from gridq.tools.results.plots import draw, new_figure

    figure, panels = new_figure(2, 2)
    for axes, measure in zip(panels, ("win_rate", "score"), strict=True):
        curves = {"validation": f"val/{measure}", "training, with exploration": f"train/{measure}"}
        lines = [
            across_seeds(label, style, [history[tag]])
            for style, (label, tag) in enumerate(curves.items())
            if history.get(tag)
        ]
        draw(axes, lines, "moves played", measure.replace("_", " "))
    return f"<p><b>{html_text(caption)}</b></p>{figure_html(figure, 'Learning curves')}"


def figure_html(figure: "Figure", shows: str) -> str:
    from gridq.tools.results.plots import to_bytes

    image = b64encode(to_bytes(figure, "png")).decode()
    width = round(90 * figure.get_figwidth())
    return f'<img alt="{escape(shows)}" width="{width}" src="data:image/png;base64,{image}">'
