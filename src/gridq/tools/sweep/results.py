"""A sweep's own table, CSV files and curves, from its runs' validations."""

from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from gridq._support.files import write_whole
from gridq.evaluation.statistics import mean
from gridq.tools.results.curves import across_seeds, validation_boards
from gridq.tools.results.plots import chart, to_bytes
from gridq.tools.results.sweeps import CHECKPOINT, Method, SavedRun, named, read_run
from gridq.tools.results.tables import Row, Table, score_form, with_interval, write_csv
from gridq.tools.sweep.trials import Trial

FILES = ("results.csv", "curves.csv", "curves.png")


def write_results(trials: list[Trial], folders: dict[str, Path]) -> tuple[list[Row], Figure]:
    """A row for each method, and their curves. Each config's folder gets its own rows."""
    groups = [list(same) for _, same in groupby(trials, _without_seed)]
    methods = named([Method("", folders[x[0].folders.config], _runs(x)) for x in groups])
    rows, points, lines = [], [], []
    for (trial, *_), method in zip(groups, methods, strict=True):
        about = trial.settings | {"config": trial.folders.config, "method": method.name}
        curves = {run.recipe.seed: run.saved["history"] for run in method.runs}
        points += [
            about | {"seed": seed, "moves": moves, "win_rate": rate, "score": score}
            for seed, history in curves.items()
            for (moves, rate), (_, score) in zip(
                history["val/win_rate"], history["val/score"], strict=True
            )
        ]
        rates = {f"seed_{seed}": x["val/win_rate"][-1][1] for seed, x in curves.items()}
        scores = [history["val/score"][-1][1] for history in curves.values()]
        (win_rate, interval), (mean_score, score_interval) = mean([*rates.values()]), mean(scores)
        rows.append(
            about
            | {"checkpoint": CHECKPOINT, "boards": validation_boards(trial.recipe)}
            | {"win_rate": win_rate}
            | {"win_rate_ci": interval and [max(interval[0], 0.0), min(interval[1], 1.0)]}
            | {"mean_score": mean_score, "mean_score_ci": score_interval and [*score_interval]}
            | rates
        )
        lines.append(list(curves.values()))

    # In a game that no run wins, only the score shows any learning.
    measure = "win_rate" if any(point["win_rate"] for point in points) else "score"
    drawn = [
        across_seeds(method.name, style, [history[f"val/{measure}"] for history in histories])
        for style, (method, histories) in enumerate(zip(methods, lines, strict=True))
    ]
    figure = chart(drawn, "moves played", f"validation {measure.replace('_', ' ')}")
    picture = to_bytes(figure, "png")
    for config, folder in folders.items():
        table, curves_table, curves_picture = map(folder.joinpath, FILES)
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(table, [row for row in rows if row["config"] == config])
        write_csv(curves_table, [row for row in points if row["config"] == config])
        write_whole(curves_picture, picture)
    return rows, figure


def _runs(trials: list[Trial]) -> list[SavedRun]:
    """Checked again, as a file may have been edited while they trained."""
    return [trial.check(read_run(trial.folders.checkpoints)) for trial in trials]


def _without_seed(trial: Trial) -> tuple[str, str]:
    return trial.folders.config, trial.folders.run.rpartition("seed=")[0]


def sweep_table(rows: list[Row]) -> Table:
    header = ["settings", "validation wins", "95% interval over seeds", "score (95%)", "each seed"]
    cells = [
        [
            row["method"],
            f"{row['win_rate']:.1%}",
            "{:.1%} to {:.1%}".format(*row["win_rate_ci"])
            if row["win_rate_ci"]
            else "needs 2 seeds that differ",
            with_interval(row, "mean_score", score_form(rows)),
            "  ".join(f"{key[5:]}: {row[key]:.1%}" for key in row if key.startswith("seed_")),
        ]
        for row in rows
    ]
    boards = {row["boards"] for row in rows}
    if len(boards) > 1:  # then the rows cannot be compared as they stand
        header.insert(1, "validated on")
        for row, line in zip(rows, cells, strict=True):
            line.insert(1, row["boards"])
    where = f" ({boards.pop()})" if len(boards) == 1 else ""
    caption = f"Each run's {CHECKPOINT} on its validation boards{where}, with Student's intervals."
    return Table(caption, header, cells)
