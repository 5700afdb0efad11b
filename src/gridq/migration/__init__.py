"""All that knows the files of earlier releases, and turns them into today's form as they open.

`checkpoints.checked` calls `todays_form`, both for `checkpoints.load` and for a Trainer's
`ckpt_path`. Nothing here imports torch.
"""

from typing import Any

from gridq.migration import attributes, layout, runs, settings


def version_of(file: dict[str, Any]) -> Any:
    """Until version 3, the files of a user's own Trainer had ours under a key of their own."""
    ours = file.get("gridq", file)
    return ours.get("version") if isinstance(ours, dict) else None


def todays_form(file: dict[str, Any], version: int) -> dict[str, Any]:
    """A checkpoint of version 1 or 2, with the parts of version 3."""
    file = layout.from_trainers_file(file) if "gridq" in file else dict(file)
    if "optimizer" in file.get("resume", {}):  # a network's run; a table's is unchanged
        file = layout.from_runs_file(layout.from_version_1(file) if version == 1 else file)
    for rank in file.get("resume", {}).get("ranks", []):
        rank["algorithm"] = attributes.todays_state(rank["algorithm"], file["state_dict"])
    return runs.with_origin(settings.with_parts(file))
