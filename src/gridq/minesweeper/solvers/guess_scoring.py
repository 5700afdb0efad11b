"""Looking ahead: open a cell in thought, and count again for each number that it can show.

A score stands for the log of the chance of winning, up to a constant for the position. Its
weights come from play-outs of rival guesses; benchmarks/fit_lookahead.py fits them again.
"""

from typing import NamedTuple

import numpy as np

from gridq._support.compiled import compiled
from gridq.minesweeper.solvers.counting import Count, around, count, unknown_beside

CANDIDATES = 10
CLOSE = 0.88  # a candidate is at least this share as safe as the safest cell
RARE = 0.05  # a number less likely than this gets no second guess in thought


class Weights(NamedTuple):
    """How much each feature of a guess counts in its score."""

    safety: float = 0.76  # under 1, as a risky cell that proves safe tells more than a safe one
    fifty_fifty: float = 0.62  # of the credit for risk that would have to be taken anyway
    clearing: float = 0.12  # what a guess gains when its number clears its neighbours
    no_clearing: float = 0.054  # the cost when no safe cell clears its neighbours in turn
    forced_guess: float = 0.39  # of the next guess's risk, when no cell is safe
    discount: float = 0.55  # each safe cell makes it this much less likely that we guess soon
    best_risk: float = 0.15  # of the best next guess's risk, discounted
    runner_up_risk: float = 0.31  # of the second best's
    correlation: float = 0.006  # per nat by which the cells' entropies exceed the layout's


WEIGHTS = Weights()


@compiled
def _beside(risks: np.ndarray, stride: int, cell: int) -> tuple[float, float]:
    """The mines expected round a cell, and roughly the chance that its number clears the rest."""
    mines, clears = 0.0, 1.0
    for step in around(stride):
        risk = risks[cell + step]
        mines, clears = mines + risk, clears * max(risk, 1 - risk)
    return mines, clears


@compiled
def shortlist(
    state: np.ndarray, stride: int, counted: Count, credit: np.ndarray, weights: Weights = WEIGHTS
) -> np.ndarray:
    """The cells that are worth a closer look, the most promising first."""
    cells, risks = counted.cells, counted.risks
    safety, promise = np.empty(len(cells)), np.zeros(len(cells))
    safest = 0.0
    for index, cell in enumerate(cells):
        tells_nothing = unknown_beside(state, stride, cell) == 0
        safety[index] = (1 - risks[cell]) * credit[cell] * (0.01 if tells_nothing else 1)
        safest = max(safest, safety[index])
    least = CLOSE * safest
    for index, cell in enumerate(cells):
        if safety[index] >= least:
            clears = _beside(risks, stride, cell)[1]
            promise[index] = safety[index] * (1 + weights.clearing * clears)

    chosen, found, last = np.empty(CANDIDATES, np.int64), 0, 0.0
    while found < CANDIDATES:
        best = 0
        for index in range(len(cells)):
            best = index if promise[index] > promise[best] else best
        if promise[best] == 0:
            break
        # Far from every number, cells of equal promise are alike: one stands for all.
        if best < counted.starts[-2] or last - promise[best] > 1e-12 or not found:
            chosen[found], found = cells[best], found + 1
        last, promise[best] = promise[best], 0
    return chosen[:found]


@compiled
def _prospects(stride: int, counted: Count, weights: Weights) -> tuple[float, float, int, int]:
    """The best chance of surviving the next move, the position's score, and its two most
    promising guesses. A guess is -1 if there is none, or no need for one."""
    risks, cells, starts = counted.risks, counted.cells, counted.starts
    lowest, safe_cells, no_clearing, entropy = 1.0, 0, 1.0, 0.0
    first, second, best, next_best = -1, -1, 0.5, 0.5
    for group in range(len(starts) - 1):
        size = starts[group + 1] - starts[group]
        risk = risks[cells[starts[group]]] if size else 1.0
        lowest = min(lowest, risk)
        if 0 < risk < 1:
            entropy -= size * (risk * np.log(risk) + (1 - risk) * np.log(1 - risk))
        for index in range(starts[group], starts[group + 1]):
            if risk > 0 and (1 - risk) * (1 + weights.clearing / 2) < next_best:
                break
            mines, clears = _beside(risks, stride, cells[index])
            # A whole number of mines, with or without its own, means that its number is known.
            if min(abs(mines - np.rint(mines)), abs(mines + risk - np.rint(mines + risk))) < 1e-9:
                continue
            promise = (1 - risk) * (1 + weights.clearing * clears)
            if risk == 0:
                safe_cells, no_clearing = safe_cells + 1, no_clearing * (1 - clears)
            elif promise > best:
                first, second, best, next_best = cells[index], first, promise, best
            elif promise > next_best:
                second, next_best = cells[index], promise

    survival = 1 - lowest if lowest < 1 else 1.0  # only mines are left: the game is won
    if counted.log_layouts < 1e-9:
        return survival, 0.0, -1, -1
    cost = weights.no_clearing * no_clearing + weights.correlation * (entropy - counted.log_layouts)
    next_risks = weights.best_risk * (1.03 - best) + weights.runner_up_risk * (1 - next_best)
    cost += weights.discount**safe_cells * next_risks
    if safe_cells:
        return survival, -cost, -1, -1
    return survival, -cost - weights.forced_guess * (1 - best), first, second


@compiled
def look_ahead(
    state: np.ndarray,
    stride: int,
    mines: int,
    log_layouts: float,
    cell: int,
    guesses: int,
    work: np.ndarray,
    weights: Weights = WEIGHTS,
) -> tuple[float, float]:
    """The chance of surviving both `cell` and the safest move after it, and a score for `cell`.

    Where its number clears nothing, the search goes on, to `guesses` guesses in all. Both answers
    are NaN if the work runs out.
    """
    safety, survival, score, numbers, after = 0.0, 0.0, 0.0, 0, state.copy()
    for shown in range(unknown_beside(state, stride, cell) + 1):
        after[cell] = shown
        counted = count(after, stride, mines, work)
        chance = np.exp(counted.log_layouts - log_layouts)
        if np.isnan(chance):
            return np.nan, np.nan
        if chance == 0:
            continue
        next_move, worth, first, second = _prospects(stride, counted, weights)
        if guesses > 1 and chance > RARE and first >= 0:
            worth = -np.inf
            for guess in (first, second):
                if guess >= 0:
                    _, deeper = look_ahead(
                        after, stride, mines, counted.log_layouts, guess, guesses - 1, work, weights
                    )
                    if np.isnan(deeper):
                        return np.nan, np.nan
                    worth = max(worth, deeper)
        safety, numbers = safety + chance, numbers + 1
        survival, score = survival + chance * next_move, score + chance * worth
    # A cell that can show only one number tells nothing, so it can wait.
    return survival, score / safety + weights.safety * np.log(safety) - 0.5 * (numbers == 1)
