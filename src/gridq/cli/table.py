"""`gridq table`."""

import json
from argparse import Namespace
from typing import Any

from gridq.cli.output import check_writable
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.evaluation.tables import write_csv
from gridq.minesweeper.tabular.inspection import (
    PRACTISED,
    by_practice,
    load_table,
    parse_key,
    size,
    window,
)
from gridq.minesweeper.tabular.table import QTable

TOP = 5
PLACES = ("nw", "n", "ne", "w", "centre", "e", "sw", "s", "se")


def run(arguments: Namespace) -> None:
    key = None if arguments.window is None else parse_key(arguments.window)
    if key and arguments.top:
        raise InputError("give --window or --top, not both")
    table = load_table(arguments.agent)
    check_writable(arguments.csv)
    if arguments.csv:
        write_csv(arguments.csv, [csv_row(window(table, each)) for each in by_practice(table)])
        say(f"The table is in {arguments.csv}")
    record = window(table, key) if key else overview(table, arguments.top or TOP)
    if arguments.json:
        print(json.dumps({"agent": arguments.agent} | record))
    elif key:
        print(draw(record))
    else:
        print_overview(arguments.agent, record)


def overview(table: QTable, top: int) -> dict[str, Any]:
    """A window that was never updated holds only zeros, so the lists leave those out."""
    updated = [key for key in by_practice(table) if table.updates.get(key)]
    return size(table) | {
        "most_practised": [window(table, key) for key in updated[:top]],
        "least_practised": [window(table, key) for key in updated[::-1][:top]],
    }


def print_overview(name: str, record: dict[str, Any]) -> None:
    print(
        "{name}: {windows:,} windows, {values:,} values, {updates:,} updates".format(
            name=name, **record
        )
    )
    for label, part in (
        (f"practised ({PRACTISED} updates or more)", "practised"),
        ("seen but never updated", "never_updated"),
    ):
        print(f"  {label}: {record[part]:,} ({record[part] / max(record['windows'], 1):.1%})")
    for title, part in (
        ("Most practised", "most_practised"),
        ("Least practised, of those ever updated", "least_practised"),
    ):
        print(f"\n{title}", *map(draw, record[part]), sep="\n\n")
    print("\nE is hidden and # is off the board. A value is 0 for safe and -1 for a mine.")


def draw(found: dict[str, Any]) -> str:
    """The window's cells, and beside them the value of opening each."""
    count = found["updates"]
    about = f"{count:,} update{'s' * (count != 1)}" if found["known"] else "unknown: never seen"
    cells = found["key"].replace("-1", "#").split(".")
    values = ["." if x is None else f"{x:z.3f}" for x in found["values"] or ()]
    rows = [
        f"    {' '.join(cells[at : at + 3])}  " + "".join(f"{x:>8}" for x in values[at : at + 3])
        for at in (0, 3, 6)
    ]
    return "\n".join([f"  {found['key']}  {about}", *map(str.rstrip, rows)])


def csv_row(found: dict[str, Any]) -> dict[str, Any]:
    values = dict(zip(PLACES, found["values"], strict=True))
    return {"key": found["key"], "updates": found["updates"], **values}
