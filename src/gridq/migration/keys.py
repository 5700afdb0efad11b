"""Settings that a release showed under other names, as users still write them over our configs."""

from pathlib import Path
from typing import Any

Flat = dict[str, Any]  # settings by their dotted names

RETIRED = Path(__file__).with_name("retired")  # whole configs, which users' files may extend
RENAMED = {"network.focus": "play.focus", "network.outlying_focus": "play.outlying_focus"}
# What chose a method before methods had names: the key, and each value's method.
SWITCHES = {
    "teacher": {"true": "teacher", "false": "hindsight"},
    "network.bounded": {"true": "bounded", "false": "squashed"},
}


def renamed(chosen: Flat, method: str) -> Flat:
    """Settings that are `chosen` over a config with this `method`."""
    chosen = {RENAMED.get(key, key): value for key, value in chosen.items()}
    for key, methods in SWITCHES.items():
        if method in methods.values() and (wanted := methods.get(str(chosen.get(key)).lower())):
            chosen = {name: x for name, x in chosen.items() if name != key} | {"method": wanted}
    return chosen


def in_a_file(written: Flat, method: str) -> Flat:
    """As `renamed`, less what only restates the release's form of the config that it extends."""
    written = renamed(written, method)
    target = "hindsight" if method in ("hindsight", "teacher") else "rewards"
    restated = {"learning.target": target, "teacher": False, "network.bounded": False}
    restated |= {"learning.loss": "huber"} if written.get("method", method) == "bounded" else {}
    dropped = {key for key, value in restated.items() if written.get(key) == value}
    return {key: x for key, x in written.items() if key not in {*dropped, "play.near_tie"}}
