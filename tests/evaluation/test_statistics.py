"""The figures against values worked out by hand, and how often each interval holds the truth."""

import numpy as np
import pytest
from scipy.stats import binom, trim_mean

from gridq.evaluation.statistics import (
    FEWEST_GAMES,
    difference_of_means,
    interquartile_mean,
    is_clearly_ahead,
    mean,
    paired_difference,
    probability_of_improvement,
    score_interval,
    wilson_interval,
)

FIRST, SECOND = [0.62, 0.71, 0.15, 0.68, 0.74], [0.60, 0.68, 0.55]
TRIALS = 2500
# Win rates of runs: some that lean away from 100%, and a bell of whole wins, which can tie.
METHODS = {
    "leaning": lambda rng, size: rng.beta(40, 8, size),
    "counted": lambda rng, size: rng.binomial(200, 0.8, size) / 200,
}


def coverage(intervals, truth):
    printed = [each for each in intervals if each]
    assert len(printed) > len(intervals) / 2
    return np.mean([low <= truth <= high for low, high in printed])


def test_the_figures_are_those_worked_out_by_hand():
    assert interquartile_mean([100, 1, 2, 3, 4, 5, 9, -50]).value == (2 + 3 + 4 + 5) / 4
    assert interquartile_mean(FIRST).value == pytest.approx((0.62 + 0.68 + 0.71) / 3)
    assert interquartile_mean([9, 1, 2, 3]).value == 2.5
    assert interquartile_mean(SECOND) == (None, None)  # of three runs it would be their mean
    # Of the 15 pairs, the first wins 2 + 3 + 0 + 2 + 3 and ties one.
    assert probability_of_improvement(FIRST, SECOND).value == pytest.approx(10.5 / 15)
    # The standard deviation is 1, and t is 4.303 for two degrees of freedom.
    assert difference_of_means([1, 2, 3], [2]).interval == pytest.approx((-2.484, 2.484), abs=1e-3)


def test_figures_that_show_no_spread_have_no_interval():
    for runs in ([0.1], [0.1] * 5):
        assert mean(runs).interval is interquartile_mean(runs).interval is None
        assert difference_of_means(runs, [0.3]).interval is None
    assert probability_of_improvement([0.4], [0.3]) == (1, None)
    assert score_interval([0.1] * 1000) is score_interval(range(FEWEST_GAMES - 1)) is None


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
@pytest.mark.parametrize("method", METHODS)
def test_the_means_over_seeds_are_covered(method, seeds):
    runs = METHODS[method](np.random.default_rng(0), (TRIALS, seeds))
    every = METHODS[method](np.random.default_rng(1), 200_000)
    truths = {mean: every.mean()} | (
        {interquartile_mean: trim_mean(every, 0.25)} if seeds > 3 else {}
    )
    for measure, truth in truths.items():
        assert 0.93 <= coverage([measure(x).interval for x in runs.tolist()], truth) < 0.99


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 5), (10, 10), (2, 10), (3, 1)])
@pytest.mark.parametrize(("lead", "spread"), [(0, 1), (1, 0.1), (2.5, 1)])
def test_comparisons_over_seeds_are_covered(seeds, lead, spread):
    rng, spread = np.random.default_rng(0), spread * (seeds[1] > 1)  # a single agent is exact
    first, second = rng.normal(lead, 1, (800, seeds[0])), rng.normal(0, spread, (800, seeds[1]))
    chance = np.mean(rng.normal(lead, 1, 10**5) > rng.normal(0, spread, 10**5))
    for measure, truth in ((difference_of_means, lead), (probability_of_improvement, chance)):
        assert coverage([x.interval for x in map(measure, first, second)], truth) >= 0.93


@pytest.mark.parametrize(
    ("rivals", "seeds", "games"), [(2, 1, 10), (2, 1, 1000), (10, 1, 200), (2, 3, 500), (6, 5, 100)]
)
def test_among_equals_a_lead_is_called_clear_at_most_one_time_in_twenty(rivals, seeds, games):
    rng, claims = np.random.default_rng(0), []
    for _ in range(1000):
        ease, skill = rng.normal(0, 1, games), rng.normal(0, 0.3 * (seeds > 1), (rivals, seeds, 1))
        won = 1.0 * (ease + skill + rng.normal(0, 1, (rivals, seeds, games)) > 0)
        first, *others = sorted(won, key=np.mean, reverse=True)
        claims.append(any(is_clearly_ahead(first, other, rivals) for other in others))
    assert np.mean(claims) <= 0.05


def test_a_real_lead_is_clear_unless_the_seeds_scatter_as_widely():
    def won(*rates):
        return 1.0 * (np.linspace(0, 1, 1000) < np.array(rates)[:, None])

    assert is_clearly_ahead(won(0.9), won(0.87), 10)
    assert is_clearly_ahead(won(0.9, 0.91, 0.89), won(0.8), 2)
    assert not is_clearly_ahead(won(0.9, 0.99, 0.81), won(0.8), 2)


def test_five_seeds_can_show_an_improvement_and_three_cannot():
    assert probability_of_improvement(range(5, 10), range(5)).interval[0] > 0.5
    assert probability_of_improvement(range(5, 8), range(3)).interval[0] < 0.5


@pytest.mark.parametrize("games", [1, 5, 20, 100, 1000])
def test_every_win_rate_is_covered(games):
    wins, rates = np.arange(games + 1), np.geomspace(1e-4, 0.5, 150)[:, None]
    low, high = np.transpose([wilson_interval(each, games) for each in wins])
    for rate in (rates, 1 - rates):
        assert (binom.pmf(wins, games, rate) * (low <= rate) * (rate <= high)).sum(1).min() >= 0.93


@pytest.mark.parametrize("games", [10, 300])
@pytest.mark.parametrize(
    "chances", [(0.5, 0.1, 0.05, 0.35), (0.01, 0.85, 0.0, 0.14), (0.9, 0.01, 0.0, 0.09)]
)
def test_a_paired_difference_is_covered(chances, games):
    """`chances`: both win, only the first, only the second, neither."""
    kinds = np.random.default_rng(0).choice(4, (1000, games), p=chances)
    intervals = [paired_difference(kind <= 1, kind % 2 == 0)[1:] for kind in kinds]
    assert coverage(intervals, chances[1] - chances[2]) >= 0.93


@pytest.mark.parametrize(("games", "lost"), [(FEWEST_GAMES, 0.03), (1000, 0.005), (1000, 0.5)])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_mean_score_is_covered_even_if_rare_losses_move_it(games, lost, noise):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, noise, (1000, games)) - 20 * (rng.random((1000, games)) < lost)
    assert coverage(list(map(score_interval, scores)), -20 * lost) >= 0.93
