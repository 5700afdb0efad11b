"""How a game describes itself, and where the descriptions are found.

Everything outside the games' own folders asks a description for the parts that it needs.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gridq.display.progress import say
from gridq.errors import InputError, unknown
from gridq.protocols import GROUP, Agent, Task
from gridq.settings import Recipe

BUILT_IN = ("sudoku", "minesweeper", "envs")  # the folders that have a game.py

# A wheel carries these folders inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
CONFIGS, PRETRAINED = _ROOT / "configs", _ROOT / "checkpoints" / "pretrained"


class Named(NamedTuple):
    """An agent with a name. Without `make`, it is the file `NAME.ckpt` in the game's `weights`."""

    about: str
    make: Callable[..., Agent] | None = None  # `make(seed)`
    minor: bool = False  # `gridq agents` lists it only with --all


@dataclass(frozen=True)
class Option:
    """A choice of boards that a game offers in `evaluate`, `compare` and `watch`.

    It is `--NAME VALUE` on the command line and `NAME=VALUE` in Python. Where the user gives it,
    the game's `task` gets it as a keyword argument.
    """

    name: str  # as in Python: `no_guess` is `--no-guess`
    about: str = ""  # shown by --help
    type: Callable[[str], Any] = str  # makes the value from text; `bool` is a flag without a value
    choices: tuple[Any, ...] = ()  # the values allowed, if there are few

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def read(self, value: Any) -> Any:
        """The checked value. Text is converted, and anything else is the value already."""
        if self.type is bool and value not in (True, False):
            raise InputError(f"{self.name} is True or False, not {value!r:.40}")
        try:
            value = self.type(value) if isinstance(value, str) else value
        except ValueError as error:
            cause = "it takes a whole number" if self.type is int else error
            raise InputError(f"{self.flag} cannot be {value!r:.40}: {cause}") from error
        if self.choices and value not in self.choices:
            raise unknown(self.flag, str(value), map(str, self.choices))
        return value


def _number_or_text(text: str) -> int | float | str:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


# A game may take one of these by its name alone.
OPTIONS = {
    option.name: option
    for option in (
        Option("board", "ROWSxCOLUMNS/MINES, beginner (default), intermediate or expert"),
        Option("first_click", "default: safe", choices=("safe", "zero", "none")),
        Option("no_guess", "boards that start opened, and that logic alone clears", bool),
        Option("grid", "a Sudoku grid, such as 6x6, 16x16 or 9x9/diagonal; default: 9x9"),
        Option("puzzles", "a file of Sudoku puzzles, or 'generated'; default: empty boards"),
        Option("givens", "Sudoku boards that start with this many digits of a random grid", int),
    )
}
# The arguments of the commands themselves, which no option may be named after.
_RESERVED = {"agent", "agents", "as_validated", "command", "delay", "device", "game"}
_RESERVED |= {"games", "gif", "help", "json", "latest", "network", "opening", "overrides"}
_RESERVED |= {"diagnose", "puzzle", "report", "seed", "split", "time_limit"}


@dataclass(frozen=True)
class Game:
    name: str
    # By the `kind` that a config gives: a class, or for each `method`, its "module:Class".
    recipes: Mapping[str, type[Recipe] | Mapping[str, str]]
    task: Callable[..., Task]  # `task(split, seed, games, **options)`; `games` may be None
    options: tuple[Option | str, ...] = ()  # what `task` takes; a name alone will do
    agents: Mapping[str, Named] = field(default_factory=dict)
    configs: Path = CONFIGS  # a folder of YAML files
    weights: Path = PRETRAINED
    compared: tuple[str, ...] = ()  # the agents of a `compare` that names none
    boards: tuple[str, ...] = ()  # the boards of a `compare` that names none
    baseline: str = ""  # `compare` takes differences from an agent of this kind of recipe
    adopt: Callable[[Any], Any] | None = None  # any object with `act` -> the game's own class
    # `recognises(text, name)`: the command that reads this text, if it is one of the game's files
    recognises: Callable[[str, str], str | None] | None = None
    as_trained: tuple[str, ...] = ("grid",)  # options that are a run's own unless they are given

    @property
    def named_options(self) -> dict[str, Option]:
        options = [
            OPTIONS.get(x, Option(x, type=_number_or_text)) if isinstance(x, str) else x
            for x in self.options
        ]
        return {option.name: option for option in options}


def later(name: str) -> Callable[..., Any]:
    """The function or class `module:name`, imported when it is called, as it may need torch."""
    return lambda *arguments, **named: resolve_name(name)(*arguments, **named)


@cache
def all_games() -> dict[str, Game]:
    """Ours, then those that installed packages register."""
    ours = [resolve_name(f"gridq.{name}.game:GAME") for name in BUILT_IN]
    games = {game.name: game for game in ours}
    for point in entry_points(group=GROUP):
        try:
            game = point.load()
            if not isinstance(game, Game):
                raise TypeError(f"{point.value} is not a gridq.games.Game")
            taken = {name for each in games.values() for name in _names(each)} & _names(game)
            taken |= _clashing_options(game, games.values())
            if taken:
                raise ValueError(f"the name {min(taken)} is taken")
            games[game.name] = game
        except Exception as error:  # one broken package must not stop the other games
            say(f"gridq: the game '{point.name}' is left out: {error!r}")
    return games


def find_game(name: str) -> Game:
    if str(name).lower() not in all_games():
        raise unknown("game", str(name), all_games())
    return all_games()[name.lower()]


def installed_game(entry_point: str) -> Game:
    """The game that a package registers under this name, which need not be the game's own."""
    return find_game(entry_points(group=GROUP)[entry_point].load().name)


def named_agents() -> dict[str, tuple[Game, Named]]:
    return {
        name: (game, named) for game in all_games().values() for name, named in game.agents.items()
    }


def _names(game: Game) -> set[str]:
    return {game.name, *game.recipes, *game.agents}


def _clashing_options(game: Game, others: Iterable[Game]) -> set[str]:
    """Games may share an option's name, but it cannot be a flag in one and a value in another."""
    theirs = [*OPTIONS.values(), *(x for each in others for x in each.named_options.values())]
    return {
        name
        for name, option in game.named_options.items()
        if name in _RESERVED
        or any(x.name == name and (x.type is bool) != (option.type is bool) for x in theirs)
    }


def all_options() -> dict[str, Option]:
    """Every game's options, by name. Of several with one name, the first game's stands."""
    games = reversed(all_games().values())
    return OPTIONS | {name: x for game in games for name, x in game.named_options.items()} | OPTIONS
