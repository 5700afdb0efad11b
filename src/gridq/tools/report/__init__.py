"""`compare --report`: one self-contained HTML page, and its tables and figures for a paper."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from itertools import chain, starmap
from pathlib import Path
from string import Template
from typing import Any

from gridq._support.files import write_whole
from gridq.catalog import Loaded
from gridq.protocols import Task
from gridq.tools.compare.boards import compare
from gridq.tools.players import title_of
from gridq.tools.report.figures import Chart, Series, charts, diagnosis_charts
from gridq.tools.report.findings import (
    Finding,
    findings,
    findings_table,
    mistakes_html,
    unless_it_fails,
)
from gridq.tools.report.folder import PAGE, check_report_folder, drafted, listing
from gridq.tools.report.latex import latex_tables
from gridq.tools.report.summary import about_agent, kind_of, summary
from gridq.tools.results.curves import curve_rows
from gridq.tools.results.plots import to_bytes
from gridq.tools.results.tables import (
    Row,
    Table,
    agents_table,
    board_tables,
    compares_methods,
    interval_note,
    rate_with_interval,
    with_figures,
    write_csv,
)
from gridq.tools.watch.replay import LEGEND, first_frames, replay_html

__all__ = ["check_report_folder", "write_report"]

SERIES_GAMES = 200
REPLAY_CELLS = 100_000  # per agent, over all frames, which keeps the page small
LOSSES = (
    "Losses are shares of all games: avoidable if a provably safe move was left when the agent "
    "lost, and otherwise forced."
)


def write_report(
    folder: Path,
    players: list[Loaded],
    tables: list[list[Row]],
    task: Task,
    seed: int,
    boards: Sequence[str] = (),
) -> Path:
    """Write the report for `tables`, which has the rows of each board, and return its page.

    `task` is the one to replay, and to vary in size and density. `boards` names them in words.
    """
    boards = boards or [rows[0]["board"] for rows in tables]
    failed = {row["agent"] for rows in tables for row in rows if "error" in row}
    optimal = getattr(task, "optimal_agent", "")
    rivals = [each for each in players if each.name not in failed | {optimal}]
    # Only boards on which some agent has figures can be ranked and charted.
    scored = [(with_figures(rows), board) for rows, board in zip(tables, boards, strict=True)]
    played, titles = [rows for rows, _ in scored if rows], [board for rows, board in scored if rows]
    found = [
        findings(rivals, own, rows[0]["games"], seed)
        if rivals and (own := _task_of(rows, task, rivals[0].agent))
        else []
        for rows in played
    ]
    series = _series(rivals, task, played[0], seed) if played and rivals else []
    suffixes = [f"-{number}" * (len(played) > 1) for number in range(1, len(played) + 1)]
    each_board = zip(found, titles, suffixes, strict=True)
    causes = sorted(chain(*starmap(diagnosis_charts, each_board)), key=lambda chart: chart.name)
    drawn = charts(players, played, titles, suffixes, series)
    shown = [x for each in zip(tables, boards, strict=True) for x in board_tables(*each)]
    page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        summary=escape(
            summary(players, played, titles, found) if played else "Every agent failed."
        ),
        diagnosis=_diagnosis(causes, found, titles),
        agents=_agents(players),
        results="".join(map(_table, shown)),
        notes=_notes(played[0]) if played else "",
        charts="".join(map(_figure, drawn)),
        series="".join(map(_series_table, series)),
        mistakes=mistakes_html(found, titles),
        board=escape(title_of(task, players[0].agent)),
        legend=_legend(players, task),
        replay=_replay(rivals or [each for each in players if each.name == optimal], task, seed),
    )

    diagnosed = [
        {"agent": each.name, "board": rows[0]["board"]} | each.figures
        for rows, own in zip(played, found, strict=True)
        for each in own
    ]
    with drafted(folder) as draft:
        _write_data(draft, players, tables, series, diagnosed)
        write_whole(draft / "results.tex", latex_tables(played, titles))
        for chart in causes + drawn:
            write_whole(draft / f"{chart.name}.pdf", to_bytes(chart.figure, "pdf"))
        write_whole(draft / PAGE, page.replace("<!-- files -->", listing(draft), 1))
    return folder / PAGE


def _task_of(rows: list[Row], task: Any, agent: Any) -> Any:
    """The task that gave these rows: the report's own, or its like on another board, or None."""
    own = task.on(rows[0]["board"]) if hasattr(task, "on") else task
    about = own.describe(agent)
    return own if any(all(row[x] == about[x] for x in ("board", "rules")) for row in rows) else None


def _series(players: list[Loaded], task: Task, rows: list[Row], seed: int) -> list[Series]:
    """It plays ten more boards, which is too much for every run of a sweep."""
    found, games = [], min(SERIES_GAMES, rows[0]["games"])
    for axis, tasks in ({} if compares_methods(rows) else task.variations()).items():
        tables = [compare(players, each, games, seed) for each in tasks.values()]
        failed = {row["agent"] for table in tables for row in table if "error" in row}
        tables = [[row for row in table if row["agent"] not in failed] for table in tables]
        titles = [title_of(each, players[0].agent) for each in tasks.values()]
        found += [Series(axis, list(tasks), titles, tables)] if tables[0] else []
        players = [each for each in players if each.name not in failed]
        if not players:
            break
    return found


