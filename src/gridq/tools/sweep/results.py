"""A sweep's own table, CSV files and curves, from its runs' validations."""

from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from gridq._support.files import write_whole
from gridq.evaluation.statistics import as_figures, mean
from gridq.tools.results.curves import History, line_of, moves_label, validation_boards
from gridq.tools.results.plots import chart, to_bytes
from gridq.tools.results.sweeps import CHECKPOINT, SeedGroup, named, read_run
from gridq.tools.results.tables import (
    OVER_SEEDS,
    Row,
    Table,
    if_they_differ,
    label_of,
    rate_with_interval,
    score_form,
    table_of,
    with_interval,
    write_csv,
)
from gridq.tools.sweep.planning import PlannedRun

FILES = ("results.csv", "curves.csv", "curves.png")


def write_results(
    runs: list[PlannedRun], failed: list[PlannedRun], folders: dict[str, Path]
) -> tuple[list[Row], Figure]:
    """A row for each method, and their curves. Each config's folder gets its own rows."""
    planned = [list(same) for _, same in groupby(runs, _without_seed)]
    groups = named([_group(same, failed, folders) for same in planned])
    rows, points = list[Row](), []
    has_wins = any("val/win_rate" in x.saved["history"] for group in groups for x in group.runs)
    for (first, *_), group in zip(planned, groups, strict=True):
        about: Row = first.settings | {"config": first.folders.config, "method": group.name}
        about["failed"] = len(group.failed)
        curves = {x.recipe.seed: _validations(x.saved["history"], has_wins) for x in group.runs}
        points += [about | {"seed": seed} | x for seed, curve in curves.items() for x in curve]
        row = about | {"checkpoint": CHECKPOINT, "boards": validation_boards(first.recipe)}
        key = "win_rate" if has_wins else "score"
        last = {f"seed_{seed}": curve[-1][key] for seed, curve in curves.items()}
        if has_wins:
            row |= as_figures("win_rate", mean(list(last.values())), 0, 1)
        row |= as_figures("mean_score", mean([curve[-1]["score"] for curve in curves.values()]))
        rows.append(row | last | {f"seed_{seed}": None for seed in group.failed})

    # In a game that no run wins, only the score shows any learning.
    measure = "win_rate" if any(point.get("win_rate") for point in points) else "score"
    several_boards, lines = if_they_differ([row["boards"] for row in rows]), []
    for style, (group, row) in enumerate(zip(groups, rows, strict=True)):
        name = f"{group.name} on {row['boards']}" if several_boards else group.name
        histories = [run.saved["history"] for run in group.runs]
        if any(f"val/{measure}" in history for history in histories):
            lines.append(line_of(label_of(name, row["failed"]), style, histories, f"val/{measure}"))
    x_label = moves_label(runs[0].variant.own.get("init"))
    lost = f"{len(failed)} of {len(runs)} runs failed" if failed else ""
    figure = chart(lines, x_label, f"validation {measure.replace('_', ' ')}", lost)
    picture = to_bytes(figure, "png")
    for config, folder in folders.items():
        table, curves_table, curves_picture = map(folder.joinpath, FILES)
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(table, [row for row in rows if row["config"] == config])
        write_csv(curves_table, [row for row in points if row["config"] == config])
        write_whole(curves_picture, picture)
    return rows, figure


def _validations(history: History, has_wins: bool) -> list[Row]:
    """An environment may tell of wins only when there is one, which leaves gaps in their curve."""
    rates = {point[0]: point[1] for point in history.get("val/win_rate", ())}
    return [
        {
            "moves": moves,
            **({"win_rate": rates.get(moves, 0.0)} if has_wins else {}),
            "score": score,
        }
        for moves, score in history["val/score"]
    ]


def _group(runs: list[PlannedRun], failed: list[PlannedRun], folders: dict[str, Path]) -> SeedGroup:
    """The runs are checked again, as a file may have been edited while they trained."""
    config, stem = _without_seed(runs[0])
    saved = [run.check(read_run(run.folders.checkpoints)) for run in runs if run not in failed]
    return SeedGroup(folders[config], stem, saved, {x.recipe.seed: "" for x in runs if x in failed})


def _without_seed(run: PlannedRun) -> tuple[str, str]:
    return run.folders.config, run.folders.run.rpartition("seed=")[0]


def sweep_table(rows: list[Row]) -> Table:
    def each_seed(row: Row) -> str:
        rates = {key[5:]: rate for key, rate in row.items() if key.startswith("seed_")}
        form = ".1%" if "win_rate" in row else score_form(rows)
        return "  ".join(
            f"{k}: {'failed' if x is None else f'{x:{form}}'}" for k, x in rates.items()
        )

    boards = if_they_differ([row["boards"] for row in rows])
    columns = {
        "settings": [row["method"] for row in rows],
        "validated on": boards,
        "failed": [str(row["failed"]) for row in rows],
        "validation wins (95%)": list(map(rate_with_interval, rows)),
        "each seed": list(map(each_seed, rows)),
        "score (95%)": [with_interval(row, "mean_score", score_form(rows)) for row in rows],
    }
    where = "" if boards else f" ({rows[0]['boards']})"
    return table_of(
        f"Each run's {CHECKPOINT} on its validation boards{where}. {OVER_SEEDS}", columns
    )
