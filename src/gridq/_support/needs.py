"""Settings that matter only beside others, so that a user can be told when one has no effect."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from pydantic import BaseModel


class Needs(NamedTuple):
    """Marks a setting or a section, as `Annotated[float, Needs("replay.prioritized")]`.

    A condition is "KEY" for one that is on, "no KEY", "KEY VALUE" or "KEY not VALUE".
    """

    condition: str
    unless: str = ""  # another, which will do as well


def unmet_needs(recipe: BaseModel) -> dict[str, str]:
    """Each setting that lacks what it needs, with that in words."""
    return {
        key: f"it needs {need.condition}"
        for key, needs in _marks(type(recipe))
        for need in needs
        if not any(_holds(recipe, each) for each in need if each)
    }


def _marks(
    model: type[BaseModel], prefix: str = "", above: tuple[Needs, ...] = ()
) -> Iterator[tuple[str, tuple[Needs, ...]]]:
    for name, field in model.model_fields.items():
        needs = (*(mark for mark in field.metadata if isinstance(mark, Needs)), *above)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _marks(field.annotation, f"{prefix}{name}.", needs)
        else:
            yield prefix + name, needs


def _holds(recipe: BaseModel, condition: str) -> bool:
    def value(key: str) -> Any:
        return reduce(lambda section, name: getattr(section, name, None), key.split("."), recipe)  # type: ignore[arg-type, return-value]

    match condition.split():
        case ["no", key]:
            return not value(key)
        case [key, "not", other]:
            return bool(value(key) != other)
        case [key, wanted]:
            return bool(value(key) == wanted)
    return bool(value(condition))