def _diagnosis(drawn: list[Chart], found: list[list[Finding]], boards: list[str]) -> str:
    parts = [_table(findings_table(*each)) for each in zip(found, boards, strict=True) if each[0]]
    figures = f'<div class="charts">{"".join(map(_figure, drawn))}</div>'
    return f"<h2>Where the points go</h2>{figures}{''.join(parts)}" if parts else ""


def _write_data(
    folder: Path,
    players: list[Loaded],
    tables: list[list[Row]],
    series: list[Series],
    diagnosed: list[Row],
) -> None:
    """The CSV files and the JSON file."""
    results = [row for rows in tables for row in rows]
    varied = [
        {"series": each.axis, "x": x} | row
        for each in series
        for x, rows in zip(each.x, each.tables, strict=True)
        for row in rows
    ]
    nested = ("runs", "improvements")
    files = {
        "results.csv": [{k: x for k, x in row.items() if k not in nested} for row in results],
        "runs.csv": [run for row in results for run in row.get("runs", ())],
        "improvements.csv": [
            {"board": row["board"], "agent": row["agent"]} | each
            for row in results
            for each in row.get("improvements", ())
        ],
        "series.csv": varied,
        "curves.csv": curve_rows(players),
    }
    for name, rows in files.items():
        if rows:
            write_csv(folder / name, rows)
    curves = {
        f"{player.name}, seed {run.recipe.seed}" if player.runs else player.name: run.history
        for player in players
        for run in player.runs or [player]
        if run.history and run.recipe
    }
    record = {"results": results, "series": varied, "curves": curves, "diagnosis": diagnosed}
    write_whole(folder / "results.json", json.dumps(record))


def _agents(players: list[Loaded]) -> str:
    table = agents_table(players)
    for column, describe in (("about", about_agent), ("kind", kind_of)):
        if any(texts := list(map(describe, players))):
            table.header.insert(1, column)
            for cells, text in zip(table.cells, texts, strict=True):
                cells.insert(1, text)
    return _table(table)


def _notes(rows: list[Row]) -> str:
    notes = ["Every agent plays the same boards.", interval_note(rows)]
    if compares_methods(rows):
        notes.append(
            "The interquartile mean leaves out the best and the worst quarter of the runs. The "
            "probability of improvement is the chance that a run of one method beats a run of the "
            "other, so 0.50 means level."
        )
    else:
        notes.append("Points are percentage points of win rate.")
        notes += [LOSSES] if "mean_forced_losses" in rows[0] else []
    notes.append("A score may pay for taking many moves, so look at the win rate first.")
    return escape(" ".join(notes))


def _legend(players: list[Loaded], task: Task) -> str:
    first = "A method is shown by its first run." if any(x.runs for x in players) else ""
    return escape(" ".join(filter(None, [first, LEGEND, getattr(task, "values_mean", "")])))


def _replay(players: list[Loaded], task: Task, seed: int) -> str:
    games = {}
    for player in players:
        player.agent.reseed(seed)
        with unless_it_fails(player):
            games[player.name] = first_frames(task.replay(player.agent, 0), REPLAY_CELLS)
    return replay_html(games) if games else ""


def _table(table: Table) -> str:
    caption, wide = escape(table.caption), ' class="wide"' * (len(table.header) > 8)
    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in table.header)
    body = "".join(
        f'<tr><th scope="row">{escape(first)}</th>'
        + "".join(map(_cell, table.header[1:], rest))
        + "</tr>"
        for first, *rest in table.cells
    )
    return (
        f'<h3>{caption}</h3><div class="scroll" tabindex="0" role="region" aria-label="{caption}">'
        f"<table{wide}><thead><tr>{head}</tr></thead>{body}</table></div>\n"
    )


def _cell(heading: str, text: str) -> str:
    """An interval may drop to a line of its own. A narrow window shows the heading beside it."""
    kept = re.sub(r"\(\S+ to \S+\)$", r"<small>\g<0></small>", escape(text))
    kept = re.sub(r"(?<=[a-z])[/\\,](?=\w)", r"\g<0><wbr>", kept) if heading == "from" else kept
    return f'<td data-heading="{escape(heading)}"><span>{kept}</span></td>'


def _figure(chart: Chart) -> str:
    image = b64encode(to_bytes(chart.figure, "svg")).decode()
    return (
        f'<figure><img alt="Chart of {escape(chart.shows)}" '
        f'src="data:image/svg+xml;base64,{image}">'
        f"<figcaption>{escape(chart.caption)}</figcaption></figure>\n"
    )


def _series_table(series: Series) -> str:
    by_agent = zip(*series.tables, strict=True)
    cells = [[rows[0]["agent"], *map(rate_with_interval, rows)] for rows in by_agent]
    table = _table(Table(series.axis, ["agent", *series.boards], cells))
    heading = f"<summary>Win rate by {escape(series.axis)}, as a table</summary>"
    return f"<details>{heading}{table}</details>"
