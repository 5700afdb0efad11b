"""The command line's grammar. Imports nothing heavy."""

import argparse
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from gridq.errors import InputError, unknown

AGENT = "a name from 'gridq agents', a checkpoint, a run's folder or FILE.py:CLASS"
CONFIG = "a config's name, such as minesweeper-dqn, or a YAML file"
SETTINGS = "Any setting can be given too, as --learning.gamma 0.9; --settings lists them."


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def whole(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 30 and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, {low} to {high:,}")
        return int(text)

    return convert


OPTIONS: dict[str, dict[str, Any]] = {
    "--agent": {"help": AGENT},
    "--algorithm": {"metavar": "FILE.py:CLASS", "help": "your own algorithm"},
    "--device": {"help": "where networks play: cpu (default), cuda, cuda:N, mps or auto"},
    "--env": {"metavar": "ID|FILE.py:CLASS", "help": "a Gymnasium environment, for gym-dqn"},
    "--game": {"help": "the game of an agent that does not name its own"},
    "--games": {"type": whole(1, 10**7), "help": "default: 1,000, or all of --puzzles"},
    "--grid": {"metavar": "NAME", "help": "such as 6x6, 16x16 or 9x9/diagonal; default: 9x9"},
    "--init": {"metavar": "AGENT", "help": "start from this trained agent's weights"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--latest": {"action": "store_true", "help": "a name means your latest run, if you have one"},
    "--network": {"metavar": "FILE.py:CLASS", "help": "your own network"},
    "--opening": {
        "type": whole(0, 256),
        "metavar": "N",
        "help": "a Sudoku network varies its moves until the board has N digits",
    },
    "--seed": {"type": whole(0, 2**63 - 1), "default": 0, "help": "picks the boards (default 0)"},
    "--settings": {"action": "store_true", "help": "list the config's settings and stop"},
    "--split": {
        "choices": ("test", "validation"),
        "default": "test",
        "help": "choose between agents on validation boards, and report on test boards (default)",
    },
}
JUDGING = "--opening --games --seed --split --game --device"
TRAINING = "--network --algorithm --env --init --settings"
PLAYING = "--agent --json --network --device"
ON_BOARDS = ("evaluate", "compare", "watch")  # the commands that take the games' options


def build(with_games: bool = True) -> tuple[Parser, dict[str, Parser]]:
    """The parser, and each command's own. Without the games' options, no game is imported."""
    parser = Parser(prog="gridq", description="Deep Q-learning for Sudoku and Minesweeper.")
    parser.add_argument("--version", action="version", version=f"gridq {version('gridq')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, options: str = "", epilog: str = "") -> Callable[..., Any]:
        sub = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        for option in options.split():
            sub.add_argument(option, **OPTIONS[option])
        return sub.add_argument

    # Piped input needs no "-". At a terminal, waiting for input would look like a hang.
    piped = {"nargs": "?", "default": "-"} if sys.stdin and not sys.stdin.isatty() else {}

    add = command("train", "train an agent", TRAINING, SETTINGS)
    add("config", help=CONFIG)
    add("--run", metavar="NAME", help="the run's name; default: the time")
    add("--seed", dest="set.seed", metavar="N", help="seeds everything in the run")
    add("--steps", dest="set.steps", metavar="N", help="updates, or games for the table")
    add("--minutes", dest="set.minutes", metavar="M", help="a time budget in place of --steps")
    add("--episodes", dest="set.episodes", metavar="N", help="a budget in games, likewise")
    add("--resume", action="store_true", help="go on with --run, or with the latest run")
    add("--resume-or-start", action="store_true", help="as --resume, but start the run if need be")

    add = command("evaluate", "play unseen boards and report the win rate", f"{JUDGING} --json")
    add("agent", help=AGENT)
    add("--network", **OPTIONS["--network"])
    add("--as-validated", action="store_true", help="repeat the run's own validation exactly")
    add("--diagnose", action="store_true", help="measure its values and moves against the truth")

    add = command("compare", "play several agents on the same boards", f"{JUDGING} --json --latest")
    about = f"{AGENT}, or a sweep's folder; default: the usual Minesweeper agents"
    add("agents", nargs="*", metavar="AGENT", help=about)
    add(
        "--network",
        action="append",
        metavar="FILE.py:CLASS",
        help="your own network; repeat it for several, in the order of their agents",
    )
    add("--report", metavar="DIR", type=Path, help="write HTML, LaTeX, PDF, CSV and JSON there")
    add("--series", action="store_true", help="also play Minesweeper by board size and density")
    about = "for an agent from a file, on each kind of board; default: 60 for 1,000 games"
    add("--time-limit", metavar="SECONDS", type=float, help=about)

    add = command("solve", "solve Sudoku puzzles", f"{PLAYING} --grid")
    add("puzzles", metavar="FILE|PUZZLE|-", help="a file, a pasted puzzle, or - for stdin", **piped)
    add("--no-search", action="store_true", help="the network alone, with nothing taken back")

    add = command("create", "make Sudoku puzzles with one solution", f"{PLAYING} --grid")
    add("--latest", **OPTIONS["--latest"])
    add("--count", type=whole(1, 100_000), default=1, help="default: 1")
    levels = ("full", "easy", "medium", "hard", "expert")
    add("--difficulty", choices=levels, help="default: medium, or easy on 4x4")
    add("--seed", type=OPTIONS["--seed"]["type"], help="repeats the result; default: a new one")
    add("--sheet", metavar="FILE.html", type=Path, help="write a printable sheet with solutions")

    add = command("hint", "analyse a Minesweeper position", PLAYING)
    add("position", metavar="FILE|-", help="a .mine file or a typed grid, or - for stdin", **piped)
    add("--mines", type=whole(0, 10**6), help="the total, if the file has no header")

    add = command("watch", "watch a game with the agent's values as a heat map")
    add("agent", help=AGENT)
    for option in ("--opening", "--seed", "--game", "--network", "--device"):
        add(option, **OPTIONS[option])
    add("--puzzle", help="a pasted Sudoku, or a file's first; default: an empty board")
    add("--gif", metavar="FILE.gif", type=Path, help="save the game there in place of showing it")
    add("--delay", metavar="MS", type=whole(0, 60_000), default=300, help="per move (default 300)")

    add = command("play", "play both games in a browser, beside the agents' values")
    add("--port", type=whole(0, 65535), default=8765, help="default: 8765; 0 takes any free one")
    add("--no-browser", action="store_true", help="print the address without opening it")
    add("--device", **OPTIONS["--device"])
    add(
        "--network",
        action="append",
        metavar="FILE.py:CLASS",
        help="also list the runs that need this network; repeat it for several",
    )

    add = command("export", "write a network for use without gridq", "--grid --network")
    add("agent", help="a name from 'gridq agents', a checkpoint or a run's folder")
    add("file", type=Path, help="FILE.pt2 for a torch.export program, or FILE.onnx")

    add = command("table", "look inside a Minesweeper Q-table", "--json")
    add("agent", nargs="?", default="minesweeper-tabular", help=f"{AGENT}; default: %(default)s")
    add("--window", metavar="KEY", help="look up one window, such as 0.0.-1.1.1.-1.E.E.-1")
    add("--top", metavar="N", type=whole(1, 10**6), help="windows in each list (default 5)")
    add("--csv", metavar="FILE", type=Path, help="write every window there")

    add = command(
        "sweep",
        "train configs, algorithms and settings, each over several seeds",
        "--env --init --settings",
        "Give each setting its values with commas, as --learning.gamma 0,0.1,0.9.",
    )
    add("configs", nargs="+", metavar="CONFIG", help=CONFIG)
    for part in ("algorithm", "network"):
        about = f"your own {part}; repeat it for several, with 'built-in' for the config's own"
        add(f"--{part}", action="append", metavar="FILE.py:CLASS", help=about)
    add("--seeds", default="0,1,2", help="default: 0,1,2")
    add("--name", default="sweep", help="names its runs and sweeps/CONFIG/NAME/ (default: sweep)")
    add("--jobs", type=whole(1, 256), default=1, help="runs at once (default 1)")
    add("--scheduler", metavar="ADDRESS", help="train on a Dask cluster that shares this folder")

    add = command("agents", "list the agents and the configs")
    add("--all", action="store_true", help="also list those for studies, GPUs and long runs")
    for name in ON_BOARDS if with_games else ():
        _add_game_options(commands.choices[name], name)
    return parser, commands.choices


def _add_game_options(parser: Parser, command: str) -> None:
    """Each stays text, or None if it is not given, until the game that it is for reads it."""
    from gridq.games import all_options  # a user's game may import torch

    add = parser.add_argument_group("which boards").add_argument
    for name, option in all_options().items():
        about = option.about.replace("%", "%%")
        if (command, name) == ("compare", "board"):
            add(option.flag, action="append", help="repeat it; default: 5x5/3, 7x7/5 and beginner")
        elif option.type is bool:
            add(option.flag, action="store_true", default=None, help=about)
        elif (command, name) != ("watch", "puzzles"):  # it plays one, which is --puzzle
            choices = "|".join(map(str, option.choices))
            add(option.flag, metavar=choices or name.upper(), help=about)


def parse(argv: list[str]) -> argparse.Namespace:
    """For train and sweep, `overrides` holds the dotted settings, as text."""
    argv = argv or ["--help"]
    parser, commands = build(with_games=argv[0] in ON_BOARDS)
    if not argv[0].startswith("-") and argv[0] not in commands:
        raise unknown("command", argv[0], commands)
    options = commands[argv[0]]._option_string_actions if argv[0] in commands else None
    overrides: dict[str, str] = {}
    rest: list[str] = []
    words = iter(argv)
    for word in words:
        key, equals, value = word.partition("=")
        if word.startswith("-1.") and rest[-1:] == ["--window"]:  # argparse sees an option in it
            rest.append(f" {word}")
        elif options is None or not key.startswith("--") or key == "--" or key in options:
            rest.append(word)
        elif not key[2:3].isalpha():  # a pasted puzzle with dashes for blanks
            rest.append(f" {word}")
        elif argv[0] not in ("train", "sweep"):
            raise unknown("option", key, options)
        elif equals or not (value := next(words, "--")).startswith("--"):
            overrides[key[2:].replace("-", "_")] = value
        else:
            raise InputError(f"{key} is not an option of {argv[0]}, and as a setting needs a value")
    arguments = parser.parse_args(rest)
    flags = {key[4:]: value for key, value in vars(arguments).items() if key.startswith("set.")}
    arguments.overrides = overrides | {k: v for k, v in flags.items() if v is not None}
    if len({"steps", "minutes", "episodes"} & arguments.overrides.keys()) > 1:
        raise InputError("give --steps, --minutes or --episodes, and not two of them")
    return arguments
