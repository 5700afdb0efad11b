"""Settings that name no method. Their parts used to be inferred, so the same rules name it once."""

from collections.abc import Callable
from typing import Any

from gridq.config.methods import methods_of
from gridq.config.parsing import describe
from gridq.migration.keys import RENAMED, Flat
from gridq.migration.parts import sudoku_settings

# Every config of a game had these, and now only some methods do, or none.
SPARE = (
    *("teacher", "learning.target", "learning.win_weight", "play.near_tie", "lessons."),
    *("network.win_value", "network.win_head", "network.adviser_channels", "network.bounded"),
    *("exploration.sure_risk", "exploration.scouts", "exploration.scout_chance"),
    *("values.", "imitation.", "play.focus", "play.outlying_focus", "exploration.from_empty"),
)


def named(flat: Flat, class_of: Callable[[Flat], Any]) -> Flat:
    """With their `method`, and without the settings that it lacks."""
    if flat.get("kind") == "sudoku-selfplay" or flat.keys() & RENAMED.keys():
        flat = sudoku_settings(flat) if "kind" in flat else flat
    methods = methods_of(flat.get("kind"))
    rule = {"minesweeper": _minesweeper, "sudoku": _sudoku}.get(flat["kind"])
    flat = flat | {"method": rule(flat) if rule else next(iter(methods))}
    if flat["method"] == "bounded":  # it took cross-entropy whatever it was told
        flat.pop("learning.loss", None)
    if flat.get("game.start") == "practice":  # games that are cut short were always valued afresh
        flat.pop("learning.stored_values", None)
    own = dict(describe(class_of(flat)))
    return {key: x for key, x in flat.items() if key in own or not key.startswith(SPARE)}


def _minesweeper(flat: Flat) -> str:
    if flat.get("learning.target") == "hindsight":
        return "teacher" if flat.get("teacher") else "hindsight"
    signs = "network.win_value", "exploration.sure_risk", "exploration.scouts"
    return "two_factor" if any(map(flat.get, signs)) else "textbook"


def _sudoku(flat: Flat) -> str:
    if flat.get("learning.target") == "hindsight":
        return "hindsight"
    if flat.get("values.squash"):
        return "bounded" if flat.get("network.bounded") else "squashed"
    signs = "network.fit", "imitation.weight", "imitation.order", *RENAMED.values()
    own = flat.get("game.start") == "own" or any(map(flat.get, signs))
    return "selfplay" if own else "textbook"
