"""What all of our Gymnasium environments share."""

from abc import abstractmethod
from typing import Any

import gymnasium
import numpy as np

from gridq.display.render import to_image, to_text
from gridq.errors import InputError, unknown
from gridq.protocols import Frame

NUMBERED = ("number", "split", "seed")


def whole_number(value: Any, what: str) -> int:
    """An int from any kind of integer. 2.7 is refused, where `int` would make it 2."""
    array = np.asarray(value)
    whole = array.size == 1 and array.dtype.kind in "iuf" and float(array.item()).is_integer()
    if not whole:
        raise InputError(f"{what} must be a whole number, not {value!r:.40}")
    return int(array.item())


class GridEnv(gymnasium.Env):
    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    game: Any

    def __init__(self, render_mode: str | None) -> None:
        if render_mode not in (None, "ansi", "rgb_array"):
            raise unknown("render mode", str(render_mode), ("ansi", "rgb_array"))
        self.render_mode = render_mode

    def reset_options(self, options: dict[str, Any] | None, *own: str) -> dict[str, Any]:
        """Checked. `number` is board k of `gridq evaluate`, which `split` and `seed` go with."""
        given = {key: value for key, value in (options or {}).items() if value is not None}
        for key in given.keys() - {*own, *NUMBERED}:
            raise unknown("reset option", str(key), [*own, *NUMBERED])
        if "number" not in given and given.keys() & {"split", "seed"}:
            raise InputError("the reset options split and seed need a board's number")
        for key in given.keys() & {"number", "seed"}:
            given[key] = whole_number(given[key], f"the {key}")
            if given[key] < 0:
                raise InputError(f"the {key} cannot be negative")
        if given.setdefault("split", "test") not in ("test", "validation"):
            raise unknown("split", str(given["split"]), ("test", "validation"))
        return {"seed": 0} | given

    @abstractmethod
    def action_masks(self) -> np.ndarray:
        """(actions,) booleans: the moves that would be accepted. sb3-contrib uses this name."""

    @abstractmethod
    def frame(self) -> Frame: ...

    def info(self) -> dict[str, Any]:
        mask = self.action_masks().astype(np.int8)
        return {"action_mask": mask, "is_success": self.game.won, "score": self.game.score}

    def render(self) -> Any:
        if self.render_mode == "ansi":
            return to_text(self.frame()).plain
        return np.array(to_image(self.frame())) if self.render_mode else None
