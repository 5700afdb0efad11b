"""The report's charts. Each goes into the page, and into a PDF file of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure

from gridq.catalog import Loaded
from gridq.tools.compare.boards import Contest
from gridq.tools.results.curves import curve_panels
from gridq.tools.results.plots import Line, Point, chart, interval_chart
from gridq.tools.results.tables import Row, board_title, label_of, with_figures

BAND = " A line is the mean over seeds, in its 95% interval; faint lines are single runs."
CAPTIONS = {
    "validation": "These are other games than those of the results, so the figures differ.",
    "training": "These games include random moves.",
}


class Chart(NamedTuple):
    name: str  # of its file
    figure: Figure
    shows: str  # for a reader who cannot see it
    caption: str


def learning_curves(players: list[Loaded], failed: dict[str, int]) -> Iterator[Chart]:
    drawn = Counter[str]()
    for (title, x_label, y_label, _), lines in curve_panels(players, failed).items():
        caption = CAPTIONS[y_label.split()[0]] + BAND * any(line.faint for line in lines)
        drawn[y_label] += 1
        name = f"curve-{_slug(y_label)}-{drawn[y_label]}".removesuffix("-1")
        figure = chart(lines, x_label, y_label, title)
        yield Chart(name, figure, f"{y_label} against {x_label}. {title}", caption)


def result_charts(contests: list[Contest]) -> Iterator[Chart]:
    """Win rates, or scores in a game that nobody won."""
    for number, contest in enumerate(contests, start=1):
        if not (rows := with_figures(contest.rows)):
            continue
        key = "win_rate" if any(row.get("win_rate") for row in rows) else "mean_score"
        points = [
            Point(_label(row), row[key], row[f"{key}_ci"], [x[key] for x in row.get("runs", ())])
            for row in rows
        ]
        label, marks = key.replace("_", " "), "; each tick is one run" * bool(points[0].runs)
        caption = f"{board_title(rows, contest.title)}. Bars are 95% intervals{marks}."
        name = _slug(label) + f"-{number}" * (len(contests) > 1)
        yield Chart(name, interval_chart(points, label, contest.title), f"each {label}", caption)


def series_charts(rows: list[Row]) -> Iterator[Chart]:
    """Win rates on boards that grow along one axis."""
    along = defaultdict[str, dict[str, list[Row]]](dict)
    for row in with_figures(rows):
        along[row["series"]].setdefault(_label(row), []).append(row)
    for axis, agents in along.items():
        lines = []
        for style, (label, own) in enumerate(agents.items()):
            x, y = [row["x"] for row in own], [row["win_rate"] for row in own]
            band = [row["win_rate_ci"] or [row["win_rate"]] * 2 for row in own]
            lines.append(Line(label, style, x, y, band))
        name = f"win-rate-by-{_slug(axis.partition('(')[0])}"
        caption = f"{rows[0]['games']:,} games a point, with 95% intervals."
        yield Chart(name, chart(lines, axis, "win rate"), f"win rate against {axis}", caption)


def _label(row: Row) -> str:
    return label_of(row["agent"], row.get("failed", 0), row.get("init"))


def _slug(words: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", words.lower()))
