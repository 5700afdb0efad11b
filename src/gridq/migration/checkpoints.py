"""A checkpoint of an earlier format version, brought up to date one version at a time."""

from typing import Any

from gridq.migration import attributes, layout, parts

File = dict[str, Any]
UNCOUNTED = -(2**50)  # games; the sum over processes stays below 0 however many more are played


def todays_form(file: File, version: int) -> File:
    """Its settings still name no method: `migration.methods` adds that when they are read."""
    return _from_version_3(_from_version_2(file, version) if version < 3 else dict(file))


def _from_version_2(file: File, version: int) -> File:
    file = layout.from_trainers_file(file) if "gridq" in file else dict(file)
    if "optimizer" in file.get("resume", {}):  # a network's run; a table's is unchanged
        file = layout.from_runs_file(layout.from_version_1(file) if version == 1 else file)
    for rank in file.get("resume", {}).get("ranks", []):
        rank["algorithm"] = attributes.todays_state(rank["algorithm"], file["state_dict"])
    return _with_origin(parts.with_parts(file))


def _with_origin(file: File) -> File:
    """With an empty digest for each thing that the run has and took none of."""
    config = file["config"]
    has = {
        "network": config.get("network", {}).get("name") == "custom",
        "algorithm": config.get("learning", {}).get("algorithm"),
        "init": file.get("init"),
        "game.puzzles": config.get("game", {}).get("puzzles"),
    }
    return file | {"origin": {part: "" for part in has if has[part]} | file.get("origin", {})}


def _from_version_3(file: File) -> File:
    """It had no stages, counted only a table's games, and held its weights twice."""
    progress, config = file["progress"], file["config"]
    episodes = progress["steps"] if config["kind"] == "minesweeper-table" else UNCOUNTED
    file["progress"] = progress | {"episodes": episodes, "validated_episodes": 0, "stage": 0}
    averaged = progress["steps"] and config.get("learning", {}).get("average")
    file["played"] = "average" if averaged else "network"
    for rank in file.get("resume", {}).get("ranks", []):
        data, fields = rank["data"], rank["algorithm"]["fields"]
        data["episodes"] = 0 * data["moves"] + UNCOUNTED
        if config["kind"] == "sudoku":  # room for the overwrites
            sums = data["finished"]["sums"]
            data["finished"] = data["finished"] | {"sums": sums.new_tensor([*sums.tolist(), 0])}
        for name in ("_accumulating", "_begun"):
            fields.pop(name, None)
    return file
