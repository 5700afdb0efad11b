"""Several agents on the same boards."""

from collections import Counter

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.methods import method_rows
from gridq.evaluation.rollout import Result, evaluate
from gridq.evaluation.statistics import paired_difference, score_interval
from gridq.evaluation.tables import Row
from gridq.protocols import Task


def with_distinct_names(players: list[Loaded]) -> list[Loaded]:
    """Two runs of one config are told apart by their source, or at last by a number."""
    names = Counter(player.name for player in players)
    seen: Counter[str] = Counter()
    renamed = []
    for player in players:
        name = player.name if names[player.name] == 1 else f"{player.name} ({player.source})"
        seen[name] += 1
        renamed.append(player._replace(name=name if seen[name] == 1 else f"{name} {seen[name]}"))
    return renamed


def compare(
    players: list[Loaded], task: Task, games: int, seed: int = 0, baseline: int = 0
) -> list[Row]:
    """One row per player, with its differences from player number `baseline`."""
    results = [_play(player, task, games, seed) for player in players]
    if any(player.runs for player in players):
        return method_rows(players, results, task, baseline)
    return [
        result.summary()
        | {"source": player.source, "seed": seed, "baseline": players[baseline].name}
        | _differences(result, results[baseline][0])
        for player, (result,) in zip(players, results, strict=True)
    ]


def _play(player: Loaded, task: Task, games: int, seed: int) -> list[Result]:
    """A result for each of its runs, if it is a method, or else just one."""
    results = []
    for run in player.runs or [player]:
        run.agent.reseed(seed)  # so that a row does not depend on which boards came before
        results.append(evaluate(task, run.agent, games, player.name))
    return results


def _differences(result: Result, baseline: Result) -> Row:
    """Paired board by board, which cancels much of the boards' luck."""
    difference, *interval = paired_difference(result.won, baseline.won)
    gaps = np.subtract(result.scores, baseline.scores)
    gap_interval = score_interval(gaps)
    return {
        "difference": difference,
        "difference_ci": interval,
        "score_difference": float(gaps.mean()),
        "score_difference_ci": gap_interval and list(gap_interval),
    }
