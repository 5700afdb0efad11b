"""`gridq compare`."""

import json
from argparse import Namespace
from pathlib import Path

from gridq.catalog import latest_or_shipped
from gridq.cli.output import print_table
from gridq.cli.tasks import load_players, make_task, options_used, tie_seed
from gridq.evaluation.compare import compare, with_distinct_names
from gridq.evaluation.play import check_game
from gridq.evaluation.tables import board_title, result_table
from gridq.minesweeper.agents import TableAgent
from gridq.progress import say

DEFAULT_AGENTS = [
    f"minesweeper-{name}"
    for name in ("tabular", "tabular-7x7", "dqn", "hindsight", "random", "exact")
]
DEFAULT_BOARDS = ["5x5/3", "7x7/5", "beginner"]


def run(arguments: Namespace) -> None:
    sources = arguments.agents or DEFAULT_AGENTS
    if arguments.latest or not arguments.agents:
        sources = [latest_or_shipped(name, bool(arguments.network)) for name in sources]
    players = with_distinct_names(load_players(sources, arguments))
    game = players[0].agent.game
    for player in players:
        check_game(player.agent, player.name, game)
    boards = arguments.board or (DEFAULT_BOARDS if game == "minesweeper" else [None])
    tasks = [make_task(game, board, arguments) for board in boards]
    if arguments.report:
        Path(arguments.report).mkdir(parents=True, exist_ok=True)  # fail now, not after the games

    if not arguments.json:
        about = [[player.name, player.source, player.agent.aid or "none"] for player in players]
        print_table(["agent", "from", "help in play"], about)
    # Differences are taken from the table, or else from the first agent.
    baseline = next((at for at, p in enumerate(players) if isinstance(p.agent, TableAgent)), 0)
    tables = []
    for task, games in tasks:
        rows = [
            row | options_used(arguments)
            for row in compare(players, task, games, tie_seed(arguments), baseline)
        ]
        tables.append(rows)
        if not arguments.json:
            print(f"\n{board_title(rows)}")
            print_table(*result_table(rows))
    if arguments.json:
        print(json.dumps({"results": [row for rows in tables for row in rows]}))
    if arguments.report:
        from gridq.evaluation.report import write_report  # matplotlib is slow to import

        page = write_report(arguments.report, players, tables, tasks[-1][0], arguments.seed)
        say(f"\nThe report is {page}")
