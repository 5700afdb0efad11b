"""Sudoku's constraints on batches of boards, in torch.

Boards are (N, size, size), with 0 for an empty cell. A 9x9 grid has 729 candidates, numbered like
the actions, and 324 constraints.
"""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gridq._support.devices import on_gpu_path
from gridq._support.tensor_cache import constant
from gridq._support.torch_compile import compilable
from gridq.sudoku.grid import Grid, as_grid
from gridq.sudoku.mix import Mix, grids_of

SWEEPS = 12  # of forced moves on a GPU. Few chains are longer, and the agent plays the rest.


@dataclass(frozen=True)
class Options:
    """What can be played on each board."""

    legal: Tensor  # (N, actions)
    room: Tensor  # (N, constraints) legal candidates in each constraint
    unmet: Tensor  # (N, constraints) constraints that no digit on the board meets yet
    layout: "Layout"

    @property
    def dead_end(self) -> Tensor:
        """(N,): a cell has no candidate, or a unit has no place for a missing digit."""
        return (self.unmet & (self.room == 0)).any(dim=1)

    @property
    def forced(self) -> Tensor:
        """(N, actions): the candidates that are the last of one of their constraints."""
        return self.legal & (self.layout.per_candidate(self.room == 1) > 0)


class Layout:
    """A grid, or a mix of grids, as tensors on one device. `layout_of` keeps one for each."""

    def __init__(self, grid: Grid | Mix, device: torch.device) -> None:
        def tensor(values: object) -> Tensor:
            return torch.tensor(np.array(values), device=device)

        whole = grid.union if isinstance(grid, Mix) else grid
        self.size, self.cells, self.actions = whole.size, whole.cells, whole.actions
        self.constraints = len(whole.constraints)
        self.digits = tensor(np.arange(1, self.size + 1, dtype=np.int8))
        self.members = tensor(whole.constraints)  # (constraints, size) candidates
        self.memberships = tensor(whole.constraints_of)  # (actions, most) constraints
        # Where some candidates have fewer, `memberships` is padded with one past the last.
        real = whole.constraints_of < self.constraints
        self.padded, counts = not real.all(), real.sum(axis=1)
        self.packed = tensor(whole.constraints_of[real]), tensor(counts.cumsum() - counts)
        # The same as matrices of 0 and 1: (units, cells) and (constraints, actions).
        self.unit_matrix = _marks(tensor(whole.unit_cells), self.cells)
        self.matrix = _marks(self.members, self.actions)

        self.mixed = isinstance(grid, Mix)
        self.grid_outlying = tensor([_outlying(each, self.size) for each in grids_of(grid)])
        if isinstance(grid, Mix):  # each has a row for each grid
            self.grid_sizes = tensor([each.size for each in grid.grids])
            self.grid_candidates = tensor([grid.candidates(each) for each in grid.grids])
            self.grid_constraints = tensor([grid.constraints(each) for each in grid.grids])

    def numbers(self, boards: Tensor) -> Tensor:
        """(N,): which grid of the mix each board is on."""
        return -boards.flatten(1)[:, -1].long()

    def sizes(self, boards: Tensor) -> Tensor | int:
        """Each board's own size: (N,) in a mix, and otherwise one number."""
        return self.grid_sizes[self.numbers(boards)] if self.mixed else self.size

    def outlying(self, boards: Tensor) -> Tensor:
        """(N or 1, actions): on a variant, the moves outside its further units."""
        return self.grid_outlying[self.numbers(boards)] if self.mixed else self.grid_outlying

    def one_hot(self, boards: Tensor) -> Tensor:
        """(N, size, size) -> (N, actions) booleans."""
        cells = boards.flatten(1)[:, : self.cells] if self.mixed else boards
        return (cells.unsqueeze(-1) == self.digits).reshape(-1, self.actions)

    def per_constraint(self, candidates: Tensor) -> Tensor:
        """Count each constraint's marked candidates: (N, actions) booleans -> (N, constraints)."""
        if on_gpu_path(candidates):
            return candidates.float() @ self.matrix.T
        if self.mixed:  # with this many units, a product is quicker than a gather
            by_cell = candidates.view(-1, self.cells, self.size).float()
            return torch.cat([by_cell.sum(dim=2), (self.unit_matrix @ by_cell).flatten(1)], dim=1)
        return _count(candidates, self.members)

    def per_candidate(self, constraints: Tensor) -> Tensor:
        """Count each candidate's marked constraints: (N, constraints) booleans -> (N, actions)."""
        if on_gpu_path(constraints):
            return constraints.float() @ self.matrix
        if self.mixed:
            counts = constraints.float()
            by_unit = counts[:, self.cells :].unflatten(1, (-1, self.size))
            return (self.unit_matrix.T @ by_unit + counts[:, : self.cells, None]).flatten(1)
        return _count(F.pad(constraints, (0, 1)) if self.padded else constraints, self.memberships)

    def options(self, boards: Tensor, overwrite: bool = False) -> Options:
        """With `overwrite`, as under reference rules, a filled cell may take another digit."""
        met = self.per_constraint(self.one_hot(boards)) > 0
        if overwrite:
            met[:, : self.cells] = False
        if not self.mixed:
            legal = self.per_candidate(met) == 0
            return Options(legal, self.per_constraint(legal), ~met, self)
        numbers = self.numbers(boards)
        holds = self.grid_constraints[numbers]
        legal = (self.per_candidate(met & holds) == 0) & self.grid_candidates[numbers]
        return Options(legal, self.per_constraint(legal) * holds, ~met & holds, self)

    def add(self, boards: Tensor, moves: Tensor) -> Tensor:
        """The boards after the (N, actions) moves, which are on different empty cells."""
        digits = moves.reshape(-1, self.size, self.size, self.size) * self.digits
        digits = digits.sum(dim=3, dtype=torch.int8)
        return boards + (F.pad(digits, (0, 0, 0, 1)) if self.mixed else digits)

    def play_forced_moves(self, boards: Tensor, where: Tensor) -> Tensor:
        """Play forced moves on the (N,) chosen boards until none is left or a dead end shows."""
        if on_gpu_path(boards) and not self.mixed:
            return self._sweep(boards, where, *_clashes(self))
        boards, rows = boards.clone(), where.nonzero()[:, 0]
        while len(rows):
            now = self.options(part := boards[rows])
            forced = now.forced & ~now.dead_end[:, None]
            # Forced moves that clash are a dead end; playing just one of them shows it.
            clash = ((self.per_constraint(forced) > 1) & now.unmet).any(dim=1, keepdim=True)
            if clash.any():
                forced &= ~clash | (forced.cumsum(dim=1) == 1)
            boards[rows] = self.add(part, forced)
            rows = rows[forced.any(dim=1)]
        return boards

    @compilable
    def _sweep(self, boards: Tensor, where: Tensor, clashes: Tensor, with_later: Tensor) -> Tensor:
        """`SWEEPS` rounds of forced moves as matrix products, with no wait for the device."""
        before = self.one_hot(boards).float()
        placed, chosen = before, where.float()[:, None]
        with torch.autocast(boards.device.type, enabled=False):
            for _ in range(SWEEPS):
                legal = torch.addmm(chosen, placed, clashes, alpha=-1).relu_()
                forced = legal.minimum((legal @ self.matrix.T).eq_(1) @ self.matrix)
                # Of forced moves that clash, only the first is played.
                placed = placed + torch.addmm(forced, forced, with_later, alpha=-1).relu_()
        return self.add(boards, placed > before)


