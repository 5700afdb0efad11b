"""What a run writes to its log folder: TensorBoard events, its config and library versions."""

import io
import os
import platform
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from PIL.Image import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from gridq.config.methods import settings_of
from gridq.config.parsing import BUDGET, with_overrides
from gridq.config.stages import stages_of, trained_on
from gridq.runs.run import Run
from gridq.settings import PlainRecipe, Recipe

LIBRARIES = ("gridq", "torch", "lightning", "torchmetrics", "numpy", "numba", "tensorboard")
# These are written again under "scores-GAME", which sorts first, so that TensorBoard opens on them.
# Each title names its boards and rules, so only runs that can be compared share a chart.
LEADING: tuple[str, ...] = (
    "val/cells_filled",
    "val/win_rate",
    "val-own/win_rate",
    "val/score",
    "val-own/score",
)
LEADING += ("train/cells_filled", "train/score")


class EventFile:
    """Everything is plotted against moves played, so that all agents of a game overlay.

    It writes at once: `SummaryWriter`'s thread would turn a full disk into a traceback or a hang.
    """

    def __init__(self, folder: Path, run: Run) -> None:
        recipe, moves = run.recipe, run.progress.moves
        folder.mkdir(parents=True, exist_ok=True)
        self.charts = [_charts(recipe, stage) for stage in stages_of(recipe)]
        text = yaml.safe_dump(with_overrides({}, settings_of(recipe)), sort_keys=False)
        versions = {"python": platform.python_version()} | {x: version(x) for x in LIBRARIES}
        (folder / "config.yaml").write_text(text, encoding="utf-8")
        (folder / "versions.yaml").write_text(yaml.safe_dump(versions), encoding="utf-8")

        # TensorBoard reads event files in name order, and a name starts with the second.
        stamps = [file.name.split(".")[3] for file in folder.glob("events.out.tfevents.*")]
        second = max([int(time.time()), *(int(x) + 1 for x in stamps if x.isdecimal())])
        self.file = (folder / f"events.out.tfevents.{second}.{os.getpid()}").open("wb", 0)
        self.write(0, file_version="brain.Event:2")
        # Points from the checkpoint on will be written again, so their first copies must go.
        # TensorBoard's Python loader skips the first such mark in a run.
        for _ in range(2):
            self.write(moves, session_log=SessionLog(status=SessionLog.START))
        self.write(moves, summary=summary.text("settings", f"```\n{text}```"))
        # Without the experiment summary, which comes first, HParams lists every run's columns.
        for part in summary.hparams(_columns(run), {"val/win_rate": 0})[1:]:
            self.write(moves, summary=part)

    def write(self, moves: int, **content: Any) -> None:
        event = Event(wall_time=time.time(), step=moves, **content)
        RecordWriter(self.file).write(event.SerializeToString())

    def scalars(self, values: dict[str, float], moves: int, stage: int = 0) -> None:
        again = {chart: values[tag] for tag, chart in self.charts[stage].items() if tag in values}
        for tag, value in (values | again).items():
            self.write(moves, summary=summary.scalar(tag, value))

    def picture(self, image: Image, moves: int) -> None:
        image.save(png := io.BytesIO(), "PNG")  # torch's `summary.image` would copy it as floats
        size = {"width": image.width, "height": image.height, "colorspace": 3}
        value = {"tag": "val/q_values", "image": size | {"encoded_image_string": png.getvalue()}}
        self.write(moves, summary={"value": [value]})

    def close(self) -> None:
        self.file.close()


def _charts(recipe: Recipe, stage: Recipe) -> dict[str, str]:
    """For each tag that is written again, its chart's title."""
    boards = {"val": recipe.boards(), "train": stage.training_boards()}
    if isinstance(stage, PlainRecipe) and (own := stage.on_own_boards()):
        boards["val-own"] = own.boards()
    titles = {}
    for place, tag in enumerate(LEADING, start=1):
        group, figure = tag.split("/")
        # A chart hides what comes before the last real slash of its title.
        where = boards.get(group, "").replace("/", "\N{DIVISION SLASH}")
        what = "training " * (group == "train") + figure.replace("_", " ")
        titles[tag] = f"scores-{recipe.game_name}/{place} {what} on {where}"
    return titles


def _columns(run: Run) -> dict[str, Any]:
    """Of HParams. Parallel Coordinates draws only the runs that have a value in every column."""
    recipe, settings = run.recipe, settings_of(run.recipe)
    section = "table" if isinstance(recipe, PlainRecipe) else "learning"
    learning = stages_of(recipe)[0].model_dump().get(section, {})
    unit, size = next((key, settings[key]) for key in BUDGET if settings.get(key))
    unit = {"steps": "games" if recipe.step_is_game else "updates", "episodes": "games"}.get(
        unit, unit
    )
    shown = {"seed", *BUDGET, f"{section}.gamma", f"{section}.learning_rate"}
    changes = [f"{key} {x}" for key, x in settings.items() if key in {*run.overridden} - shown]
    return {
        "config": run.name,
        "seed": recipe.seed,
        "budget": f"{size:,} {unit}",
        "trained on": trained_on(recipe) + f", from {run.init}" * bool(run.init),
        "validated on": recipe.boards(),
        "discount": learning.get("gamma", 1.0),
        "learning rate": learning.get("learning_rate", 0.0),
        "other changes": ", ".join(changes) or "none",
    }
