"""The curves in docs/tutorial.md, from the two runs that it makes first."""

import contextlib

import gridq
from benchmarks.studies import IMAGES, RUNS
from gridq.catalog import load
from gridq.tools.results.curves import with_logged_curves
from gridq.tools.results.plots import Line, draw, new_figure

CONFIGS = ["minesweeper-tabular", "minesweeper-dqn-sprint"]
TAGS = ["val/win_rate", "train/win_rate", "train/epsilon"]

if __name__ == "__main__":
    RUNS.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(RUNS):
        runs = [gridq.train(x, {}, "first", resume_or_start=True).folders.last for x in CONFIGS]
        logged = [with_logged_curves(load(run)).history for run in runs]
    figure, panels = new_figure(len(TAGS), len(CONFIGS))
    for axes, tag in zip(panels, TAGS, strict=True):
        lines = [Line(CONFIGS[n], n, *zip(*x[tag], strict=True)) for n, x in enumerate(logged)]
        draw(axes, lines, "moves played", tag)
    figure.savefig(IMAGES / "tutorial-curves.png", dpi=80)
