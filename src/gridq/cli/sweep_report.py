"""A sweep's table, CSV files and curves."""

from itertools import groupby
from pathlib import Path
from statistics import fmean

from gridq.cli.output import print_table
from gridq.display.progress import say
from gridq.evaluation.plots import Line, chart
from gridq.evaluation.statistics import mean_interval
from gridq.evaluation.tables import Row, write_csv
from gridq.runs.sweep import Trial


def report(trials: list[Trial], folder: Path) -> None:
    """Each run counts with its last validation: the best of several would flatter it."""
    varied = [key for key in trials[0].settings if len({t.settings[key] for t in trials}) > 1]
    points: list[Row] = []
    summary: list[Row] = []
    lines: list[Line] = []
    table = []
    for settings, same in groupby(trials, key=lambda trial: trial.settings):
        curves = {t.seed: (t.saved() or {})["history"]["val/win_rate"] for t in same}
        points += [
            settings | {"seed": seed, "moves": moves, "win_rate": rate}
            for seed, curve in curves.items()
            for moves, rate in curve
        ]
        finals = {seed: curve[-1][1] for seed, curve in curves.items()}
        mean, interval = fmean(finals.values()), _interval(list(finals.values()))
        by_seed = {f"seed_{seed}": rate for seed, rate in finals.items()}
        summary.append(settings | {"win_rate": mean, "win_rate_ci": interval} | by_seed)

        label = ", ".join(f"{key} {settings[key]}" for key in varied) or trials[0].folders.config
        spread = f"{interval[0]:.1%} to {interval[1]:.1%}" if interval else "needs two seeds"
        each = "  ".join(f"{seed}: {rate:.1%}" for seed, rate in finals.items())
        table.append([label, f"{mean:.1%}", spread, each])
        lines.append(_line(label, len(lines), list(curves.values())))

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "results.csv", summary)
    write_csv(folder / "curves.csv", points)
    chart(lines, "moves played", "validation win rate").savefig(folder / "curves.png", dpi=150)
    print_table(["settings", "validation wins", "95% interval over seeds", "each seed"], table)
    say(f"The table and the curves are in {folder}")


def _interval(rates: list[float]) -> tuple[float, float] | None:
    interval = mean_interval(rates)
    return interval and (max(interval[0], 0.0), min(interval[1], 1.0))


def _line(label: str, style: int, curves: list[list[list[float]]]) -> Line:
    """The mean over seeds at each validation, counted from the end, with every seed behind it."""
    together = list(zip(*(reversed(curve) for curve in curves), strict=False))[::-1]
    rates = [[rate for _, rate in seeds] for seeds in together]
    return Line(
        label,
        style,
        [fmean(moves for moves, _ in seeds) for seeds in together],
        [fmean(each) for each in rates],
        [interval for each in rates if (interval := _interval(each))],
        [([moves for moves, _ in curve], [rate for _, rate in curve]) for curve in curves],
    )
