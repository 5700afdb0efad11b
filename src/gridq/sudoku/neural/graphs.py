"""How vectors pass between candidates and constraints, in a form for each kind of device.

A CPU is quickest on lists of just the legal candidates. A GPU would have to tell Python how long
those lists are, so it works on every candidate and masks the rest. So does an exported program.
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq._support.devices import on_gpu_path
from gridq.sudoku.constraints import Layout

ILLEGAL = -30.0  # the logit of a move that is not legal


class Lists(NamedTuple):
    """Lists of row numbers: packed end to end with their `starts`, or the rows of a matrix."""

    rows: Tensor
    starts: Tensor | None = None


class SumRows(torch.autograd.Function):
    """Sum the rows in each list. The gradient is the same sum over the transposed lists, which
    is several times quicker than what autograd derives."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, lists: Lists, transposed: Lists) -> Tensor:
        ctx.transposed = transposed
        return F.embedding_bag(lists.rows, x.detach(), lists.starts, mode="sum")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        rows, starts = ctx.transposed
        return F.embedding_bag(rows, gradient.contiguous(), starts, mode="sum"), None, None


def read(candidates: Tensor, layout: Layout) -> Tensor:
    """Sum over each constraint: (actions, batch, channels) -> (constraints, batch, channels)."""
    if on_gpu_path(candidates):
        by_cell = candidates.unflatten(0, (layout.cells, layout.size))
        units = layout.unit_matrix @ by_cell.flatten(1)
        return torch.cat([by_cell.sum(dim=1), units.unflatten(1, by_cell.shape[1:]).flatten(0, 1)])
    sums = SumRows.apply(candidates.flatten(1), Lists(layout.members), Lists(*layout.packed))
    return sums.view(layout.constraints, *candidates.shape[1:])


def hand_back(constraints: Tensor, layout: Layout) -> Tensor:
    """Each candidate sums its constraints: (constraints, batch, channels) -> (actions, ...)."""
    if on_gpu_path(constraints):
        by_unit = constraints[layout.cells :].unflatten(0, (-1, layout.size))
        by_cell = (layout.unit_matrix.t() @ by_unit.flatten(1)).unflatten(1, by_unit.shape[1:])
        return (by_cell + constraints[: layout.cells, None]).flatten(0, 1)
    sums = SumRows.apply(constraints.flatten(1), Lists(*layout.packed), Lists(layout.members))
    return sums.view(layout.actions, *constraints.shape[1:])


class Graph:
    """The K legal candidates of a batch, and the G constraints that they are in.

    legal: (batch, actions).
    room: (batch, constraints), the legal candidates in each constraint that holds.
    sizes: each board's size, as `Layout.sizes` gives it.
    """

    def __init__(self, legal: Tensor, room: Tensor, layout: Layout, sizes: Tensor | int) -> None:
        self.layout = layout
        self.size, self.counts, self.given = len(legal), legal.sum(dim=1), (legal, room, sizes)
        self.board, self.action = legal.nonzero(as_tuple=True)
        self.shape = self.action.shape

        width = layout.constraints + layout.padded
        rooms = (F.pad(room, (0, 1)) if layout.padded else room).flatten().long()
        constraints = rooms.nonzero()[:, 0]
        edges = self.board[:, None] * width + layout.memberships.index_select(0, self.action)
        degree, edges = edges.shape[1], edges.flatten()
        if layout.padded or layout.mixed:  # not every candidate has as many constraints
            real = rooms.index_select(0, edges) > 0
            degrees, kept = real.view(-1, degree).sum(dim=1), real.nonzero()[:, 0]
            edges, owner, starts = edges[kept], kept // degree, degrees.cumsum(0) - degrees
        else:
            numbers = torch.arange(len(edges), device=legal.device)
            owner, starts = numbers // degree, numbers[::degree].contiguous()
        of_edge = ((rooms > 0).cumsum(0) - 1).index_select(0, edges)

        # Each (G,): the constraint's candidates, whether it is a cell, and its board's size.
        self.room, self.is_cell = rooms[constraints], constraints % width < layout.cells
        self.sizes = sizes[constraints // width] if isinstance(sizes, Tensor) else sizes
        order = of_edge.argsort(stable=True)
        self.members = Lists(owner.index_select(0, order), self.room.cumsum(0) - self.room)
        self.memberships = Lists(of_edge, starts)

    def only(self, boards: Tensor) -> "Graph":
        """The graph of the (batch,) chosen boards, which keep their numbers."""
        legal, room, sizes = self.given
        return Graph(legal & boards[:, None], room * boards[:, None], self.layout, sizes)

    def to_constraints(self, x: Tensor) -> Tensor:
        """(K, channels) -> (G, channels)."""
        return SumRows.apply(x, self.members, self.memberships)

    def to_candidates(self, x: Tensor) -> Tensor:
        """(G, channels) -> (K, channels)."""
        return SumRows.apply(x, self.memberships, self.members)

    def board_means(self, x: Tensor) -> Tensor:
        """(K, channels) -> (batch, channels)."""
        sums = x.new_zeros(self.size, x.shape[1]).index_add(0, self.board, x)
        return sums / self.counts.clamp(min=1)[:, None]

    def from_boards(self, x: Tensor) -> Tensor:
        """(batch,) -> (K,)."""
        return x.index_select(0, self.board)

    def to_actions(self, logits: Tensor) -> Tensor:
        """(K,) -> (batch, actions)."""
        full = logits.new_full((self.size, self.layout.actions), ILLEGAL)
        return full.index_put((self.board, self.action), logits)


class DenseGraph:
    """`Graph` with fixed shapes: K stands for (actions, batch), and G for (constraints, batch)."""

    def __init__(self, legal: Tensor, room: Tensor, layout: Layout, sizes: Tensor | int) -> None:
        self.layout, self.sizes = layout, sizes
        self.legal, self.room = legal.T.contiguous(), room.T.long().contiguous()
        self.shape = self.legal.shape
        numbers = torch.arange(layout.constraints, device=legal.device)
        self.is_cell = numbers[:, None] < layout.cells

    def to_constraints(self, x: Tensor) -> Tensor:
        return read(x * self.legal[..., None], self.layout)

    def to_candidates(self, x: Tensor) -> Tensor:
        # A legal candidate's constraints all have room, but for those of a mix's other grids.
        return hand_back(x * (self.room > 0)[..., None] if self.layout.mixed else x, self.layout)

    def board_means(self, x: Tensor) -> Tensor:
        legal = self.legal[..., None]
        return (x * legal).sum(dim=0) / legal.sum(dim=0).clamp(min=1)

    def from_boards(self, x: Tensor) -> Tensor:
        return x

    def to_actions(self, logits: Tensor) -> Tensor:
        return torch.where(self.legal, logits, ILLEGAL).T.contiguous()
