"""The reference's row and column kernels, on a board that is kept whole.

The reference squeezes the board into nine numbers. Here what a kernel reads goes back to the nine
candidates that it covers, so each (row, column, digit) has a vector of its own in every layer.
Beside the (9, 1) and (1, 9) kernels there is one for a box, and one across a cell's digits. Their
nine taps are equal and all digits share them, so no symmetry of Sudoku can change a value.
On another grid there is a kernel for each of its units, with the same weights.

The network is told nothing but where the digits are: it has to learn which moves are legal.
Tensors are (place, batch, channels), which makes a kernel a quick sum of whole rows.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.protocols import Output
from gridq.sudoku.constraints import Layout, layout_on
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.neural.graphs import ILLEGAL, hand_back, read


class Kernels:
    """The sums over one batch's constraints. In a mix, each board has only those of its grid."""

    def __init__(self, layout: Layout, boards: Tensor) -> None:
        self.layout, self.masks = layout, None
        if layout.mixed:
            numbers, marks = (
                layout.numbers(boards),
                (layout.grid_candidates, layout.grid_constraints),
            )
            self.masks = [each[numbers].T[..., None] for each in marks]

    def own(self, constraints: Tensor) -> Tensor:
        """(constraints, batch, channels), with 0 for those of other grids."""
        return constraints * self.masks[1] if self.masks else constraints

    def read(self, candidates: Tensor) -> Tensor:
        """(actions, batch, channels) -> (constraints, batch, channels)."""
        return read(candidates * self.masks[0] if self.masks else candidates, self.layout)

    def hand_back(self, constraints: Tensor) -> Tensor:
        """(constraints, batch, channels) -> (actions, batch, channels)."""
        return hand_back(self.own(constraints), self.layout)


class Layer(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.send = nn.Linear(channels, channels)
        self.placed = nn.Parameter(torch.randn(1, channels))
        self.hear = nn.Linear(channels, channels, bias=False)
        self.think = nn.Linear(channels, channels)
        self.norm = nn.LayerNorm(channels)

    def forward(self, state: Tensor, placed: Tensor, kernels: Kernels) -> Tensor:
        """`state` is (constraints, batch, channels); `placed`, the board, (actions, batch, 1)."""
        told = kernels.hand_back(self.send(state))
        candidates = torch.addmm(told.flatten(0, 1), placed.flatten(0, 1), self.placed)
        heard = self.hear(kernels.read(F.leaky_relu_(candidates, 0.1).view_as(told)))
        return self.norm(state + self.think(F.silu(state.add(heard, alpha=1 / 4))))


class ConvNetwork(nn.Module):
    """A move's Q is the value of the whole board, plus what the move's own vector adds.

    With `fit`, a second head gives the logit that a move is part of a full board, and the first
    adds a learned multiple of that chance.
    """

    def __init__(
        self, channels: int, layers: int, grid: Grid | Mix = STANDARD, fit: bool = False
    ) -> None:
        super().__init__()
        self.grid = grid  # what it trains on, and so what boards of that shape are taken to be
        self.start = nn.Parameter(torch.randn(4, channels))
        self.layers = nn.ModuleList(Layer(channels) for _ in range(layers))
        self.send = nn.Linear(channels, channels)
        self.move = nn.Linear(channels, 1)
        self.pool = nn.Linear(channels, channels)
        nn.init.constant_(self.pool.bias, -1.0)  # mostly silent, so that one dead end stands out
        self.whole = nn.Sequential(
            nn.Linear(channels + 2, 4 * channels), nn.ReLU(), nn.Linear(4 * channels, 1)
        )
        self.fit = nn.Linear(channels, 1) if fit else None
        if fit:
            self.trust = nn.Parameter(torch.tensor(3.0))

    def forward(self, boards: Tensor, grid: Grid | str | None = None) -> Output:
        """(batch, size, size) digits -> (batch, actions). `grid` is for one other than its own."""
        return self.look(boards, layout_on(self.grid, boards, grid))

    @compilable
    def look(self, boards: Tensor, layout: Layout) -> Output:
        kernels = Kernels(layout, boards)
        placed = layout.one_hot(boards).T.contiguous().float()[..., None]
        met = kernels.read(placed).clamp(max=1)  # (constraints, batch, 1)
        is_cell = torch.arange(len(met), device=met.device)[:, None, None] < layout.cells
        kind = (met + 2 * is_cell) == torch.arange(4, device=met.device)
        state = kind.float() @ self.start
        for layer in self.layers:
            state = layer(state, placed, kernels)

        # Both heads take small inputs, or one update would move Q by more than a move is worth.
        # A plain ReLU here dies for every legal move, as refusals swamp the first updates.
        candidates = F.leaky_relu(kernels.hand_back(self.send(state) / 4), 0.3)
        moves = self.move(candidates)[..., 0].T.contiguous()
        empty = (layout.sizes(boards) ** 2 - placed.sum(dim=(0, 2)))[:, None]
        pooled = kernels.own(self.pool(state).relu()).sum(dim=0).log1p() / 4
        whole = self.whole(torch.cat([pooled, empty / 20 - 2, empty.log1p() - 3], dim=1))
        if self.fit is None:
            return Output(moves + whole)
        fits = 4 * self.fit(candidates)[..., 0].T.contiguous().float()
        q = 3 * (moves + whole).float() + self.trust * fits.detach().sigmoid()
        if layout.mixed:  # a smaller board's padding must not count as its best or surest move
            padding = ~layout.grid_candidates[layout.numbers(boards)]
            q, fits = q.masked_fill(padding, ILLEGAL), fits.masked_fill(padding, ILLEGAL)
        return Output(q, fits=fits)
