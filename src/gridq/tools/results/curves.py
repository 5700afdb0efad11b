"""Learning curves, as lines to draw and as rows for a CSV file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridq.catalog import Loaded
from gridq.config.stages import trained_on
from gridq.evaluation.statistics import mean_interval
from gridq.settings import Recipe
from gridq.tools.players import title_of
from gridq.tools.results.plots import Line
from gridq.tools.results.tables import Row, label_of

SCORE, STAGE, EPISODES = "train/score", "train/stage", "train/episodes"
CHARTED = ("val/cells_filled", "val/win_rate", "val/score", "train/cells_filled", SCORE)  # in order

Curve = Sequence[Sequence[float]]  # [moves, value] pairs
History = Mapping[str, Curve]


class Panel(NamedTuple):
    """Curves share a chart only if they have all of this in common."""

    title: str
    x_label: str
    y_label: str
    settings: str  # of the boards and their rules, which a title may have no room for


def games_at(run: Loaded, curve: Curve) -> list[int]:
    """The games finished before each point of one of its curves; empty if they were not counted."""
    counted, recipe = run.history.get(EPISODES), run.recipe
    if not counted and recipe and recipe.step_is_game:  # an older table, which logged at set steps
        steps = [*range(recipe.log_every, run.steps, recipe.log_every), run.steps]
        if len(scores := run.history.get(SCORE, [])) == len(steps):  # none were thinned out
            counted = [[moves, games] for (moves, _), games in zip(scores, steps, strict=True)]
    if not counted:
        return []
    known = np.transpose([[0, 0], *counted])
    return [round(games) for games in np.interp([moves for moves, _ in curve], *known)]


def by_games(run: Loaded) -> History:
    """Its curves with games in place of moves; none if the games were not counted."""
    return {
        tag: [[x, value] for x, (_, value) in zip(games, curve, strict=True)]
        for tag, curve in run.history.items()
        if (games := games_at(run, curve))
    }


def across_seeds(label: str, style: int, curves: Sequence[Curve]) -> Line:
    """The mean of the runs' curves, in Student's 95% interval, with each run behind it."""
    runs = [np.array(curve, float).T for curve in curves]
    if len(runs) == 1:
        return Line(label, style, *runs[0].tolist())
    if len({run.shape for run in runs}) == 1:  # their points are at the same steps
        x, values = np.mean([run[0] for run in runs], axis=0), [run[1] for run in runs]
    else:  # under a time budget they are not, so take the stretch that all of them cover
        start, end = max(run[0, 0] for run in runs), min(run[0, -1] for run in runs)
        x = np.linspace(start, end, min(map(len, curves)) if start <= end else 0)
        values = [np.interp(x, *run) for run in runs]
    band = [interval for point in np.transpose(values) if (interval := mean_interval(point))]
    faint = [(run[0].tolist(), run[1].tolist()) for run in runs]
    return Line(label, style, x.tolist(), np.mean(values, axis=0).tolist(), band, faint)


def line_of(label: str, style: int, histories: Sequence[History], tag: str) -> Line:
    """One curve of a method's runs, with their stages."""
    line = across_seeds(label, style, [each[tag] for each in histories if each.get(tag)])
    starts = zip(*(each.get(STAGE, ())[1:] for each in histories), strict=False)
    line.stages = [np.mean(same, axis=0).tolist() for same in starts]
    return line


def moves_label(init: object, unit: str = "moves") -> str:
    """A run that began with trained weights has had more practice than its curve counts."""
    return f"further {unit} played, after earlier training" if init else f"{unit} played"


def curve_panels(players: list[Loaded], failed: dict[str, int]) -> dict[Panel, list[Line]]:
    """A score is drawn only for want of a better measure, as one can flatten all the others."""
    won = any(rate for x in players for _, rate in x.history.get("val/win_rate", ()))
    panels = defaultdict[Panel, list[Line]](list)
    for tag, (style, player) in product(CHARTED, enumerate(players)):
        better = tag.replace("score", "cells_filled") in player.history or (won and tag != SCORE)
        if player.recipe and player.history.get(tag) and not ("score" in tag and better):
            histories: list[History] = [run.history for run in player.runs or [player]]
            unit, counted = "moves", list(map(by_games, player.runs or [player]))
            if tag.startswith("train/") and all(counted):
                unit, histories = "games", counted
            label = label_of(player.name, failed.get(player.name, 0), player.init)
            panel = _panel(
                player.recipe, tag, moves_label(player.init, unit), STAGE in player.history
            )
            panels[panel].append(line_of(label, style, histories, tag))
    return panels


def _panel(recipe: Recipe, tag: str, x_label: str, staged: bool) -> Panel:
    kind, _, measure = tag.replace("_", " ").partition("/")
    if kind == "val":
        title = f"Validation on {validation_boards(recipe)}"
        return Panel(title, x_label, f"validation {measure}", str(recipe.task_options()))
    boards = trained_on(recipe)
    title = "Training in stages" if staged else f"Training on {boards}"
    return Panel(title, x_label, f"training {measure}", boards)


def validation_boards(recipe: Recipe) -> str:
    if not hasattr(recipe.validation, "board"):
        return recipe.boards()
    return title_of(recipe.task("validation")) or recipe.boards()


def curve_rows(player: Loaded) -> list[Row]:
    """One row for each point of each curve of each run."""
    rows = []
    for run in map(with_logged_curves, player.runs or [player]):
        about = {"training_seed": run.recipe and run.recipe.seed, "init": run.init}
        for tag, curve in run.history.items():
            rows += [
                {"agent": player.name, "curve": tag, "moves": moves, "games": games, "value": value}
                | about
                for (moves, value), games in zip_longest(curve, games_at(run, curve))
            ]
    return rows


def with_logged_curves(run: Loaded) -> Loaded:
    """A checkpoint keeps a few curves. The run's TensorBoard log, if it is there, has them all."""
    folder = run.checkpoint.absolute().parent if run.checkpoint else Path()
    if folder.parts[-3:-2] != ("checkpoints",):
        return run
    logs = folder.parents[2].joinpath("logs", *folder.parts[-2:])
    logged = _scalars(logs) if logs.is_dir() else {}
    # The log's numbers are only float32, so the checkpoint's stand wherever it has them all.
    fuller = {tag: x for tag, x in logged.items() if len(x) > len(run.history.get(tag, ()))}
    return run._replace(history=run.history | fuller)


def _scalars(logs: Path) -> dict[str, list[list[float]]]:
    """TensorBoard's own accumulator would warn of each resume, which is as it should be."""
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    points: list[tuple[str, int, float]] = []
    for file in sorted(logs.glob("events.out.tfevents.*")):
        for event in LegacyEventFileLoader(str(file)).Load():
            if event.HasField("session_log"):  # the run resumed here, and wrote what follows again
                points = [point for point in points if point[1] < event.step]
            scalars = (x for x in event.summary.value if x.HasField("simple_value"))
            points += [(each.tag, event.step, each.simple_value) for each in scalars]
    curves: dict[str, list[list[float]]] = {}
    for tag, moves, value in points:
        curves.setdefault(tag, []).append([moves, value])
    return curves
