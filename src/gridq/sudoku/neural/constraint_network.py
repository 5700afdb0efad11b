"""A Q-network that convolves over Sudoku's constraints.

It keeps a vector for each legal candidate. A round sums them over each constraint, passes the
sums through a small shared MLP and hands the result back to the constraint's candidates. These
are the reference's row and column convolutions with the board kept whole, and no relabelling,
transposition or swap of rows can change the answer. No weight belongs to a place on the board, so
the same weights play any grid.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.devices import on_gpu_path
from gridq._support.torch_compile import compilable
from gridq.learning.recurrent import Recurrent, repeat
from gridq.protocols import Output
from gridq.sudoku.constraints import Layout, layout_on
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.neural.graphs import DenseGraph, Graph

CHECK_EVERY = 16  # rounds between looks at which boards are settled
SURE = 3.0  # a logit this far from 0
STILL = 0.01  # a chance that changed less than this since the last look
MOST_ROOM = 9  # a constraint has an embedding for each number of candidates up to this
EXACT_ROOM = 5  # on a larger grid, the numbers above this are squeezed to fit

AnyGraph = Graph | DenseGraph


class ConstraintNetwork(Recurrent):
    """Gives each candidate the logit of its chance of winning.

    channels: the length of a candidate's vector.
    rounds, free_rounds: the rounds with gradients, and the most before them.
    board_term: add a value for the whole board to each move's.
    dueling: that value is the mean of the legal moves'.
    grid: what it trains on, and so what boards of that shape are taken to be.
    fit: a second head gives the logit that a move is part of a full board. That says
        nothing of when to play it, so the first adds just a learned multiple of it.
    """

    def __init__(
        self,
        channels: int,
        rounds: int,
        free_rounds: int,
        board_term: bool,
        dueling: bool = False,
        grid: Grid | Mix = STANDARD,
        fit: bool = False,
    ) -> None:
        super().__init__(rounds, free_rounds)
        self.channels, self.dueling, self.grid, wide = channels, dueling, grid, 2 * channels
        self.kinds = nn.Embedding(2 * (MOST_ROOM + 1), wide)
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
        self.fit_head = nn.Linear(channels, 1) if fit else None
        if fit:
            self.trust = nn.Parameter(torch.tensor(0.4))

    def forward(
        self, boards: Tensor, rounds: int | None = None, grid: Grid | str | None = None
    ) -> Output:
        """(batch, size, size) digits -> (batch, actions) logits.

        rounds: think for up to this many, in place of as many as in training.
        grid: the boards' grid, if it is not the one that the network trains on.
        """
        graph, state, learning = self.begin(boards, rounds, grid)
        return self.finish(state, graph, learning)

    def begin(
        self, boards: Tensor, rounds: int | None, grid: Grid | str | None = None
    ) -> tuple[AnyGraph, Tensor, int]:
        """The graph, its (K, channels) state after the rounds without gradients, and the rest."""
        free, learning = self.plan_rounds(rounds)
        dense = on_gpu_path(boards) and rounds is None
        with torch.no_grad():
            graph, state = self.start(boards, layout_on(self.grid, boards, grid), dense)
            if isinstance(graph, Graph) and rounds is not None:
                state = self.iterate_until_settled(state, graph, free)
            else:
                state = self.iterate(state, graph, free)
        return graph, state, learning

    @compilable
    def start(self, boards: Tensor, layout: Layout, dense: bool) -> tuple[AnyGraph, Tensor]:
        """The boards' graph, and its (K, channels) state before any round."""
        now, kind = layout.options(boards), DenseGraph if dense else Graph
        graph = kind(now.legal, now.room, layout, layout.sizes(boards))
        return graph, torch.zeros(*graph.shape, self.channels, device=boards.device)

    @compilable
    def finish(self, state: Tensor, graph: AnyGraph, rounds: int) -> Output:
        """The rounds with gradients, each of which makes a draft of the answer."""
        if self.fit_head is not None:
            state = self.iterate(state, graph, rounds)
            fits = 2 * self.fit_head(state)[..., 0].float() - 1
            q = self.logits(state, graph) + self.trust * F.logsigmoid(fits.detach())
            return Output(graph.to_actions(q), fits=graph.to_actions(fits))
        drafts = []
        for _ in range(rounds):
            state = self.iterate(state, graph, 1)
            drafts.append(graph.to_actions(self.logits(state, graph)))
        return Output(drafts[-1], None, tuple(drafts[:-1]))

    def iterate(self, state: Tensor, graph: AnyGraph, rounds: int) -> Tensor:
        """(K, channels) -> the same, `rounds` later."""
        kinds, scale = self.describe(graph)
        return repeat(lambda now: (self.one_round(now, graph, kinds, scale),), rounds, state)[0]

    @compilable
    def one_round(
        self, state: Tensor, graph: AnyGraph, kinds: Tensor, scale: Tensor | None
    ) -> Tensor:
        sums = graph.to_constraints(state)
        heard = self.constraint_in(sums if scale is None else sums * scale).add_(kinds).relu_()
        told = graph.to_candidates(self.constraint_out(heard))
        return self.norm(state + self.candidate_out(self.candidate_in(state).add_(told).relu_()))

    @compilable
    def describe(self, graph: AnyGraph) -> tuple[Tensor, Tensor | None]:
        """Each constraint's embedding, (G, wide), and above 9x9 a factor for its sum, (G, 1).

        A large grid is made to look like 9x9. A constraint with few candidates counts as it is,
        one with all of them counts as having 9, and those between are interpolated.
        """
        first, room = (MOST_ROOM + 1) * graph.is_cell, graph.room
        if graph.layout.size <= MOST_ROOM:
            return self.kinds(first + room), None
        sizes = graph.sizes.clamp(min=MOST_ROOM) if isinstance(graph.sizes, Tensor) else graph.sizes
        squeeze = (MOST_ROOM - EXACT_ROOM) / (sizes - EXACT_ROOM)
        counted = room.float().minimum(EXACT_ROOM + (room - EXACT_ROOM) * squeeze)
        below = counted.floor().clamp(max=MOST_ROOM - 1)
        lower, upper = self.kinds(first + below.long()), self.kinds(first + below.long() + 1)
        kinds = lower.lerp(upper, (counted - below)[..., None])
        return kinds, (counted / room.clamp(min=1))[..., None]

    def iterate_until_settled(self, state: Tensor, graph: Graph, rounds: int) -> Tensor:
        """As `iterate`, but a board drops out once its logits are sure or have stopped moving."""
        state = state.clone()
        before = torch.zeros(graph.size, graph.layout.actions, device=state.device)
        active, part = torch.ones_like(graph.board, dtype=torch.bool), graph
        while rounds > 0 and active.any():
            latest = self.iterate(state[active], part, min(rounds, CHECK_EVERY))
            state[active] = latest
            rounds -= CHECK_EVERY
            logits = part.to_actions(self.logits(latest, part))
            going = _unsettled(logits, before)
            active, before, part = going[graph.board], logits.sigmoid(), graph.only(going)
        return state

    def think(self, boards: Tensor, layout: Layout, rounds: int, long: Tensor) -> Output:
        """`forward` in fixed shapes, for export. The (batch,) `long` boards get those `rounds`."""
        graph, fresh = self.start(boards, layout, True)

        def unsettled(left: Tensor, _state: Tensor, _before: Tensor, active: Tensor) -> Tensor:
            return (left > 0) & active.any()

        def go_on(
            left: Tensor, state: Tensor, before: Tensor, active: Tensor
        ) -> tuple[Tensor, ...]:
            state = torch.where(active[:, None], self.iterate(state, graph, CHECK_EVERY), state)
            logits = graph.to_actions(self.logits(state, graph))
            return left - CHECK_EVERY, state, logits.sigmoid(), active & _unsettled(logits, before)

        start = torch.tensor(rounds, device="cpu"), fresh, fresh.new_zeros(graph.shape[::-1]), long
        state = torch.while_loop(unsettled, go_on, start)[1]
        quick = self.iterate(fresh, graph, self.plan_rounds(None)[0])
        return self.finish(torch.where(long[:, None], state, quick), graph, 1)

    def logits(self, state: Tensor, graph: AnyGraph) -> Tensor:
        """(K, channels) -> (K,)."""
        logits = 2 * self.head(state)[..., 0].float() - 1
        if self.board_term is None:
            return logits
        term = self.board_term(graph.board_means(state))[:, 0]
        if self.dueling:  # the board's term is then the mean Q of its legal moves
            term = term - graph.board_means(logits[..., None])[:, 0]
        return logits + graph.from_boards(term).float()


def _unsettled(logits: Tensor, before: Tensor) -> Tensor:
    """(batch,): some logit is not sure, and some chance has moved from what it was `before`."""
    return (logits.abs() < SURE).any(dim=1) & ((logits.sigmoid() - before).abs() > STILL).any(dim=1)
