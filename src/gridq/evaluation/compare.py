"""Several agents on the same boards."""

from collections import Counter

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.rollout import evaluate
from gridq.evaluation.statistics import mean_interval, paired_difference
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
    """One row per player, with its paired differences from player number `baseline`."""
    results = []
    for player in players:
        player.agent.reseed(seed)  # so that a row does not depend on which boards came before
        results.append(evaluate(task, player.agent, games, player.name))
    rows = []
    for player, result in zip(players, results, strict=True):
        difference, *interval = paired_difference(result.won, results[baseline].won)
        gaps = np.subtract(result.scores, results[baseline].scores)
        score_interval = mean_interval(gaps)
        paired = {
            "baseline": players[baseline].name,
            "difference": difference,
            "difference_ci": interval,
            "score_difference": float(gaps.mean()),
            "score_difference_ci": score_interval and list(score_interval),
        }
        rows.append(result.summary() | {"source": player.source, "seed": seed} | paired)
    return rows
