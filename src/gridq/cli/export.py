"""`gridq export`."""

from argparse import Namespace

from gridq.display.progress import say
from gridq.learning.export import export


def run(arguments: Namespace) -> None:
    path = export(arguments.agent, arguments.file, grid=arguments.grid, network=arguments.network)
    say(f"Wrote {path}. It gives every move's Q-value; choosing a legal move is up to you.")
