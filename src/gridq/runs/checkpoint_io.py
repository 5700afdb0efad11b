"""How a run's Trainer writes and reads `last.ckpt`."""

import warnings
from pathlib import Path
from typing import Any

from lightning.fabric.utilities.apply_func import move_data_to_device
from lightning.pytorch.plugins.io import TorchCheckpointIO

from gridq.checkpoints import is_plain
from gridq.errors import InputError
from gridq.runs.saver import Saver

LAST = "the run's last.ckpt"  # stands for its path, which only the first process knows
NEEDED = ("state_dict", "resume", "optimizer_states")


class RunIO(TorchCheckpointIO):
    """Any other file, such as that of a user's `ModelCheckpoint`, is left to Lightning.

    saved: the checkpoint to resume from, which is checked and migrated already.
    """

    def __init__(self, saver: Saver, saved: dict[str, Any] | None) -> None:
        super().__init__()
        self.saver, self.saved = saver, saved

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if path != LAST:
            return super().save_checkpoint(checkpoint, path, storage_options)
        for parts in (checkpoint["callbacks"], checkpoint):
            for name in [name for name, part in parts.items() if not is_plain(part)]:
                if name in NEEDED:
                    raise InputError(f"cannot save the run, as its {name} is not plain data")
                del parts[name]  # or the file would not open
                warnings.warn(f"{name} is not plain data, so a resume forgets it", stacklevel=2)
        self.saver.save_last(move_data_to_device(checkpoint, "cpu"))

    def load_checkpoint(self, path: Any, *rest: Any, **named: Any) -> dict[str, Any]:
        if not self.saved or Path(path).name != "last.ckpt":
            return super().load_checkpoint(path, *rest, **named)
        contents = dict(self.saved)
        self.saved.clear()  # it holds a second copy of every process's replay
        return contents
