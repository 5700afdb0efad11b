"""From a config's name or file, and a user's overrides, to the checked recipe."""

from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.options import option_defaults
from gridq._support.user_code import user_class
from gridq._support.user_env import registered
from gridq.config.methods import OWN, check_known, recipe_class, settable, unused_in
from gridq.config.parsing import (
    BUDGET,
    describe,
    flatten,
    parse_value,
    read_yaml,
    validate,
    with_overrides,
)
from gridq.config.stages import RUNS_OWN, Kind, stages_of, written_out
from gridq.display.progress import say
from gridq.errors import InputError, unknown
from gridq.games import all_games, named_agents
from gridq.migration import keys as old_keys
from gridq.settings import NeuralRecipe, Recipe


class ConfigFile(NamedTuple):
    name: str
    settings: dict[str, Any]
    shipped: bool
    parent: str | None = None  # the shipped config that it extends
    written: tuple[str, ...] = ()  # the settings that a user's file sets itself
    changed: tuple[str, ...] = ()  # those of them that must have an effect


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
    written = read_yaml(path)
    parent = written.pop("extends", None)
    if parent is None:
        base: dict[str, Any] = {}
    elif str(parent) in shipped:
        base = find_config(parent).settings
    elif not (base := _retired(str(parent))):
        raise unknown("config to extend", str(parent), shipped)
    if not base and "method" not in written:
        return _without_method(path, written, source in shipped)
    written = old_keys.in_a_file(written, base["method"]) if base else written
    settings = chosen_over(base, written)
    if source in shipped:
        return ConfigFile(path.stem, settings, True, parent)
    changed = _changed(base, settings, written)
    return ConfigFile(path.stem, settings, False, parent, tuple(written), changed)


def _retired(name: str) -> dict[str, Any]:
    """The settings of a config that a release shipped, for the files that extend it."""
    file = old_keys.RETIRED / f"{name}.yaml"
    return find_config(file).settings if name.replace("-", "").isalpha() and file.is_file() else {}


def _without_method(path: Path, written: dict[str, Any], shipped: bool) -> ConfigFile:
    """A file that may be from before methods had names. It opens, whatever it has to spare."""
    own = flatten(with_method(written))
    settings = chosen_over({}, own)
    spare = unused_in(make_recipe(settings), _changed({}, settings, own)) if not shipped else ()
    if spare:
        ignored = ", ".join(spare)
        say(f"{path} names no method. It is read as {own['method']}, which ignores {ignored}.")
    return ConfigFile(path.stem, settings, shipped, None, () if shipped else tuple(own))


