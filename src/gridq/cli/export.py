"""`gridq export`."""

from argparse import Namespace

from gridq.display.progress import say
from gridq.tools.export import export


def run(arguments: Namespace) -> None:
    export(arguments.agent, arguments.file, grid=arguments.grid, network=arguments.network)
    say("It scores every move: play the best legal one.")
