"""The reference table's own settings."""

from pydantic import Field

from gridq.settings import Section


class TableSettings(Section):
    learning_rate: float = Field(default=0.1, gt=0, le=1, description="step of each update")
    gamma: float = Field(default=0.1, ge=0, le=1, description="discount")
    greedy_start: float = Field(
        default=0.1, ge=0, le=1, description="chance of the BEST action: the original's epsilon"
    )
    greedy_increase: float = Field(default=0.01, ge=0, le=1, description="added at each stage")
    greedy_stages: int = Field(default=90, ge=1, description="equal parts of the run")
