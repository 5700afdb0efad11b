"""Puzzles in a Parquet file, as data sets are published. Each row is read like a JSON object."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gridq.errors import InputError
from gridq.sudoku.puzzles.formats.cells import Entry, Notation, broken
from gridq.sudoku.puzzles.formats.structured import read_record

MAGIC = b"PAR1"


def read_parquet(path: str, notation: Notation) -> Iterator[Entry]:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(f"{path} is a Parquet file, which needs: pip install pyarrow") from error
    try:
        with open(path, "rb") as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(1000)
            rows = (row for batch in batches for row in _rows(batch, notation))
            for number, row in enumerate(rows, start=1):
                place = f"{path}, row {number}"
                yield from list(read_record(row, place, notation)) or [broken(place, "no puzzle")]
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"cannot read {path}: it is damaged or cut short") from error


def _rows(batch: Any, notation: Notation) -> Iterator[dict[str, Any]]:
    columns = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        with suppress(ValueError, OverflowError):  # a time that Python cannot hold is no puzzle
            columns[name] = column.to_pylist()
    for at in range(batch.num_rows):
        yield {name: _plain(values[at], notation) for name, values in columns.items()}


def _plain(value: Any, notation: Notation) -> Any:
    """Bytes are the cells' numbers, or else text. Others, such as an image, hold no puzzle."""
    if isinstance(value, list):
        return [_plain(item, notation) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, notation) for key, item in value.items()}
    if not isinstance(value, bytes):
        return value
    if max(value, default=0) <= notation.size:
        return list(value)
    return value.decode() if value.isascii() else None
