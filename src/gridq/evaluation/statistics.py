"""95% intervals: over the games that an agent plays, and over the runs of a method."""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959963984540054
RESAMPLES = 10_000

Interval = tuple[float, float]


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


def mean_interval(values: ArrayLike) -> Interval | None:
    """Student's interval for the mean; None for a single value."""
    from scipy.special import stdtrit  # SciPy is slow to import

    sample = np.asarray(values, float)
    if len(sample) < 2:
        return None
    half = stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / sqrt(len(sample))
    return float(sample.mean() - half), float(sample.mean() + half)


# The measures of Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of the Statistical
# Precipice", on one task. A method is a sequence of figures, one for each of its runs.


class Estimate(NamedTuple):
    value: float
    interval: Interval | None  # None if there is only one run, and so nothing to resample


def mean(runs: Sequence[float]) -> Estimate:
    return _bootstrap(lambda x: x.mean(axis=-1), runs)


def interquartile_mean(runs: Sequence[float]) -> Estimate:
    """The mean of the middle half of the runs, which a few failed or lucky ones do not sway."""
    from scipy.stats import trim_mean

    return _bootstrap(lambda x: trim_mean(x, 0.25, axis=-1), runs)


def difference_of_means(first: Sequence[float], second: Sequence[float]) -> Estimate:
    return _bootstrap(lambda x, y: x.mean(axis=-1) - y.mean(axis=-1), first, second)


def probability_of_improvement(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The chance that a run of `first` beats a run of `second`. A tie counts a half."""

    def chance(x: np.ndarray, y: np.ndarray) -> Any:
        return (np.sign(x[..., :, None] - y[..., None, :]).mean(axis=(-2, -1)) + 1) / 2

    return _bootstrap(chance, first, second)


def _bootstrap(statistic: Callable[..., Any], *methods: Sequence[float]) -> Estimate:
    """A percentile interval, from redrawing each method's runs with replacement.

    `statistic` takes a (..., runs) array for each method, and returns (...).
    """
    from scipy.stats import bootstrap

    value = float(statistic(*map(np.array, methods)))
    if all(len(runs) == 1 for runs in methods):
        return Estimate(value, None)
    low, high = bootstrap(
        # SciPy wants two figures at least, and two copies of a single run redraw as it would.
        [[*runs] * 2 if len(runs) == 1 else runs for runs in methods],
        lambda *samples, axis: statistic(*samples),
        n_resamples=RESAMPLES,
        batch=200,
        method="percentile",
        rng=np.random.default_rng(0),  # the same figures always get the same interval
    ).confidence_interval
    return Estimate(value, (float(low), float(high)))
