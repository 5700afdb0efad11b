"""Minesweeper players that use a network."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning.policy import Output, as_output, preference, random_argmax, sure_moves
from gridq.minesweeper.agents import MinesweeperAgent, hidden_cells
from gridq.minesweeper.batched import views
from gridq.minesweeper.neural.network import MinesweeperNetwork
from gridq.minesweeper.neural.sparse_forward import skim
from gridq.settings import NeuralRecipe

CLOSE = 8  # times `sure_risk`; a cell this safe is nearly always provably safe
NO_RISK = 0.01  # below it, as on a first click, risks differ only by noise
# Cells per pass. More would fall out of a CPU's cache, and fewer would leave a GPU idle.
CPU_CELLS, SKIM_CELLS, GPU_CELLS = 4096, 12_000, 2**19
LARGE_BOARD = 1024  # cells
REGION, REGION_RISK = 9, 0.003  # a training board's side, and the most risk of an extra move


class NetworkAgent(MinesweeperAgent):
    """Looks only as long as it takes to be sure of a cell, and opens all that it is sure of.

    Where there is none it looks harder before it guesses: for `rounds` rounds, and averaged over
    `views` of the board's eight symmetries if `symmetries` is set. No solver helps it.
    """

    aid = "where the first click opens an area, a rule picks that click"
    opens_by_rule = True

    def __init__(
        self,
        network: nn.Module,
        recipe: NeuralRecipe,
        seed: int,
        sure_risk: float,
        rounds: int | None,
        symmetries: bool,
        views: int = 8,
        near_tie: float = 0.0,
    ) -> None:
        super().__init__(seed)
        self.network, self.recipe = network, recipe
        self.sure_risk, self.rounds, self.symmetries = sure_risk, rounds, symmetries
        self.views, self.near_tie = views, near_tie
        self.discount, self.rewards = recipe.learning.gamma, recipe.game.rewards.parsed()  # type: ignore[attr-defined]

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        hidden = hidden_cells(boards)
        # Any one first click is safe, which does not make them all safe together.
        may_be_sure = torch.from_numpy(hidden & ~hidden.all(axis=1, keepdims=True))
        q, ranks = torch.zeros(2, *hidden.shape, device="cpu")
        sure, unsure = torch.zeros_like(may_be_sure), np.arange(len(boards))
        for look in self.looks():
            if len(unsure):
                output = _once_each(look, boards[unsure], mines[unsure])
                q[unsure], ranks[unsure] = output.q, self.ranks(output, hidden[unsure])
                sure[unsure] = self.sure_cells(output.q, may_be_sure[unsure])
                unsure = unsure[~sure[unsure].any(dim=1).numpy()]
        if self.opens_regions(hidden.shape[1]):
            sure = _best_of_regions(q.view(boards.shape), may_be_sure)

        guesses = random_argmax(ranks.numpy(), hidden, self.rng).tolist()
        return [
            cells[np.argsort(-logits[cells], kind="stable")].tolist() or [guess]
            for logits, cells, guess in zip(
                q.numpy(), map(np.flatnonzero, sure.numpy()), guesses, strict=True
            )
        ]

    def ranks(self, output: Output, hidden: np.ndarray) -> Tensor:
        """(N, H * W): the guess is the hidden cell that ranks highest.

        Risks that are learned from rewards are off by a point or so, which is more than a corner
        gains over an edge. With `near_tie`, the win value alone decides among the safest cells.
        """
        if not self.near_tie or output.win is None:
            return preference(output)
        risk = (-output.q).sigmoid().masked_fill(~torch.from_numpy(hidden), torch.inf)
        lowest = risk.amin(dim=1, keepdim=True).clamp(min=NO_RISK)
        return output.win.masked_fill(risk > (1 + self.near_tie) * lowest, -torch.inf)

    def looks(self) -> list[Callable[[np.ndarray, np.ndarray], Output]]:
        """A board gets the next look only if the last found no sure cell."""
        if not self.sure_risk:
            return [self.look_harder]
        # A subclass may have changed the rounds, and a dueling head needs every cell.
        if type(self.network) is MinesweeperNetwork and self.network.value is None:
            return [self.glance, self.look_harder]
        return [self.look, self.look_harder] if self.rounds or self.symmetries else [self.look]

    def glance(self, boards: np.ndarray, mines: np.ndarray) -> Output:
        """As `look`, but good only for telling which cells are sure."""
        network = cast(MinesweeperNetwork, self.network)
        rounds = network.rounds + network.free_rounds // 2

        def run(boards: Tensor, mines: Tensor) -> Output:
            return Output(skim(network, boards, mines, rounds))

        return self.in_chunks(run, boards, mines, SKIM_CELLS)

    def sure_cells(self, q: Tensor, among: Tensor) -> Tensor:
        """(N, H * W): the cells under `sure_risk`, and the safest one if it comes close."""
        safest = q == q.masked_fill(~among, -torch.inf).amax(dim=1, keepdim=True)
        close = sure_moves(q, among & safest, min(CLOSE * self.sure_risk, 0.5))
        return sure_moves(q, among, self.sure_risk) | close

    def opens_regions(self, cells: int) -> bool:
        """One move a look would crawl on a large board, so each region then makes its own."""
        logits = self.recipe.learning.loss == "cross_entropy"
        built_in = self.recipe.network.name != "custom"
        return cells > LARGE_BOARD and not self.sure_risk and logits and built_in

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        return self.recipe.to_values(self.look_harder(boards, mines).q).numpy()

    def look(self, boards: np.ndarray, mines: np.ndarray, rounds: int | None = None) -> Output:
        """The network's output on the CPU, each part (N, H * W)."""
        run = partial(self.run_network, rounds=rounds) if rounds else self.run_network
        return self.in_chunks(run, boards, mines, CPU_CELLS)

    def look_harder(self, boards: np.ndarray, mines: np.ndarray) -> Output:
        """As `look`, but with the rounds and views that a guess gets."""
        count, rows, columns = boards.shape
        flat = boards.reshape(count, rows * columns)
        grids = [grid.numpy() for grid in views(rows, columns, torch.device("cpu"))]
        qs: list[Tensor] = []
        wins: list[Tensor] = []
        for view in grids[: self.views if self.symmetries else 1]:
            output, back = self.look(flat[:, view], mines, self.rounds), view.argsort(axis=None)
            qs.append(output.q[:, back])
            if output.win is not None:
                wins.append(output.win[:, back])
        return Output(torch.stack(qs).mean(0), torch.stack(wins).mean(0) if wins else None)

    @torch.no_grad()
    def in_chunks(
        self, run: Callable[..., Output], boards: np.ndarray, mines: np.ndarray, cpu_cells: int
    ) -> Output:
        """`run` on the network's device, in chunks of a size that suits it."""
        if not len(boards):
            return Output(torch.from_numpy(hidden_cells(boards)).float())
        device = next(self.network.parameters()).device
        inputs = [torch.from_numpy(part.copy()).to(device) for part in (boards, mines)]
        chunk = max((cpu_cells if device.type == "cpu" else GPU_CELLS) // boards[0].size, 1)
        parts = [
            run(some, totals)
            for some, totals in zip(*(tensor.split(chunk) for tensor in inputs), strict=True)
        ]
        wins = [part.win for part in parts if part.win is not None]
        q = torch.cat([part.q for part in parts]).float().cpu()
        return Output(q, torch.cat(wins).float().cpu() if wins else None)

    def run_network(self, boards: Tensor, mines: Tensor, **extra: int) -> Output:
        if self.recipe.network.name != "custom":
            return as_output(self.network(boards, mines, **extra))
        cannot = f"your network cannot play {boards.shape[1]}x{boards.shape[2]} boards"
        try:
            output = as_output(self.network(boards, mines))
        except (RuntimeError, IndexError, ValueError) as error:
            raise InputError(f"{cannot}: {error}") from error
        if output.q.shape != boards.flatten(1).shape:
            raise InputError(f"{cannot}: it returned shape {tuple(output.q.shape)}")
        return output


def _once_each(
    look: Callable[[np.ndarray, np.ndarray], Output], boards: np.ndarray, mines: np.ndarray
) -> Output:
    """Games begin alike, and equal positions need looking at only once."""
    firsts: dict[tuple[bytes, int], int] = {}
    keys = zip(map(np.ndarray.tobytes, boards), mines.tolist(), strict=True)
    twins = [firsts.setdefault(key, number) for number, key in enumerate(keys)]
    distinct, back = np.unique(twins, return_inverse=True)
    q, win, _ = look(boards[distinct], mines[distinct])
    return Output(q[back], None if win is None else win[back])


def _best_of_regions(q: Tensor, among: Tensor) -> Tensor:
    """(N, H, W) logits -> (N, H * W): the safe-looking cells that beat all others near them."""
    q = q.masked_fill(~among.view_as(q), -torch.inf)
    best = F.max_pool2d(q, (REGION, 1), stride=1, padding=(REGION // 2, 0))
    best = F.max_pool2d(best, (1, REGION), stride=1, padding=(0, REGION // 2))
    return sure_moves(q.flatten(1), (q == best).flatten(1), REGION_RISK)
