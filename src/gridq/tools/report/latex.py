"""The results as LaTeX tables, to `\\input` into a paper."""

import re
from textwrap import wrap

from gridq.tools.compare.boards import Contest
from gridq.tools.results.tables import (
    Row,
    board_title,
    interval_note,
    measure_columns,
    table_of,
    with_figures,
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
LONG_NAME = 16  # characters, past which the column of names wraps


def escape(text: str) -> str:
    """Any text as itself in LaTeX."""
    escaped = " ".join(text.split()).translate(_ESCAPES)
    return re.sub(r"-(?=-)", "-{}", escaped)  # two hyphens would join into a dash


def latex_tables(contests: list[Contest]) -> str:
    """A table of win rates and a table of scores for each board."""
    parts = [_table(x.rows, x.title, scores) for x in contests for scores in (False, True)]
    return "\n".join(["% These tables need \\usepackage{booktabs}.\n", *parts])


def _table(rows: list[Row], board: str, scores: bool) -> str:
    played = with_figures(rows)
    if not played or not (scores or "win_rate" in played[0]):
        return ""
    caption = f"{'Score' if scores else 'Win rate'}. {board_title(played, board)}."
    if len(played) > 1:
        caption += f" The baseline is {played[0]['baseline']}."
    if failed := [row["agent"] for row in rows if "error" in row]:
        caption += f" These failed: {'; '.join(failed)}."
    _, header, cells = table_of("", measure_columns(played, scores, "the baseline"))
    wraps = max(len(line[0]) for line in cells) > LONG_NAME
    first, start = (r"p{0.2\linewidth}", r"\raggedright ") if wraps else ("l", "")
    size = r"\scriptsize" if len(header) > 6 else r"\footnotesize"
    lines = [[start + escape(name), *map(_stacked, rest)] for name, *rest in cells]
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            rf"\centering{size}\setlength{{\tabcolsep}}{{2pt}}",
            rf"\caption{{{escape(f'{caption} {interval_note(rows)}')}}}",
            rf"\begin{{tabular}}{{{first}{'r' * (len(header) - 1)}}}",
            r"\toprule",
            " & ".join(map(_stacked, header)) + r" \\",
            r"\midrule",
            *(" & ".join(line) + r" \\" for line in lines),
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _stacked(text: str) -> str:
    """A narrow cell of several lines, with any interval under its figure, and true minus signs."""
    figure, interval = re.findall(r"(.*?)(?: \((\S+ to \S+)\))?$", text)[0]
    lines = [escape(line) for line in wrap(figure, 11, break_long_words=False)]
    lines += [rf"{{\scriptsize[{escape(interval).replace(' to', ',')}]}}"] if interval else []
    stack = r"\\".join(re.sub(r"-(?=\d)", "$-$", line) for line in lines)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stack}\end{{tabular}}" if lines[1:] else stack
