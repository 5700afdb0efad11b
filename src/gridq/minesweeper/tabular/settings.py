"""A table's own settings. The defaults are the reference's."""

from typing import Literal

from pydantic import Field

from gridq.minesweeper.rules import LARGEST_REWARD
from gridq.settings import Section


class TableSettings(Section):
    learning_rate: float = Field(default=0.1, gt=0, le=1, description="step of each update")
    gamma: float = Field(default=0.1, ge=0, le=1, description="discount")
    greedy_start: float = Field(
        default=0.1, ge=0, le=1, description="chance of the BEST action: the original's epsilon"
    )
    greedy_increase: float = Field(default=0.01, ge=0, le=1, description="added at each stage")
    greedy_stages: int = Field(default=90, ge=1, description="equal parts of the run")
    symmetries: bool = Field(
        default=False, description="one entry for a window's eight flips and rotations"
    )
    start_value: float = Field(
        default=0.0, ge=-LARGEST_REWARD, le=LARGEST_REWARD, description="of a move not yet tried"
    )
    average: bool = Field(
        default=False, description="a value is the mean of its targets, with no learning rate"
    )
    window: Literal[3, 5] = Field(default=3, description="the side of a window, in cells")
