"""`gridq watch`."""

from argparse import Namespace

from gridq.cli.watching import show_game
from gridq.evaluation.lineup import line_up
from gridq.games import all_options


def run(arguments: Namespace) -> None:
    boards = {name: getattr(arguments, name, None) for name in all_options()}
    boards["puzzles"] = arguments.puzzle
    names = ("game", "seed", "network", "device", "opening")
    options = {name: getattr(arguments, name) for name in names}
    lineup = line_up([arguments.agent], boards, **options)
    frames = lineup.task(1, boards)[0].replay(lineup.players[0].agent, 0)
    show_game(frames, arguments.gif, arguments.delay / 1000)
