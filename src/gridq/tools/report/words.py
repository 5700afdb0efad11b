"""The report's opening sentence, and the meanings of the words in its tables."""

import numpy as np

from gridq.catalog import Loaded
from gridq.evaluation.statistics import is_clearly_ahead
from gridq.tools.compare.boards import Contest
from gridq.tools.results.tables import Table, label_of

MOST_NAMES = 5  # in the sentence
TERMS = {  # by a part of a table's rules, headings or names
    "minesweeper-optimal": "minesweeper-optimal plays perfectly, so only luck can beat it.",
    "strict": "Under strict rules, only legal moves may be played and none is taken back.",
    "reference": "Under reference rules, the original's, an agent may overwrite its own digits.",
    "started from": "A run that started from another agent began with its trained weights.",
    "refused moves": "A refused move breaks a rule: it changes nothing, and uses up a turn.",
    "up to": "Boards that differ only by relabelling or symmetry count as one.",
    "forced losses": "A loss is avoidable if some cell was provably safe, and otherwise forced.",
    "points over": "Points are percentage points of win rate.",
    "interquartile": "The interquartile mean leaves out the best and the worst quarter of runs.",
    "improving": "The probability of improving is the chance that a run beats one of the other's.",
    "value bias": "Value bias is the agent's value for its move less the return that followed, on "
    "average and in its own rewards: above 0 it expects too much.",
    "Q error": "Q error is how far that value is, on average, from the true Q of perfect play.",
}


def meanings(table: Table) -> str:
    rules = table.caption.partition("rules:")[2]
    words = " ".join([rules, *table.header, *({x[0] for x in table.cells} & TERMS.keys())])
    return " ".join(meaning for term, meaning in TERMS.items() if term in words)


def headline(players: list[Loaded], contest: Contest) -> str:
    """Who is best. Of agents that are equally good, it rules one out at most one time in twenty."""
    # The perfect player, where `compare` added it, is a yardstick and no rival.
    rivals = {x.name: x for x in players if x.name in contest.results}
    rows = {row["agent"]: row for row in contest.rows if row["agent"] in rivals}
    names = {name: label_of(f"“{name}”", row.get("failed", 0)) for name, row in rows.items()}
    if not rows:
        return f"Every agent failed on “{contest.title}”."
    if len(rows) == 1:
        ((name, row),) = rows.items()
        if "win_rate" not in row:
            return f"{names[name]} scored {row['mean_score']:,.4g} a game on “{contest.title}”."
        return f"{names[name]} won {row['win_rate']:.1%} of its games on “{contest.title}”."
    by_wins = any(row.get("win_rate") for row in rows.values())
    figures = {
        name: np.array([x.won if by_wins else x.scores for x in contest.results[name]], float)
        for name in rows
    }
    first, *others = sorted(rows, key=lambda name: -figures[name].mean())
    level = [
        name
        for name in others
        if 1 in (len(rivals[first].runs), len(rivals[name].runs))  # one seed cannot tell
        or not is_clearly_ahead(figures[first], figures[name], len(rows))
    ]
    best = f"the best {'win rate' if by_wins else 'score'} on “{contest.title}”"
    best += ", where their rules differ" * (len({row["rules"] for row in rows.values()}) > 1)
    if not level:
        return f"{names[first]} clearly has {best}."
    more = "games or seeds" if any(x.runs for x in players) else "games"
    if len(level) == len(others):
        return f"It would take more {more} to tell which agent has {best}."
    *some, last = [names[name] for name in [first, *level]]
    if len(level) >= MOST_NAMES:
        some, last = some[:1], f"one of {len(level)} others"
    return f"{', '.join(some)} or {last} has {best}; it would take more {more} to tell which."
