"""Fifty-fifties, present and still to come.

Two layouts are twins if they differ only in which of two adjacent cells holds a mine, or which
diagonal of a square holds two, and every cell that could tell them apart is a mine. No play wins
both. So a guess that loses only such a layout has lost half as much as it seems.
"""

import numpy as np

from gridq._support.compiled import compiled
from gridq.minesweeper.solvers.counting import SETTLED, UNKNOWN, Count, can_be_mine, count, decide

RARE = 0.003  # twins that look less likely than this are not worth a count

MINE, SAFE, WITNESS = range(3)  # a witness is a cell whose number would tell the twins apart
_ROW = [(0, 0, MINE), (0, 1, SAFE)] + [(r, c, WITNESS) for r in (-1, 0, 1) for c in (-1, 2)]
_SQUARE = [(0, 0, MINE), (1, 1, MINE), (0, 1, SAFE), (1, 0, SAFE)]
_SQUARE += [(r, c, WITNESS) for r in (-1, 2) for c in (-1, 2)]
# One of the twins, as (rows down, columns right, role) from its first cell.
SHAPES = np.array([_ROW, [(c, r, role) for r, c, role in _ROW], _SQUARE])


@compiled
def _rough_share(state: np.ndarray, stride: int, risks: np.ndarray, cell: int, shape: int) -> float:
    """Roughly the share of the layouts that have this twin here; 0 if none can."""
    rarest, witnesses = 1.0, 1.0
    for part in range(8):
        at = cell + SHAPES[shape, part, 0] * stride + SHAPES[shape, part, 1]
        if SHAPES[shape, part, 2] != WITNESS:
            if state[at] != UNKNOWN:
                return 0.0
            rarest = min(rarest, risks[at])
        elif state[at] != SETTLED:
            witnesses *= risks[at]
    return rarest * witnesses


@compiled
def fifty_fifty_credit(
    state: np.ndarray, stride: int, mines: int, counted: Count, work: np.ndarray
) -> tuple[np.ndarray, int]:
    """A factor on each cell's safety that counts twin layouts at half, and a free cell or -1.

    A free cell is a mine only in layouts whose twin has it safe, so no guess is better.
    """
    credit, free = np.ones(len(state)), -1
    for cell in counted.cells:
        for shape in range(len(SHAPES)):
            if work[0] < 0 or _rough_share(state, stride, counted.risks, cell, shape) < RARE:
                continue
            twin, left, possible = state.copy(), mines, True
            for part in range(8):
                at = cell + SHAPES[shape, part, 0] * stride + SHAPES[shape, part, 1]
                if twin[at] == UNKNOWN:
                    mine = SHAPES[shape, part, 2] != SAFE
                    possible &= not mine or can_be_mine(twin, stride, at)
                    decide(twin, stride, at, mine)
                    left -= mine
            within = count(twin, stride, left, work)
            share = np.exp(within.log_layouts - counted.log_layouts)
            if not (possible and share > 0):
                continue
            for other in counted.cells:
                risk = counted.risks[other]
                lost = share * (1 - within.risks[other]) if twin[other] == UNKNOWN else 0.0
                credit[other] *= (1 - lost / max(1 - risk, 1e-300)) / (1 - share)
            for part in range(8):
                at = cell + SHAPES[shape, part, 0] * stride + SHAPES[shape, part, 1]
                if SHAPES[shape, part, 2] != WITNESS and counted.risks[at] < share * (1 + 1e-9):
                    free = at
    return credit, free
