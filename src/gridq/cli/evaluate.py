"""`gridq evaluate`."""

import json
from argparse import Namespace

from gridq.cli.tasks import load_players, make_task, options_used
from gridq.evaluation.play import evaluate
from gridq.evaluation.tables import rate_with_interval


def run(arguments: Namespace) -> None:
    (loaded,) = load_players([arguments.agent], arguments)
    task, games = make_task(loaded.agent.game, arguments.board, arguments)
    result = evaluate(task, loaded.agent, games, loaded.name).summary()
    result |= {"source": loaded.source, **options_used(arguments)}
    if arguments.json:
        print(json.dumps(result))
        return
    print(f"{loaded.name} ({loaded.source}) on {result['board']}, rules: {result['rules']}")
    print(f"  wins {result['wins']:,} of {games:,}: {rate_with_interval(result)}, 95% interval")
    for key, value in result.items():
        if key.startswith("mean_") or key == "different_boards":
            print(f"  {key.replace('_', ' ')} {round(value, 2):,}")
    if result["aid"]:
        print(f"  help in play: {result['aid']}")
