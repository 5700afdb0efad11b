"""Records that carry further rules, such as killer cages. A plain answer to one would be wrong."""

import re
from collections.abc import Mapping
from typing import Any

from gridq.sudoku.grid import Grid

_CLUES = re.compile(
    r"killer|(killer.?)?cages?|thermo(s|meters?)?|arrows?|kropki|sandwich(es)?|inequalities"
    r"|jigsaw|regions|visual.?elements",
    re.IGNORECASE,
)
_RULES = re.compile(r"rules?|ruleset|variants?|constraints?", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(none|null|nan|n/?a|false|no|0)?\W*", re.IGNORECASE)
# Rules that need any other word are not the usual ones.
_USUAL = re.compile(
    r"normal|standard|classic|usual|regular|plain|vanilla|sudoku|rules?|apply|hold|fill|place"
    r"|grid|digits?|numbers?|rows?|columns?|box(es)?|contains?|must|each|every|exactly|once"
    r"|the|and|from|to|in|into|with|so|that|\d+(x\d+)?"
)
FURTHER_RULES = "has further rules, which gridq does not apply"


def may_hold_rules(field: str) -> bool:
    return bool(_CLUES.fullmatch(field) or _RULES.fullmatch(field))


def further_rules(record: Mapping[str, Any], grid: Grid) -> str:
    """Why this record is not a puzzle of `grid` alone; empty if it is."""
    for field, value in record.items():
        if may_hold_rules(field) and not _NOTHING.fullmatch(text := str(value).lower()):
            words = re.findall(r"[^\W_]+", text.replace(r"\n", " "))
            known = all(_USUAL.fullmatch(x) or x in grid.name.split("/") for x in words)
            if not (known and _RULES.fullmatch(field) and re.search("[a-z]", text)):
                return f"this puzzle {FURTHER_RULES}: see its '{field}'"
    return ""
