"""What an earlier release's run did not record of its origin."""

from typing import Any


def with_origin(contents: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's parts, with an empty digest for each thing that it has and took none of."""
    config = contents["config"]
    has = {
        "network": _setting(config, "network", "name") == "custom",
        "algorithm": _setting(config, "learning", "algorithm"),
        "init": contents.get("init"),
        "game.puzzles": _setting(config, "game", "puzzles"),
    }
    unknown = {part: "" for part in has if has[part]}
    return contents | {"origin": unknown | contents.get("origin", {})}


def _setting(config: dict[str, Any], section: str, name: str) -> Any:
    return config[section].get(name) if isinstance(config.get(section), dict) else None
