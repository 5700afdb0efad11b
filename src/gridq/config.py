"""Reading YAML settings, applying dotted overrides and explaining what is wrong with them."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from gridq.errors import InputError, unknown
from gridq.textfiles import read_text

Model = TypeVar("Model", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Safe YAML that refuses a repeated key, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' is set twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.load(read_text(path, 100_000).expandtabs(4), _Loader)
        if not isinstance(settings, dict):
            raise InputError(f"{path} must hold settings, one 'name: value' a line")
        return flatten(settings)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML") from error


def parse_value(value: Any) -> Any:
    """Text from a command line as a number, a boolean or None, where it reads as one."""
    if not isinstance(value, str):
        return value
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            pass
    return {"true": True, "false": False, "null": None}.get(value.lower(), value)


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} -> {"a.b": 1}."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def with_overrides(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """A copy of nested `settings` with dotted `overrides` set. New steps replace old minutes."""
    settings = deepcopy(settings)
    if "steps" in overrides and "minutes" not in overrides:
        settings["minutes"] = None
    for key, value in overrides.items():
        *path, last = key.split(".")
        section = settings
        for name in path:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        section[last] = parse_value(value)  # YAML 1.1 leaves 1e-3 as text
    return settings


def describe(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting of a model, by its dotted name."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from describe(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def validate(model: type[Model], settings: dict[str, Any]) -> Model:
    fields = dict(describe(model))
    for key, value in flatten(settings).items():
        section = any(name.startswith(f"{key}.") for name in fields)
        if key not in fields and not section and not key.startswith("network.options."):
            raise unknown("setting", key, fields)
        if isinstance(value, bool) and key in fields and fields[key].annotation is not bool:
            raise InputError(f"setting {key}: {str(value).lower()} is not a valid value")
    try:
        return model.model_validate(settings)
    except ValidationError as errors:
        first = errors.errors()[0]
        if first["type"] == "value_error":
            raise InputError(str(first["ctx"]["error"])) from errors
        key = ".".join(map(str, first["loc"]))
        got = "" if first["type"] == "missing" else f", not {first['input']!r}"
        raise InputError(f"setting {key}: {first['msg'].lower()}{got}") from errors
