"""The attributes of an algorithm, of which version 2 saved more kinds than are saved today."""

from collections.abc import Iterator
from typing import Any

KIND = "__gridq__"
REFERENCES = ("given", "same", "view", "method", "attributes", "object", "device")


class _Reference(Exception):
    """A value that only `__init__` can make again."""


def todays_state(state: dict[str, Any], module: dict[str, Any]) -> dict[str, Any]:
    """One process's algorithm. `module` is the `state_dict` that was saved beside it."""
    # Before `origins` were noted, a reference to a weight was saved as a copy of it.
    weights = [x for x in module.values() if getattr(x, "ndim", 0) and "origins" not in state]
    fields = _fields(state["fields"] | state.get("buffers", {}), "", weights)
    return {"tensors": state["tensors"], "fields": dict(fields)}


def _fields(saved: dict[str, Any], prefix: str, weights: list[Any]) -> Iterator[tuple[str, Any]]:
    """Each by its dotted name. A plain object is filled in attribute by attribute."""
    for name, value in saved.items():
        kind = value.get(KIND) if isinstance(value, dict) else None
        if kind == "attributes":
            if not value["state"].keys() & {"__defaults__", "keywords"}:  # not a function
                yield from _fields(value["state"], f"{prefix}{name}.", weights)
        elif kind == "object":
            yield prefix + name, value | {"state": _plain(value["state"], [])}
        elif kind not in ("given", "device"):
            try:
                plain = saved.get(value["state"], value) if kind == "same" else value
                yield prefix + name, _plain(plain, weights)
            except _Reference:
                yield prefix + name, {KIND: "lost"}


def _plain(value: Any, weights: list[Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_plain(part, weights) for part in value)
    if type(value) is set:
        return {KIND: "set", "state": list(value)}
    if hasattr(value, "equal") and any(x.dtype == value.dtype and x.equal(value) for x in weights):
        raise _Reference
    if not isinstance(value, dict):
        return value
    kind = value.get(KIND)
    if kind in REFERENCES:
        raise _Reference
    parts = {key: _plain(part, weights) for key, part in value.items()}
    if kind == "counter":
        return {KIND: "mapping", "state": list(parts["state"].items()), "types": ["Counter"]}
    if kind == "mapping":
        return parts | {"types": parts["types"] or ["dict"]}
    return {"cpu": True} | parts if kind == "torch" else parts
