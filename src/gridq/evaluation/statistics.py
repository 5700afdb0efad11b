"""95% intervals: for a win rate, for a paired difference, and for a mean over seeds."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev

import numpy as np

Z = 1.959963984540054
# Student's t at 97.5%, for 1 to 10 degrees of freedom.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


def wilson_interval(wins: int, games: int) -> tuple[float, float]:
    centre = (wins + Z**2 / 2) / (games + Z**2)
    half = Z * sqrt(wins * (games - wins) / games + Z**2 / 4) / (games + Z**2)
    return (centre - half if wins else 0.0, centre + half if wins < games else 1.0)


def paired_difference(first: Sequence[int], second: Sequence[int]) -> tuple[float, float, float]:
    """Win rate of `first` minus `second` on the same boards, then its interval.

    Newcombe's method (1998): the two Wilson intervals, joined by the games' correlation. Unlike
    the normal approximation it stays sound when one side wins nothing or everything.
    """
    a, b = np.array(first, bool), np.array(second, bool)
    games, wins_a, wins_b = len(a), int(a.sum()), int(b.sum())
    spread = sqrt(wins_a * (games - wins_a) * wins_b * (games - wins_b))
    cross = games * int((a & b).sum()) - wins_a * wins_b
    phi = (max(cross - games / 2, 0) if cross > 0 else cross) / spread if spread else 0.0
    rate_a, rate_b = wins_a / games, wins_b / games
    low_a, high_a = wilson_interval(wins_a, games)
    low_b, high_b = wilson_interval(wins_b, games)

    def join(x: float, y: float) -> float:
        return sqrt(max(x * x - 2 * phi * x * y + y * y, 0.0))

    difference = rate_a - rate_b
    below, above = join(rate_a - low_a, high_b - rate_b), join(high_a - rate_a, rate_b - low_b)
    return difference, difference - below, difference + above


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's interval for the mean; None for a single value."""
    freedom = len(values) - 1
    if freedom < 1:
        return None
    # Past the table, the series in 1 / freedom is good to three digits.
    t = _T[freedom - 1] if freedom <= len(_T) else Z + 2.3723 / freedom + 3.1 / freedom**2
    half = t * stdev(values) / sqrt(len(values))
    return fmean(values) - half, fmean(values) + half
