"""Reading a Q-table, for `gridq table` and `gridq play`. Nothing here changes it."""

from collections.abc import Sequence
from math import inf
from typing import Any

from gridq import catalog
from gridq.errors import InputError
from gridq.minesweeper.agents import TableAgent
from gridq.minesweeper.tabular.table import SYMBOLS, QTable, first_values, states

PRACTISED = 10  # updates after which a window counts as practised
EXAMPLE = "0.0.-1.1.1.-1.E.E.-1"


def load_table(source: str) -> QTable:
    agent = catalog.load(source).agent
    if not isinstance(agent, TableAgent):
        raise InputError(f"{source} is not a Q-table; try minesweeper-tabular")
    return agent.table


def parse_key(text: str) -> str:
    """A key as the table spells it. A CSV file puts an apostrophe before a minus sign."""
    key = text.strip().removeprefix("'").upper()
    cells = key.split(".")
    if len(cells) != 9 or not {*cells} <= {*SYMBOLS.values(), "-1"}:
        raise InputError(
            f"'{text.strip()[:60]}' is not a window's key: write nine cells joined by dots, with "
            f"0 to 8 for open, E for hidden and -1 for off the board, such as {EXAMPLE}"
        )
    return key


def window(table: QTable, key: str) -> dict[str, Any]:
    """One window as plain data. `values` is None if it is unknown, and has None for each -inf."""
    known = key in table.q
    values = [value if value > -inf else None for value in table.q[key]] if known else None
    return {"key": key, "known": known, "updates": table.updates.get(key, 0), "values": values}


def windows_behind(
    table: QTable, view: Sequence[int], rows: int, columns: int
) -> list[dict[str, Any] | None]:
    """For each cell, the window that gives it its value, with the board `cells` that it covers.

    Where no window over a hidden cell is known, it is an unknown one: its own, if it has one.
    """
    best: dict[int, tuple[tuple[float, bool], str, list[int]]] = {}
    for key, cells in states(view, rows, columns):
        values = table.q.get(key, [-inf] * 9)
        for cell, value, start in zip(cells, values, first_values(key), strict=True):
            rank = (value, cell == cells[4])
            if start > -inf and (cell not in best or rank > best[cell][0]):
                best[cell] = (rank, key, cells)
    return [
        window(table, best[cell][1]) | {"cells": best[cell][2]} if cell in best else None
        for cell in range(rows * columns)
    ]


def by_practice(table: QTable) -> list[str]:
    """Every key, the most updated first."""
    return sorted(table.q, key=lambda key: (-table.updates.get(key, 0), key))


def size(table: QTable) -> dict[str, int]:
    counts = [table.updates.get(key, 0) for key in table.q]
    return {
        "windows": len(counts),
        "values": sum(key.count("E") for key in table.q),
        "updates": sum(counts),
        "practised": sum(count >= PRACTISED for count in counts),
        "never_updated": counts.count(0),
    }
