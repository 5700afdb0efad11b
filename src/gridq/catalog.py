"""From what a user calls an agent to the agent."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from gridq import checkpoints
from gridq._support.folders import newest_first
from gridq._support.user_code import names_a_class, user_agent
from gridq.config.recipes import credited, saved_recipe
from gridq.config.stages import stages_of
from gridq.config.stored import find_checkpoint
from gridq.errors import InputError
from gridq.evaluation.adapter import as_player
from gridq.games import all_games, named_agents
from gridq.protocols import Agent, Player
from gridq.settings import Recipe

Source = str | Path | Agent
Networks = str | type | Sequence[str | type] | None


class Loaded(NamedTuple):
    """An agent, where it came from, and its learning curves as [moves, value] pairs."""

    agent: Player
    name: str
    source: str
    history: dict[str, list[list[float]]]
    custom: bool = False  # it has the user's own network
    recipe: Recipe | None = None  # if it was trained, how
    steps: int = 0  # and for how long
    checkpoint: Path | None = None
    runs: tuple["Loaded", ...] = ()  # if it stands for a method of a sweep: one for each seed
    isolated: bool = False  # it plays in a process of its own, and may fail without ending the rest
    init: str | None = None  # the agent whose weights its run started from


def load(
    source: Source, seed: int = 0, network: Networks = None, device: str | None = None
) -> Loaded:
    """A name (always the shipped agent), a checkpoint file, a run's folder (its best),
    `FILE.py:CLASS`, or any object with `act`."""
    return load_all([source], seed, network, device)[0]


def load_all(
    sources: Sequence[Source | Loaded], seed: int, network: Networks, device: str | None = None
) -> list[Loaded]:
    """One `network` serves every agent that needs one. Several go to those agents in order."""
    given = listed(network)
    networks: Iterator[Any] = repeat(given[0]) if len(given) == 1 else iter(given)
    place = None
    if device not in (None, "cpu"):
        from gridq._support.devices import choose_device  # imports torch

        place = choose_device(str(device))
    loaded = [x if isinstance(x, Loaded) else _load(x, seed, networks, place) for x in sources]
    needed = sum(each.custom for each in loaded)
    if given and not needed:
        names = [x.source if isinstance(x, Loaded) else str(x) for x in sources]
        raise InputError(
            f"your network was not trained into {' or '.join(dict.fromkeys(names))}: "
            "give the folder of the run that has it"
        )
    if len(given) > needed:
        raise InputError(f"there are {len(given)} networks, and {needed} of the agents need one")
    return loaded


def listed(network: Networks) -> list[str | type]:
    return list(network) if isinstance(network, list | tuple) else [network] if network else []  # type: ignore[list-item]


def _load(source: Source, seed: int, networks: Iterator[Any], device: Any) -> Loaded:
    if not isinstance(source, str | Path):
        name = getattr(source, "name", type(source).__name__)
        return Loaded(as_player(source, seed), str(name), "your own", {})
    if isinstance(source, str) and names_a_class(source):
        return _load(user_agent(source), seed, networks, device)._replace(source=source)

    game, named = named_agents().get(source if isinstance(source, str) else "", (None, None))
    if game and named and named.make:
        return Loaded(as_player(named.make(seed), game=game.name), str(source), "baseline", {})

    path = find_checkpoint(source)
    saved = checkpoints.load(path)
    recipe = saved_recipe(saved, path)
    custom = recipe.custom_network(next(networks, None)) if recipe.has_custom_network else None
    player = as_player(agent_of(saved, recipe, seed, custom), game=recipe.game_name)
    if device and (network := getattr(player, "network", None)):
        network.to(device)
    name, origin = (str(source), "shipped") if named else (saved["name"], str(source))
    name = credited(name, recipe, custom.__name__ if custom else None)
    steps = saved["progress"]["steps"]
    loaded = Loaded(player, name, origin, saved["history"], bool(custom), recipe, steps, path)
    return loaded._replace(init=saved.get("init"))


def agent_of(saved: dict[str, Any], recipe: Recipe, seed: int, custom: type | None) -> Agent:
    """The agent in a checkpoint, which plays as the stage that it had reached does."""
    if custom:
        from gridq.learning.own_network import check_unchanged  # imports torch

        check_unchanged(recipe, custom, saved)  # type: ignore[arg-type]
    stage = stages_of(recipe)[: saved["progress"]["stage"] + 1][-1]
    return stage.load_agent(saved["weights"], seed, custom)


def latest_or_shipped(name: str, custom: bool = False) -> str:
    """The folder of the user's latest run of `name`, or else the name.

    Runs with the user's own network count only if `custom`, as they need its class. A sweep's
    runs never count: the latest of them is an arbitrary point of its grid.
    """
    for file in newest_first(name, "best.ckpt"):
        if custom or not saved_recipe(checkpoints.load(file), file).has_custom_network:
            return str(file.parent)
    return name


def default_agents(game: str | None) -> list[str]:
    """What `compare` plays when no agent is named."""
    games = [each for each in all_games().values() if each.name == game or not game]
    chosen = next((each for each in games if each.boards), games[0])
    return list(chosen.compared or chosen.agents)
