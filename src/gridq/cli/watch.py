"""`gridq watch`."""

from argparse import Namespace
from typing import Any

from gridq.games import all_options
from gridq.tools.watch import watch


def run(arguments: Namespace) -> None:
    names = ["puzzle", "gif", "delay", "seed", "opening", "game", "network", "device"]
    options: dict[str, Any] = {x: getattr(arguments, x, None) for x in (*names, *all_options())}
    watch(arguments.agent, **options)
