"""`gridq evaluate`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import Any

from gridq.cli.parser import JUDGING
from gridq.games import all_options
from gridq.tools.evaluate import evaluate
from gridq.tools.results.wording import result_figures


def run(arguments: Namespace) -> None:
    options = judging_options(arguments)
    options |= {"as_validated": arguments.as_validated, "diagnose": arguments.diagnose}
    # With --json, nothing that a user's agent prints may come between.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        result = evaluate(arguments.agent, **options)
    if arguments.json:
        print(json.dumps(result))
        return
    print(f"{result['agent']} ({result['source']}) on {result['board']}, rules: {result['rules']}")
    for name, value in result_figures(result):
        print(f"  {name} {value}")


def judging_options(arguments: Namespace) -> dict[str, Any]:
    names = [option[2:] for option in ("--network", *JUDGING.split())] + list(all_options())
    return {name: getattr(arguments, name) for name in names}
