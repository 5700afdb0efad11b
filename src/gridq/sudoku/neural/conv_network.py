"""The reference's row and column kernels, on a board that is kept whole.

The reference squeezes the board into nine numbers. Here what a kernel reads goes back to the nine
candidates that it covers, so each (row, column, digit) has a vector of its own in every layer.
Beside the (9, 1) and (1, 9) kernels there is one for a box, and one across a cell's digits. Their
nine taps are equal and all digits share them, so no symmetry of Sudoku can change a value.

The network is told nothing but where the digits are: it has to learn which moves are legal.
Tensors are (place, batch, channels), which makes a kernel a quick sum of whole rows.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.sudoku.constraints import one_hot, tables
from gridq.sudoku.grid import ACTIONS, CELLS, CONSTRAINTS
from gridq.sudoku.neural.constraint_network import Lists, SumRows


def read(candidates: Tensor) -> Tensor:
    """The kernels: sum over each cell, and over each digit's row, column and box.

    (729, batch, channels) -> (324, batch, channels).
    """
    members, memberships, _ = tables(candidates.device)
    sums = SumRows.apply(candidates.flatten(1), Lists(members), Lists(memberships))
    return sums.view(len(CONSTRAINTS), *candidates.shape[1:])


def hand_back(constraints: Tensor) -> Tensor:
    """Each candidate sums the four kernels that cover it: (324, ...) -> (729, ...)."""
    members, memberships, _ = tables(constraints.device)
    sums = SumRows.apply(constraints.flatten(1), Lists(memberships), Lists(members))
    return sums.view(ACTIONS, *constraints.shape[1:])


class Layer(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.send = nn.Linear(channels, channels)
        self.placed = nn.Parameter(torch.randn(1, channels))
        self.hear = nn.Linear(channels, channels, bias=False)
        self.think = nn.Linear(channels, channels)
        self.norm = nn.LayerNorm(channels)

    def forward(self, state: Tensor, placed: Tensor) -> Tensor:
        """`state` is (324, batch, channels), and `placed`, the board, is (729, batch, 1)."""
        told = hand_back(self.send(state))
        candidates = torch.addmm(told.flatten(0, 1), placed.flatten(0, 1), self.placed)
        heard = self.hear(read(F.leaky_relu_(candidates, 0.1).view_as(told)))
        return self.norm(state + self.think(F.silu(state.add(heard, alpha=1 / 4))))


class ConvNetwork(nn.Module):
    """A move's Q is the value of the whole board, plus what the move's own vector adds."""

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.randn(4, channels))
        self.layers = nn.ModuleList(Layer(channels) for _ in range(layers))
        self.send = nn.Linear(channels, channels)
        self.move = nn.Linear(channels, 1)
        self.pool = nn.Linear(channels, channels)
        nn.init.constant_(self.pool.bias, -1.0)  # mostly silent, so that one dead end stands out
        self.whole = nn.Sequential(
            nn.Linear(channels + 2, 4 * channels), nn.ReLU(), nn.Linear(4 * channels, 1)
        )

    def forward(self, boards: Tensor) -> Tensor:
        """(batch, 9, 9) digits -> (batch, 729)."""
        placed = one_hot(boards).T.contiguous().float()[..., None]
        met = read(placed).clamp(max=1)  # (324, batch, 1)
        is_cell = torch.arange(len(met), device=met.device)[:, None, None] < CELLS
        kind = (met + 2 * is_cell) == torch.arange(4, device=met.device)
        state = kind.float() @ self.start
        for layer in self.layers:
            state = layer(state, placed)

        # Both heads take small inputs, or one update would move Q by more than a move is worth.
        # A plain ReLU here dies for every legal move, as refusals swamp the first updates.
        candidates = F.leaky_relu(hand_back(self.send(state) / 4), 0.3)
        moves = self.move(candidates)[..., 0].T.contiguous()
        empty = CELLS - placed.sum(dim=0)
        pooled = self.pool(state).relu().sum(dim=0).log1p() / 4
        return moves + self.whole(torch.cat([pooled, empty / 20 - 2, empty.log1p() - 3], dim=1))
