"""Puzzles in a Parquet file, as data sets are published. Each row is read like a JSON object."""

from collections.abc import Iterator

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
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, start=1):
                place = f"{path}, row {number}"
                yield from list(read_record(row, place, notation)) or [broken(place, "no puzzle")]
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"cannot read {path}: it is damaged or cut short") from error
