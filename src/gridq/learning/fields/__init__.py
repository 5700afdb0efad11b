"""An algorithm's attributes as plain data, which is all that a checkpoint may hold.

A resume runs `__init__` again and then fills in the saved state. An object that `__init__` made
is filled in place, so that whatever refers to it still does. One that was made later is built
anew if it is of a kind that we can build, and is otherwise refused when it is saved.
"""

from typing import Any

import torch

from gridq.learning.fields.packing import Packer
from gridq.learning.fields.parts import KIND, survey
from gridq.learning.fields.state import Start, restore, saved_state
from gridq.learning.fields.unpacking import Unpacker

__all__ = ["KIND", "Start", "pack", "pack_all", "restore", "saved_state", "unpack"]


def pack_all(attributes: dict[str, Any]) -> dict[str, Any]:
    """Each attribute as plain data, given that `__init__` makes objects like these again."""
    return Packer(attributes, survey(attributes, {}), {}).pack_all()


def pack(value: Any) -> Any:
    return pack_all({"value": value})["value"]


def unpack(saved: Any, fresh: Any, device: torch.device) -> Any:
    """What `pack` was given. `fresh` is the value as `__init__` left it."""
    return Unpacker(survey({"value": fresh}, {}), {}, {}, device).unpack(saved, "value")
