"""A closer look at some of each agent's games: its values, its losses and its worst moves."""

from base64 import b64encode
from collections.abc import Hashable, Iterator
from dataclasses import replace
from html import escape
from io import BytesIO
from typing import Any, NamedTuple

from gridq.catalog import Loaded
from gridq.display.progress import say
from gridq.display.render import tiled, to_image
from gridq.evaluation.diagnosis import diagnosis
from gridq.evaluation.episodes import Episode, Mistake
from gridq.games import all_games
from gridq.protocols import Frame
from gridq.tools.compare.boards import Contest
from gridq.tools.diagnose import episodes_of
from gridq.tools.marking.submissions import cause
from gridq.tools.results.tables import Row, Table, table_of, with_interval
from gridq.tools.results.wording import CAUSES
from gridq.tools.watch.replay import first_frames

GAMES = 100  # for each agent or method: the fewest that give its value bias an interval
DRAWN = 2  # mistakes
REPLAY_CELLS = 100_000  # per agent, over all frames, which keeps the page small
# The expected cost of each move is left to `evaluate --diagnose`. Beside the games that were in
# fact lost, it would be a second figure for the same thing.
SHOWN = ("diagnosed_games", "lost_by", "value_bias", "value_bias_ci", "q_error")


class Diagnosis(NamedTuple):
    name: str
    figures: Row  # as `evaluate --diagnose` gives them
    mistakes: str  # the dearest, as HTML


def look_closer(
    players: list[Loaded], contest: Contest, seed: int
) -> tuple[list[Diagnosis], dict[str, list[Frame]]]:
    """Each agent's diagnosis and replay together, as an agent from a file is slow to start."""
    found, replays = [], {}
    for player in players:
        try:
            if player.name in contest.results:
                found.append(_diagnose(player, contest.task, contest.rows[0]["games"], seed))
            if player.name in contest.results and hasattr(contest.task, "replay"):
                frames = contest.task.replay(player.agent, 0)
                replays[player.name] = first_frames(frames, REPLAY_CELLS)
        except Exception as error:
            if not player.isolated:
                raise
            say(f"gridq: {player.name} is left out of a part of the report: {cause(error)}")
    return found, replays


def _diagnose(player: Loaded, task: Any, games: int, seed: int) -> Diagnosis:
    """On the task's first boards. A method's runs share them, so its figures have no interval."""
    runs, episodes = player.runs or [player], list[Episode]()
    task = replace(task, hasty=True) if hasattr(task, "hasty") else task  # or 7x7/5 takes minutes
    for turn, run in enumerate(runs):
        run.agent.reseed(seed)
        if hasattr(task, "diagnose") or task.game in all_games():
            episodes += episodes_of(
                run, task, range(turn, min(games, GAMES), len(runs)), {}, False
            )[0]
    figures = {key: x for key, x in diagnosis(episodes, None, False).items() if key in SHOWN}
    if player.runs:
        figures.pop("value_bias_ci", None)
    return Diagnosis(player.name, figures, "".join(_dearest(episodes)))


def _dearest(episodes: list[Episode]) -> Iterator[str]:
    """A figure for each of the mistakes that cost most, over all the games in which it was made."""
    made: dict[Hashable, list[Mistake]] = {}
    for episode in episodes:
        for mistake in episode.mistakes:
            made.setdefault(mistake.position, []).append(mistake)
    for same in sorted(made.values(), key=lambda same: -sum(x.cost for x in same))[:DRAWN]:
        frames, image = same[0].draw(), BytesIO()
        tiled([list(map(to_image, frames))]).save(image, "png")
        moves = [f"row {x.chosen[0] + 1}, column {x.chosen[1] + 1}" for x in frames if x.chosen]
        shows = "; ".join(f"{x.caption}, at {at}" for x, at in zip(frames, moves, strict=True))
        yield (
            f'<figure><img alt="{escape(shows)}" '
            f'src="data:image/png;base64,{b64encode(image.getvalue()).decode()}">'
            f"<figcaption>In {len(same)} of {len(episodes)} games.</figcaption></figure>\n"
        )


def losses_html(found: list[Diagnosis]) -> str:
    """A sentence for each agent that lost, if its game says by what."""
    sentences = []
    for name, figures, _ in found:
        games, shares = figures["diagnosed_games"], figures.get("lost_by", {})
        causes = [f"{round(x * games)} by {CAUSES[kind]}" for kind, x in shares.items() if x]
        lost = f"Of the first {games} games, {name} lost {' and '.join(causes)}."
        sentences += [f"<li>{escape(lost)}</li>"] if causes else []
    return f"<ul>{''.join(sentences)}</ul>" if sentences else ""


def values_table(found: list[Diagnosis]) -> Table:
    valued = [each for each in found if "value_bias" in each.figures]
    columns = {
        "agent": [each.name for each in valued],
        "games": [str(each.figures["diagnosed_games"]) for each in valued],
        "value bias": [with_interval(each.figures, "value_bias", "+z.3f") for each in valued],
        "Q error": [with_interval(each.figures, "q_error", ".3f") for each in valued],
    }
    return table_of("How true each agent's values are", columns)


def mistakes_html(found: list[Diagnosis]) -> str:
    agents = "".join(
        f"<details open><summary>{escape(each.name)}</summary>"
        f'<div class="mistakes">{each.mistakes}</div></details>'
        for each in found
        if each.mistakes
    )
    key = (
        "<h2>The moves that cost each agent most</h2><p>On the left, the agent's values and its "
        "move. On the right, the best move, among the exact risks or a solution's digits.</p>"
    )
    return agents and key + agents
