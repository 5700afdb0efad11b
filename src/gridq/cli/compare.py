"""`gridq compare`."""

import json
from argparse import Namespace

from gridq.catalog import Loaded
from gridq.cli.evaluate import judging_options
from gridq.cli.output import print_table
from gridq.evaluation.comparing import compare
from gridq.evaluation.tables import (
    Row,
    agents_table,
    board_tables,
    compares_methods,
    interval_note,
    missing_intervals,
)


def run(arguments: Namespace) -> None:
    results = compare(
        arguments.agents,
        latest=arguments.latest,
        report=arguments.report,
        on_players=None if arguments.json else print_players,
        on_rows=None if arguments.json else print_rows,
        **judging_options(arguments),
    )
    if arguments.json:
        print(json.dumps(results))
    elif compares_methods(results["results"]):
        print(f"\n{interval_note(results['results'])}")
    elif note := missing_intervals(results["results"]):
        print(f"\n{note}")


def print_players(players: list[Loaded]) -> None:
    print_table(*agents_table(players)[1:])


def print_rows(rows: list[Row]) -> None:
    for table in board_tables(rows):
        print(f"\n{table.caption}")
        print_table(table.header, table.cells)
