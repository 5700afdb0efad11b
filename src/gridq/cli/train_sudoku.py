"""Train the three Sudoku agents at once, and compare them. This is `make train-sudoku`.

Other options, such as --seed 1 or --resume, go to each `gridq train`.
"""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

from gridq._support.folders import RunFolders, newest_first
from gridq.cli.output import print_table
from gridq.cli.parser import Parser, parse
from gridq.config.parsing import BUDGET
from gridq.config.recipes import find_config, recipe_for
from gridq.display.output import show
from gridq.display.progress import say
from gridq.errors import InputError, Interrupted
from gridq.runs.signals import Signals

REFERENCE, CONV, SELFPLAY = CONFIGS = ("sudoku-reference", "sudoku-conv", "sudoku-selfplay")
# The reference's whole 100,000 steps end no better.
BRIEFLY = ["--steps=500", "--log_every=25", "--validation.times=2"]
GAMES, GIVENS, OPENING = 100, 17, 10
NOTES = f"""\
The networks vary their moves until a board has {OPENING} digits (--opening {OPENING}).
"different" counts the boards completed from empty that differ up to relabelling and symmetry.
sudoku-fewest is a hand-written rule: the tightest constraint first.
"""
WHY = """\
sudoku-reference is meant to fail, so nothing is wrong with your install: it is the original
network, which squeezes the board into nine numbers and then repeats a refused move until time runs
out. sudoku-conv plays the same game with the board kept whole. docs/results.md says more."""


def commands(words: list[str], arguments: Namespace, run: str, full: bool) -> list[list[str]]:
    """A `gridq train` for each config. All share the run's name, so they resume together."""
    words = ["--resume-or-start" if word == "--resume" else word for word in words]
    budgeted = full or {*BUDGET} & arguments.overrides.keys()
    own = {} if budgeted or RunFolders(REFERENCE, run).last.exists() else {REFERENCE: BRIEFLY}
    return [["train", name, *own.get(name, []), *words, f"--run={run}"] for name in CONFIGS]


def run_all(commands: list[list[str]], meanwhile: Callable[[str], object]) -> int:
    """The exit status of the first command that fails, which stops the others; or 0.

    `meanwhile` gets the name of each config as it has trained.
    """
    # Through pipes, so that they write whole lines and can share a terminal.
    pipes: dict[str, Any] = {"stdout": PIPE, "stderr": STDOUT, "text": True, "errors": "replace"}
    runs = [Popen([sys.executable, "-m", "gridq", *words], **pipes) for words in commands]

    def follow(run: Popen[str]) -> int:
        for line in run.stdout or ():
            sys.stderr.write(line)
        return run.wait()

    with ThreadPoolExecutor(len(runs)) as threads:
        names = {
            threads.submit(follow, x): words[1] for x, words in zip(runs, commands, strict=True)
        }
        try:
            with Signals():
                for ended in as_completed(names):
                    if status := ended.result():
                        return status if status > 0 else 128 - status
                    meanwhile(names[ended])
        except Interrupted:
            raise KeyboardInterrupt from None
        finally:
            # They save first. Windows could only kill them, and its Ctrl-C reaches them all.
            for run in runs if os.name != "nt" else ():
                run.terminate()
    return 0


def result_row(name: str, run: str, network: str | None) -> list[str]:
    from gridq.tools.evaluate import evaluate  # these wait for torch
    from gridq.tools.results.tables import rate_with_interval

    source = RunFolders(name, run).checkpoints if name in CONFIGS else name
    # Without a varied opening, a network may take one route in every game.
    own: dict[str, Any] = {"network": network, "opening": OPENING} if name in CONFIGS else {}
    empty = evaluate(source, games=GAMES, **own)
    given = "-"  # under reference rules a network cannot tell givens from its own digits
    if empty["rules"] == "strict":
        given = rate_with_interval(evaluate(source, games=GAMES, givens=GIVENS, **own))
    refused = f"{empty['mean_refused_moves']:.1f}"
    wins = empty["wins"]
    different = f"{empty['different_up_to_symmetry']} of {wins}" if wins else "-"
    return [name, empty["rules"], refused, rate_with_interval(empty), different, given]


def report(run: str, network: str | None, row: Callable[[str], list[str]] | None = None) -> None:
    """`row` stands for `result_row`, where some of the games have been played already."""
    say(f"Playing {GAMES} test games with each agent.")
    row = row or partial(result_row, run=run, network=network)
    rows = [row(name) for name in (*CONFIGS, "sudoku-fewest")]
    print(f"\nBoards completed in {GAMES} games, with 95% intervals; refused moves are per game.")
    header = ["agent", "rules", "refused", "from empty", "different", f"from {GIVENS} givens"]
    print_table(header, rows)
    print(NOTES)
    try:
        show_board(RunFolders(SELFPLAY, run).checkpoints, network, f"made by your {SELFPLAY}")
    except InputError:
        show_board(SELFPLAY, None, f"made by the shipped {SELFPLAY}; yours needs more training")
    print(WHY)


def show_board(source: str | Path, network: str | None, caption: str) -> None:
    from gridq.catalog import load
    from gridq.display.render import to_text
    from gridq.sudoku.agents import as_agent
    from gridq.sudoku.drawing import board_frame
    from gridq.tools.puzzles.creating import built_boards

    board = next(built_boards(as_agent(load(source, 0, network).agent)))
    show(to_text(board_frame(board, 0 * board, f"{caption}\n")))


def train_and_report(argv: list[str]) -> int:
    parser = Parser(prog="python -m gridq.cli.train_sudoku", description=__doc__)
    parser.add_argument("--full", action="store_true", help="give the reference all its steps")
    own, words = parser.parse_known_args(argv)
    arguments = parse(["train", REFERENCE, *words])
    if arguments.settings:
        raise InputError(f"each config has its own settings: gridq train {CONV} --settings")
    for name in CONFIGS:  # so that a bad setting stops all three before any has begun
        recipe_for(find_config(name), arguments.overrides, arguments.network, arguments.algorithm)

    resuming = arguments.resume or arguments.resume_or_start
    begun = [file for name in CONFIGS for file in newest_first(name, "last.ckpt")]
    latest = max(begun, key=os.path.getmtime).parent.name if begun and resuming else None
    run = arguments.run or latest or f"{datetime.now():%Y%m%d-%H%M%S}"
    if arguments.resume and not any(RunFolders(name, run).last.exists() for name in CONFIGS):
        raise InputError("there is no such run to resume")
    say(f"Training {', '.join(CONFIGS)} side by side. Ctrl-C stops and saves them.")
    row = cache(partial(result_row, run=run, network=arguments.network))
    try:
        status = run_all(commands(words, arguments, run, own.full), row)
    except KeyboardInterrupt:
        say(f"To go on with all three, repeat the command with: --run {run} --resume-or-start")
        raise
    if not status:
        report(run, arguments.network, row)
    return status


def main() -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return train_and_report(sys.argv[1:])
    except InputError as error:
        say(f"gridq: {error}")
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
