"""Settings and replays from before `DQN` had parts.

They name no algorithm: one of five was chosen by other settings, and ignored those that it had no
use for. So each is given the parts, and the values, that it was really trained with.
"""

from typing import Any

from gridq.config.parsing import flatten, with_overrides
from gridq.migration.keys import RENAMED

Flat = dict[str, Any]  # settings by their dotted names

NOTED: Flat = {"learning.stored_values": True, "learning.target_update_interval": 0}
NOTED |= {"learning.double_dqn": False, "learning.tau": 1.0}
NO_FITS = {"play.focus": 0.0, "imitation.weight": 0.0}


def with_parts(file: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint, with today's settings and today's columns in its replays."""
    config = with_overrides({}, todays_settings(flatten(file["config"])))
    resume = file.get("resume", {})
    for rank in resume.get("ranks", []):
        rank["data"] = _todays_data(rank["data"], config["learning"]["gamma"])
    if "overridden" in resume:
        resume["overridden"] = [RENAMED.get(key, key) for key in resume["overridden"]]
    return file | {key: config for key in ("config", "hyper_parameters") if key in file}


def todays_settings(flat: Flat) -> Flat:
    """Those of a checkpoint of version 1 or 2."""
    return flat | _minesweeper(flat) if flat["kind"] == "minesweeper" else sudoku_settings(flat)


def sudoku_settings(flat: Flat) -> Flat:
    flat = {RENAMED.get(key, key): value for key, value in flat.items()}
    if flat.get("game.puzzles"):
        flat["validation.puzzles"] = "generated"
    changes = {"sudoku": _sudoku, "sudoku-selfplay": _self_play}.get(flat["kind"])
    return {"imitation.weight": 2.0} | flat | changes(flat) if changes else flat


def _minesweeper(flat: Flat) -> Flat:
    if not _several_clicks(flat):
        return {}
    changes = dict(NOTED)
    if flat.get("exploration.scouts"):  # it learned from a quarter of what it drew
        changes["learning.batch_size"] = -(-flat["learning.batch_size"] // 4)
    if not flat.get("network.win_value") and flat["network.name"] != "custom":
        changes["learning.gamma"] = 0.0
    return changes


def _several_clicks(flat: Flat) -> bool:
    wanted = ("network.win_value", "exploration.sure_risk", "exploration.scouts")
    return flat["learning.target"] == "rewards" and any(map(flat.get, wanted))


def _self_play(flat: Flat) -> Flat:
    changes: Flat = NOTED | {"kind": "sudoku", "game.start": "own", "learning.backup": "softmax"}
    changes |= {"network.fit": True, "network.bounded": False}
    if flat.get("network.name") == "custom" or not flat.get("play.focus"):
        changes |= {"play.focus": 0.0, "play.outlying_focus": 0.0}
    return changes


def _sudoku(flat: Flat) -> Flat:
    def paid(event: str, usually: int) -> float:
        return flat.get(f"game.rewards.{event}", usually)

    bounded = (
        flat.get("network.bounded")
        and flat.get("network.name") == "conv"
        and flat.get("values.squash")
        and flat.get("game.rules") == "reference"
        and flat.get("learning.target", "rewards") == "rewards"
        and flat.get("learning.gamma", 1) >= 0.9
        and paid("complete", 1) > 0 >= paid("move", -1)
        and max(paid(event, -1) for event in ("out_of_range", "line_clash", "box_clash")) < 0
    )
    if not bounded:
        return NO_FITS | {"network.bounded": False}
    changes = {"learning.stored_values": False, "learning.double_dqn": False}
    return changes | {"network.fit": True, "learning.backup": "softmax"}


def _todays_data(data: dict[str, Any], gamma: float) -> dict[str, Any]:
    """One process's games and replay."""
    games, columns = dict(data["games"]), dict(data["buffer"]["data"])
    lessons = [name for name in ("turns", "won_boards", "won_turns", "wins") if name in games]
    memory = {name: games.pop(name) for name in lessons}
    if "refused" in columns:  # the bounded learner noted no values
        columns.setdefault("value", 0 * columns["reward"])
    if "clicked" in columns and "rewards" in columns:
        paid = columns.pop("rewards")
        columns.pop("news", None)
        columns |= {"safe": columns["clicked"] & (paid == 0), "risk": 0 * paid.half() + 0.5}
        if gamma < 1:
            columns["discount"] = 0 * columns["reward"] + gamma
    return data | {"games": games, "memory": memory, "buffer": data["buffer"] | {"data": columns}}
