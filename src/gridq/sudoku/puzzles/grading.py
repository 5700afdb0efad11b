"""How hard a puzzle is, by the techniques that a person needs to solve it."""

from itertools import combinations

import numpy as np

from gridq.sudoku.grid import ACTIONS, CONSTRAINTS
from gridq.sudoku.puzzles.solver import propagate, to_masks

LEVELS = ("easy", "medium", "hard", "expert")

_BITS = 1 << np.arange(9, dtype=np.int16)
_MEMBERS = np.zeros((len(CONSTRAINTS), ACTIONS), np.float32)
np.put_along_axis(_MEMBERS, CONSTRAINTS, 1, axis=1)
# 9x9 slices of the candidates in which each row and each column holds exactly one: a unit's
# cells against digits (subsets), and a digit's rows against columns (fish). Both ways round.
_slices = np.concatenate(
    [CONSTRAINTS[81:].reshape(27, 9, 9), np.arange(ACTIONS).reshape(9, 9, 9).transpose(2, 0, 1)]
)
_SLICES = np.concatenate([_slices, _slices.swapaxes(1, 2)])
_ROW_SETS = np.array(
    [np.isin(range(9), rows) for size in (2, 3) for rows in combinations(range(9), size)],
    np.float32,
)


def grade(puzzle: np.ndarray) -> str:
    """The level of a puzzle that has one solution.

    easy: singles. medium: also locked candidates. hard: also naked and hidden pairs and
    triples, X-wings and swordfish. expert: these are not enough.
    """
    masks = to_masks(np.array(puzzle, dtype=np.int8).ravel())
    hardest = 0
    while True:
        propagate(masks)
        possible = (masks[:, None] & _BITS).ravel() > 0
        if possible.sum() == 81:
            return LEVELS[hardest]
        for level, technique in ((1, _locked_candidates), (2, _subsets_and_fish)):
            ruled_out = technique(possible) & possible
            if ruled_out.any():
                hardest = max(hardest, level)
                masks &= ~(ruled_out.reshape(81, 9) @ _BITS)
                break
        else:
            return LEVELS[-1]


def _locked_candidates(possible: np.ndarray) -> np.ndarray:
    """If all of one constraint's candidates lie in another, the other's remaining ones are out."""
    members = _MEMBERS[:, possible]
    members = members[members.sum(axis=1) > 1]
    inside = members @ members.T == members.sum(axis=1)[:, None]
    inner, outer = np.nonzero(inside)
    ruled_out = np.zeros(ACTIONS, bool)
    ruled_out[possible] = (members[outer] > members[inner]).any(axis=0)
    return ruled_out


def _subsets_and_fish(possible: np.ndarray) -> np.ndarray:
    """If k rows of a slice use only k columns, the other rows cannot use those columns."""
    used = _ROW_SETS @ possible[_SLICES] > 0  # (slices, row sets, columns)
    closed = used.sum(axis=2) == _ROW_SETS.sum(axis=1)
    taken = (1 - _ROW_SETS).T @ (used & closed[:, :, None]) > 0  # (slices, rows, columns)
    ruled_out = np.zeros(ACTIONS, bool)
    ruled_out[_SLICES[taken]] = True
    return ruled_out
