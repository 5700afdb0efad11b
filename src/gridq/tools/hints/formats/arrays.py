"""A position in a NumPy .npy file. Nothing is unpickled, as that can run code."""

import json
from tokenize import TokenError

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import MAX_SIDE


def array_as_text(path: str) -> str:
    """One (H, W) board, or a stack of just one, as the JSON that `parse_position` reads."""
    try:
        array = np.lib.format.open_memmap(path, "r")  # so a large file is refused unread
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which are never unpickled: "
            "save an array of integers with numpy.save"
        ) from error
    if array.dtype.kind not in "iufU":
        raise InputError(f"{path} holds values of type {array.dtype}: save an array of integers")
    board = array[0] if array.ndim == 3 and len(array) == 1 else array
    if board.ndim != 2 or not all(1 <= side <= MAX_SIDE for side in board.shape):
        raise InputError(
            f"{path} has shape {array.shape}: save one position, as (rows, columns), "
            f"with sides up to {MAX_SIDE}"
        )
    if board.dtype.kind == "f" and (odd := board[np.isfinite(board) & (board % 1 != 0)]).size:
        raise InputError(f"{path}: {odd[0]} is not a cell; save whole numbers, with -1 for hidden")
    return json.dumps(board.tolist(), ensure_ascii=False, default=float)
