"""Results as tables of text, and as CSV."""

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.files import write_whole
from gridq.catalog import Loaded
from gridq.evaluation.statistics import FEWEST_GAMES

Row = dict[str, Any]

MOST_PAIRED = 10  # methods that a table of all pairs has room for
NO_SCORE_INTERVAL = f"needs {FEWEST_GAMES} games, and scores that differ"


class Table(NamedTuple):
    caption: str
    header: list[str]
    cells: list[list[str]]


def with_interval(row: Row, key: str, form: str, scale: float = 1, unit: str = "") -> str:
    """A figure, and its interval if it has one, as in "91.5% (90.1 to 92.7)"."""
    text = f"{scale * row[key]:{form}}{unit}"
    if not (interval := row.get(f"{key}_ci")):
        return text
    return f"{text} ({scale * interval[0]:{form}} to {scale * interval[1]:{form}})"


def rate_with_interval(row: Row, key: str = "win_rate") -> str:
    return with_interval(row, key, ".1f", 100, "%")


def score_form(rows: list[Row]) -> str:
    """A format with enough decimals for this game's scores, whatever their scale."""
    largest = max(abs(row["mean_score"]) for row in rows)
    return "z.1f" if largest >= 10 or not largest else "z.2f" if largest >= 0.1 else "z.3g"


def compares_methods(rows: list[Row]) -> bool:
    """Whether each row is a method with several runs, and not one agent."""
    return any("iqm" in row for row in rows)


def with_figures(rows: list[Row]) -> list[Row]:
    """The rows of the agents that did not fail."""
    return [row for row in rows if "error" not in row]


def evaluation_figures(result: Row) -> list[list[str]]:
    """One agent's result as [name, value] pairs."""
    wins = f"{result['wins']:,} of {result['games']:,}: {rate_with_interval(result)}, 95% interval"
    score = with_interval(result, "mean_score", score_form([result]))
    score += "" if result["mean_score_ci"] else f" (an interval {NO_SCORE_INTERVAL})"
    figures = [["wins", wins], ["mean score", score]]
    for key, value in result.items():
        if _is_share(key):
            figures.append([_heading(key), f"{round(value * result['games']):,}"])
        elif key.startswith(("mean_", "different_")) and not key.startswith("mean_score"):
            figures.append([_heading(key), f"{round(value, 2):,}"])
    return figures + ([["help in play:", result["aid"]]] if result["aid"] else [])


def agents_table(players: list[Loaded]) -> Table:
    """Where each agent is from, with the checkpoint that stands for a run or a sweep."""

    def source(player: Loaded) -> str:
        file = player.checkpoint.name if player.checkpoint else ""
        if player.runs:
            seeds = ", ".join(str(run.recipe.seed) for run in player.runs if run.recipe)
            return f"{player.source} ({file} of seed{'s' * (len(player.runs) > 1)} {seeds})"
        named = player.source == "shipped" or player.source.endswith(file)
        return player.source if named else f"{player.source} ({file})"

    cells = [[player.name, source(player), player.agent.aid or "none"] for player in players]
    return Table("Agents", ["agent", "from", "help in play"], cells)


def board_tables(rows: list[Row], board: str = "") -> list[Table]:
    """All that is shown of the rows for one board. `board` is its name in words."""
    played = with_figures(rows)
    title, tables = board_title(played or rows, board), []
    if compares_methods(played):
        tables.append(Table(f"Win rate. {title}", *result_table(played)))
        tables.append(Table(f"Score. {title}", *_method_table(played, scores=True)))
        tables += [_pairs_table(played)] if 2 < len(played) <= MOST_PAIRED else []
    elif played:
        tables.append(Table(title, *result_table(played)))
    if seen := [[row["agent"], row["not_unseen"]] for row in played if "not_unseen" in row]:
        tables.append(Table("These boards are not all unseen", ["agent", "why"], seen))
    if failed := [[row["agent"], row["error"]] for row in rows if "error" in row]:
        tables.append(Table(f"Failed. {title}", ["agent", "error"], failed))
    return tables


def result_table(rows: list[Row]) -> tuple[list[str], list[list[str]]]:
    """Header and cells for the agents or methods on one board."""
    if compares_methods(rows):
        return _method_table(rows, scores=False)
    keys = dict.fromkeys(key for row in rows for key in row if not key.startswith("mean_score"))
    figures = [key for key in keys if key.startswith(("mean_", "different_up_to_"))]
    form, baseline = score_form(rows), rows[0]["baseline"]
    header = ["agent", "wins", "win rate (95%)", "mean score (95%)", *map(_heading, figures)]
    cells = [
        [row["agent"], f"{row['wins']:,}", rate_with_interval(row)]
        + [with_interval(row, "mean_score", form)]
        + [_figure(key, row[key]) if key in row else "" for key in figures]
        + [_versus(row, "difference", "+z.1f", 100), _versus(row, "score_difference", f"+{form}")]
        for row in rows
    ]
    return _with_rules(rows, [*header, f"points over {baseline}", "score over it"], cells)


