"""Grids in LaTeX: the `sudoku` package, a table or an array, and `\\setrow`."""

import re
from collections.abc import Iterable, Iterator

_FRAME = re.compile(
    r"(?<!\\)%.*|\\(begin|end)\{[\w*-]+\}(\[[^]]*\])?(\{[^&\\]*\})?"
    r"|\\(hline|hdashline|(top|mid|bottom)rule|(cline|hhline|Xhline|cellcolor|rowcolor)\{[^{}]*\})"
)
_ROW_END = re.compile(r"\\\\(?:\[[^]]*\])?|\\tabularnewline")
_BLANK = re.compile(r"\\(phantom\{\w*\}|(cdot|square|quad)\b|[_ ,;]|$)|~")
_STYLE = re.compile(r"\\((text|math)(bf|rm|sf|tt)|text|bf|bfseries|[lL]arge)\b|[{}$]")
_SET_ROW = re.compile(r"\s*\\setrow\s*(?:\{(\d+)\}\{(.*,.*)\}|((?:\{[^{}]*\}\s*)+))\s*")


def without_latex(lines: Iterable[tuple[int, str]], size: int) -> Iterator[tuple[int, str]]:
    """The numbered lines, with each LaTeX row as cells between commas, and no rules."""
    # The sudoku package ends each row with a full stop, which is no cell.
    barred = re.compile(rf"\s*\|((?:[^|]{{0,4}}\|){{{size}}})\.\s*")
    rows_set = 0
    for number, line in lines:
        if "|" not in line and "\\" not in line and "&" not in line:
            yield number, line
            continue
        bare = _FRAME.sub("", line)
        set_row = _SET_ROW.fullmatch(bare)
        if set_row and set_row[3]:
            rows = [re.findall(r"\{([^{}]*)\}", set_row[3])]
        elif set_row and set_row[1] == str(size - rows_set % size):  # they count from the bottom
            rows, rows_set = [set_row[2].split(",")], rows_set + 1
        elif bare.count("&") >= size - 1:
            rows = [row.split("&") for row in _ROW_END.split(bare) if row.strip("$ \t")]
        elif bare.strip() and not barred.sub("", bare):
            rows = [row.split("|")[:-1] for row in barred.findall(bare)]
        else:
            if bare.strip() or "\\begin" in line or "\\end" in line:
                yield number, line
            continue
        for row in rows:
            cells = (_STYLE.sub("", _BLANK.sub("", cell)).strip() for cell in row)
            yield number, ",".join(cell or "." for cell in cells)
