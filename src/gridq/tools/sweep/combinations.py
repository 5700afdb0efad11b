"""From what a user asks a sweep for, to its variants: each config with each of the classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from inspect import Parameter, signature
from itertools import compress, product
from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.folders import RunFolders
from gridq._support.user_code import names_a_class, user_class
from gridq.config.methods import recipe_class, settable
from gridq.config.parsing import flatten
from gridq.config.recipes import ConfigFile
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.runs.resume import stored_config
from gridq.settings import Network, NeuralRecipe
from gridq.tools.compare.methods import class_name
from gridq.tools.results.sweeps import begun_runs

BUILT_IN = "built-in"
OPTIONS = {"learning.options.": "algorithm", "network.options.": "network"}

Class = str | type | None  # None is the config's own
Own = dict[str, Any]  # any of `network`, `algorithm`, `init` and `env`
Grid = dict[str, list[str]]  # each setting's values


class Variant(NamedTuple):
    source: str
    config: ConfigFile
    own: Own
    label: str  # for its runs' names, where the sweep has several classes


def read_grid(settings: dict[str, Any] | None) -> Grid:
    """Each setting's values as the command line spells them, so that both name their runs alike."""
    if not isinstance(settings, dict | None):
        raise InputError(
            f"settings are a dict, such as {{'steps': [10, 20]}}, not {settings!r:.80}"
        )
    grid = {key: values_of(values) for key, values in flatten(settings or {}).items()}
    for key in grid:
        if not grid[key]:
            raise InputError(f"{key} has no values to sweep")
    return grid


def values_of(values: Any) -> list[str]:
    def text(value: Any) -> str:
        if value is None or isinstance(value, bool):
            return "null" if value is None else str(value).lower()
        return ",".join(map(text, value)) if isinstance(value, list | tuple) else str(value).strip()

    if isinstance(values, str):
        values = values.split(",")
    return list(dict.fromkeys(map(text, values if isinstance(values, Iterable) else [values])))


def variants(
    configs: Sequence[str | Path],
    algorithm: Class | Sequence[Class],
    network: Class | Sequence[Class],
    init: str | Path | None = None,
    sweep: str = "",
    env: Class = None,
) -> list[Variant]:
    def begun(config: str) -> RunFolders | None:
        runs = begun_runs(Path("sweeps", config, sweep)).values()
        return next((RunFolders(config, each[0].name) for each in runs), None)

    found = {str(source): stored_config(source, begun) for source in configs}
    if not found:
        raise InputError("a sweep needs a config")
    name, count = Counter(config.name for config in found.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"two configs are called {name}, and would share their runs: rename one")
    choices = _labelled("algorithm", algorithm), _labelled("network", network)
    neural = [source for source, config in found.items() if _is_neural(config)]
    start: Own = {} if init is None else {"init": str(init)}
    start |= {} if env is None else {"env": env}
    made = []
    for source, config in found.items():
        # A table beside networks is trained as it is. Alone, it will refuse the classes.
        each = list(product(*choices)) if source in neural or not neural else [()]
        for chosen in each:
            own = {part: kind for part, kind, _ in chosen if kind is not None}
            made.append(Variant(source, config, own | start, "".join(x[2] for x in chosen)))
    return made


def _labelled(part: str, given: Class | Sequence[Class]) -> list[tuple[str, Class, str]]:
    """The part, each class for it, and the label of that class's runs."""
    classes = classes_of(given)
    if len(classes) == 1:
        return [(part, classes[0], "")]
    names = [BUILT_IN if kind is None else class_name(kind) for kind in classes]
    names = [
        class_name(kind, with_file=True) if kind and names.count(name) > 1 else name
        for kind, name in zip(classes, names, strict=True)
    ]
    names = [re.sub(r"[^\w.+-]", "_", name) for name in names]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two of the {part}s are called {name}: rename one")
    return [(part, kind, f"{part}={name},") for kind, name in zip(classes, names, strict=True)]


def classes_of(given: Class | Sequence[Class]) -> list[Class]:
    listed = given if isinstance(given, list | tuple) else [given]
    return list(dict.fromkeys(kind for each in listed for kind in _split(each))) or [None]


def _split(given: Any) -> list[Class]:
    """Text may name several, with commas. A comma inside a file's name stays in it."""
    if isinstance(given, type | None):
        return [given]
    if not isinstance(given, str):
        raise InputError(f"give a class, FILE.py:CLASS or '{BUILT_IN}', not {given!r:.60}")
    classes: list[Class] = []
    rest = ""
    for piece in given.split(","):
        rest = f"{rest},{piece}" if rest else piece.strip()
        if rest == BUILT_IN or names_a_class(rest):
            classes.append(None if rest == BUILT_IN else rest.strip())
            rest = ""
    if rest:
        raise InputError(f"'{rest}' names no class: write FILE.py:CLASS, or {BUILT_IN}")
    return classes


def grids_for(variants: list[Variant], grid: Grid) -> list[Grid]:
    """A setting goes to the variants that have it. If none has, it is left in, to be refused."""
    grids: list[Grid] = [{} for _ in variants]
    partial = defaultdict(list)
    for key, values in grid.items():
        has = [_has(each, key) for each in variants] if len(variants) > 1 else [True]
        if not any(has):  # the user's own class gives the best message for a misspelt option
            part = next((part for prefix, part in OPTIONS.items() if key.startswith(prefix)), "")
            owners = [part in each.own for each in variants]
            has = owners if any(owners) else [True] * len(variants)
        elif not all(has):
            partial[_titles(variants, has)].append(key)
        for each, it in zip(grids, has, strict=True):
            each.update({key: values} if it else {})
    for titles, keys in partial.items():
        say(f"For {titles} only: {', '.join(keys)}")
    return grids


def _titles(variants: list[Variant], chosen: list[bool]) -> str:
    """The chosen variants in words. A config's name alone stands for all of its variants."""
    split = {each.source for each, it in zip(variants, chosen, strict=True) if not it}
    titles = [
        f"{each.config.name} ({each.label[:-1]})" if each.source in split else each.config.name
        for each in compress(variants, chosen)
    ]
    return " and ".join(dict.fromkeys(titles))


def _has(variant: Variant, key: str) -> bool:
    for prefix, part in OPTIONS.items():
        if key.startswith(prefix):
            if part not in variant.own:
                return False
            arguments = signature(user_class(variant.own[part], part)).parameters
            takes_any = any(each.kind is Parameter.VAR_KEYWORD for each in arguments.values())
            return takes_any or key.removeprefix(prefix) in arguments
    if "network" in variant.own and key.startswith("network."):
        return key.removeprefix("network.") in Network.model_fields
    return key in settable(recipe_class(variant.config.settings))


def _is_neural(config: ConfigFile) -> bool:
    return issubclass(recipe_class(config.settings), NeuralRecipe)
