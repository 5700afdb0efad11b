"""A config's `kind` and `method` pick one class of recipe, which says what can be set."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

from gridq.config.parsing import OPTIONS, describe, flatten
from gridq.config.stages import stages_of
from gridq.errors import InputError, unknown
from gridq.games import all_games
from gridq.settings import Recipe

# No user sets these, but a run's record holds them.
OWN = {"kind", "learning.algorithm", "network.name"}


def methods_of(kind: Any) -> Mapping[str, type[Recipe] | str]:
    """By name: each one's class, or where to import it from."""
    kinds = {name: x for game in all_games().values() for name, x in game.recipes.items()}
    if kind is None:
        raise InputError(f"a config needs 'extends: NAME', or a 'kind': {', '.join(kinds)}")
    if str(kind) not in kinds:
        raise unknown("kind", str(kind), kinds)
    found = kinds[kind]
    return found if isinstance(found, Mapping) else {found.model_fields["method"].default: found}


def recipe_class(settings: Mapping[str, Any]) -> type[Recipe]:
    methods = methods_of(settings.get("kind"))
    if (name := str(settings.get("method"))) not in methods:
        raise unknown("method", name, methods)
    found = methods[name]
    return resolve_name(found) if isinstance(found, str) else found


def settable(method: type[Recipe]) -> list[str]:
    """The dotted names of the settings that are not fixed."""
    return [key for key, field in describe(method) if not field.frozen]


def unused_in(recipe: Recipe, keys: Iterable[str]) -> dict[str, str]:
    """Those of the `keys` that make no difference to any stage, each with the reason."""
    fixed = {key for key, field in describe(type(recipe)) if field.frozen}
    stages = [stage.unused() for stage in stages_of(recipe)]
    own = {key: why for key, why in recipe.unused().items() if "." not in key}  # its budget

    def why(key: str) -> str:
        if key in fixed:
            return f"the method {recipe.method} decides it"
        name = next((prefix for prefix in OPTIONS if f"{key}.".startswith(prefix)), key)
        needs = [own.get(key)] if "." not in key else [stage.get(name) for stage in stages]
        return f"it needs {needs[0]}" if all(needs) else ""

    return {key: reason for key in keys if (reason := why(key))}


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """All that decides the run, by dotted names. As a config, they give the same run."""
    flat = flatten(recipe.model_dump(mode="json"))
    unused = unused_in(recipe, flat).keys() - OWN
    return {key: value for key, value in flat.items() if key not in unused}


def check_known(settings: Mapping[str, Any], keys: Iterable[str]) -> None:
    """Refuse a setting that only other methods have, and name them."""
    for key in set(keys) - dict(describe(recipe_class(settings))).keys():
        if key.startswith(OPTIONS):
            continue
        methods = methods_of(settings["kind"])
        having = [x for x in methods if key in settable(recipe_class({**settings, "method": x}))]
        if having:
            raise InputError(
                f"the method {settings['method']} has no setting {key}: "
                f"it belongs to {' and '.join(having)}"
            )
