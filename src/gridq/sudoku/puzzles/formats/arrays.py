"""Puzzles in NumPy's .npy and .npz files. Nothing is unpickled, as that can run code."""

import io
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from gridq.errors import InputError
from gridq.sudoku.puzzles.formats.cells import (
    PUZZLE_NAME,
    SOLUTION_NAME,
    Entry,
    Notation,
    broken,
    from_cells,
    plain_cell,
    size_advice,
)

MOST_BYTES = 2**30  # of an array that must be held in memory; a .npy file is not
_MAGIC = np.lib.format.MAGIC_PREFIX


def first_bytes(path: str) -> bytes:
    """Enough to tell a file's kind. A pipe gives none, as it can be read only once."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(len(_MAGIC))
    return b""


def load_array(source: str) -> np.ndarray | None:
    """The puzzles' array, or None if `source`, a path or "-" for stdin, is no NumPy file."""
    try:
        if source == "-":
            stdin = sys.stdin.buffer
            piped = isinstance(stdin, io.BufferedReader) and stdin.peek(6).startswith(_MAGIC)
            return (
                np.load(io.BytesIO(stdin.read(MOST_BYTES)), allow_pickle=False) if piped else None
            )
        start = first_bytes(source)
        if start == _MAGIC:
            return np.asarray(np.load(source, mmap_mode="r", allow_pickle=False))
        return _from_archive(source) if start.startswith(b"PK\x03\x04") else None
    except InputError:
        raise
    except Exception as error:  # damage shows as errors of NumPy, zipfile, zlib and tokenize
        cause = "it is damaged or cut short"
        if "object" in str(error).lower():
            cause = "it holds Python objects, which are never unpickled; save an array of integers"
        raise InputError(f"cannot read {source}: {cause}") from error


def _from_archive(path: str) -> np.ndarray | None:
    with zipfile.ZipFile(path) as archive:
        sizes = {file.filename: file.file_size for file in archive.infolist()}
    if not all(name.endswith(".npy") for name in sizes):
        return None
    names = [name.removesuffix(".npy") for name in sizes]
    chosen = [x for x in names if PUZZLE_NAME.fullmatch(x)]
    chosen = chosen or [x for x in names if not SOLUTION_NAME.search(x)]
    if len(chosen) != 1:
        raise InputError(f"{path} has the arrays {', '.join(names):.200}: name one 'puzzles'")
    if sizes[f"{chosen[0]}.npy"] > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES:,} bytes unpacked: save it as .npy")
    with np.load(path, allow_pickle=False) as arrays:
        return np.asarray(arrays[chosen[0]])


def read_array(array: np.ndarray, name: str, notation: Notation) -> Iterator[Entry]:
    """One board or a stack of them. Each is square, flat or a string."""
    size, shape = notation.size, array.shape
    if array.dtype.kind not in "iufSU":
        raise InputError(f"{name} holds values of type {array.dtype}: save an array of integers")
    packed = array.dtype.kind in "SU" and array.size and len(array.flat[0]) > size
    square = shape[-2:] == (size, size)
    stacked = array.ndim - (0 if packed else 2 if square else 1)
    if not (packed or square or shape[-1:] == (notation.cells,)) or stacked > 1:
        last = shape[-1] if shape else 0
        raise InputError(
            f"{name} has shape {shape}, and puzzles are (N, {size}, {size}) or (N, {size**2})"
            + size_advice(last**2 if shape[-2:] == (last, last) else last, notation)
        )
    numbers = set(array.flat[: 2 * size**3]) if array.dtype.kind in "iuf" else set()
    if {1, size + 1} <= numbers <= set(range(1, size + 2)):
        raise InputError(f"{name} holds 1 to {size + 1}: subtract 1, so that 0 is the blank")
    if numbers == {0, 1}:
        raise InputError(f"{name} holds only 0 and 1, as a mask or a one-hot array: save digits")
    for number, board in enumerate(array if stacked else [array], start=1):
        place = f"{name}, item {number}" if stacked else name
        values = [
            x.decode("latin-1") if isinstance(x, bytes) else x for x in board.ravel().tolist()
        ]
        if packed:
            yield from_cells(place, values[0], notation)
        elif -1 in values and 0 in values:
            yield broken(place, "0 seems to be a digit, as -1 is the blank: count from 1")
        else:
            yield from_cells(place, [plain_cell(str(x), notation) for x in values], notation)
