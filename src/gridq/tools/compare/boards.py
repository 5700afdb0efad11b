"""Several agents on the same boards."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.rollout import Result, evaluate
from gridq.evaluation.statistics import paired_difference, score_interval
from gridq.protocols import Task
from gridq.tools.compare.methods import failed_rows, method_rows
from gridq.tools.marking.submissions import cause
from gridq.tools.players import title_of
from gridq.tools.results.sweeps import SeedGroup
from gridq.tools.results.tables import Row


class Contest(NamedTuple):
    """What came of the players' games on one task."""

    task: Task
    title: str  # its boards, in words
    rows: list[Row]
    results: dict[str, list[Result]]  # of each run of each player that did not fail, by name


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


def hold_contest(
    players: list[Loaded],
    task: Task,
    games: int,
    seed: int = 0,
    baseline: str = "",
    groups: Sequence[SeedGroup] = (),
) -> Contest:
    """One row per player, with its differences from the one named `baseline`, or the first.

    An isolated player that fails has its `error` in place of figures, and is never the baseline.
    """
    results: dict[str, list[Result]] = {}
    rows: dict[str, Row] = {}
    for player in players:
        try:
            results[player.name] = _play(player, task, games, seed)
        except Exception as error:  # a nonsense answer can also make the game itself raise
            if not player.isolated:
                raise
            row = {"agent": player.name, "game": task.game, **task.describe(player.agent)}
            rows[player.name] = row | {
                "source": player.source,
                "games": games,
                "error": cause(error),
            }
    sound, played = [x for x in players if x.name in results], list(results.values())
    every = [result for runs in played for result in runs]
    if any(result.has_wins for result in every):  # an environment may tell only of a win
        for result in every:
            result.has_wins = True
    first = next((at for at, x in enumerate(sound) if x.name == baseline), 0)
    if groups:
        rows.update(zip(results, method_rows(sound, played, first, groups), strict=True))
    else:
        for player, (result,) in zip(sound, played, strict=True):
            about = {"source": player.source, "seed": seed, "baseline": sound[first].name}
            rows[player.name] = result.summary() | about | _differences(result, played[first][0])
    ordered = [rows[x.name] | ({"init": x.init} if x.init else {}) for x in players]
    ordered += failed_rows(groups, ordered[0])
    return Contest(task, title_of(task, players[0].agent), ordered, results)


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
        **({"difference": difference, "difference_ci": interval} if result.has_wins else {}),
        "score_difference": float(gaps.mean()),
        "score_difference_ci": gap_interval and list(gap_interval),
    }
