"""Reading YAML settings, applying dotted overrides and explaining what is wrong with them."""

import reprlib
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from gridq._support.textfiles import read_text
from gridq.errors import InputError, unknown

Model = TypeVar("Model", bound=BaseModel)
MOST_CHARACTERS = 100_000
LONGEST_WORD = 200  # of a setting's name, or of a number
BUDGET = ("steps", "minutes", "episodes")
OPTIONS = ("network.options.", "learning.options.")  # the user's own class checks these names


class _Loader(yaml.SafeLoader):
    """Safe YAML without PyYAML's surprises: a repeated key is refused, aliases cannot fill the
    memory, and numbers read as on the command line (YAML 1.1 makes 8 of 010, and 90 of 1:30)."""

    def construct_document(self, node: yaml.Node) -> Any:
        waiting, size = [node], 0
        while waiting:  # an alias is met again at each use, as it would be when settings are copied
            part = waiting.pop()
            size += len(part.value)
            if size > MOST_CHARACTERS:
                problem = f"with aliases written out, this is over {MOST_CHARACTERS:,} characters"
                raise yaml.MarkedYAMLError(None, None, problem, part.start_mark)
            if isinstance(part, yaml.SequenceNode):
                waiting += part.value
            elif isinstance(part, yaml.MappingNode):
                waiting += [half for pair in part.value for half in pair]
        return super().construct_document(node)

    def construct_number(self, node: yaml.ScalarNode) -> Any:
        text = str(self.construct_scalar(node))
        if text.lstrip("+-").startswith(("0x", "0b")) and len(text) <= LONGEST_WORD:
            return self.construct_yaml_int(node)
        if text.lower().endswith((".inf", ".nan")):
            return self.construct_yaml_float(node)
        return parse_value(text)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' is set twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("int", "float", "timestamp"):  # no setting is a date, so one stays text
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_number)


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MOST_CHARACTERS).expandtabs(4)
    try:
        settings = yaml.load(text, _Loader)
        if isinstance(settings, dict):
            return flatten(settings)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}") from error
    # PyYAML lets Python's own errors through, as for `!!bool maybe` or "\UFFFFFFFF".
    except (
        yaml.YAMLError,
        RecursionError,
        LookupError,
        OverflowError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is not valid YAML") from error
    raise InputError(f"{path} must hold settings, one 'name: value' a line")


def parse_value(value: Any) -> Any:
    """Text from a command line as a number, a boolean or None, where it reads as one."""
    if not isinstance(value, str) or len(value) > LONGEST_WORD:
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
    """A copy of nested `settings` with dotted `overrides` set. A new budget replaces the old."""
    settings = deepcopy(settings)
    if any(overrides.get(key) for key in BUDGET):
        settings |= {"minutes": None, "episodes": None}
    for key, value in overrides.items():
        if len(key) > LONGEST_WORD:
            raise InputError(f"unknown setting {reprlib.repr(key)}")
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
        if key not in fields and not section and not key.startswith(OPTIONS):
            raise unknown("setting", key, fields)
        if isinstance(value, bool) and key in fields and fields[key].annotation is not bool:
            raise InputError(f"setting {key}: {str(value).lower()} is not a valid value")
        if isinstance(value, int) and abs(value) > 10**LONGEST_WORD:  # too long even to print
            raise InputError(f"setting {key}: the number is too large")
    try:
        return model.model_validate(settings)
    except ValidationError as errors:
        first = errors.errors()[0]
        if first["type"] == "value_error":
            raise InputError(str(first["ctx"]["error"])) from errors
        key = ".".join(map(str, first["loc"]))
        got = "" if first["type"] == "missing" else f", not {reprlib.repr(first['input'])}"
        raise InputError(f"setting {key}: {first['msg'].lower()}{got}") from errors
