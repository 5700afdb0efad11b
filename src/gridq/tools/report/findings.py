"""What a diagnosis finds of each agent on one board, as the report shows it."""

from base64 import b64encode
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from html import escape
from io import BytesIO
from math import inf
from typing import Any, NamedTuple

import numpy as np

from gridq.catalog import Loaded
from gridq.display.progress import say
from gridq.display.render import tiled, to_image
from gridq.evaluation.diagnosis import Exam, Mistake, diagnosis, means
from gridq.games import all_games
from gridq.tools.diagnose import exams_of
from gridq.tools.marking.submissions import cause
from gridq.tools.results.tables import Row, Table, with_interval
from gridq.tools.results.wording import CAUSES

GAMES = 200  # for each agent or method. A cost is far less noisy than a win, so these are enough
DRAWN, BINS, FEWEST_IN_BIN = 2, 12, 20


class Finding(NamedTuple):
    name: str
    style: int
    figures: Row  # as `evaluate --diagnose` gives them
    losses: dict[str, float]  # shares of the games, by cause
    calibration: tuple[list[float], list[float]]  # mean values, and the mean returns that followed
    mistakes: str  # the dearest, as HTML


@contextmanager
def unless_it_fails(player: Loaded) -> Iterator[None]:
    """An agent from a file may fail in any game. It is then left out of that part of the report."""
    try:
        yield
    except Exception as error:
        if not player.isolated:
            raise
        say(f"gridq: {player.name} is left out of a part of the report: {cause(error)}")


def findings(players: list[Loaded], task: Any, games: int, seed: int) -> list[Finding]:
    """A method's runs share the games, and its figures then have no interval."""
    if not (hasattr(task, "examine") or task.game in all_games()):
        return []
    optimum = task.optimum() if hasattr(task, "optimum") else None
    found = []
    for style, player in enumerate(players):
        runs, exams, every_layout = player.runs or [player], list[Exam](), False
        whole = len(runs) == 1 and getattr(task, "layouts", inf) <= 5 * games
        with unless_it_fails(player):
            for turn, run in enumerate(runs):
                run.agent.reseed(seed)
                numbers = range(turn, min(games, GAMES), len(runs))
                more, every_layout = exams_of(run, task, numbers, {}, whole)
                exams += more
            figures = diagnosis(exams, optimum, every_layout)
            figures = {k: x for k, x in figures.items() if not (player.runs and k.endswith("_ci"))}
            losses = _losses(exams, optimum)
            drawn = "".join(_dearest(exams))
            found += [Finding(player.name, style, figures, losses, _calibration(exams), drawn)]
    return [each for each in found if each.losses or "value_bias" in each.figures]


def _losses(exams: list[Exam], optimum: float | None) -> dict[str, float]:
    """Costs are expected losses, so a sample's may add up to more than all the games."""
    costs = means(map(Exam.sums, exams)) | ({} if optimum is None else {"luck": 1 - optimum})
    losses = {cause: costs[cause] for cause in CAUSES if cause in costs}
    luck = losses.get("luck", 0.0)
    excess = max((sum(losses.values()) - luck) / (1 - luck), 1.0)
    return {cause: x if cause == "luck" else x / excess for cause, x in losses.items()}


def _calibration(exams: list[Exam]) -> tuple[list[float], list[float]]:
    """The moves are sorted into bins by their values."""
    moves = [
        (value, followed, exam.weight * exam.stands_for)
        for exam in exams
        for value, followed in zip(exam.values, exam.returns, strict=True)
        if np.isfinite(value)
    ]
    if not moves:
        return [], []
    values, returns, weights = np.transpose(moves)
    bins = np.digitize(values, np.histogram_bin_edges(values, BINS)[1:-1])
    full = [bins == each for each in np.flatnonzero(np.bincount(bins) >= FEWEST_IN_BIN)]
    x, y = (
        [float(np.average(of[i], weights=weights[i])) for i in full] for of in (values, returns)
    )
    return x, y


def _dearest(exams: list[Exam]) -> Iterator[str]:
    """A figure for each of the mistakes that cost most, over all the games in which it was made."""
    made: dict[Hashable, list[Mistake]] = {}
    games = sum(exam.weight for exam in exams)
    for exam in exams:
        for mistake in exam.mistakes:
            share = mistake._replace(cost=mistake.cost * exam.weight / games)
            made.setdefault(mistake.position, []).append(share)
    for same in sorted(made.values(), key=lambda same: -sum(x.cost for x in same))[:DRAWN]:
        frames, image = same[0].draw(), BytesIO()
        tiled([list(map(to_image, frames))]).save(image, "png")
        moves = [f"row {x.chosen[0] + 1}, column {x.chosen[1] + 1}" for x in frames if x.chosen]
        shows = "; ".join(f"{x.caption}, at {at}" for x, at in zip(frames, moves, strict=True))
        yield (
            f'<figure><img alt="{escape(shows)}" '
            f'src="data:image/png;base64,{b64encode(image.getvalue()).decode()}"><figcaption>'
            f"It cost {100 * sum(x.cost for x in same):.2f} points, in {len(same):,} of "
            f"{len(exams):,} games.</figcaption></figure>\n"
        )


def findings_table(found: list[Finding], board: str) -> Table:
    causes = dict.fromkeys(cause for each in found for cause in each.losses)
    errors = {"value_bias": "value bias", "q_error": "Q error"}
    errors = {key: x for key, x in errors.items() if any(key in each.figures for each in found)}
    cells = [
        [each.name, f"{each.figures['diagnosed_games']:,}"]
        + [f"{100 * each.losses[cause]:z.2f}" for cause in causes]
        + [with_interval(each.figures, x, "z.3f") if x in each.figures else "" for x in errors]
        for each in found
    ]
    header = ["agent", "games", *(CAUSES[cause] for cause in causes), *errors.values()]
    return Table(f"{board}: points lost by each cause" if causes else board, header, cells)


def mistakes_html(found: list[list[Finding]], boards: list[str]) -> str:
    """Only the first board's are unfolded."""
    parts: list[str] = []
    for own, board in zip(found, boards, strict=True):
        agents = "".join(
            f'<h3>{escape(each.name)}</h3><div class="mistakes">{each.mistakes}</div>'
            for each in own
            if each.mistakes
        )
        if agents:
            heading = f"<summary>{escape(board)}</summary>"
            parts.append(f"<details{' open' * (not parts)}>{heading}{agents}</details>")
    key = (
        "<h2>The positions that cost each agent most</h2><p>On the left, the agent's values and "
        "its move. On the right, the best move, among the exact risks or a solution's digits.</p>"
    )
    return key + "".join(parts) if parts else ""
