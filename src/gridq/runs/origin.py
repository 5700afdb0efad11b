"""What a run is made from beside its settings: the user's code, starting weights and puzzles.

A checkpoint keeps a digest of each, so that runs of different things are never taken for one.
An empty digest means that the part is there, but unknown.
"""

from collections.abc import Iterator
from functools import partial
from os.path import isfile
from pathlib import Path
from typing import Any

from gridq import checkpoints
from gridq._support.digests import class_digest, digest
from gridq._support.user_code import names_a_class, user_class
from gridq.config.parsing import flatten
from gridq.config.recipes import ConfigFile, find_config, shipped_configs
from gridq.config.stored import find_checkpoint
from gridq.settings import Recipe

CLASSES = ("network", "algorithm")
FILES = ("game.puzzles", "validation.puzzles")  # the settings that name a file


def origin_of(
    network: str | type | None = None,
    algorithm: str | type | None = None,
    init: str | Path | None = None,
    env: str | type | None = None,
) -> dict[str, str]:
    """A digest of each one that is given, with the `network_name`."""
    origin: dict[str, str] = {}
    if network is not None:
        kind = user_class(network, "network")
        origin |= {"network": class_digest(kind), "network_name": kind.__name__}
    if algorithm is not None:
        origin["algorithm"] = class_digest(user_class(algorithm, "algorithm"))
    if isinstance(env, type) or (env and names_a_class(env)):
        origin["environment"] = class_digest(user_class(env, "environment"))
    if init is not None:
        origin["init"] = digest(_contents(checkpoints.load(find_checkpoint(init))["weights"]))
    return origin


def shipped_digest(config: ConfigFile) -> str:
    """Of the config of ours that this one is or extends, which an upgrade may change."""
    ours = config.name if config.shipped else config.parent
    known = ours in shipped_configs()
    return digest([repr(find_config(str(ours)).settings).encode()]) if known else "none"


def files_named(recipe: Recipe) -> dict[str, str]:
    settings = flatten(recipe.model_dump())
    return {key: settings[key] for key in FILES if settings.get(key)}


def files_of(recipe: Recipe) -> dict[str, str]:
    """A digest for each setting that names a file."""
    return {key: _file_digest(path) for key, path in files_named(recipe).items()}


def changes(before: dict[str, str], now: dict[str, str]) -> list[str]:
    """The parts in which two origins are known to differ."""
    parts = (*CLASSES, "init", "environment", *FILES)
    pairs = {part: {before.get(part), now.get(part)} for part in parts}
    differing = [part for part, x in pairs.items() if len(x) > 1 and (None in x or "" not in x)]
    # A run that names its release took the digest of a notebook's class in another way.
    return [x for x in differing if not ("release" in before and now.get(x, "")[:7] == "source ")]


def _file_digest(path: str) -> str:
    if not isfile(path):  # a run that has begun has its puzzles in its checkpoint
        return ""
    with open(path, "rb") as file:
        return digest(iter(partial(file.read, 2**20), b""))


def _contents(weights: dict[str, Any]) -> Iterator[bytes]:
    for name, value in sorted(weights.items()):
        yield repr((name, value.tolist() if hasattr(value, "tolist") else value)).encode()
