"""What a run writes to its log folder: TensorBoard events, its config and library versions."""

import platform
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import yaml
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from gridq.config import flatten
from gridq.protocols import Frame
from gridq.render import to_image
from gridq.settings import Recipe

LIBRARIES = ("gridq", "torch", "lightning", "torchmetrics", "numpy", "numba", "tensorboard")


class Journal:
    """Everything is plotted against moves played, so that all agents of a game overlay."""

    def __init__(self, folder: Path, recipe: Recipe, resumed_at: int | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        settings = recipe.model_dump()
        text = yaml.safe_dump(settings, sort_keys=False)
        versions = {"python": platform.python_version()} | {x: version(x) for x in LIBRARIES}
        (folder / "config.yaml").write_text(text, encoding="utf-8")
        (folder / "versions.yaml").write_text(yaml.safe_dump(versions), encoding="utf-8")

        # TensorBoard reads event files in name order, and a name starts with the second.
        if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
            time.sleep(1.01 - time.time() % 1)
        # Points from the checkpoint on will be written again, so their first copies must go.
        self.writer = SummaryWriter(str(folder), purge_step=resumed_at, flush_secs=5)
        self.writer.add_text("settings", f"```\n{text}```", resumed_at or 0)
        # `add_hparams` would open a second run folder for these.
        flat = {key: value for key, value in flatten(settings).items() if value is not None}
        assert self.writer.file_writer is not None
        for summary in hparams(flat, {"val/win_rate": 0, "val/score": 0}):
            self.writer.file_writer.add_summary(summary, resumed_at or 0)

    def scalars(self, values: dict[str, float], moves: int) -> None:
        for tag, value in values.items():
            self.writer.add_scalar(tag, value, moves)

    def picture(self, frame: Frame, moves: int) -> None:
        self.writer.add_image("val/q_values", np.array(to_image(frame)), moves, dataformats="HWC")

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()
