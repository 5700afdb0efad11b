"""The two studies on 5x5/3, where the true answer is known. Both read the same sweeps."""

from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import gridq
from benchmarks.common import ROOT, print_markdown
from gridq import catalog
from gridq._support.files import write_whole
from gridq.evaluation.diagnosis import REGRET
from gridq.evaluation.statistics import mean_interval
from gridq.tools.results.curves import across_seeds, with_logged_curves
from gridq.tools.results.plots import COLOURS, draw, new_figure, stacked_chart, to_bytes
from gridq.tools.results.sweeps import CHECKPOINT, read_sweep
from gridq.tools.results.wording import CAUSES

IMAGES = ROOT / "docs" / "images"
SEEDS, BOARD, GAMES = range(11, 21), "5x5/3", 1000
SHARED = {"validation.board": BOARD, "validation.games": 100, "validation.times": 10}
SMALL = {"game.board": BOARD, "game.extra_mines": 0}
SCOUTING = {"exploration.sure_risk": 0.03, "exploration.scout_chance": 0.35}  # for small boards
# At a discount of 1, the true Q is known.
TEXTBOOK = SMALL | {"learning.gamma": 1, "learning.target_update_interval": 50}
TEXTBOOK |= {"steps": 1200, "network.channels": 16}
SWEEPS: dict[str, tuple[str, dict[str, Any]]] = {
    "reference": ("minesweeper-tabular", {}),
    "tuned": ("minesweeper-tabular-tuned", {}),
    "wide": ("minesweeper-tabular-tuned", {"table.window": 5}),
    "network": ("minesweeper-dqn-5x5", {"steps": 1600}),
    "default": ("minesweeper-dqn", SMALL | SCOUTING | {"steps": 3200}),
    "plain": ("minesweeper-dqn-textbook", TEXTBOOK | {"learning.double_dqn": False}),
    "double": ("minesweeper-dqn-textbook", TEXTBOOK | {"learning.double_dqn": True}),
}
LADDER = {
    "the reference table": "reference",
    "the tuned table": "tuned",
    "with 5x5 windows": "wide",
    "a network": "network",
    "the default learner": "default",
}
LEARNERS = {"plain DQN": "plain", "Double DQN": "double", "the default learner": "default"}


@cache
def runs_of(name: str) -> list[Path]:
    """The last weights of each seed, which is trained unless it is there already."""
    config, settings = SWEEPS[name]
    swept = gridq.sweep(config, SHARED | settings, seeds=list(SEEDS), name=name)
    if swept["failed"]:
        raise SystemExit(f"These runs failed: {', '.join(swept['failed'])}")
    (method,) = read_sweep(Path(swept["folders"][0]))
    return [run.folder / CHECKPOINT for run in method.runs]


@cache
def diagnosed(name: str) -> list[dict[str, Any]]:
    """Each seed on every layout."""
    results = (gridq.evaluate(x, board=BOARD, games=2300, diagnose=True) for x in runs_of(name))
    return [result | result["regret_by"] for result in results]


def over_seeds(figures: list[float], decimals: int = 2, scale: float = 100) -> str:
    low, high = mean_interval(figures)
    return f"{scale * fmean(figures):z.{decimals}f} ± {scale * (high - low) / 2:.{decimals}f}"


def table_to_optimum() -> None:
    def row(words: str, name: str) -> list[str]:
        moves = fmean(catalog.load(run).history["val/score"][-1][0] for run in runs_of(name))
        wins = [x["optimum"] - x["regret"] for x in diagnosed(name)]
        costs = ([x[cause] for x in diagnosed(name)] for cause in REGRET)
        beginner = [gridq.evaluate(run, games=GAMES)["win_rate"] for run in runs_of(name)]
        return [words, f"{moves:,.0f}", *map(over_seeds, (wins, *costs, beginner))]

    causes = [f"lost by {CAUSES[cause]}" for cause in REGRET]
    header = ["step", "training moves", f"% won on {BOARD}", *causes, "% won on Beginner"]
    print_markdown(header, (row(*each) for each in LADDER.items()))
    optimum = diagnosed("reference")[0]["optimum"]
    print(f"| perfect play | | {100 * optimum:.2f} | 0 | 0 | 0 | |")
    luck = {CAUSES["luck"]: 100 * (1 - optimum)}
    drawn = [cause for cause in CAUSES if cause in REGRET]
    bars = {
        words: luck | {CAUSES[key]: 100 * fmean(x[key] for x in diagnosed(name)) for key in drawn}
        for words, name in LADDER.items()
    }
    title = f"From the table to the optimum on {BOARD}"
    figure = stacked_chart(bars | {"perfect play": luck}, "games lost in 100", title)
    write_whole(IMAGES / "table-to-optimum.png", to_bytes(figure, "png"))


def overestimation() -> None:
    def row(words: str, name: str) -> list[str]:
        errors = ([x[key] for x in diagnosed(name)] for key in ("q_bias", "value_bias", "q_error"))
        regret = over_seeds([x["regret"] for x in diagnosed(name)])
        return [words, *(over_seeds(each, 4, 1) for each in errors), regret]

    header = ["learner", "Q less the true Q", "Q less the return", "Q error", "regret, in points"]
    print_markdown(header, (row(*each) for each in LEARNERS.items()))

    figure, (*panels, last) = new_figure(3, len(LEARNERS))
    logged = {
        words: [with_logged_curves(catalog.load(run)).history for run in runs_of(name)]
        for words, name in LEARNERS.items()
    }
    curves = {"val/value_bias": "Q less the return", "val/q_error": "distance from the true Q"}
    for axes, (tag, label) in zip(panels, curves.items(), strict=True):
        lines = [
            across_seeds(words, style, [history[tag] for history in histories])
            for style, (words, histories) in enumerate(logged.items())
        ]
        draw(axes, lines, "moves played", label)
    for at, name in enumerate(LEARNERS.values()):
        last.plot([at] * len(SEEDS), [x["q_bias"] for x in diagnosed(name)], "o", color=COLOURS[at])
    last.set_xticks(range(len(LEARNERS)), LEARNERS)
    last.set(ylabel="last Q less the true Q, by seed", xlim=(-0.5, len(LEARNERS) - 0.5))
    last.spines[["top", "right"]].set_visible(False)
    for axes in (panels[0], last):
        axes.axhline(0, color="0.5", linewidth=1)
    write_whole(IMAGES / "overestimation.png", to_bytes(figure, "png"))
