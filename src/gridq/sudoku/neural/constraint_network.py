"""A Q-network that convolves over Sudoku's constraints.

It keeps a vector for each legal candidate. A round sums them over each constraint, passes the
sums through a small shared MLP and hands the result back to the constraint's candidates. These
are the reference's row and column convolutions with the board kept whole, and no relabelling,
transposition or swap of rows can change the answer.
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.learning.recurrent import Recurrent
from gridq.protocols import Output
from gridq.sudoku.constraints import options, per_constraint, tables
from gridq.sudoku.grid import ACTIONS, CELLS

ILLEGAL = -30.0  # the logit of a move that is not legal
CHECK_EVERY = 16  # rounds between looks at which boards are settled
SURE = 3.0  # a logit this far from 0
STILL = 0.01  # a chance that changed less than this since the last look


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


class Graph:
    """The K legal candidates of a batch, and the G constraints that they are in."""

    def __init__(self, legal: Tensor) -> None:
        self.size, self.counts = len(legal), legal.sum(dim=1)
        self.board, self.action = legal.nonzero(as_tuple=True)
        edges = (self.board[:, None] * 324 + tables(legal.device)[1][self.action]).flatten()
        rooms = per_constraint(legal).flatten().long()
        constraints = rooms.nonzero()[:, 0]
        room, of_edge = rooms[constraints], ((rooms > 0).cumsum(0) - 1)[edges]
        self.members = Lists(of_edge.argsort(stable=True) // 4, room.cumsum(0) - room)
        self.memberships = Lists(of_edge, torch.arange(0, len(edges), 4, device=legal.device))
        self.kind = room + 10 * (constraints % 324 < CELLS)  # (G,) its size, and if it is a cell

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

    def to_actions(self, logits: Tensor) -> Tensor:
        """(K,) -> (batch, 729)."""
        full = logits.new_full((self.size, ACTIONS), ILLEGAL)
        return full.index_put((self.board, self.action), logits)


class ConstraintNetwork(Recurrent):
    """Gives each candidate the logit of its chance of winning."""

    def __init__(
        self, channels: int, rounds: int, free_rounds: int, board_term: bool, dueling: bool = False
    ) -> None:
        super().__init__(rounds, free_rounds)
        self.channels, self.dueling, wide = channels, dueling, 2 * channels
        self.kinds = nn.Embedding(20, wide)
        nn.init.normal_(self.kinds.weight, std=0.3)
        self.constraint_in = nn.Linear(channels, wide, bias=False)
        self.constraint_out = nn.Linear(wide, wide, bias=False)
        self.candidate_in = nn.Linear(channels, wide)
        self.candidate_out = nn.Linear(wide, channels)
        self.norm = nn.LayerNorm(channels)
        self.head = nn.Linear(channels, 1)
        # A mistake anywhere lowers the value of every move, however far away.
        self.board_term = (
            nn.Sequential(nn.Linear(channels, wide), nn.ReLU(), nn.Linear(wide, 1))
            if board_term or dueling
            else None
        )

    def forward(self, boards: Tensor, rounds: int | None = None) -> Output:
        """(batch, 9, 9) digits -> (batch, 729) logits."""
        graph, state, learning = self.begin(boards, rounds)
        drafts = []
        for _ in range(learning):
            state = self.iterate(state, graph, 1)
            drafts.append(graph.to_actions(self.logits(state, graph)))
        return Output(drafts[-1], None, tuple(drafts[:-1]))

    def begin(self, boards: Tensor, rounds: int | None) -> tuple[Graph, Tensor, int]:
        """The graph, its (K, channels) state after the rounds without gradients, and the rest."""
        graph = Graph(options(boards).legal)
        free, learning = self.plan_rounds(rounds)
        state = torch.zeros(len(graph.action), self.channels, device=boards.device)
        with torch.no_grad():
            if rounds is None:
                state = self.iterate(state, graph, free)
            else:
                state = self.iterate_until_settled(state, graph, free)
        return graph, state, learning

    def iterate(self, state: Tensor, graph: Graph, rounds: int) -> Tensor:
        """(K, channels) -> the same, `rounds` later."""
        kinds = self.kinds(graph.kind)
        for _ in range(rounds):
            heard = F.relu(self.constraint_in(graph.to_constraints(state)) + kinds)
            told = graph.to_candidates(self.constraint_out(heard))
            state = self.norm(state + self.candidate_out(F.relu(self.candidate_in(state) + told)))
        return state

    def iterate_until_settled(self, state: Tensor, graph: Graph, rounds: int) -> Tensor:
        """As `iterate`, but a board drops out once its logits are sure or have stopped moving."""
        state = state.clone()
        before = torch.zeros(graph.size, ACTIONS, device=state.device)
        active, part = torch.ones_like(graph.board, dtype=torch.bool), graph
        while rounds > 0 and active.any():
            latest = self.iterate(state[active], part, min(rounds, CHECK_EVERY))
            state[active] = latest
            rounds -= CHECK_EVERY
            logits = part.to_actions(self.logits(latest, part))
            unsure = (logits.abs() < SURE).any(dim=1)
            moving = ((logits.sigmoid() - before).abs() > STILL).any(dim=1)
            active, before = (unsure & moving)[graph.board], logits.sigmoid()
            part = Graph(graph.to_actions(active.float()) > 0)
        return state

    def logits(self, state: Tensor, graph: Graph) -> Tensor:
        """(K, channels) -> (K,)."""
        logits = 2 * self.head(state)[:, 0].float() - 1
        if self.board_term is None:
            return logits
        term = self.board_term(graph.board_means(state))[:, 0]
        if self.dueling:  # the board's term is then the mean Q of its legal moves
            term = term - graph.board_means(logits[:, None])[:, 0]
        return logits + term.index_select(0, graph.board).float()
