"""How a game describes itself, and where the descriptions are found.

Everything outside the games' own folders asks a description for the parts that it needs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gridq.display.progress import say
from gridq.errors import unknown
from gridq.protocols import Agent, Task
from gridq.settings import Recipe

GROUP = "gridq.games"
BUILT_IN = ("sudoku", "minesweeper")

# A wheel carries these folders inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
CONFIGS, PRETRAINED = _ROOT / "configs", _ROOT / "checkpoints" / "pretrained"


class Named(NamedTuple):
    """An agent with a name. Without `make`, it is the file `NAME.ckpt` in the game's `weights`."""

    about: str
    make: Callable[..., Agent] | None = None  # `make(seed)`, or with `uses`, `make(agent, seed)`
    uses: str = ""  # the trained agent that it builds on; `NAME:RUN` gives it another


@dataclass(frozen=True)
class Game:
    name: str
    recipes: Mapping[str, type[Recipe]]  # by the `kind` that a config gives
    task: Callable[..., Task]  # `task(split, seed, games, **options)`; `games` may be None
    options: tuple[str, ...] = ()  # those it takes of board, first_click, puzzles and givens
    agents: Mapping[str, Named] = field(default_factory=dict)
    configs: Path = CONFIGS  # a folder of YAML files
    weights: Path = PRETRAINED
    compared: tuple[str, ...] = ()  # the agents of a `compare` that names none
    boards: tuple[str, ...] = ()  # the boards of a `compare` that names none
    baseline: str = ""  # `compare` takes differences from an agent of this kind of recipe
    adopt: Callable[[Any], Any] | None = None  # any object with `act` -> the game's own class
    # `recognises(text, name)`: the command that reads this text, if it is one of the game's files
    recognises: Callable[[str, str], str | None] | None = None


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


def named_agents() -> dict[str, tuple[Game, Named]]:
    return {
        name: (game, named) for game in all_games().values() for name, named in game.agents.items()
    }


def _names(game: Game) -> set[str]:
    return {game.name, *game.recipes, *game.agents}
