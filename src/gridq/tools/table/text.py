"""What `describe_table` found, as `gridq table` prints it."""

from math import isqrt

from gridq.tools.table.inspection import PRACTISED, Record


def table_text(record: Record) -> str:
    """One window, or the overview of a table."""
    if "key" not in record:
        return _overview(record)
    if record["known"] and record["stored_as"] != record["key"]:
        return f"{draw(record)}\n\nThe table stores it flipped or rotated, as {record['stored_as']}"
    return draw(record)


def _overview(record: Record) -> str:
    counts = ", ".join(f"{record[part]:,} {part}" for part in ("windows", "values", "updates"))
    lines = [f"{record['agent']}: {counts}"]
    for label, part in (
        (f"practised ({PRACTISED} updates or more)", "practised"),
        ("seen but never updated", "never_updated"),
    ):
        lines.append(
            f"  {label}: {record[part]:,} ({record[part] / max(record['windows'], 1):.1%})"
        )
    side, rewards = record["side"], record["rewards"]
    legend = (
        f"E is hidden and # is off the board. A window is {side}x{side}"
        f"{', and stands for its flips and rotations too' * record['symmetries']}.\n"
        f"Values start at {record['start_value']:g}. In training a safe click paid "
        f"{rewards['safe']:g}, a mine {rewards['mine']:g} and a win {rewards['win']:g}."
    )
    most, least = (map(draw, record[part]) for part in ("most_practised", "least_practised"))
    lists = ["Most practised", *most, "Least practised, of those ever updated", *least]
    return "\n\n".join(["\n".join(lines), *lists, legend])


def draw(found: Record) -> str:
    """The window's cells, the value of opening each, and any count of its tries."""
    count = found["updates"]
    about = f"{count:,} update{'s' * (count != 1)}" if found["known"] else "unknown: not stored"
    cells = found["key"].replace("-1", "#").split(".")
    values = ["." if x is None else f"{x:z.3f}" for x in found["values"] or ()]
    if found.get("tries"):
        about += ", with each value's tries in brackets"
        pairs = zip(values, found["tries"], strict=True)
        values = [value if value == "." else f"{value} ({tries:,})" for value, tries in pairs]
    side, width = isqrt(len(cells)), max([6, *map(len, values)]) + 2
    rows = [
        f"    {' '.join(cells[at : at + side])}  "
        + "".join(value.rjust(width) for value in values[at : at + side])
        for at in range(0, len(cells), side)
    ]
    return "\n".join([f"  {found['key']}  {about}", *map(str.rstrip, rows)])
