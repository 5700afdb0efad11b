"""Minesweeper players that use a network."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.minesweeper.agents import ExactAgent, MinesweeperAgent, hidden_cells
from gridq.policy import as_output, preference, random_argmax, sure_moves
from gridq.protocols import Output
from gridq.settings import NeuralRecipe

CLOSE = 8  # times `sure_risk`; a cell this safe is nearly always provably safe
CHUNK_CELLS = 4096  # cells per forward pass; more would fall out of the CPU's cache


class NetworkAgent(MinesweeperAgent):
    """Takes a quick look, and opens every cell that it is sure of.

    Where there is none it looks harder before it guesses: for `rounds` rounds, and averaged over
    the board's eight symmetries if `symmetries` is set. No rule or solver helps it.
    """

    def __init__(
        self,
        network: nn.Module,
        recipe: NeuralRecipe,
        seed: int,
        sure_risk: float,
        rounds: int | None,
        symmetries: bool,
    ) -> None:
        super().__init__(seed)
        self.network, self.recipe = network, recipe
        self.sure_risk, self.rounds, self.symmetries = sure_risk, rounds, symmetries

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        hidden = hidden_cells(boards)
        # Any one first click is safe, which does not make them all safe together.
        may_be_sure = torch.from_numpy(hidden & ~hidden.all(axis=1, keepdims=True))
        output = self.look(boards, mines)
        ranks = preference(output)
        unsure = ~self.sure_cells(output.q, may_be_sure).any(dim=1).numpy()
        if unsure.any() and (self.rounds or self.symmetries):
            harder = self.look_harder(boards[unsure], mines[unsure])
            output.q[unsure], ranks[unsure] = harder.q, preference(harder)
        sure = self.sure_cells(output.q, may_be_sure)

        guesses = random_argmax(ranks.numpy(), hidden, self.rng).tolist()
        safest_first = output.q.masked_fill(~sure, -torch.inf).numpy()
        return [
            np.argsort(-logits)[:count].tolist() if count else [guess]
            for logits, count, guess in zip(
                safest_first, sure.sum(1).tolist(), guesses, strict=True
            )
        ]

    def sure_cells(self, q: Tensor, among: Tensor) -> Tensor:
        """(N, H * W): the cells under `sure_risk`, and the safest one if it comes close."""
        safest = q == q.masked_fill(~among, -torch.inf).amax(dim=1, keepdim=True)
        close = sure_moves(q, among & safest, min(CLOSE * self.sure_risk, 0.5))
        return sure_moves(q, among, self.sure_risk) | close

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        return self.recipe.to_values(self.look_harder(boards, mines).q).numpy()

    @torch.no_grad()
    def look(self, boards: np.ndarray, mines: np.ndarray, rounds: int | None = None) -> Output:
        """The network's output on the CPU, each part (N, H * W)."""
        if not len(boards):
            return Output(torch.from_numpy(hidden_cells(boards)).float())
        device = next(self.network.parameters()).device
        inputs = [torch.from_numpy(part.copy()).to(device) for part in (boards, mines)]
        chunk = max(CHUNK_CELLS // boards[0].size, 1)
        extra = {"rounds": rounds} if rounds else {}
        parts = [
            self.run_network(some, totals, **extra)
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

    def look_harder(self, boards: np.ndarray, mines: np.ndarray) -> Output:
        # Every game starts from the same board, which needs looking at only once.
        if len(boards) > 1 and (boards == boards[0]).all() and (mines == mines[0]).all():
            q, win, _ = self.look_harder(boards[:1], mines[:1])
            copies = (len(boards), 1)
            return Output(q.repeat(copies), None if win is None else win.repeat(copies))

        cells = np.arange(boards.shape[1] * boards.shape[2]).reshape(boards.shape[1:])
        views = [np.rot90(grid, turns) for grid in (cells, cells.T) for turns in range(4)]
        flat = boards.reshape(len(boards), cells.size)
        qs: list[Tensor] = []
        wins: list[Tensor] = []
        for view in views if self.symmetries else views[:1]:
            output, back = self.look(flat[:, view], mines, self.rounds), view.argsort(axis=None)
            qs.append(output.q[:, back])
            if output.win is not None:
                wins.append(output.win[:, back])
        return Output(torch.stack(qs).mean(0), torch.stack(wins).mean(0) if wins else None)


class HybridAgent(ExactAgent):
    """Opens what is provably safe, and guesses by exact P(safe) x learned P(win | safe)."""

    def __init__(self, learned: NetworkAgent, seed: int = 0) -> None:
        super().__init__(seed)
        self.learned = learned

    def guess(self, boards: np.ndarray, mines: np.ndarray, risks: np.ndarray) -> np.ndarray:
        win = self.learned.look_harder(boards, mines).win
        assert win is not None
        chances = (1 - risks) * F.sigmoid(win).numpy()
        return random_argmax(chances, hidden_cells(boards), self.rng, tie=1e-6)
