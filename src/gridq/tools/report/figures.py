"""The report's charts. Each goes into the page, and into a PDF file of its own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from gridq.catalog import Loaded
from gridq.tools.report.findings import Finding
from gridq.tools.results.curves import by_moves, scores_by_games
from gridq.tools.results.plots import Line, Point, chart, interval_chart, stacked_chart
from gridq.tools.results.tables import Row, board_title, compares_methods
from gridq.tools.results.wording import CAUSES

CURVES = (
    ("val/win_rate", "validation win rate", "Learning, judged on each run's validation boards."),
    ("val/score", "validation score", "Mean score on each run's validation boards."),
    ("train/score", "training score", "Mean score on each agent's own training boards."),
)
BAND = " A line is the mean over seeds, in its 95% Student interval; faint lines are single runs."


class Chart(NamedTuple):
    name: str  # of its file
    figure: Figure
    shows: str  # for a reader who cannot see it
    caption: str


class Series(NamedTuple):
    """The agents on boards that grow along one axis."""

    axis: str
    x: list[float]
    boards: list[str]
    tables: list[list[Row]]


def charts(
    players: list[Loaded],
    tables: list[list[Row]],
    boards: Sequence[str],
    suffixes: list[str],
    series: list[Series],
) -> list[Chart]:
    results = map(_results, tables, boards, suffixes)
    return [*results, *_learning_curves(players), *map(_series, series)]


def diagnosis_charts(found: list[Finding], board: str, suffix: str) -> Iterator[Chart]:
    bars = {
        each.name: {CAUSES[cause]: 100 * share for cause, share in each.losses.items()}
        for each in found
        if each.losses
    }
    if bars:
        figure = stacked_chart(bars, "games lost in 100", board)
        caption = "Where each agent's points go, from the cost of each of its moves."
        yield Chart(
            f"points-lost{suffix}", figure, "the games that each agent loses, by cause", caption
        )
    if lines := [Line(x.name, x.style, *x.calibration) for x in found if x.calibration[0]]:
        figure = chart(lines, "its value for a move", "the return that followed")
        figure.axes[0].locator_params(axis="x", nbins=5)
        figure.axes[0].axline((lines[0].x[0],) * 2, slope=1, color="0.6", linewidth=1, zorder=0)
        caption = (
            f"{board}. Each agent has its own rewards and discount. True values lie on the grey "
            "line, and an agent below it expects too much."
        )
        yield Chart(f"values-and-returns{suffix}", figure, "values against returns", caption)


def _results(rows: list[Row], board: str, suffix: str) -> Chart:
    """Win rates, or scores in a game that nobody won."""
    key, label = "win_rate", "win rate"
    if not any(row[key] for row in rows):
        key, label = "mean_score", "mean score"
    points = [
        Point(row["agent"], row[key], row[f"{key}_ci"], [run[key] for run in row.get("runs", ())])
        for row in rows
    ]
    marks = "; each tick is one run" if compares_methods(rows) else ""
    caption = f"{board_title(rows, board)}. Bars are 95% intervals{marks}."
    figure = interval_chart(points, label, board)
    return Chart(f"{_slug(label)}{suffix}", figure, f"each agent's {label}", caption)


def _learning_curves(players: list[Loaded]) -> Iterator[Chart]:
    def drawn(name: str, lines: list[Line], x: str, y: str, caption: str) -> Chart:
        # Agents may differ a hundredfold in the moves that they need.
        ends = [line.x[-1] for line in lines if line.x] or [0]
        figure = chart(lines, x, y, log_x=x == "moves played" and max(ends) > 3 * min(ends))
        caption += BAND if any(line.faint for line in lines) else ""
        return Chart(name, figure, f"{y} against {x}", caption)

    if lines := scores_by_games(players):
        spans = " or ".join(dict.fromkeys(f"{line.x[0]:,.0f}" for line in lines if line.x))
        caption = f"Mean score of each {spans} training games, exploration included."
        yield drawn("curve-score-by-games", lines, "games played", "mean score", caption)
    for tag, label, caption in CURVES:
        if lines := by_moves(players, tag):
            yield drawn(f"curve-{_slug(label)}", lines, "moves played", label, caption)


def _series(series: Series) -> Chart:
    lines = [
        Line(
            rows[0]["agent"],
            style,
            series.x,
            [row["win_rate"] for row in rows],
            [row["win_rate_ci"] for row in rows],
        )
        for style, rows in enumerate(zip(*series.tables, strict=True))
    ]
    caption = f"{series.tables[0][0]['games']} games a point, with 95% intervals."
    figure = chart(lines, series.axis, "win rate")
    name = f"win-rate-by-{_slug(series.axis.partition('(')[0])}"
    return Chart(name, figure, f"win rate against {series.axis}", caption)


def _slug(words: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", words.lower()))
