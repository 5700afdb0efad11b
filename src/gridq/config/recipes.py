"""From a config's name or file to its checked settings."""

from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.options import option_defaults
from gridq._support.user_code import user_class
from gridq.config.parsing import describe, flatten, read_yaml, validate, with_overrides
from gridq.errors import InputError, unknown
from gridq.games import all_games, named_agents
from gridq.migration.settings import todays_settings
from gridq.settings import NeuralRecipe, Recipe


class ConfigFile(NamedTuple):
    name: str
    settings: dict[str, Any]
    shipped: bool
    parent: str | None = None  # the shipped config that it extends
    written: tuple[str, ...] = ()  # the settings that a user's file sets itself


def shipped_configs() -> dict[str, Path]:
    folders = dict.fromkeys(game.configs for game in reversed(all_games().values()))  # ours win
    paths = [path for folder in folders for path in folder.rglob("*.yaml")]
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def find_config(source: str | Path) -> ConfigFile:
    """A shipped config by name, or a YAML file. `extends: NAME` starts from a shipped one."""
    if not isinstance(source, str | Path):
        raise InputError(f"a config is a name or a YAML file, not {source!r:.80}")
    source, shipped = str(source), shipped_configs()
    path = shipped.get(source, Path(source))
    if source in named_agents().keys() - shipped.keys():
        raise InputError(f"{source} has nothing to train")
    if path.suffix.lower() not in (".yaml", ".yml") and not path.is_file():
        raise unknown("config", source, shipped)
    written = todays_settings(read_yaml(path))
    parent = written.pop("extends", None)
    if parent is not None and str(parent) not in shipped:
        raise unknown("config to extend", str(parent), shipped)
    base = find_config(parent).settings if parent else {}
    own = () if source in shipped else tuple(flatten(written))
    return ConfigFile(path.stem, chosen_over(base, written), source in shipped, parent, own)


def chosen_over(settings: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """A config's `settings` under a user's. A board that is chosen means just that board."""
    varied = "game.board" in chosen and "game.extra_mines" in flatten(settings)
    return with_overrides(settings, ({"game.extra_mines": 0} if varied else {}) | chosen)


def recipe_class(settings: dict[str, Any]) -> type[Recipe]:
    kinds = {kind: x for game in all_games().values() for kind, x in game.recipes.items()}
    if "kind" not in settings:
        raise InputError(f"a config needs 'extends: NAME', or a 'kind': {', '.join(kinds)}")
    if str(settings["kind"]) not in kinds:
        raise unknown("kind", str(settings["kind"]), kinds)
    return kinds[settings["kind"]]


def make_recipe(settings: dict[str, Any]) -> Recipe:
    return validate(recipe_class(settings), settings)


def overrides_for(
    settings: dict[str, Any] | None, network: str | type | None, algorithm: str | type | None
) -> dict[str, Any]:
    """Dotted settings, with those that say that the user's own classes are in use."""
    if not isinstance(settings, dict | None):
        raise InputError(f"settings are a dict, such as {{'seed': 1}}, not {settings!r:.80}")
    overrides = flatten(settings or {})
    if network is not None:
        overrides["network.name"] = "custom"
    if algorithm is not None:  # only a label: the class must be given again to resume
        name = getattr(algorithm, "__name__", None) or str(algorithm).rpartition(":")[2]
        overrides["learning.algorithm"] = name
    return overrides


def recipe_for(
    config: ConfigFile,
    settings: dict[str, Any] | None,
    network: str | type | None = None,
    algorithm: str | type | None = None,
) -> tuple[Recipe, dict[str, Any]]:
    """The checked recipe, and the overrides that made it."""
    overrides = overrides_for(settings, network, algorithm)
    own = network is not None or algorithm is not None
    if own and not issubclass(recipe_class(config.settings), NeuralRecipe):
        raise InputError(f"{config.name} has no network, so it takes no --network or --algorithm")
    return make_recipe(chosen_over(config.settings, overrides)), overrides


def explained_settings(
    recipe: Recipe, network: str | type | None = None, algorithm: str | type | None = None
) -> list[tuple[str, Any, str]]:
    """Each setting's name, value and meaning, with every option of the user's own classes."""
    values = flatten(recipe.model_dump(mode="json"))
    if isinstance(recipe, NeuralRecipe):
        defaults: dict[str, Any] = {}
        if network and (custom := recipe.custom_network(network)):
            defaults |= option_defaults(custom, "network.options", recipe.network.options)
        if algorithm:
            kind = user_class(algorithm, "algorithm")
            defaults |= option_defaults(kind, "learning.options", recipe.learning.options, given=2)
        values = defaults | values
    return [
        (name, values.get(name), field.description or "")
        for key, field in describe(type(recipe))
        for name in [name for name in values if name.startswith(f"{key}.")] or [key]
    ]


def saved_recipe(checkpoint: dict[str, Any], path: str | Path) -> Recipe:
    try:
        return make_recipe(checkpoint["config"])
    except InputError as error:
        raise InputError(f"{path} has settings that this gridq cannot use: {error}") from error


def idle_notices(
    config: ConfigFile, overrides: dict[str, Any], recipe: Recipe, idle: dict[str, str]
) -> list[str]:
    """A sentence for each setting that the user chose and that `idle` gives a reason for."""
    chosen = list(overrides)
    if not config.shipped:
        before = {key: field.default for key, field in describe(type(recipe))}
        before |= flatten(find_config(config.parent).settings) if config.parent else {}
        now = flatten(recipe.model_dump())
        chosen += [key for key in flatten(config.settings) if now.get(key) != before.get(key)]
    return [
        f"{key} has no effect in {config.name}: {idle[key]}"
        for key in dict.fromkeys(chosen)
        if key in idle
    ]
