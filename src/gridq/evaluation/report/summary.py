"""The report's opening words: who won and why. Each sentence rests on a figure of its tables."""

from collections.abc import Sequence
from math import hypot

from gridq.catalog import Loaded
from gridq.evaluation.statistics import mean_interval
from gridq.evaluation.sweeps import is_sweep
from gridq.evaluation.tables import Row, compares_methods, score_form
from gridq.games import named_agents
from gridq.settings import NeuralRecipe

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


def summary(players: list[Loaded], tables: list[list[Row]], boards: Sequence[str]) -> str:
    """About the last board, which by default is the hardest, and then about any others."""
    kinds = {player.name: kind_of(player) for player in players}
    ranked, measure = _ranked(tables[-1])
    sentences = [_winner(ranked, measure, kinds, boards[-1])]
    if len(ranked) > 1:
        sentences.append(_why(ranked, measure, kinds))
        if others := [_leader(*each) for each in zip(tables[:-1], boards, strict=False)]:
            sentences.append(f"On the other boards, {', and '.join(others)}.")
    return " ".join(sentences)


def _ranked(rows: list[Row]) -> tuple[list[Row], str]:
    """The best first, and by what: the win rate, or the score where those are all equal."""
    level = len({row["win_rate"] for row in rows}) == 1 and (
        len(rows) > 1 or not rows[0]["win_rate"]
    )
    measure = "mean_score" if level else "win_rate"
    return sorted(rows, key=lambda row: -row[measure]), measure


def _winner(ranked: list[Row], measure: str, kinds: dict[str, str], board: str) -> str:
    form = ".1%" if measure == "win_rate" else score_form(ranked)
    names = [f"{row['agent']} ({kinds[row['agent']]})" for row in ranked]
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
        return f"the best are level on “{board}”"
    how = "leads" if _clear(first, second, measure) else "leads, perhaps by chance,"
    return f"{first['agent']} {how}{' by score' * (measure != 'win_rate')} on “{board}”"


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
    """Over a few seeds the bootstrap is too sure of itself, so a verdict takes Student's."""
    runs = row.get("runs", [row])
    if len(runs) > 1:
        return mean_interval([run[measure] for run in runs])
    # One run of a method says nothing of its other seeds, but an agent has only the boards' luck.
    return None if is_sweep(row["source"]) else runs[0][f"{measure}_ci"]


def _why(ranked: list[Row], measure: str, kinds: dict[str, str]) -> str:
    """The likeliest reason that the figures support, and none that they do not."""
    first = ranked[0]
    if other := next((row for row in ranked if row["rules"] != first["rules"]), None):
        return (
            f"They did not all play the same game: {first['agent']} had {first['rules']} rules, "
            f"and {other['agent']} had {other['rules']} rules."
        )
    behind = next((row for row in ranked[1:] if _clear(first, row, measure)), None)
    if behind is None:
        more = "seeds" if compares_methods(ranked) else "games"
        return f"It would take more {more} to tell the leader from any of the others."
    reasons = []
    if kinds[first["agent"]] == SOLVER and {NETWORK, TABLE} & {*kinds.values()}:
        reasons.append("a solver works out from the rules what the learners can only estimate")
    best = {kinds[row["agent"]]: row for row in reversed(ranked)}
    if {NETWORK, TABLE} <= best.keys() and _clear(best[NETWORK], best[TABLE], measure):
        reasons.append(
            "a network carries what it learned over to new positions, whereas a table knows only "
            "those that it met in training"
        )
    blunders = [row.get("mean_avoidable_losses", 0.0) for row in (first, behind)]
    if blunders[1] - blunders[0] > (first["win_rate"] - behind["win_rate"]) / 2 > 0:
        reasons.append(
            f"{behind['agent']} lost {blunders[1]:.1%} of its games while a provably safe move was "
            f"left, against {blunders[0]:.1%} for {first['agent']}"
        )
    if reasons:
        return f"The order comes about because {'; '.join(reasons)}."
    if first["aid"] and first["aid"] != behind["aid"]:
        lead = f"{first['agent']} is clearly ahead of {behind['agent']}"
        return f"{lead}, and it has help in play ({first['aid']})."
    return f"{first['agent']} is clearly ahead of {behind['agent']}, on the same boards and rules."
