"""The statistics over runs, against exact enumeration and values worked out by hand."""

from itertools import product
from statistics import fmean

import numpy as np
import pytest

from gridq.evaluation.statistics import (
    difference_of_means,
    interquartile_mean,
    mean,
    probability_of_improvement,
)

FIRST, SECOND = [0.62, 0.71, 0.15, 0.68, 0.74], [0.60, 0.68, 0.55]


def middle_mean(runs):
    cut = len(runs) // 4
    return fmean(sorted(runs)[cut : len(runs) - cut])


def chance(first, second):
    return fmean((x > y) + (x == y) / 2 for x in first for y in second)


def gap(first, second):
    return fmean(first) - fmean(second)


def test_the_figures_are_those_worked_out_by_hand():
    assert interquartile_mean([100, 1, 2, 3, 4, 5, 9, -50]).value == (2 + 3 + 4 + 5) / 4
    assert interquartile_mean(FIRST).value == pytest.approx((0.62 + 0.68 + 0.71) / 3)
    # Of the 15 pairs, the first wins 2 + 3 + 0 + 2 + 3 and ties one.
    assert probability_of_improvement(FIRST, SECOND).value == pytest.approx(10.5 / 15)
    assert probability_of_improvement([3, 3], [3, 3]) == (0.5, (0.5, 0.5))


@pytest.mark.parametrize(
    ("ours", "plain", "methods"),
    [
        (mean, fmean, [FIRST]),
        (interquartile_mean, middle_mean, [FIRST]),
        (difference_of_means, gap, [FIRST[:4], SECOND]),
        (probability_of_improvement, chance, [FIRST[:4], SECOND]),
        (probability_of_improvement, chance, [FIRST, [0.7]]),
    ],
)
def test_an_interval_is_that_of_every_possible_resample(ours, plain, methods):
    draws = product(*(product(runs, repeat=len(runs)) for runs in methods))
    exact = [plain(*draw) for draw in draws]
    value, (low, high) = ours(*methods)
    assert value == pytest.approx(plain(*methods)) and ours(*methods).interval == (low, high)
    for limit, share in ((low, 0.025), (high, 0.975)):
        least, most = np.quantile(exact, [share - 0.006, share + 0.006])
        assert least - 1e-9 <= limit <= most + 1e-9


def test_single_runs_have_no_interval():
    assert mean([0.4]) == interquartile_mean([0.4]) == (0.4, None)
    assert probability_of_improvement([0.4], [0.3]) == (1, None)
