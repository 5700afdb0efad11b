"""Sudoku's constraints on batches of boards, in torch. Boards are (N, 9, 9), 0 for empty."""

from typing import NamedTuple

import torch
from torch import Tensor

from gridq._support.tensor_cache import constant
from gridq.sudoku.grid import ACTIONS, CELLS, CONSTRAINTS, CONSTRAINTS_OF


class Options(NamedTuple):
    """What can be played on each board."""

    legal: Tensor  # (N, 729)
    room: Tensor  # (N, 324) legal candidates in each constraint
    unmet: Tensor  # (N, 324) constraints that no digit on the board meets yet

    @property
    def dead_end(self) -> Tensor:
        """(N,): a cell has no candidate, or a unit has no place for a missing digit."""
        return (self.unmet & (self.room == 0)).any(dim=1)

    @property
    def forced(self) -> Tensor:
        """(N, 729): the candidates that are the last of one of their constraints."""
        return self.legal & (per_candidate(self.room == 1) > 0)


@constant
def tables(device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """CONSTRAINTS (324, 9), CONSTRAINTS_OF (729, 4) and the digits 1 to 9, on a device."""
    return (
        torch.tensor(CONSTRAINTS, device=device),
        torch.tensor(CONSTRAINTS_OF, device=device),
        torch.arange(1, 10, dtype=torch.int8, device=device),
    )


def one_hot(boards: Tensor) -> Tensor:
    """(N, 9, 9) -> (N, 729) booleans, in the order of the actions."""
    return (boards.unsqueeze(-1) == tables(boards.device)[2]).reshape(-1, ACTIONS)


def per_constraint(candidates: Tensor) -> Tensor:
    """Count the marked candidates of each constraint: (N, 729) booleans -> (N, 324)."""
    return _count(candidates, tables(candidates.device)[0])


def per_candidate(constraints: Tensor) -> Tensor:
    """Count the marked constraints of each candidate: (N, 324) booleans -> (N, 729)."""
    return _count(constraints, tables(constraints.device)[1])


def options(boards: Tensor, overwrite: bool = False) -> Options:
    """With `overwrite`, as under reference rules, a filled cell may take another digit."""
    met = per_constraint(one_hot(boards)) > 0
    if overwrite:
        met[:, :CELLS] = False
    legal = per_candidate(met) == 0
    return Options(legal, per_constraint(legal), ~met)


def play_forced_moves(boards: Tensor, where: Tensor) -> Tensor:
    """Play forced moves on the (N,) chosen boards until none is left or a dead end shows."""
    while True:
        now = options(boards)
        forced = now.forced & (where & ~now.dead_end)[:, None]
        if not forced.any():
            return boards
        # Forced moves that clash are a dead end; playing just one of them shows it.
        clash = (per_constraint(forced) > 1).any(dim=1, keepdim=True)
        forced = forced & (~clash | (forced.cumsum(dim=1) == 1))
        digits = forced.reshape(-1, 9, 9, 9) * tables(boards.device)[2]
        boards = boards + digits.sum(dim=3, dtype=torch.int8)


def _count(marks: Tensor, groups: Tensor) -> Tensor:
    # With the batch as the last axis, the gather copies whole rows, which is far quicker.
    gathered = marks.T.contiguous().index_select(0, groups.flatten()).view(torch.int8)
    return gathered.view(*groups.shape, len(marks)).sum(dim=1, dtype=torch.int8).T
