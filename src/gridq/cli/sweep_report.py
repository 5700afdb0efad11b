"""Printing a sweep's table."""

from pathlib import Path

from gridq.cli.output import print_table
from gridq.display.progress import say
from gridq.evaluation.tables import Row
from gridq.runs.sweep.results import sweep_table, write_results
from gridq.runs.sweep.trials import Trial


def report(trials: list[Trial], folder: Path) -> None:
    """Write the results of one config's trials to `folder`, and print them."""
    print_results(write_results(trials, {trials[0].folders.config: folder}).rows, [str(folder)])


def print_results(rows: list[Row], folders: list[str]) -> None:
    table = sweep_table(rows)
    print_table(table.header, table.cells)
    print(table.caption)
    say(f"The table and the curves are in {' and '.join(folders)}")
