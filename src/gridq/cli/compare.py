"""`gridq compare`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from gridq.catalog import Loaded
from gridq.cli.evaluate import judging_options
from gridq.cli.output import print_table
from gridq.tools.compare import compare
from gridq.tools.results.tables import Row, agents_table, board_tables, interval_note


def run(arguments: Namespace) -> int:
    """Exit status 1 if an agent or a run failed."""
    # With --json, nothing that a user's network prints may come between.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        results = compare(
            arguments.agents,
            latest=arguments.latest,
            report=arguments.report,
            series=arguments.series,
            time_limit=arguments.time_limit,
            on_players=None if arguments.json else print_players,
            on_rows=None if arguments.json else print_rows,
            **judging_options(arguments),
        )
    rows = results["results"] + results.get("series", [])
    if arguments.json:
        print(json.dumps(results))
    else:
        print(f"\n{interval_note(rows)}")
    return int(any("error" in row or row.get("failed") for row in rows))


def print_players(players: list[Loaded]) -> None:
    print_table(*agents_table(players)[1:])


def print_rows(rows: list[Row]) -> None:
    for table in board_tables(rows):
        print(f"\n{table.caption}")
        print_table(table.header, table.cells)
