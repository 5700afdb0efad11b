"""What the two Gymnasium environments share: masks and rendering."""

from abc import abstractmethod
from typing import Any

import gymnasium
import numpy as np

from gridq.errors import unknown
from gridq.protocols import Frame
from gridq.render import to_image, to_text


class GridEnv(gymnasium.Env):
    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    game: Any

    def __init__(self, render_mode: str | None) -> None:
        if render_mode not in (None, "ansi", "rgb_array"):
            raise unknown("render mode", str(render_mode), ("ansi", "rgb_array"))
        self.render_mode = render_mode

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
