"""`gridq compare`."""

import json
from argparse import Namespace

from gridq.catalog import Loaded
from gridq.cli.evaluate import judging_options
from gridq.cli.output import print_table
from gridq.evaluation.api import compare
from gridq.evaluation.tables import Row, board_title, result_table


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


def print_players(players: list[Loaded]) -> None:
    about = [[player.name, player.source, player.agent.aid or "none"] for player in players]
    print_table(["agent", "from", "help in play"], about)


def print_rows(rows: list[Row]) -> None:
    print(f"\n{board_title(rows)}")
    print_table(*result_table(rows))
