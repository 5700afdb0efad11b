"""The agents that a request may choose from. A request never names a file."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from torch import nn

from gridq import catalog, checkpoints
from gridq._support.devices import choose_device
from gridq._support.user_code import user_class
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError
from gridq.games import named_agents

MOST_RUNS = 50  # the newest
MOST_LOADED = 12
MOST_COPIES = 3  # of one agent, kept for requests that come at once


class Entry(NamedTuple):
    name: str
    game: str
    about: str
    own: bool = False  # one of the user's runs


class Source(NamedTuple):
    place: str  # a shipped name, or a run's folder
    written: int = 0
    network: type | None = None


class Roster:
    """`networks` are the user's classes, each as itself or as `FILE.py:CLASS`."""

    def __init__(self, device: str | None, networks: Sequence[str | type] = ()) -> None:
        # A bad device or class is refused at the start.
        self.device = device and str(choose_device(device))
        self.networks = [user_class(x, "network", nn.Module) for x in dict.fromkeys(networks)]
        self.sources: dict[tuple[str, str], Source] = {}
        self.loading = Lock()
        self.idle = lru_cache(MOST_LOADED)(lambda source: deque[Any](maxlen=MOST_COPIES))
        self.refresh()

    def refresh(self) -> list[Entry]:
        """Look again for runs, so that a reload shows a new one, or an old one's new weights."""
        found = {entry: Source(entry.name) for entry in shipped()}
        for written, run in newest_runs():
            found |= self._entries(run, written)
        self.sources = {(entry.game, entry.name): source for entry, source in found.items()}
        return list(found)

    def _entries(self, run: Path, written: int) -> dict[Entry, Source]:
        name, about = f"{run.parent.name}/{run.name}", f"your run in {run}"
        if game := game_of(run.absolute(), written):
            return {Entry(name, game, about, True): Source(str(run), written)}
        # A run does not record its class. If several fit its weights, only the user knows which.
        fits = {x: game for x in self.networks if (game := game_of(run.absolute(), written, x))}
        entries = {}
        for network, game in fits.items():
            label = f"{name} #{self.networks.index(network) + 1}" if len(fits) > 1 else name
            entry = Entry(label, game, f"{about}, with your network {network.__name__}", True)
            entries[entry] = Source(str(run), written, network)
        return entries

    def unused_networks(self) -> list[type]:
        used = {source.network for source in self.sources.values()}
        return [network for network in self.networks if network not in used]

    @contextmanager
    def borrow(self, game: str, name: str, seed: int = 0) -> Iterator[Any]:
        """An agent that no other request is using, so that none waits for a slow one.

        Reseeding keeps one tab from swaying another.
        """
        if not (source := self.sources.get((game, name))):
            raise InputError(f"that is not one of the {game.title()} agents; reload the page")
        idle = self.idle(source)
        try:
            agent = idle.pop()
        except IndexError:
            with self.loading:
                agent = catalog.load(source.place, 0, source.network, self.device).agent
            if hasattr(agent, "remember_looks"):
                agent.remember_looks()
        if agent.game != game:
            raise InputError("that run has been replaced by one of another game; reload the page")
        agent.reseed(seed)
        try:
            yield agent
        finally:
            idle.append(agent)


def shipped() -> list[Entry]:
    return [
        Entry(name, game.name, named.about)
        for name, (game, named) in named_agents().items()
        if named.make or (game.weights / f"{name}.ckpt").is_file()
    ]


def newest_runs() -> list[tuple[int, Path]]:
    """The user's runs, each with the time at which its checkpoint was written."""
    runs = []
    for run in Path("checkpoints").glob("*/*/"):
        with suppress(InputError, OSError):  # it has none yet, or has just been deleted
            runs.append((catalog.find_checkpoint(run).stat().st_mtime_ns, run))
    return sorted(runs, reverse=True)[:MOST_RUNS]


@lru_cache(16 * MOST_RUNS)
def game_of(run: Path, written: int, network: type | None = None) -> str | None:
    """None for a run that is damaged, or that needs a class of the user's other than `network`."""
    try:
        file = catalog.find_checkpoint(run)
        saved = checkpoints.load(file)
        recipe = saved_recipe(saved, file)
        if recipe.has_custom_network != bool(network):
            return None
        if network:
            catalog.agent_of(saved, recipe, 0, network)
    except (InputError, OSError):
        return None
    return recipe.game_name
