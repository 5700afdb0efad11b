"""From what a user asks for to the players, their game and their boards."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gridq._support.files import as_text
from gridq.catalog import Loaded, Networks, Source, load_all
from gridq.errors import InputError
from gridq.evaluation.adapter import as_player
from gridq.evaluation.rollout import check_game
from gridq.games import Game, Option, all_games, find_game
from gridq.protocols import Agent, Task
from gridq.seeds import derive_seed

GAMES, MOST_GAMES = 1000, 10**7
MOST_CELLS = 256  # of a Sudoku


class Setup(NamedTuple):
    game: Game
    players: list[Loaded]
    split: str
    seed: int
    opening: int | None

    @property
    def tie_seed(self) -> int:
        return _tie_seed(self.split, self.seed)

    def task(self, games: int | None, options: dict[str, Any]) -> tuple[Task, int]:
        """The task for the game's own `options`, and how many of its boards to play."""
        check_whole("games", games, 1, MOST_GAMES)
        own = self.game.named_options
        for name in _chosen(options) - own.keys():
            takers = [x.name.title() for x in all_games().values() if name in x.named_options]
            cause = f"is for {' and '.join(takers)}" if takers else "is no option of any game"
            plays = self.game.name.title()
            raise InputError(f"{Option(name).flag} {cause}; this agent plays {plays}")
        given = {
            name: option.read(options[name])
            for name, option in own.items()
            if options.get(name) is not None
        }
        for name in self.game.as_trained:
            if name in own and name not in given:
                given |= self.own_option(name)
        task = self.game.task(self.split, self.seed, games, **given)
        size = getattr(task, "size", None)
        return task, min(games or size, size) if size else games or GAMES

    def own_option(self, name: str) -> dict[str, Any]:
        """The option as the user's runs had it. A sweep brings its own options."""
        if any(player.runs for player in self.players):
            return {}
        runs = [x.recipe for x in self.players if x.recipe and x.source != "shipped"]
        values = {recipe.task_options().get(name) for recipe in runs}
        if len(values) > 1:
            kinds = "grids" if name == "grid" else "settings"
            raise InputError(
                f"these runs trained on different {kinds}: choose one with {Option(name).flag}"
            )
        return {name: values.pop()} if any(values) else {}

    def options_used(self) -> dict[str, Any]:
        """What a result needs, beside its board, for someone to repeat it."""
        opening = {} if self.opening is None else {"opening": self.opening}
        return {"split": self.split, "seed": self.seed, **opening}


def set_up(
    agents: Sequence[Source | Loaded],
    options: dict[str, Any],
    game: str | None = None,
    split: str = "test",
    seed: int = 0,
    network: Networks = None,
    device: str | None = None,
    opening: int | None = None,
) -> Setup:
    """Where an agent does not name its game, `game`, the other agents or `options` do."""
    if split not in ("test", "validation"):
        raise InputError(f"the split is test or validation, not {split!r:.40}")
    check_whole("seed", seed, 0, 2**63 - 1)
    check_whole("opening", opening, 0, MOST_CELLS)
    players = list(map(_printable, load_all(agents, _tie_seed(split, seed), network, device)))
    named = game or next((each.agent.game for each in players if each.agent.game), None)
    found = find_game(named) if named else _game_taking(options, players[0].name)
    players = [each._replace(agent=as_player(each.agent, game=found.name)) for each in players]
    for player in players:
        check_game(player.agent, player.name, found.name)
    runs = [run for player in players for run in player.runs or [player] if run.recipe]
    for run in runs:  # so that a result can say if its boards are not unseen
        run.agent.trained_by = run.recipe, _most_games(run)  # type: ignore[attr-defined]
    for run in [*runs, *(player for player in players if player.source == "baseline")]:
        run.agent.remembers = False  # type: ignore[attr-defined]  # it was written for its task
    if opening is not None:
        varied = [run.agent for run in runs if type(getattr(run.agent, "opening", 0.0)) is int]
        if not varied:
            raise InputError("--opening is for Sudoku networks")
        for agent in varied:
            agent.opening = opening  # type: ignore[attr-defined]
    return Setup(found, players, split, seed, opening)


def with_optimum(players: list[Loaded], task: Task) -> list[Loaded]:
    """The players, and last the perfect one if the task has one in reach and they lack it."""
    name = getattr(task, "optimal_agent", "")
    if not name or any(player.name == name for player in players):
        return players
    return [*players, *load_all([name], 0, None)]


def title_of(task: Task, agent: Agent | None = None) -> str:
    """A task's boards as people name them, if it has a `title`, or else as a result does."""
    return str(getattr(task, "title", "") or (task.describe(agent)["board"] if agent else ""))


def _printable(player: Loaded) -> Loaded:
    runs = tuple(map(_printable, player.runs))
    return player._replace(name=as_text(player.name), source=as_text(player.source), runs=runs)


def _most_games(run: Loaded) -> int:
    """That it trained on. Where they were not counted, each took a move at least."""
    if run.recipe and run.recipe.step_is_game:
        return run.steps
    return int(max((curve[-1][0] for curve in run.history.values() if curve), default=0))


def _tie_seed(split: str, seed: int) -> int:
    """On empty Sudoku boards, only the breaking of ties sets one split's games from another's."""
    return seed if split == "test" else derive_seed(split, "ties", seed)


def _chosen(options: dict[str, Any]) -> set[str]:
    """A flag that is off says nothing about the game."""
    return {name for name, value in options.items() if value is not None and value is not False}


def _game_taking(options: dict[str, Any], name: str) -> Game:
    given = _chosen(options)
    takers = [x for x in all_games().values() if given and given <= x.named_options.keys()]
    if len(takers) != 1:
        raise InputError(
            f"{name} does not say which game it plays: add --game, or game= in Python, "
            f"with one of {', '.join(all_games())}"
        )
    return takers[0]


def check_whole(name: str, value: Any, low: int, high: int) -> None:
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if value is not None and not (whole and low <= value <= high):
        raise InputError(f"{name} is a whole number from {low} to {high:,}, not {value!r:.40}")
