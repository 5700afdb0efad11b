"""Methods compared across seeds. Each run gives one figure, and the statistics are over runs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from gridq import catalog
from gridq.catalog import Loaded, Networks, Source
from gridq.errors import InputError
from gridq.evaluation import statistics
from gridq.evaluation.rollout import Result
from gridq.evaluation.statistics import Estimate, difference_of_means, probability_of_improvement
from gridq.tools.results.sweeps import CHECKPOINT, Method, is_sweep, named, read_sweep
from gridq.tools.results.tables import Row


def load_sweeps(
    sources: Sequence[Source], network: Networks, device: str | None
) -> tuple[list[Source | Loaded], Networks]:
    """The sources with each sweep replaced by its methods, and the networks left for the others."""
    sweeps = {at: read_sweep(Path(str(x))) for at, x in enumerate(sources) if is_sweep(x)}
    given = catalog.listed(network)
    all_methods = [method for methods in sweeps.values() for method in methods]
    renamed = iter(named(all_methods, with_config=len(sweeps) < len(sources)))
    loaded: list[Source | Loaded] = []
    used = []
    for at, source in enumerate(sources):
        loaded += [] if at in sweeps else [source]
        for _ in sweeps.get(at, ()):
            method = next(renamed)
            used.append(own := _network_of(method, given))
            runs = [catalog.load(x.folder / CHECKPOINT, 0, own, device) for x in method.runs]
            about = {"name": method.name, "source": str(method.sweep), "runs": tuple(runs)}
            loaded.append(runs[0]._replace(**about))  # type: ignore[arg-type]
    return loaded, given if len(given) == 1 else [x for x in given if x not in used]


def _network_of(method: Method, given: list[str | type]) -> str | type | None:
    """Of the user's classes, the one that the method was trained with."""
    run = method.runs[-1]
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


def method_rows(players: list[Loaded], results: list[list[Result]], baseline: int) -> list[Row]:
    """One row per method. An agent that is from no sweep counts as a method with one run."""
    played: list[list[Row]] = [
        [
            result.summary()
            | {"source": run.source, "training_seed": run.recipe and run.recipe.seed}
            for run, result in zip(player.runs or [player], own, strict=True)
        ]
        for player, own in zip(players, results, strict=True)
    ]
    wins, scores = (
        [[run[key] for run in runs] for runs in played] for key in ("win_rate", "mean_score")
    )

    def versus(
        measure: Callable[..., Estimate], figures: list[list[float]], first: int, second: int
    ) -> Estimate:
        value, interval = measure(figures[first], figures[second])
        # A single agent is exact on these boards, but one seed says nothing of a method's others.
        one_seed = 1 in (len(players[first].runs), len(players[second].runs))
        return Estimate(value, None if one_seed or first == second else interval)

    rows = []
    for at, (player, runs) in enumerate(zip(players, played, strict=True)):
        details = [x for x in runs[0] if x.startswith("mean_") and not x.startswith("mean_score")]
        rows.append(
            dict(results[at][0].about)
            | {"source": player.source, "checkpoint": player.checkpoint and player.checkpoint.name}
            | {"games": runs[0]["games"]}
            | _figures(
                win_rate=_within(0, 1, statistics.mean(wins[at])),
                iqm=_within(0, 1, statistics.interquartile_mean(wins[at])),
                mean_score=statistics.mean(scores[at]),
                score_iqm=statistics.interquartile_mean(scores[at]),
            )
            | {key: fmean(run.get(key, 0.0) for run in runs) for key in details}
            | {"baseline": players[baseline].name}
            | _figures(
                difference=_within(-1, 1, versus(difference_of_means, wins, at, baseline)),
                probability_of_improvement=versus(probability_of_improvement, wins, at, baseline),
                score_difference=versus(difference_of_means, scores, at, baseline),
                score_probability_of_improvement=versus(
                    probability_of_improvement, scores, at, baseline
                ),
            )
            | {
                "improvements": [
                    {"over": other.name}
                    | _figures(probability=versus(probability_of_improvement, wins, at, number))
                    for number, other in enumerate(players)
                    if number != at
                ],
                "runs": runs,
            }
        )
    return rows


def _within(low: float, high: float, estimate: Estimate) -> Estimate:
    value, interval = estimate
    return Estimate(value, interval and (max(interval[0], low), min(interval[1], high)))


def _figures(**estimates: Estimate) -> Row:
    row: Row = {}
    for key, (value, interval) in estimates.items():
        row |= {key: value, f"{key}_ci": interval and list(interval)}
    return row
