"""Methods compared across seeds. Each run gives one figure, and the statistics are over runs."""

from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path
from statistics import fmean

from gridq import catalog
from gridq.catalog import Loaded, Networks, Source
from gridq.errors import InputError, TrainingError
from gridq.evaluation.rollout import Result
from gridq.evaluation.statistics import (
    Estimate,
    as_figures,
    difference_of_means,
    interquartile_mean,
    mean,
    probability_of_improvement,
)
from gridq.tools.results.sweeps import CHECKPOINT, SavedRun, SeedGroup, is_sweep, named, read_sweep
from gridq.tools.results.tables import Row


def load_sweeps(
    sources: Sequence[Source], network: Networks, device: str | None
) -> tuple[list[Source | Loaded], Networks, list[SeedGroup]]:
    """The sources with each sweep replaced by its methods, the networks left for the others, and
    the methods' runs."""
    sweeps = [Path(str(source)) for source in sources if is_sweep(source)]
    groups = [group for sweep in dict.fromkeys(sweeps) for group in read_sweep(sweep)]
    groups = named(groups, with_config=len(sweeps) < len(sources))
    given, used = catalog.listed(network), []
    loaded: list[Source | Loaded] = []
    for source in sources:
        loaded += [] if is_sweep(source) else [source]
        for group in groups:
            if group.runs and is_sweep(source) and group.sweep == Path(str(source)):
                used.append(own := _network_of(group.runs[-1], given))
                runs = [catalog.load(x.folder / CHECKPOINT, 0, own, device) for x in group.runs]
                first = runs[0]._replace(name=group.name, source=str(group.sweep))
                loaded.append(first._replace(runs=tuple(runs)))
    if not loaded:
        raise TrainingError(f"every run failed: {sweeps[0] / 'failed'} says why")
    return loaded, given if len(given) == 1 else [x for x in given if x not in used], groups


def _network_of(run: SavedRun, given: list[str | type]) -> str | type | None:
    """Of the user's classes, the one that the run was trained with."""
    if (name := run.own.get("network")) is None:
        return None
    fitting = [x for x in given if name in ("custom", class_name(x))]
    if len(fitting) > 1:  # two files have a class of that name, and the run's name says which
        fitting = [x for x in fitting if f"network={class_name(x, True)}," in run.folder.name]
    if len(fitting) != 1:
        wanted = "CLASS" if name == "custom" else name
        raise InputError(f"{run.folder} has your own network: add one --network FILE.py:{wanted}")
    return fitting[0]


def class_name(source: str | type, with_file: bool = False) -> str:
    """`CLASS`, or `FILE.CLASS`, for a class or for `FILE.py:CLASS`."""
    if not isinstance(source, str):
        return source.__name__
    file, _, name = source.rpartition(":")
    return f"{Path(file).stem}.{name}" if with_file else name


def method_rows(
    players: list[Loaded], results: list[list[Result]], baseline: int, groups: Sequence[SeedGroup]
) -> list[Row]:
    """One row per method. An agent that is from no sweep counts as a method with one run."""
    played: list[list[Row]] = [
        [
            result.summary()
            | {"source": run.source, "training_seed": run.recipe and run.recipe.seed}
            for run, result in zip(player.runs or [player], own, strict=True)
        ]
        for player, own in zip(players, results, strict=True)
    ]
    scores = [[run["mean_score"] for run in runs] for runs in played]
    wins = [[run["win_rate"] for run in runs] for runs in played if "win_rate" in runs[0]]
    failed = {x.runs[0].folder: len(x.failed) for x in groups if x.runs}

    def versus(
        measure: Callable[..., Estimate], figures: list[list[float]], first: int, second: int
    ) -> Estimate:
        value, interval = measure(figures[first], figures[second])
        # A single agent is exact on these boards, but one seed says nothing of a method's others.
        one_seed = 1 in (len(players[first].runs), len(players[second].runs))
        return Estimate(value, None if one_seed or first == second else interval)

    rows = []
    for at, (player, runs) in enumerate(zip(players, played, strict=True)):
        file = player.checkpoint
        row = results[at][0].about | {"source": player.source, "checkpoint": file and file.name}
        row |= {"games": runs[0]["games"], "failed": 0}
        row |= {"failed": failed[file.parent]} if file and player.runs else {}
        if wins:
            row |= as_figures("win_rate", mean(wins[at]), 0, 1)
            row |= as_figures("iqm", interquartile_mean(wins[at]), 0, 1)
        row |= as_figures("mean_score", mean(scores[at]))
        row |= as_figures("score_iqm", interquartile_mean(scores[at]))
        details = [x for x in runs[0] if x.startswith("mean_") and not x.startswith("mean_score")]
        row |= {key: fmean(run.get(key, 0.0) for run in runs) for key in details}
        row["baseline"] = players[baseline].name
        for prefix, figures, most in [("", wins, 1)] * bool(wins) + [("score_", scores, inf)]:
            difference = versus(difference_of_means, figures, at, baseline)
            row |= as_figures(f"{prefix}difference", difference, -most, most)
            chance = versus(probability_of_improvement, figures, at, baseline)
            row |= as_figures(f"{prefix}probability_of_improvement", chance)
        row["improvements"] = [
            {"over": other.name}
            | as_figures(
                "probability", versus(probability_of_improvement, wins or scores, at, number)
            )
            for number, other in enumerate(players)
            if number != at
        ]
        rows.append(row | {"runs": runs})
    return rows


def failed_rows(groups: Sequence[SeedGroup], beside: Row) -> list[Row]:
    """A row for each method of which no run finished, on the board of the row `beside`."""
    return [
        {"agent": group.name, "source": str(group.sweep), "failed": len(group.failed)}
        | {key: beside[key] for key in ("game", "board", "rules", "games")}
        | {"error": f"every run failed: {next(iter(group.failed.values()))}"}
        for group in groups
        if not group.runs
    ]
