"""The report's opening words: who won and why. Each sentence rests on a measurement."""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot
from typing import cast

from gridq.catalog import Loaded
from gridq.games import named_agents
from gridq.settings import NeuralRecipe
from gridq.tools.report.findings import Finding
from gridq.tools.results.sweeps import is_sweep
from gridq.tools.results.tables import Row, compares_methods, score_form
from gridq.tools.results.wording import CAUSES

TABLE, NETWORK, SOLVER = "a table", "a network", "a solver"


def kind_of(player: Loaded) -> str:
    if isinstance(player.recipe, NeuralRecipe):
        return NETWORK
    if player.recipe:
        return TABLE if "table" in player.recipe.kind else "a learner"
    if player.agent.aid.startswith(SOLVER):
        return SOLVER
    return "a fixed rule" if player.source == "baseline" else "a user's own agent"


def about_agent(player: Loaded) -> str:
    """What the catalog says of a named agent. It need not be true of a user's run of that name."""
    _, named = named_agents().get(player.name.partition(" (")[0], (None, None))
    return named.about if named and player.source in ("shipped", "baseline") else ""


def summary(
    players: list[Loaded],
    tables: list[list[Row]],
    boards: Sequence[str],
    found: Sequence[Sequence[Finding]],
) -> str:
    """About the last board, which by default is the hardest, and then about any others."""
    kinds = {player.name: kind_of(player) for player in players}
    # The perfect player, where `compare` added it, is a yardstick and no rival.
    tables = [[row for row in rows if row["agent"] in kinds] or rows for rows in tables]
    ranked, measure = _ranked(tables[-1])
    sentences = [_winner(ranked, measure, kinds, boards[-1])]
    sentences += [_gap(ranked, measure, found[-1])] if len(ranked) > 1 else []
    sentences.append(_left_to_gain(found[-1]))
    for rows, board, own in zip(tables[:-1], boards, found, strict=False):
        sentences += [_leader(rows, board)] if len(rows) > 1 else []
        sentences.append(
            _left_to_gain(own, f"On “{board}”, perfect" if len(rows) == 1 else "There, perfect")
        )
    return " ".join(filter(None, sentences))


def _ranked(rows: list[Row]) -> tuple[list[Row], str]:
    """The best first, and by what: the win rate, or the score where those are all equal."""
    level = len({row["win_rate"] for row in rows}) == 1 and (
        len(rows) > 1 or not rows[0]["win_rate"]
    )
    measure = "mean_score" if level else "win_rate"
    return sorted(rows, key=lambda row: -row[measure]), measure


def _winner(ranked: list[Row], measure: str, kinds: dict[str, str], board: str) -> str:
    form = ".1%" if measure == "win_rate" else score_form(ranked)
    names = [f"{row['agent']} ({kinds.get(row['agent'], SOLVER)})" for row in ranked]
    figures = [format(row[measure], form) for row in ranked]
    best = ranked[0]
    games = f"{best['games']:,} game{'s' * (best['games'] != 1)}"
    games += f" and {len(best['runs'])} runs" if len(best.get("runs", ())) > 1 else ""
    result = f"a {measure.replace('_', ' ')} of {figures[0]} over {games}"
    if len(ranked) == 1:
        return f"On “{board}”, {names[0]} had {result}."
    opening = f"On “{board}”,"
    if measure == "mean_score":
        opening += f" every agent won {best['win_rate']:.1%} of its games;"
    level = [name for name, row in zip(names, ranked, strict=True) if row[measure] == best[measure]]
    if len(level) > 1:
        return f"{opening} {', '.join(level[:-1])} and {level[-1]} came level, with {result}."
    doubt = "" if _clear(best, ranked[1], measure) else ", a lead that may be chance"
    runner_up = f"against {figures[1]} for {names[1]}{doubt}"
    return f"{opening} {names[0]} came first, with {result} {runner_up}."


def _leader(rows: list[Row], board: str) -> str:
    (first, second, *_), measure = _ranked(rows)
    if first[measure] == second[measure]:
        return f"On “{board}”, the best are level."
    how = "leads" if _clear(first, second, measure) else "leads, perhaps by chance"
    return f"On “{board}”{', by score' * (measure != 'win_rate')}, {first['agent']} {how}."


def _clear(ahead: Row, behind: Row, measure: str) -> bool:
    """Whether a 95% interval for the gap between two rows lies above 0."""
    if (gap := ahead[measure] - behind[measure]) <= 0:
        return False
    if not compares_methods([ahead]):
        paired = "difference_ci" if measure == "win_rate" else "score_difference_ci"
        for row, other in ((ahead, behind), (behind, ahead)):
            if row["baseline"] == other["agent"]:
                return bool(row[paired]) and not row[paired][0] <= 0 <= row[paired][1]
    spans = _span(ahead, measure), _span(behind, measure)
    if not (spans[0] and spans[1]):
        return False
    return bool(gap > hypot(ahead[measure] - spans[0][0], spans[1][1] - behind[measure]))


def _span(row: Row, measure: str) -> Sequence[float] | None:
    """A method's interval is over its seeds, and a single agent's over the boards."""
    own = row if is_sweep(row["source"]) else row.get("runs", [row])[0]
    return cast(Sequence[float] | None, own[f"{measure}_ci"])


def _gap(ranked: list[Row], measure: str, found: Sequence[Finding]) -> str:
    """The widest gap in the order that is no chance, and the cause that makes most of it."""
    first = ranked[0]
    if other := next((row for row in ranked if row["rules"] != first["rules"]), None):
        return (
            f"They did not all play the same game: {first['agent']} had {first['rules']} rules, "
            f"and {other['agent']} had {other['rules']} rules."
        )
    clear = [pair for pair in pairwise(ranked) if _clear(*pair, measure)]
    clear = clear or [(first, row) for row in ranked[1:] if _clear(first, row, measure)][:1]
    if not clear:
        more = "seeds" if compares_methods(ranked) else "games"
        return f"It would take more {more} to tell the leader from any of the others."
    ahead, behind = max(clear, key=lambda pair: pair[0][measure] - pair[1][measure])
    gap, names = ahead[measure] - behind[measure], (ahead["agent"], behind["agent"])
    size = (
        f"{100 * gap:.1f} points"
        if measure == "win_rate"
        else f"{gap:{score_form(ranked)}} in score"
    )
    words = f"{names[0]} is clearly ahead of {names[1]}, by {size}."
    losses = {each.name: each.losses for each in found}
    less, more_lost = (losses.get(name, {}) for name in names)
    extra = {cause: more_lost[cause] - less[cause] for cause in more_lost if cause in less}
    if measure != "win_rate" or max(extra.values(), default=0) < gap / 3:
        return words
    cause = max(extra, key=extra.__getitem__)
    return (
        f"{words} Measured move by move, {names[1]} loses {100 * more_lost[cause]:z.1f} points by "
        f"{CAUSES[cause]}, and {names[0]} {100 * less[cause]:z.1f}."
    )


def _left_to_gain(found: Sequence[Finding], opening: str = "Perfect") -> str:
    if not found or "optimum" not in found[0].figures:
        return ""
    best = min(found, key=lambda each: each.figures["regret"])
    least = ", the least of any" * (len(found) > 1)
    return (
        f"{opening} play wins {best.figures['optimum']:.1%}, and the moves of {best.name} give "
        f"away {100 * best.figures['regret']:z.1f} points of that{least}."
    )
