"""Results as tables of text, and as CSV."""

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

from gridq._support.files import write_whole
from gridq.catalog import Loaded
from gridq.evaluation.statistics import FEWEST_GAMES

Row = dict[str, Any]

NO_SCORE_INTERVAL = f"needs {FEWEST_GAMES} games, and scores that differ"
OVER_SEEDS = (
    "A 95% interval needs 2 seeds that differ, and assumes that seeds scatter evenly round their "
    "mean. It is too narrow if a run now and then collapses, and leaves out the runs that failed."
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    cells: list[list[str]]


def table_of(caption: str, columns: dict[str, list[str]]) -> Table:
    """From the cells under each heading. A column with nothing in it is left out."""
    kept = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Table(caption, list(kept), list(map(list, zip(*kept.values(), strict=True))))


def with_interval(row: Row, key: str, form: str, scale: float = 1, unit: str = "") -> str:
    """A figure, and its interval if it has one, as in "91.5% (90.1 to 92.7)"; or nothing."""
    if row.get(key) is None:
        return ""
    text = f"{scale * row[key]:{form}}{unit}"
    if not (interval := row.get(f"{key}_ci")):
        return text
    return f"{text} ({scale * interval[0]:{form}} to {scale * interval[1]:{form}})"


def rate_with_interval(row: Row, key: str = "win_rate") -> str:
    return with_interval(row, key, ".1f", 100, "%")


def score_form(rows: list[Row]) -> str:
    """A format with enough decimals for this game's scores, whatever their scale."""
    largest = max(abs(row["mean_score"] or 0) for row in rows)
    return "z.1f" if largest >= 10 or not largest else "z.2f" if largest >= 0.1 else "z.3g"


def compares_methods(rows: list[Row]) -> bool:
    """Whether each row is a method with several runs, and not one agent."""
    return any("failed" in row for row in rows)


def with_figures(rows: list[Row]) -> list[Row]:
    """The rows of the agents that did not fail."""
    return [row for row in rows if "error" not in row]


def label_of(name: str, failed: int = 0, init: str | None = None) -> str:
    """For a chart or a sentence, which have no columns for what a figure rests on."""
    notes = [f"started from {init}"] * bool(init and f"init {init}" not in name)
    notes += [f"{failed} run{'s' * (failed > 1)} failed"] * bool(failed)
    return f"{name} ({'; '.join(notes)})" if notes else name


def evaluation_figures(result: Row) -> list[list[str]]:
    """One agent's result as [name, value] pairs."""
    score = with_interval(result, "mean_score", score_form([result]))
    score += "" if result["mean_score_ci"] else f" (an interval {NO_SCORE_INTERVAL})"
    figures = [["games", f"{result['games']:,}"], ["mean score", score]]
    if "wins" in result:
        wins = f"{result['wins']:,} of {result['games']:,}: {rate_with_interval(result)}"
        figures[0] = ["wins", f"{wins}, 95% interval"]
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
    if played and "win_rate" not in played[0]:
        scores = measure_columns(played, True, played[0]["baseline"])
        tables.append(table_of(title, scores | _detail_columns(played)))
    elif played:
        wins = measure_columns(played, False, played[0]["baseline"])
        details = _detail_columns(played)
        if compares_methods(played):
            scores = measure_columns(played, True, played[0]["baseline"])
            tables += [
                table_of(f"Win rate. {title}", wins),
                table_of(f"Score. {title}", scores | details),
            ]
        else:
            scores = measure_columns(played, True, "it")
            tables.append(table_of(title, wins | scores | details))
    if failed := [[row["agent"], row["error"]] for row in rows if "error" in row]:
        tables.append(Table(f"Failed. {title}", ["agent", "error"], failed))
    if seen := [[row["agent"], row["not_unseen"]] for row in played if "not_unseen" in row]:
        tables.append(Table("These boards are not all unseen", ["agent", "why"], seen))
    return tables


def measure_columns(rows: list[Row], scores: bool, baseline: str) -> dict[str, list[str]]:
    """The win rates or the scores of agents, or of methods. `baseline` is its name in a heading."""
    if scores:
        prefix, mean, form, scale, unit = "score_", "mean_score", score_form(rows), 1, ""
    else:
        prefix, mean, form, scale, unit = "", "win_rate", "z.1f", 100, "%"
    methods = rows if compares_methods(rows) else []
    return {
        "method" if methods else "agent": [row["agent"] for row in rows],
        "rules": if_they_differ([row["rules"] for row in rows]),
        "started from": [row.get("init", "") for row in rows],
        "wins": [f"{row['wins']:,}" for row in rows if "wins" in row],
        "runs": [str(len(row["runs"])) for row in methods],
        "failed": [str(row["failed"]) for row in methods],
        f"{mean.replace('_', ' ')} (95%)": [
            with_interval(x, mean, form, scale, unit) for x in rows
        ],
        "each seed": [", ".join(f"{scale * x[mean]:{form}}" for x in y["runs"]) for y in methods],
        "interquartile mean (95%)": [
            with_interval(row, f"{prefix}iqm", form, scale, unit) for row in methods
        ],
        f"{'score' if scores else 'points'} over {baseline}": [
            _versus(row, f"{prefix}difference", f"+{form}", scale) for row in rows
        ],
        "probability of improving on it": [
            _versus(row, f"{prefix}probability_of_improvement", ".2f") for row in methods
        ],
    }


def _detail_columns(rows: list[Row]) -> dict[str, list[str]]:
    keys = dict.fromkeys(key for row in rows for key in row if not key.startswith("mean_score"))
    return {
        _heading(key): [_figure(key, row[key]) if key in row else "" for row in rows]
        for key in keys
        if key.startswith(("mean_", "different_up_to_"))
    }


def if_they_differ(cells: list[str]) -> list[str]:
    """A column that is needed only to keep unlike rows from looking alike."""
    return cells if len(set(cells)) > 1 else []


def board_title(rows: list[Row], board: str = "") -> str:
    rules = " or ".join(dict.fromkeys(row["rules"] for row in rows))
    each = "for each run" if compares_methods(rows) else "each"
    games = f"{rows[0]['games']:,} game{'s' * (rows[0]['games'] != 1)}"
    return f"{board or rows[0]['board']}, {games} {each}, rules: {rules}"


def interval_note(rows: list[Row]) -> str:
    """What the intervals of these rows are, and what they leave out."""
    if compares_methods(rows):
        return f"{OVER_SEEDS} An agent from no sweep counts as exact on these boards."
    note = "The 95% intervals allow for the luck of the boards, and not for that of training."
    if all(row["mean_score_ci"] for row in with_figures(rows)):
        return note
    return f"{note} A score's interval {NO_SCORE_INTERVAL}."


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
