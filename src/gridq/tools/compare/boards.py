"""Several agents on the same boards."""

from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.rollout import Result, evaluate
from gridq.evaluation.statistics import paired_difference, score_interval
from gridq.protocols import Task
from gridq.tools.compare.methods import method_rows
from gridq.tools.marking.submissions import cause
from gridq.tools.results.tables import Row


def with_distinct_names(players: list[Loaded]) -> list[Loaded]:
    """Agents of one name are told apart by their folder or source, or at last by a number."""
    places = [str(Path(x.source).parent) if x.isolated else x.source for x in players]
    names = Counter(player.name for player in players)
    placed = Counter((player.name, place) for player, place in zip(players, places, strict=True))
    renamed: dict[str, Loaded] = {}
    for player, place in zip(players, places, strict=True):
        place = place if placed[player.name, place] == 1 and place != "." else player.source
        name = first = player.name if names[player.name] == 1 else f"{player.name} ({place})"
        numbers = count(2)
        while name in renamed:
            name = f"{first} {next(numbers)}"
        renamed[name] = player._replace(name=name)
    return list(renamed.values())


def compare(
    players: list[Loaded], task: Task, games: int, seed: int = 0, baseline: int = 0
) -> list[Row]:
    """One row per player, with its differences from player number `baseline`.

    An isolated player that fails has its `error` in place of figures, and is never the baseline.
    """
    results: dict[int, list[Result]] = {}
    rows: dict[int, Row] = {}
    for at, player in enumerate(players):
        try:
            results[at] = _play(player, task, games, seed)
        except Exception as error:  # a nonsense answer can also make the game itself raise
            if not player.isolated:
                raise
            rows[at] = {"agent": player.name, "game": task.game, **task.describe(player.agent)}
            rows[at] |= {"source": player.source, "games": games, "error": cause(error)}
    first = list(results).index(baseline) if baseline in results else 0
    figures = _rows([players[at] for at in results], list(results.values()), seed, first)
    rows.update(zip(results, figures, strict=True))
    return [rows[at] for at in range(len(players))]


def _rows(
    players: list[Loaded], results: list[list[Result]], seed: int, baseline: int
) -> list[Row]:
    if any(player.runs for player in players):
        return method_rows(players, results, baseline)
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
