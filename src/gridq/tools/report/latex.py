"""The results as LaTeX tables, to `\\input` into a paper."""

import re
from collections.abc import Sequence

from gridq.tools.results.tables import (
    Row,
    board_title,
    compares_methods,
    interval_note,
    score_form,
    with_interval,
)

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these two would be read as a part of the command before.
        "[": "{[}",
        "*": "{*}",
    }
)
LONG_NAME = 28  # characters, past which the column of names wraps


def escape(text: str) -> str:
    """Any text as itself in LaTeX."""
    escaped = " ".join(text.split()).translate(_ESCAPES)
    return re.sub(r"-(?=-)", "-{}", escaped)  # two hyphens would join into a dash


def latex_tables(tables: list[list[Row]], boards: Sequence[str]) -> str:
    """A table of win rates and a table of scores for each board."""
    parts = [
        _table(rows, board, scores)
        for rows, board in zip(tables, boards, strict=True)
        for scores in (False, True)
    ]
    return "\n".join(["% These tables need \\usepackage{booktabs}.\n", *parts])


def _table(rows: list[Row], board: str, scores: bool) -> str:
    if scores:
        measure, prefix, mean, form, scale = "Score", "score_", "mean_score", score_form(rows), 1
    else:
        measure, prefix, mean, form, scale = "Win rate (%)", "", "win_rate", "z.1f", 100

    def figure(row: Row, key: str, form: str, scale: float = 1) -> str:
        return _numbers(with_interval(row, key, form, scale))

    def versus(row: Row, key: str, form: str, scale: float = 1) -> str:
        return "--" if row["agent"] == row["baseline"] else figure(row, key, form, scale)

    columns = {"Mean": [figure(row, mean, form, scale) for row in rows]}
    caption = f"{measure}. {board_title(rows, board)}."
    if compares_methods(rows):
        columns = {"Runs": [str(len(row["runs"])) for row in rows]} | columns
        columns["IQM"] = [figure(row, f"{prefix}iqm", form, scale) for row in rows]
        caption += " IQM is the interquartile mean."
    if len(rows) > 1 and compares_methods(rows):
        key = f"{prefix}probability_of_improvement"
        columns["$P$"] = [versus(row, key, ".2f") for row in rows]
        caption += f" P is the probability of improving on {rows[0]['baseline']}."
    elif len(rows) > 1:
        columns["Difference"] = [versus(x, f"{prefix}difference", f"+{form}", scale) for x in rows]
        caption += f" Differences are from {rows[0]['baseline']}."

    several_rules = len({row["rules"] for row in rows}) > 1
    names = [f"{x['agent']} ({x['rules']} rules)" if several_rules else x["agent"] for x in rows]
    wraps = max(map(len, names)) > LONG_NAME
    first, start = (r"p{0.3\linewidth}", r"\raggedright ") if wraps else ("l", "")
    lines = [
        " & ".join([start + escape(name), *cells]) + r" \\"
        for name, *cells in zip(names, *columns.values(), strict=True)
    ]
    header = " & ".join(["Method" if compares_methods(rows) else "Agent", *columns])
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape(f'{caption} {interval_note(rows)}')}}}",
            rf"\begin{{tabular}}{{{first}{'r' * len(columns)}}}",
            r"\toprule",
            rf"{header} \\",
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _numbers(text: str) -> str:
    """ "-1.5 (-2.0 to -1.0)" with true minus signs, and its interval in brackets."""
    value, *interval = re.findall(r"[^\s()]*\d[^\s()]*", text) or [text]
    return f"${value}$" + (rf" {{\scriptsize$[{', '.join(interval)}]$}}" if interval else "")
