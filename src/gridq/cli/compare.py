"""`gridq compare`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from gridq.catalog import Loaded
from gridq.cli.evaluate import judging_options
from gridq.cli.output import print_table
from gridq.tools.compare import compare
from gridq.tools.results.tables import (
    Row,
    agents_table,
    board_tables,
    compares_methods,
    interval_note,
    missing_intervals,
)


def run(arguments: Namespace) -> int:
    """Exit status 1 if an agent failed."""
    # With --json, nothing that a user's network prints may come between.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        results = compare(
            arguments.agents,
            latest=arguments.latest,
            report=arguments.report,
            time_limit=arguments.time_limit,
            on_players=None if arguments.json else print_players,
            on_rows=None if arguments.json else print_rows,
            **judging_options(arguments),
        )
    rows = results["results"]
    if arguments.json:
        print(json.dumps(results))
    elif note := interval_note(rows) if compares_methods(rows) else missing_intervals(rows):
        print(f"\n{note}")
    return int(any("error" in row for row in rows))


def print_players(players: list[Loaded]) -> None:
    print_table(*agents_table(players)[1:])


def print_rows(rows: list[Row]) -> None:
    for table in board_tables(rows):
        print(f"\n{table.caption}")
        print_table(table.header, table.cells)
