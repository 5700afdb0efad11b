"""Why an agent wins as often as it does: its values against what followed, and each move's cost.

A game's task does the measuring, in `examine`, and this module sums it up. docs/diagnosis.md
explains the figures.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.statistics import FEWEST_GAMES, Interval, score_interval, wilson_interval
from gridq.protocols import Frame, Outcome

MOST_GAMES = 20_000  # of one diagnosis; a board with no more layouts has all of them played
REGRET = ("opening", "missed_safe_cell", "worse_guess")
RISK = ("missed_safe_cell", "riskier_guess", "least_risk")
LOST_BY = ("refused_moves", "overwriting", "dead_end")


class Mistake(NamedTuple):
    position: Hashable  # with the move; the same for the same mistake in another game
    cost: float  # in games
    draw: Callable[[], tuple[Frame, Frame]]  # the agent's move, and the best one


class Exam(NamedTuple):
    """One game, measured. Its arrays are (moves,), and may hold only a fair sample of the moves."""

    outcome: Outcome
    values: np.ndarray = np.zeros(0)  # of the moves that were played; NaN for no opinion
    returns: np.ndarray = np.zeros(0)  # that followed them
    truths: np.ndarray | None = None  # their true Q
    stands_for: float = 1.0  # the moves that each of the sample stands for
    costs: Mapping[str, float] = {}  # the chance of winning that its moves gave away, by cause
    mistakes: Sequence[Mistake] = ()
    dead_end: Mapping[str, float] = {}  # figures on the first move that left no way to win
    weight: float = 1.0  # how likely it is, beside the other games

    def sums(self) -> dict[str, float]:
        """What is to be added up over the games. A mean over moves is a ratio of two such sums."""
        known = np.isfinite(self.values)
        moves = {"moves": known.sum(), "value_bias": (self.values - self.returns)[known].sum()}
        if self.truths is not None:
            errors = (self.values - self.truths)[known]
            moves |= {"q_bias": errors.sum(), "q_error": abs(errors).sum()}
        sums = {key: self.stands_for * total for key, total in moves.items()}
        sums |= {"games": 1.0, **self.costs}
        return {key: float(self.weight * total) for key, total in sums.items()}


def said(agent: Any, name: str) -> Any:
    """An optional attribute of an agent, which for a user's is on the object behind its adapter."""
    return getattr(getattr(agent, "agent", agent), name, None)


def discount_of(agent: Any) -> float | None:
    """None unless the agent says that its values are Q."""
    discount = said(agent, "discount")
    if discount is not None and not (isinstance(discount, Real) and 0 <= float(discount) <= 1):
        raise InputError(f"an agent's discount is a number from 0 to 1, not {discount!r:.40}")
    return None if discount is None else float(discount)


def returns_of(rewards: Sequence[float], discount: float) -> np.ndarray:
    """Each move's reward, plus the discounted rewards of the moves after it."""
    returns, later = np.zeros(len(rewards)), 0.0
    for move in reversed(range(len(rewards))):
        returns[move] = later = rewards[move] + discount * later
    return returns


def means(sums: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """From each game's `Exam.sums`: errors for each move, and costs for each game."""
    total: Counter[str] = Counter()
    for each in sums:
        total.update(each)
    moves, games = total.pop("moves", 0), total.pop("games", 0)
    errors = {key: total.pop(key) for key in ("value_bias", "q_bias", "q_error") if key in total}
    found = {key: cost / games for key, cost in total.items()}
    if "opening" in found:
        found["regret"] = sum(found[cause] for cause in REGRET)
    return found | {key: error / moves for key, error in errors.items() if moves}


def diagnosis(exams: list[Exam], optimum: float | None, every_layout: bool) -> dict[str, Any]:
    """What `evaluate --diagnose` adds to a result. A figure that does not apply is left out."""
    sums = [exam.sums() for exam in exams]
    mean = means(sums)
    found: dict[str, Any] = {"diagnosed_games": len(exams)}
    if "value_bias" in mean:
        errors, moves = ([each[key] for each in sums] for key in ("value_bias", "moves"))
        largest = max(abs(exam.returns).max(initial=1.0) for exam in exams)
        interval = bias_interval(errors, moves, largest)
        found |= {"value_bias": mean["value_bias"], "value_bias_ci": interval and list(interval)}
    if optimum is not None:
        found |= {"optimum": optimum, "regret": mean["regret"], "every_layout": every_layout}
        found["regret_by"] = {cause: mean[cause] for cause in REGRET}
        found["regret_ci"] = regret_interval(exams, optimum, every_layout)
    elif RISK[-1] in mean:
        found["risk_by"] = {cause: mean[cause] for cause in RISK}
    elif LOST_BY[0] in mean:
        found["lost_by"] = {cause: mean[cause] for cause in LOST_BY}
    found |= {key: mean[key] for key in ("q_error", "q_bias") if key in mean}
    if ends := [exam.dead_end for exam in exams if exam.dead_end]:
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


def regret_interval(exams: list[Exam], optimum: float, every_layout: bool) -> list[float] | None:
    """None if the figure is exact, as it is over every layout for an agent that leaves nothing to
    chance. A sample of the layouts may have missed a rare and dear mistake, so its interval is
    never narrower than that of a win rate of this size."""
    weights = np.array([exam.weight for exam in exams]) / fmean(exam.weight for exam in exams)
    costs = weights * [sum(exam.costs.values()) for exam in exams]
    won = weights * [exam.outcome.won for exam in exams]
    if every_layout and abs(optimum - won.mean() - costs.mean()) < 1e-9:
        return None
    spread = score_interval(costs)
    rare = wilson_interval(min(float(costs.sum()), len(costs)), len(costs))
    ends = spread if every_layout and spread else (*rare, *(spread or ()))
    return [max(min(ends), 0.0), min(max(ends), 1.0)]
