"""Why an agent wins as often as it does: its values against what followed, and each move's cost.

A game's task does the measuring, in `diagnose`, and this module sums it up. docs/experiments.md
explains the figures.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from gridq.evaluation.episodes import REGRET, Episode, means
from gridq.evaluation.statistics import FEWEST_GAMES, Interval, score_interval, wilson_interval

RISK = ("missed_safe_cell", "riskier_guess", "least_risk")
LOST_BY = ("refused_moves", "overwriting", "dead_end")


def diagnosis(episodes: list[Episode], optimum: float | None, every_layout: bool) -> dict[str, Any]:
    """What `evaluate --diagnose` adds to a result. A figure that does not apply is left out."""
    sums = [episode.sums() for episode in episodes]
    mean = means(sums)
    found: dict[str, Any] = {"diagnosed_games": len(episodes)}
    if "value_bias" in mean:
        errors, moves = ([each[key] for each in sums] for key in ("value_bias", "moves"))
        largest = max(abs(episode.returns).max(initial=1.0) for episode in episodes)
        interval = bias_interval(errors, moves, largest)
        found |= {"value_bias": mean["value_bias"], "value_bias_ci": interval and list(interval)}
    if optimum is not None:
        found |= {"optimum": optimum, "regret": mean["regret"], "every_layout": every_layout}
        found["regret_by"] = {cause: mean[cause] for cause in REGRET}
        found["regret_ci"] = None if every_layout else regret_interval(episodes)
    elif RISK[-1] in mean:
        found["risk_by"] = {cause: mean[cause] for cause in RISK}
    elif LOST_BY[0] in mean:
        found["lost_by"] = {cause: mean[cause] for cause in LOST_BY}
    found |= {key: mean[key] for key in ("q_error", "q_bias") if key in mean}
    if ends := [episode.dead_end for episode in episodes if episode.dead_end]:
        keys = dict.fromkeys(key for end in ends for key in end)
        figures = {key: fmean(end[key] for end in ends if key in end) for key in keys}
        found["dead_end"] = {"games": len(ends)} | figures
    return found


def bias_interval(errors: Sequence[float], moves: Sequence[float], scale: float) -> Interval | None:
    """For the mean error of a move, from each game's sum of errors and its count of moves.

    A game's moves share its ending, so it is the games that are independent, and not the moves.
    The games may have missed a rare ending, so two are added that are wrong by `scale` each way.
    """
    bias = sum(errors) / sum(moves)
    pulls = (np.array(errors) - bias * np.array(moves)) / np.mean(moves)  # each game's, on the mean
    interval = score_interval([*pulls, scale, -scale]) if len(pulls) >= FEWEST_GAMES else None
    return interval and (bias + interval[0], bias + interval[1])


def regret_interval(episodes: list[Episode]) -> list[float]:
    """A sample of the games may have missed a rare and dear mistake, so the interval is never
    narrower than that of a win rate of this size."""
    costs = [sum(episode.costs.values()) for episode in episodes]
    rare = wilson_interval(min(sum(costs), len(costs)), len(costs))
    ends = (*rare, *(score_interval(costs) or ()))
    return [max(min(ends), 0.0), min(max(ends), 1.0)]
