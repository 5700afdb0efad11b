"""A diagnosis in words."""

from gridq.evaluation.statistics import FEWEST_GAMES
from gridq.tools.results.tables import Row, evaluation_figures, with_interval

# "It loses 3 points by ...". In this order, like causes get like colours in a chart.
CAUSES = {
    "luck": "luck that no player avoids",
    "least_risk": "the lowest risk that there was",
    "missed_safe_cell": "guessing with a safe cell in sight",
    "worse_guess": "a worse guess than the best",
    "riskier_guess": "a riskier guess than the safest",
    "opening": "its opening",
    "refused_moves": "playing refused moves until time ran out",
    "overwriting": "overwriting its own digits until time ran out",
    "dead_end": "reaching a dead end",
}


def result_figures(result: Row) -> list[list[str]]:
    """One agent's result, with its diagnosis if it has one, as [name, value] pairs."""
    figures = evaluation_figures(result)
    figures += [["not unseen:", result["not_unseen"]]] if "not_unseen" in result else []
    return figures + (_diagnosis_figures(result) if "diagnosed_games" in result else [])


def _diagnosis_figures(result: Row) -> list[list[str]]:
    figures = []
    if "optimum" in result:
        over = "every layout" if result["every_layout"] else "these games"
        regret = with_interval(result, "regret", "z.2f", 100, " points")
        figures += [["optimum", f"{result['optimum']:.2%}"], ["regret", f"{regret}, over {over}"]]
    elif "risk_by" in result:
        figures.append(["risk taken", f"{100 * sum(result['risk_by'].values()):z.2f} points"])
    elif "lost_by" in result:
        figures.append(["lost", f"{100 * sum(result['lost_by'].values()):.2f} games in 100"])
    causes = result.get("regret_by") or result.get("risk_by") or result.get("lost_by", {})
    for cause, cost in causes.items():
        figures.append([f"  by {CAUSES[cause]}", f"{100 * cost:z.2f}"])
    if "value_bias" in result:
        bias = f"{with_interval(result, 'value_bias', '+z.4f')}: its values less the returns"
        needs = f" (an interval needs {FEWEST_GAMES} games)"
        figures.append(["value bias", bias + needs * (not result["value_bias_ci"])])
    else:
        figures.append(["value bias", "none, as it has no Q-values: `values` with a `discount`"])
    if "q_error" in result:
        error = (
            f"{result['q_error']:.4f} from the true Q, and {result['q_bias']:+z.4f} with its sign"
        )
        figures.append(["Q error", error])
    if end := result.get("dead_end"):
        first = f"in {end['games']:,} games, with {end['cells_filled']:.1f} cells filled on average"
        figures.append(["first fatal digit", first])
        for key, words in (("value", "that move"), ("value_before", "the move before")):
            figures += [[f"  its value for {words}", f"{end[key]:z.4g}"]] if key in end else []
    return figures
