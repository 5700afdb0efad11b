"""`gridq watch`."""

from argparse import Namespace

from gridq.evaluation.watch import watch
from gridq.games import all_options


def run(arguments: Namespace) -> None:
    names = ["puzzle", "gif", "delay", "seed", "opening", "game", "network", "device"]
    options = {name: getattr(arguments, name, None) for name in (*names, *all_options())}
    watch(arguments.agent, **options)