@constant
def layout_of(grid: Grid | Mix, device: torch.device) -> Layout:
    return Layout(grid, device)


def layout_for(boards: Tensor, grid: Grid | Mix | str | None = None) -> Layout:
    """The layout of `grid`, or else of the plain grid of the boards' size."""
    if not isinstance(grid, Mix):
        grid = as_grid(grid, boards.shape[-1] if boards.ndim > 2 else None)
    return layout_of(grid, boards.device)


def layout_on(own: Grid | Mix, boards: Tensor, grid: Grid | str | None = None) -> Layout:
    """Of `grid`; else of a network's `own` grid, if the boards fit it; else of their plain grid."""
    return layout_for(boards, own if grid is None and boards.shape[1:] == own.shape else grid)


@constant
def _clashes(layout: Layout) -> tuple[Tensor, Tensor]:
    """(actions, actions): the constraints that two candidates share, and its upper triangle."""
    with torch.autocast(layout.matrix.device.type, enabled=False):
        shared = layout.matrix.T @ layout.matrix
    return shared, shared.triu(diagonal=1)


def _outlying(grid: Grid, size: int) -> np.ndarray:
    units = np.reshape([len(each) for each in grid.units_of], grid.shape)
    fewest = (units == units.min()) & (units < units.max())
    return np.pad(fewest, (0, size - grid.size)).repeat(size)


def _marks(lists: Tensor, width: int) -> Tensor:
    return torch.zeros(len(lists), width, device=lists.device).scatter(1, lists, 1.0)


def _count(marks: Tensor, groups: Tensor) -> Tensor:
    # With the batch as the last axis, the gather copies whole rows, which is far quicker.
    gathered = marks.T.contiguous().index_select(0, groups.flatten()).view(torch.int8)
    return gathered.view(*groups.shape, len(marks)).sum(dim=1, dtype=torch.int8).T
