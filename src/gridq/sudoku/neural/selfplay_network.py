"""The constraint network with a second head, which learns from the boards that the agent won."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.protocols import Output
from gridq.sudoku.constraints import Layout
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.neural.constraint_network import AnyGraph, ConstraintNetwork
from gridq.sudoku.neural.focus import certainty
from gridq.sudoku.neural.graphs import network_layout


class SelfPlayNetwork(ConstraintNetwork):
    """`q` is the logit of winning after a move. Its last draft is the logit that the move is part
    of a full board, which says nothing of when to play it. Q adds a learned multiple of that.

    With a `focus`, `q` is lowered where it is less sure of the cell, and the first draft is `q` as
    it was before that. `outlying_focus` adds to it outside a variant's further units.
    """

    def __init__(
        self,
        channels: int,
        rounds: int,
        free_rounds: int,
        dueling: bool = False,
        grid: Grid | Mix = STANDARD,
        focus: float = 0.0,
        outlying_focus: float = 0.0,
    ) -> None:
        super().__init__(channels, rounds, free_rounds, board_term=True, dueling=dueling, grid=grid)
        self.fit_head = nn.Linear(channels, 1)
        self.trust = nn.Parameter(torch.tensor(0.4))
        self.focus, self.outlying_focus = focus, outlying_focus

    def forward(
        self, boards: Tensor, rounds: int | None = None, grid: Grid | str | None = None
    ) -> Output:
        output = super().forward(boards, rounds, grid)
        if not self.focus:
            return output
        return self._focused(output.q, output.drafts[0], boards, network_layout(self, boards, grid))

    @compilable
    def _focused(self, q: Tensor, fits: Tensor, boards: Tensor, layout: Layout) -> Output:
        weights = self.focus + self.outlying_focus * layout.outlying(boards)
        return Output(q + certainty(fits, layout.size, weights), None, (q, fits))

    @compilable
    def finish(self, state: Tensor, graph: AnyGraph, rounds: int) -> Output:
        """The rounds with gradients, and both heads' (batch, actions) logits."""
        state = self.iterate(state, graph, rounds)
        fits = 2 * self.fit_head(state)[..., 0].float() - 1
        q = self.logits(state, graph) + self.trust * F.logsigmoid(fits.detach())
        return Output(graph.to_actions(q), None, (graph.to_actions(fits),))
