"""The agents that a request may choose from. A request never names a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from gridq import catalog, checkpoints
from gridq._support.devices import choose_device
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError
from gridq.games import named_agents

MOST_RUNS = 50  # the newest
MOST_LOADED = 12


class Entry(NamedTuple):
    name: str
    game: str
    about: str
    own: bool = False  # one of the user's runs


class Roster:
    def __init__(self, device: str | None) -> None:
        self.device = device and str(choose_device(device))  # a bad one is refused at the start
        self.sources: dict[tuple[str, str], tuple[str, int]] = {}
        self.loading = Lock()
        self.load = lru_cache(MOST_LOADED)(self._load)
        self.refresh()

    def refresh(self) -> list[Entry]:
        """Look again for runs, so that a reload shows a new one, or an old one's new weights."""
        found = {entry: (entry.name, 0) for entry in shipped()}
        runs = {file.parent for file in Path("checkpoints").glob("*/*/last.ckpt")}
        runs |= {file.parent for file in Path("checkpoints").glob("*/*/best.ckpt")}
        written = {run: run.stat().st_mtime_ns for run in runs}
        for run in sorted(runs, key=written.__getitem__, reverse=True)[:MOST_RUNS]:
            if game := game_of(run.absolute(), written[run]):
                entry = Entry(f"{run.parent.name}/{run.name}", game, f"your run in {run}", True)
                found[entry] = (str(run), written[run])
        self.sources = {(entry.game, entry.name): source for entry, source in found.items()}
        return list(found)

    @contextmanager
    def borrow(self, game: str, name: str, seed: int = 0) -> Iterator[Any]:
        """An agent, for one request at a time. Reseeding keeps one tab from swaying another."""
        if (game, name) not in self.sources:
            raise InputError(f"that is not one of the {game.title()} agents; reload the page")
        with self.loading:
            agent, in_use = self.load(*self.sources[game, name])
        with in_use:
            agent.reseed(seed)
            yield agent

    def _load(self, source: str, written: int) -> tuple[Any, Lock]:
        return catalog.load(source, device=self.device).agent, Lock()


def shipped() -> list[Entry]:
    return [
        Entry(name, game.name, named.about)
        for name, (game, named) in named_agents().items()
        if named.make or (game.weights / f"{name}.ckpt").is_file()
    ]


@lru_cache(4 * MOST_RUNS)
def game_of(run: Path, written: int) -> str | None:
    """None for a run that is damaged, or that needs the user's own code."""
    try:
        file = catalog.find_checkpoint(run)
        recipe = saved_recipe(checkpoints.load(file), file)
    except (InputError, OSError):
        return None
    return None if recipe.has_custom_network else recipe.game_name