def _method_table(rows: list[Row], scores: bool) -> tuple[list[str], list[list[str]]]:
    if scores:
        prefix, mean, form, scale, unit = "score_", "mean_score", score_form(rows), 1, ""
    else:
        prefix, mean, form, scale, unit = "", "win_rate", "z.1f", 100, "%"
    header = ["method", "runs", "mean (95%)", "interquartile mean (95%)"]
    over = f"{'score' if scores else 'points'} over the baseline"
    cells = [
        [
            row["agent"],
            str(len(row["runs"])),
            with_interval(row, mean, form, scale, unit),
            with_interval(row, f"{prefix}iqm", form, scale, unit),
            _versus(row, f"{prefix}difference", f"+{form}", scale) or "the baseline",
            _versus(row, f"{prefix}probability_of_improvement", ".2f"),
        ]
        for row in rows
    ]
    if len(rows) == 1:
        return header, [cells[0][: len(header)]]
    return _with_rules(rows, [*header, over, "probability of improving on it"], cells)


def _pairs_table(rows: list[Row]) -> Table:
    cells = []
    for number, row in enumerate(rows, start=1):
        over = {x["over"]: with_interval(x, "probability", ".2f") for x in row["improvements"]}
        cells.append([f"{number}. {row['agent']}", *(over.get(x["agent"], "") for x in rows)])
    header = ["method", *(f"on {number}" for number in range(1, len(rows) + 1))]
    return Table("Probability that each method improves on each other, by win rate", header, cells)


def _with_rules(
    rows: list[Row], header: list[str], cells: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """Agents that played under different rules must not look as if they played one game."""
    if len({row["rules"] for row in rows}) > 1:
        header.insert(1, "rules")
        for row, line in zip(rows, cells, strict=True):
            line.insert(1, row["rules"])
    return header, cells


def board_title(rows: list[Row], board: str = "") -> str:
    rules = " or ".join(dict.fromkeys(row["rules"] for row in rows))
    each = "for each run" if compares_methods(rows) else "each"
    games = f"{rows[0]['games']:,} game{'s' * (rows[0]['games'] != 1)}"
    return f"{board or rows[0]['board']}, {games} {each}, rules: {rules}"


def interval_note(rows: list[Row]) -> str:
    """What the intervals of these rows are, and what they leave out."""
    if compares_methods(rows):
        note = "The 95% intervals are over each method's runs, on these boards."
    else:
        note = (
            "The 95% intervals allow for the luck of the boards, and not for that of training. "
            "Differences are paired, board by board."
        )
    return f"{note} {missing_intervals(rows)}".strip()


def missing_intervals(rows: list[Row]) -> str:
    """What it would take for every figure to have an interval; empty if all have one."""
    if not any(
        key.endswith("_ci") and value is None
        for row in with_figures(rows)
        for key, value in row.items()
        if row["agent"] != row["baseline"] or not ("difference" in key or "improvement" in key)
    ):
        return ""
    if not compares_methods(rows):
        return f"A score's interval {NO_SCORE_INTERVAL}."
    return (
        "An interval needs at least 2 seeds, with results that differ. "
        "An agent from no sweep counts as exact."
    )


def write_csv(path: Path, rows: list[Row]) -> None:
    """An interval becomes two columns. Text that a spreadsheet would run is made inert."""
    flat = []
    for row in rows:
        cells: Row = {}
        for key, value in row.items():
            if key.endswith("_ci"):
                cells[f"{key}_low"], cells[f"{key}_high"] = value or ("", "")
            elif isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
                cells[key] = f"'{value}"
            else:
                cells[key] = value
        flat.append(cells)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in flat for key in row)))
    writer.writeheader()
    writer.writerows(flat)
    write_whole(path, text.getvalue())


def _is_share(key: str) -> bool:
    """A detail such as `forced_losses` is 0 or 1 in each game, so its mean is a share of games."""
    return key.startswith("mean_") and key.endswith("_losses")


def _figure(key: str, value: float) -> str:
    return format(value, ".1%" if _is_share(key) else ".1f" if key.startswith("mean_") else ",")


def _heading(key: str) -> str:
    return (key.removeprefix("mean_") if _is_share(key) else key).replace("_", " ")


def _versus(row: Row, key: str, form: str, scale: float = 1) -> str:
    return "" if row["agent"] == row["baseline"] else with_interval(row, key, form, scale)