def with_method(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings that name no method, as those of the method that they describe."""
    from gridq.migration.methods import named  # today's configs have no need of it

    return with_overrides({}, named(flatten(settings), recipe_class))


def chosen_over(settings: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """A config's `settings` under the dotted ones that are `chosen`, which hold in all stages."""
    flat = flatten(settings)
    if chosen.get("method", flat.get("method")) != flat.get("method") and flat:
        kept = {"kind", *settable(recipe_class(flat | chosen))}
        flat = {key: value for key, value in flat.items() if key in kept}
    has_extra = "game.extra_mines" in flat | chosen

    def exact(changes: dict[str, Any]) -> dict[str, Any]:
        """A board that is chosen means just that board."""
        return ({"game.extra_mines": 0} if has_extra and "game.board" in changes else {}) | changes

    if "stages" in chosen:
        stages, total = written_out(chosen["stages"], with_overrides(settings, chosen))
        # A budget beside stages that have their own is the total, which scales them.
        scaled = chosen.keys() & BUDGET and all(x.keys() & BUDGET for x in chosen["stages"])
        chosen = chosen | {"stages": list(map(exact, stages))} | ({} if scaled else total)
    elif stages := flat.get("stages", []):
        # What no stage may change stays there, to be refused.
        held = {key for key in exact(chosen).keys() - BUDGET if not key.startswith(RUNS_OWN)}
        flat["stages"] = [{key: x for key, x in each.items() if key not in held} for each in stages]
    return with_overrides(with_overrides({}, flat), exact(chosen))


def _changed(
    before: dict[str, Any], settings: dict[str, Any], chosen: dict[str, Any]
) -> tuple[str, ...]:
    """The `chosen` keys, with those of its stages, less any that restate what held `before`."""
    usual = {key: field.default for key, field in describe(recipe_class(settings))}
    usual |= flatten(before) if before.get("method") == settings["method"] else {}
    pairs = [*chosen.items()]
    for stage in settings["stages"] if "stages" in chosen else ():
        pairs += [(key, value) for key, value in stage.items() if key not in BUDGET]
    keys = [key for key, value in pairs if parse_value(value) != usual.get(key)]
    return tuple(key for key in keys if key not in OWN)


def make_recipe(settings: dict[str, Any]) -> Recipe:
    settings = settings if "method" in settings else with_method(settings)
    check_known(settings, flatten(settings))
    recipe = validate(recipe_class(settings), settings)
    stages_of(recipe)  # which refuses a stage that cannot be reached
    return recipe


def changed(recipe: Kind, chosen: dict[str, Any]) -> Kind:
    """The recipe with these dotted settings in all its stages."""
    settings = with_overrides(recipe.model_dump(), {"trainer.compile": recipe.trainer.compile})
    return validate(type(recipe), chosen_over(settings, chosen))


def overrides_for(
    method: str,
    settings: dict[str, Any] | None,
    network: str | type | None,
    algorithm: str | type | None,
    env: str | type | None = None,
) -> dict[str, Any]:
    """Dotted settings, with those that say that the user's own classes are in use."""
    if not isinstance(settings, dict | None):
        raise InputError(f"settings are a dict, such as {{'seed': 1}}, not {settings!r:.80}")
    overrides = old_keys.renamed(flatten(settings or {}), method)
    if network is not None:
        overrides["network.name"] = "custom"
    if algorithm is not None:  # only a label: the class must be given again to resume
        name = getattr(algorithm, "__name__", None) or str(algorithm).rpartition(":")[2]
        overrides["learning.algorithm"] = name
    if env is not None:
        overrides["game.env"] = registered(env)
    return overrides


def recipe_for(
    config: ConfigFile,
    settings: dict[str, Any] | None,
    network: str | type | None = None,
    algorithm: str | type | None = None,
    env: str | type | None = None,
) -> tuple[Recipe, dict[str, Any]]:
    """The checked recipe, and the overrides that made it."""
    if env is not None and "game.env" not in settable(recipe_class(config.settings)):
        raise InputError(f"{config.name} has a game of its own: --env is for gym-dqn")
    overrides = overrides_for(config.settings["method"], settings, network, algorithm, env)
    own = network is not None or algorithm is not None
    if own and not issubclass(recipe_class(config.settings), NeuralRecipe):
        raise InputError(f"{config.name} has no network, so it takes no --network or --algorithm")
    merged = chosen_over(config.settings, overrides)
    recipe = make_recipe(merged)
    asked = _changed(config.settings, merged, overrides)
    for key, why in unused_in(recipe, asked + config.changed).items():
        # The command may displace a file's setting, as --network does its sizes.
        if key in asked or unused_in(make_recipe(config.settings), [key]):
            raise InputError(f"{key} would have no effect in {config.name}: {why}")
    return recipe.measured(), overrides


def explained_settings(
    recipe: Recipe, network: str | type | None = None, algorithm: str | type | None = None
) -> list[tuple[str, Any, str]]:
    """The name, value and meaning of each setting that applies, and of the user's options."""
    values = flatten(recipe.model_dump(mode="json"))
    if recipe.stages:
        changed = {key for stage in recipe.stages for key in stage if key not in BUDGET}
        values |= dict.fromkeys(changed, "by stage") | {"stages": len(recipe.stages)}
    if isinstance(recipe, NeuralRecipe):
        defaults: dict[str, Any] = {}
        if network and (custom := recipe.custom_network(network)):
            defaults |= option_defaults(custom, "network.options", recipe.network.options)
        if algorithm:
            kind = user_class(algorithm, "algorithm")
            defaults |= option_defaults(kind, "learning.options", recipe.learning.options, given=2)
        values = defaults | values
    fields = dict(describe(type(recipe)))
    unused = unused_in(recipe, fields)
    return [
        (name, values.get(name), field.description or "")
        for key, field in fields.items()
        if key not in unused
        for name in [name for name in values if name.startswith(f"{key}.")] or [key]
    ]


def credited(config: str, recipe: Recipe, network: str | None) -> str:
    """An agent's name. A user's own classes come first, as the result is theirs."""
    algorithm = recipe.learning.algorithm if isinstance(recipe, NeuralRecipe) else None
    own = " and ".join(filter(None, [algorithm, network]))
    return f"{own} on {config}" if own else config


def saved_recipe(checkpoint: dict[str, Any], path: str | Path) -> Recipe:
    try:
        return make_recipe(checkpoint["config"])
    except InputError as error:
        raise InputError(f"{path} has settings that this gridq cannot use: {error}") from error
