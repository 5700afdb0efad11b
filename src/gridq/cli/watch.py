"""`gridq watch`."""

import sys
import time
from argparse import Namespace

from rich.live import Live

from gridq.catalog import load
from gridq.cli.output import check_writable, show
from gridq.cli.tasks import make_task
from gridq.progress import say
from gridq.render import save_gif, to_text


def run(arguments: Namespace) -> None:
    agent = load(arguments.agent, arguments.seed, arguments.network).agent
    boards = Namespace(**vars(arguments), puzzles=arguments.puzzle, games=1, split="test")
    frames = make_task(agent.game, arguments.board, boards)[0].replay(agent, 0)
    check_writable(arguments.gif)
    if arguments.gif:
        save_gif(frames, arguments.gif, arguments.delay / 1000)
        say(f"The game is in {arguments.gif}")
    elif sys.stdout.isatty():
        with Live(auto_refresh=False) as live:
            for frame in frames:
                live.update(to_text(frame), refresh=True)
                time.sleep(arguments.delay / 1000)
    else:
        for frame in frames:
            show(to_text(frame).append("\n"))
