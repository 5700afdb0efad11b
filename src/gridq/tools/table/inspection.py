"""Reading a Q-table, for `gridq table` and `gridq play`. Nothing here changes it."""

from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

from gridq import catalog
from gridq._support.files import check_output
from gridq.errors import InputError
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.table import QTable
from gridq.minesweeper.tabular.windows import SYMBOLS, State, canonical, cells_round, turns
from gridq.tools.results.tables import write_csv

PRACTISED = 10  # updates after which a window counts as practised
TOP = 5
EXAMPLE = "0.0.-1.1.1.-1.E.E.-1"
PLACES = ("nw", "n", "ne", "w", "centre", "e", "sw", "s", "se")

Record = dict[str, Any]


def describe_table(
    agent: catalog.Source,
    *,
    window: str | None = None,
    top: int | None = None,
    csv: str | Path | None = None,
) -> Record:
    """What `gridq table --json` prints.

    `agent` is a table's name, checkpoint or run, or a loaded one. Give a `window`'s key to look
    it up, or else `top`, the length of the lists of windows. `csv` is a file for every window.
    """
    if window is not None and top is not None:
        raise InputError("ask for one window or for the top ones, not both")
    if top is not None and (type(top) is not int or top < 1):
        raise InputError(f"top must be a whole number, 1 or more, not {top!r:.40}")
    loaded, named = catalog.load(agent), isinstance(agent, str | Path)
    if not isinstance(loaded.agent, TableAgent):
        raise InputError(
            f"{agent if named else loaded.name} is not a Q-table; try minesweeper-tabular"
        )
    table = loaded.agent.table
    key = None if window is None else parse_key(str(window), table.side)
    if csv is not None:
        save_csv(table, check_output(csv, ".csv", inputs=[agent, loaded.checkpoint]))
    name = str(agent) if named else "your table"
    return {"agent": name} | (look_up(table, key) if key else overview(table, top or TOP))


def parse_key(text: str, side: int = 3) -> str:
    """A key as the table spells it. A CSV file puts an apostrophe before a minus sign."""
    key = text.strip().removeprefix("'").upper()
    cells = key.split(".")
    if len(cells) != side * side or not {*cells} <= {*SYMBOLS.values(), "-1"}:
        count, example = ("nine", EXAMPLE) if side == 3 else (side**2, ".".join("E" * side**2))
        raise InputError(
            f"'{text.strip()[:80]}' is not a key of this table: write {count} cells joined by "
            f"dots, with 0 to 8 for open, E for hidden and -1 for off the board, such as {example}"
        )
    return key


def window(table: QTable, key: str) -> Record:
    """One window as plain data, facing as `key` does, even if the table stores it turned.

    `values` is None if it is unknown, and has None for each -inf. `tries` counts each value's
    updates, and is None unless the table has counted them.
    """
    stored, turn = canonical(key) if table.symmetries else (key, 0)
    found = {"key": key, "known": stored in table.q, "updates": table.updates.get(stored, 0)}
    if stored not in table.q:
        return found | {"values": None, "tries": None}
    places = [turns(table.side)[turn].index(place) for place in range(table.side**2)]
    values, tries = table.q[stored], getattr(table, "tries", {}).get(stored)
    return found | {
        "values": [values[place] if values[place] > -inf else None for place in places],
        "tries": tries and [tries[place] for place in places],
    }


def look_up(table: QTable, key: str) -> Record:
    return window(table, key) | {"stored_as": canonical(key)[0] if table.symmetries else key}


def chosen_window(table: QTable, view: Sequence[int], rows: int, columns: int) -> Record:
    """Make the table's move, with the same random draws as `play`, and say where it came from.

    `cell` is the move, `window` is the one that it was chosen from (None on a board of one cell),
    and `tied` lists the cells that were as good, `cell` among them.
    """
    cell, state = table.decide(view, rows, columns)
    if state is None:
        return {"cell": cell, "tied": [cell], "window": None}
    options = table.states(view, rows, columns)
    worth = table.worth(options, -inf)
    best, tied = max(worth), set()
    for (key, cells), value in zip(options, worth, strict=True):
        if value == best:
            values = table.values(key)
            tied |= {at for at, each in zip(cells, values, strict=True) if each == max(values)}
    used = _on_board(table, state, view, rows, columns)
    return {"cell": cell, "tied": sorted(tied), "window": used}


def windows_behind(
    table: QTable, view: Sequence[int], rows: int, columns: int
) -> list[Record | None]:
    """For each cell, a window that gives it its value, with the board `cells` that it covers.

    Where no window over a hidden cell is known, it is an unknown one: its own, if it has one.
    """
    best: dict[int, tuple[tuple[float, bool], State]] = {}
    for state in table.states(view, rows, columns):
        key, cells = state
        for cell, value in zip(cells, table.values(key), strict=True):
            rank = (value if key in table.q else -inf, cell == cells[len(cells) // 2])
            if value > -inf and (cell not in best or rank > best[cell][0]):
                best[cell] = (rank, state)
    return [
        _on_board(table, best[cell][1], view, rows, columns) if cell in best else None
        for cell in range(rows * columns)
    ]


def _on_board(table: QTable, state: State, view: Sequence[int], rows: int, columns: int) -> Record:
    """A state's window as it lies on the board. No turn moves its centre."""
    cells = cells_round(state[1][table.side**2 // 2], rows, columns, table.side)
    key = ".".join(SYMBOLS[view[cell]] if cell >= 0 else "-1" for cell in cells)
    return window(table, key) | {"cells": cells}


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


def overview(table: QTable, top: int) -> Record:
    """A window that was never updated holds only starting values, so the lists leave those out."""
    updated = [key for key in by_practice(table) if table.updates.get(key)]
    return size(table) | {
        "side": table.side,
        "symmetries": table.symmetries,
        "start_value": table.start_value,
        "rewards": table.rewards._asdict(),
        "most_practised": [window(table, key) for key in updated[:top]],
        "least_practised": [window(table, key) for key in updated[::-1][:top]],
    }


def save_csv(table: QTable, path: Path) -> None:
    write_csv(path, [csv_row(window(table, key)) for key in by_practice(table)])


def csv_row(found: Record) -> Record:
    wide = [f"r{row}c{column}" for row in range(1, 6) for column in range(1, 6)]
    places = PLACES if len(found["values"]) == len(PLACES) else wide
    values = dict(zip(places, found["values"], strict=True))
    return {"key": found["key"], "updates": found["updates"], **values}
