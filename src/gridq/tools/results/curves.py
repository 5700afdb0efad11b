"""Learning curves, as lines to draw and as rows for a CSV file."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.statistics import mean_interval
from gridq.games import all_games
from gridq.settings import Recipe
from gridq.tools.players import title_of
from gridq.tools.results.plots import Line
from gridq.tools.results.tables import Row

SCORE = "train/score"

Curve = Sequence[Sequence[float]]  # [moves, value] pairs


def games_played(player: Loaded, tag: str) -> list[int]:
    """The games before each point of a training curve, for an agent whose step is one game.

    Empty for any other curve, and for one whose points were thinned out to keep its file small.
    """
    recipe = player.recipe
    if not (recipe and recipe.step_is_game and tag.startswith("train/")):
        return []
    games = list(range(recipe.log_every, player.steps + 1, recipe.log_every))
    points = len(player.history.get(tag, ()))
    if points == len(games) + 1 and player.steps % recipe.log_every:  # the run's last few games
        games.append(player.steps)
    return games if len(games) == points else []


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


def by_moves(players: list[Loaded], tag: str) -> list[Line]:
    """Where the agents' curves are from different boards, each label says from which."""
    drawn = [(style, x) for style, x in enumerate(players) if x.history.get(tag)]
    name_boards = training_boards if tag.startswith("train/") else validation_boards
    boards = [name_boards(player.recipe) if player.recipe else "" for _, player in drawn]
    return [
        across_seeds(
            f"{player.name} on {board}" if board and len(set(boards)) > 1 else player.name,
            style,
            [run.history[tag] for run in player.runs or [player] if run.history.get(tag)],
        )
        for (style, player), board in zip(drawn, boards, strict=True)
    ]


def scores_by_games(players: list[Loaded]) -> list[Line]:
    """The original's main figure. Each line's label says what its agent trained on."""
    lines = []
    for style, player in enumerate(players):
        curves = [
            list(zip(games, [score for _, score in run.history[SCORE]], strict=True))
            for run in player.runs or [player]
            if (games := games_played(run, SCORE))
        ]
        if player.recipe and curves:
            board = training_boards(player.recipe)
            label = f"{player.name} on {board}" if board else player.name
            lines.append(across_seeds(label, style, curves))
    return lines


def training_boards(recipe: Recipe) -> str:
    return _board_name(recipe, recipe.model_dump().get("game", {}).get("board"))


def validation_boards(recipe: Recipe) -> str:
    return _board_name(recipe, getattr(recipe.validation, "board", None)) or recipe.boards()


def _board_name(recipe: Recipe, board: object) -> str:
    game = all_games().get(recipe.game_name)
    if not (board and game and "board" in game.named_options):
        return str(board or "")
    return title_of(game.task("test", 0, None, board=board)) or str(board)


def curve_rows(players: list[Loaded]) -> list[Row]:
    """One row for each point of each curve of each run."""
    rows = []
    for player in players:
        for run in map(with_logged_curves, player.runs or [player]):
            seed = run.recipe and run.recipe.seed
            rows += [
                {"agent": player.name, "curve": tag, "moves": moves, "games": games}
                | {"value": value, "training_seed": seed}
                for tag, points in run.history.items()
                for (moves, value), games in zip_longest(points, games_played(run, tag))
            ]
    return rows


def with_logged_curves(run: Loaded) -> Loaded:
    """A checkpoint keeps four curves. The run's TensorBoard log, if it is there, has them all."""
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
