"""`compare --report`: the results as CSV, as JSON and as one self-contained HTML page."""

import json
import re
import warnings
from base64 import b64encode
from html import escape
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any

from gridq.catalog import Loaded
from gridq.display.render import colours, value_of, value_range
from gridq.evaluation.compare import compare
from gridq.evaluation.curves import by_moves, curve_rows, scores_by_games
from gridq.evaluation.plots import Line, chart, to_svg
from gridq.evaluation.tables import Row, board_title, rate_with_interval, result_table, write_csv
from gridq.protocols import Frame, Task

SERIES_GAMES = 200
REPLAY_CELLS = 100_000  # per agent, over all frames, which keeps the page small
CURVES = (
    ("val/win_rate", "validation win rate", "Learning, judged on each run's validation boards."),
    ("train/score", "training score", "Mean score on each agent's own training boards."),
)
LOSSES = (
    "Losses are shares of all games: avoidable if a provably safe move was left when the agent "
    "lost, and otherwise forced."
)


def write_report(
    folder: Path, players: list[Loaded], tables: list[list[Row]], task: Task, seed: int
) -> Path:
    """`task` is the one to replay, and to vary in size and density. Returns the page."""
    games = min(SERIES_GAMES, tables[0][0]["games"])
    series = {
        axis: {x: compare(players, varied, games, seed) for x, varied in tasks.items()}
        for axis, tasks in task.variations().items()
    }
    results = [row for rows in tables for row in rows]
    varied = [
        {"series": axis, "x": x} | row
        for axis, points in series.items()
        for x, rows in points.items()
        for row in rows
    ]
    curves = {player.name: player.history for player in players if player.history}
    write_csv(folder / "results.csv", results)
    if varied:
        write_csv(folder / "series.csv", varied)
    if curves:
        write_csv(folder / "curves.csv", curve_rows(players))
    record = {"results": results, "series": varied, "curves": curves}
    (folder / "results.json").write_text(json.dumps(record), encoding="utf-8")

    about = [[player.name, player.source, player.agent.aid or "none"] for player in players]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        charts = _learning_curves(players) + "".join(_series(*item) for item in series.items())
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        agents=_table("Agents", ["agent", "from", "help in play"], about),
        results="".join(_table(board_title(rows), *result_table(rows)) for rows in tables),
        losses=LOSSES if "mean_forced_losses" in results[0] else "",
        charts=charts or "<p>These agents have no learning curves.</p>",
        series="".join(_series_table(*item) for item in series.items()),
        board=escape(task.describe(players[0].agent)["board"]),
        # With "<" escaped, no name can close the script element.
        replays=json.dumps([_replay(player, task, seed) for player in players]).replace(
            "<", "\\u003c"
        ),
    )
    path = folder / "index.html"
    path.write_text(page, encoding="utf-8", errors="replace")
    return path


def _table(caption: str, header: list[str], rows: list[list[str]]) -> str:
    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in header)
    body = "".join(
        f'<tr><th scope="row">{escape(first)}</th>'
        + "".join(map(_cell, header[1:], rest))
        + "</tr>"
        for first, *rest in rows
    )
    return (
        f'<h3>{escape(caption)}</h3><div class="scroll" tabindex="0" role="region" '
        f'aria-label="{escape(caption)}"><table><thead><tr>{head}</tr></thead>{body}</table></div>\n'
    )


def _cell(heading: str, text: str) -> str:
    """An interval may drop to a line of its own. A narrow window shows the heading beside it."""
    kept = re.sub(r"\(\S+ to \S+\)$", r"<small>\g<0></small>", escape(text))
    return f'<td data-heading="{escape(heading)}"><span>{kept}</span></td>'


def _figure(lines: list[Line], x: str, y: str, caption: str, log_x: bool = False) -> str:
    image = b64encode(to_svg(chart(lines, x, y, log_x))).decode()
    return (
        f'<figure><img alt="Chart of {escape(y)} against {escape(x)}" '
        f'src="data:image/svg+xml;base64,{image}"><figcaption>{caption}</figcaption></figure>\n'
    )


def _learning_curves(players: list[Loaded]) -> str:
    figures = ""
    if lines := scores_by_games(players):
        spans = " or ".join(dict.fromkeys(f"{line.x[0]:,}" for line in lines))
        caption = f"Mean score of each {spans} training games, exploration included."
        figures += _figure(lines, "games played", "mean score", caption)
    for tag, label, caption in CURVES:
        if lines := by_moves(players, tag):
            figures += _figure(lines, "moves played", label, caption, log_x=True)
    return figures


def _series(axis: str, points: dict[float, list[Row]]) -> str:
    by_agent = list(zip(*points.values(), strict=True))
    lines = [
        Line(
            rows[0]["agent"],
            style,
            list(points),
            [row["win_rate"] for row in rows],
            [row["win_rate_ci"] for row in rows],
        )
        for style, rows in enumerate(by_agent)
    ]
    caption = f"{by_agent[0][0]['games']} games a point, with 95% intervals."
    return _figure(lines, axis, "win rate", caption)


def _series_table(axis: str, points: dict[float, list[Row]]) -> str:
    by_agent = list(zip(*points.values(), strict=True))
    header = ["agent", *(row["board"] for row in by_agent[0])]
    cells = [[rows[0]["agent"], *map(rate_with_interval, rows)] for rows in by_agent]
    summary = f"<summary>Win rate by {escape(axis)}, as a table</summary>"
    return f"<details>{summary}{_table(axis, header, cells)}</details>"


def _replay(player: Loaded, task: Task, seed: int) -> dict[str, Any]:
    player.agent.reseed(seed)
    frames = task.replay(player.agent, 0)
    first = next(frames)
    most = REPLAY_CELLS // sum(map(len, first.cells))
    shown = [first, *islice(frames, most)]
    if len(shown) > most:
        shown[-1] = shown[-1]._replace(caption=f"{shown[-1].caption} (the replay stops here)")
    return {"name": player.name, "box": first.box, "frames": [_frame(frame) for frame in shown]}


def _frame(frame: Frame) -> dict[str, Any]:
    """A cell is [text, strong], followed by its value and two colours if it has a value."""
    span = value_range(frame)
    cells = [
        [
            [cell.text, int(bool(cell.strong))]
            + (
                [round(value, 3), *colours(value, span)]
                if span and (value := value_of(cell)) is not None
                else []
            )
            for cell in row
        ]
        for row in frame.cells
    ]
    chosen = frame.chosen and [int(index) for index in frame.chosen]
    return {"cells": cells, "caption": frame.caption, "chosen": chosen, "span": span}
