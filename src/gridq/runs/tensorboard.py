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

from gridq.config.parsing import flatten
from gridq.runs.run import Run

LIBRARIES = ("gridq", "torch", "lightning", "torchmetrics", "numpy", "numba", "tensorboard")
# Written again under "scores-GAME", which sorts first, so that TensorBoard opens on them.
SCORES = {
    "train/score": "training score",
    "val/score": "validation score",
    "val/win_rate": "validation win rate",
}
# HParams has these columns, and the settings that the user gave. The text tab has all settings.
HPARAMS = {"seed", "steps", "minutes", "game.board", "game.grid"}
HPARAMS |= {"learning.learning_rate", "learning.gamma", "table.learning_rate", "table.gamma"}


class Journal:
    """Everything is plotted against moves played, so that all agents of a game overlay.

    It writes at once: `SummaryWriter`'s thread would turn a full disk into a traceback or a hang.
    """

    def __init__(self, folder: Path, run: Run) -> None:
        recipe, moves = run.recipe, run.progress.moves
        folder.mkdir(parents=True, exist_ok=True)
        self.game, settings = recipe.game_name, recipe.model_dump()
        text = yaml.safe_dump(settings, sort_keys=False)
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
        shown = {*HPARAMS, *run.overridden}
        columns = {"config": run.name} | {
            key: value
            for key, value in flatten(settings).items()
            if value is not None and any(f"{key}.".startswith(f"{name}.") for name in shown)
        }
        for part in summary.hparams(columns, {"val/win_rate": 0})[1:]:
            self.write(moves, summary=part)

    def write(self, moves: int, **content: Any) -> None:
        event = Event(wall_time=time.time(), step=moves, **content)
        RecordWriter(self.file).write(event.SerializeToString())

    def scalars(self, values: dict[str, float], moves: int) -> None:
        again = {
            f"scores-{self.game}/{SCORES[tag]}": values[tag] for tag in values if tag in SCORES
        }
        for tag, value in (values | again).items():
            self.write(moves, summary=summary.scalar(tag, value))

    def picture(self, image: Image, moves: int) -> None:
        image.save(png := io.BytesIO(), "PNG")  # torch's `summary.image` would copy it as floats
        size = {"width": image.width, "height": image.height, "colorspace": 3}
        value = {"tag": "val/q_values", "image": size | {"encoded_image_string": png.getvalue()}}
        self.write(moves, summary={"value": [value]})

    def close(self) -> None:
        self.file.close()
