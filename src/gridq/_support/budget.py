"""How long training lasts. The schedules follow the share of it that is used."""

from typing import NamedTuple


class Budget(NamedTuple):
    """Limits, of which the first to be reached counts."""

    steps: int | None = None
    seconds: float | None = None
    episodes: int | None = None

    def used(self, steps: int, seconds: float, episodes: int) -> float:
        """From 0 to 1."""
        counts = zip((steps, seconds, episodes), self, strict=True)
        return min(max(count / limit for count, limit in counts if limit), 1.0)
