"""95% intervals: over the games that an agent plays, and over the runs of a method.

The tests count how often each holds the truth. Where none would hold it, the interval is None.
"""

from collections.abc import Sequence
from math import comb, hypot, inf, sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959963984540054
FEWEST_GAMES = 100  # for a score's interval: fewer may miss the rare games that move the mean
FEWEST_RUNS = 4  # for an interquartile mean: of fewer it leaves none out, and is the mean

Interval = tuple[float, float]


def wilson_interval(wins: float, games: int) -> Interval:
    """Wilson's interval for a win rate. After only a few wins or losses it can hold the truth as
    seldom as 84% of the time, so it is never let be narrower than the exact 93% interval."""
    from scipy.special import betaincinv  # SciPy is slow to import

    losses = games - wins
    centre = (wins + Z**2 / 2) / (games + Z**2)
    half = Z * sqrt(wins * losses / games + Z**2 / 4) / (games + Z**2)
    return (
        min(centre - half, float(betaincinv(wins, losses + 1, 0.035))) if wins else 0.0,
        max(centre + half, float(betaincinv(wins + 1, losses, 0.965))) if losses else 1.0,
    )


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


def score_interval(scores: ArrayLike) -> Interval | None:
    """For the mean over games: Student's interval, stretched on the side of the longer tail by
    Johnson's (1978) term for skew. None for too few games, or if all have the same score."""
    sample = np.asarray(scores, float)
    if len(sample) < FEWEST_GAMES or not np.ptp(sample):
        return None
    centre, t = float(sample.mean()), _t(len(sample))
    error = float(sample.std(ddof=1)) / sqrt(len(sample))
    skew = float((((sample - centre) / sample.std()) ** 3).mean())
    stretch = skew * (2 * t * t + 1) / (6 * sqrt(len(sample)))
    return centre - (t - min(stretch, 0)) * error, centre + (t + max(stretch, 0)) * error


def mean_interval(values: ArrayLike) -> Interval | None:
    """Student's interval for the mean over runs; None for a single value."""
    sample = np.asarray(values, float)
    if len(sample) < 2:
        return None
    return float(sample.mean() - _margin(sample)), float(sample.mean() + _margin(sample))


def _t(count: int, risk: float = 0.05) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - risk / 2))


def _margin(runs: np.ndarray, risk: float = 0.05) -> float:
    """Half the width of Student's interval; 0 if the runs show no spread."""
    count = len(runs)
    return _t(count, risk) * float(runs.std(ddof=1)) / sqrt(count) if np.ptp(runs) else 0.0


def is_clearly_ahead(first: np.ndarray, second: np.ndarray, rivals: int) -> bool:
    """Whether neither the boards' luck nor the seeds' explains a lead. Each side is (runs, games).

    The 5% risk is shared among all pairs of the `rivals`, since any of them might have come first.
    """
    risk = 0.05 / comb(rivals, 2)
    z = NormalDist().inv_cdf(1 - risk / 2)
    gaps = first.mean(axis=0) - second.mean(axis=0)
    # For wins this is McNemar's test, with its correction for continuity.
    beyond_boards = gaps.sum() - abs(gaps).max() > z * sqrt(gaps @ gaps)
    margin = hypot(_margin(first.mean(axis=1), risk), _margin(second.mean(axis=1), risk))
    return bool(beyond_boards and gaps.mean() > margin)


# The measures of Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of the Statistical
# Precipice", on one task. A method is a sequence of figures, one for each of its runs. Their
# bootstrap is too narrow for the few runs of one task, so the intervals are classical ones.


class Estimate(NamedTuple):
    value: float | None  # None if there are too few runs
    interval: Interval | None  # None if the runs show no spread, as a single one never does


def as_figures(
    key: str, estimate: Estimate, low: float = -inf, high: float = inf
) -> dict[str, Any]:
    """Under the keys that a result has, with the interval cut to what is possible."""
    value, interval = estimate
    return {key: value, f"{key}_ci": interval and [max(interval[0], low), min(interval[1], high)]}


def _around(value: float, margin: float) -> Estimate:
    return Estimate(value, (value - margin, value + margin) if margin else None)


def mean(runs: Sequence[float]) -> Estimate:
    return _around(fmean(runs), _margin(np.array(runs))) if runs else Estimate(None, None)


def interquartile_mean(runs: Sequence[float]) -> Estimate:
    """The mean of the middle half of the runs, which a few failed or lucky ones do not sway.

    Its margin is Dixon and Tukey's (1968), with the outer runs moved in to the middle's ends.
    """
    if (count := len(runs)) < FEWEST_RUNS:
        return Estimate(None, None)
    middle = sorted(runs)[count // 4 : count - count // 4]
    if middle[0] == middle[-1]:
        return Estimate(middle[0], None)
    error = float(np.clip(runs, middle[0], middle[-1]).std(ddof=1)) / sqrt(count)
    return _around(fmean(middle), _t(len(middle)) * error * (count - 1) / (len(middle) - 1))


def difference_of_means(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Banerjee's interval (1961). Welch's is too narrow when one side has only two runs."""
    margin = hypot(_margin(np.array(first)), _margin(np.array(second)))
    return _around(fmean(first) - fmean(second), margin)


def probability_of_improvement(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The chance that a run of `first` beats a run of `second`. A tie counts a half.

    It varies no more than a win rate does over as many games as the smaller side has runs, so it
    takes that win rate's interval. A side with one figure counts as exact.
    """
    chance = float(np.sign(np.subtract.outer(first, second)).mean() + 1) / 2
    count = min((len(runs) for runs in (first, second) if len(runs) > 1), default=0)
    return Estimate(chance, wilson_interval(chance * count, count) if count else None)
