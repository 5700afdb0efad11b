"""`gridq evaluate`."""

import json
from argparse import Namespace
from typing import Any

from gridq.cli.parser import JUDGING
from gridq.evaluation.api import evaluate
from gridq.evaluation.tables import rate_with_interval
from gridq.games import all_options


def run(arguments: Namespace) -> None:
    options = judging_options(arguments)
    result = evaluate(arguments.agent, as_validated=arguments.as_validated, **options)
    if arguments.json:
        print(json.dumps(result))
        return
    print(f"{result['agent']} ({result['source']}) on {result['board']}, rules: {result['rules']}")
    wins = f"{result['wins']:,} of {result['games']:,}"
    print(f"  wins {wins}: {rate_with_interval(result)}, 95% interval")
    for key, value in result.items():
        if key.startswith("mean_") and key.endswith("_losses"):
            print(f"  {key[5:].replace('_', ' ')} {round(value * result['games']):,}")
        elif key.startswith(("mean_", "different_")):
            print(f"  {key.replace('_', ' ')} {round(value, 2):,}")
    if result["aid"]:
        print(f"  help in play: {result['aid']}")


def judging_options(arguments: Namespace) -> dict[str, Any]:
    names = [option[2:] for option in ("--network", *JUDGING.split())] + list(all_options())
    return {name: getattr(arguments, name) for name in names}
