"""The constraint network with a second head, which learns from the boards that the agent won."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.protocols import Output
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.neural.constraint_network import AnyGraph, ConstraintNetwork


class SelfPlayNetwork(ConstraintNetwork):
    """`q` is the logit of winning after a move. Its one draft is the logit that the move is part
    of a full board, which says nothing of when to play it. Q adds a learned multiple of that."""

    def __init__(
        self,
        channels: int,
        rounds: int,
        free_rounds: int,
        dueling: bool = False,
        grid: Grid | Mix = STANDARD,
    ) -> None:
        super().__init__(channels, rounds, free_rounds, board_term=True, dueling=dueling, grid=grid)
        self.fit_head = nn.Linear(channels, 1)
        self.trust = nn.Parameter(torch.tensor(0.4))

    def finish(self, state: Tensor, graph: AnyGraph, rounds: int) -> Output:
        """The rounds with gradients, and both heads' (batch, actions) logits."""
        state = self.iterate(state, graph, rounds)
        fits = 2 * self.fit_head(state)[..., 0].float() - 1
        q = self.logits(state, graph) + self.trust * F.logsigmoid(fits.detach())
        return Output(graph.to_actions(q), None, (graph.to_actions(fits),))
