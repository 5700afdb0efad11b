"""`compare --report`: one self-contained HTML page, and its tables and figures for a paper."""

import json
import re
from base64 import b64encode
from html import escape
from pathlib import Path
from string import Template

from gridq._support.files import write_whole
from gridq.catalog import Loaded
from gridq.games import named_agents
from gridq.tools.compare.boards import Contest
from gridq.tools.report.charts import Chart, learning_curves, result_charts, series_charts
from gridq.tools.report.diagnosis import look_closer, losses_html, mistakes_html, values_table
from gridq.tools.report.folder import PAGE, check_report_folder, drafted, listing
from gridq.tools.report.latex import latex_tables
from gridq.tools.report.words import headline, meanings
from gridq.tools.results.curves import curve_rows
from gridq.tools.results.plots import to_bytes
from gridq.tools.results.tables import (
    Row,
    Table,
    agents_table,
    board_tables,
    interval_note,
    write_csv,
)
from gridq.tools.watch.replay import legend, replay_html

__all__ = ["check_report_folder", "write_report"]


def write_report(
    folder: Path, players: list[Loaded], contests: list[Contest], series: list[Contest], seed: int
) -> Path:
    """Write the report, and return its page. It leads with the last contest, by default the one on
    the hardest board, and looks closer at that one alone."""
    *earlier, last = contests
    results, varied = ([row for x in each for row in x.rows] for each in (contests, series))
    failed = {row["agent"]: row["failed"] for row in last.rows if "failed" in row}
    found, replays = look_closer(players, last, seed)
    curves = list(learning_curves(players, failed))
    drawn = [*result_charts(contests), *series_charts(varied)]
    first, *more = board_tables(last.rows, last.title)
    more += [table for each in earlier for table in board_tables(each.rows, each.title)]
    values = values_table(found)
    page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        headline=escape(headline(players, last)),
        results=_table(first, interval_note(last.rows)),
        curves="<h2>Learning curves</h2>" * bool(curves) + _figures(curves),
        losses=losses_html(found),
        charts=_figures(drawn),
        tables="".join(map(_table, more)) + _table(_agents(players)),
        values=_table(values) if values.cells else "",
        mistakes=mistakes_html(found),
        board=escape(last.title),
        legend=escape(legend(last.task, players)),
        replay=replay_html(replays, last.task.game) if replays else "",
    )
    with drafted(folder) as draft:
        _write_csv_files(draft, players, results, varied, failed)
        diagnosed = [{"agent": x.name, "board": last.rows[0]["board"]} | x.figures for x in found]
        record = {"results": results, "series": varied, "diagnosis": diagnosed}
        write_whole(draft / "results.json", json.dumps(record))
        write_whole(draft / "results.tex", latex_tables(contests))
        for chart in curves + drawn:
            write_whole(draft / f"{chart.name}.pdf", to_bytes(chart.figure, "pdf"))
        write_whole(draft / PAGE, page.replace("<!-- files -->", listing(draft), 1))
    return folder / PAGE


def _write_csv_files(
    folder: Path, players: list[Loaded], results: list[Row], series: list[Row], failed: Row
) -> None:
    files = {
        "results.csv": results,
        "series.csv": series,
        "runs.csv": [run for row in results for run in row.get("runs", ())],
        "improvements.csv": [
            {"board": row["board"], "agent": row["agent"]} | each
            for row in results
            for each in row.get("improvements", ())
        ],
        "curves.csv": [row for player in players for row in curve_rows(player)],
    }
    for name, rows in files.items():
        flat = [
            {key: x for key, x in row.items() if key not in ("runs", "improvements")}
            | ({"failed": failed[row["agent"]]} if row["agent"] in failed else {})
            for row in rows
        ]
        if flat:
            write_csv(folder / name, flat)


def _agents(players: list[Loaded]) -> Table:
    """With what the catalog says of a named agent, which need not be true of a user's run."""
    caption, header, cells = agents_table(players)
    for player, line in zip(players, cells, strict=True):
        _, named = named_agents().get(player.name.partition(" (")[0], (None, None))
        line.append(named.about if named and player.source in ("shipped", "baseline") else "")
    return Table(caption, [*header, "about" if any(x[-1] for x in cells) else ""], cells)


def _table(table: Table, note: str = "") -> str:
    caption, wide = escape(table.caption), ' class="wide"' * (len(table.header) > 8)
    note = f"{note} {meanings(table)}".strip()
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
        + (note and f'<p class="note">{escape(note)}</p>')
    )


def _cell(heading: str, text: str) -> str:
    """An interval may drop to a line of its own. A narrow window shows the heading beside it."""
    kept = re.sub(r"\(\S+ to \S+\)$", r"<small>\g<0></small>", escape(text))
    kept = re.sub(r"(?<=[a-z])[/\\,](?=\w)", r"\g<0><wbr>", kept) if heading == "from" else kept
    return f'<td data-heading="{escape(heading)}"><span>{kept}</span></td>'


def _figures(charts: list[Chart]) -> str:
    figures = "".join(
        f'<figure><img alt="Chart of {escape(chart.shows)}" src="data:image/svg+xml;base64,'
        f'{b64encode(to_bytes(chart.figure, "svg")).decode()}">'
        f"<figcaption>{escape(chart.caption)}</figcaption></figure>\n"
        for chart in charts
    )
    return figures and f'<div class="charts">{figures}</div>'
