"""How long training lasts. The schedules follow the share of it that is used."""

from typing import NamedTuple


class Budget(NamedTuple):
    """Limits, of which the first to be reached counts."""

    steps: int | None = None
    seconds: float | None = None

    def used(self, steps: int, seconds: float) -> float:
        """From 0 to 1."""
        by_steps = steps / self.steps if self.steps else 0.0
        by_time = seconds / self.seconds if self.seconds else 0.0
        return min(max(by_steps, by_time), 1.0)
