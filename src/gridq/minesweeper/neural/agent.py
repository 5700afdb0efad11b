"""Minesweeper players that use a network."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.evaluation.ties import random_argmax
from gridq.learning.dqn import Head
from gridq.learning.policy import Program, as_output, remembering, sure_moves
from gridq.minesweeper.neural.network import MinesweeperNetwork
from gridq.minesweeper.neural.sparse_forward import skim
from gridq.minesweeper.player import Mines, MinesweeperAgent, checked, hidden_cells
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN
from gridq.protocols import Output

CLOSE = 8  # times `sure_risk`; a cell this safe is nearly always provably safe
# Cells per pass. More would fall out of a CPU's cache, and fewer would leave a GPU idle.
CPU_CELLS, SKIM_CELLS, GPU_CELLS = 4096, 12_000, 2**19
VIEWS = [(turned, flips) for turned in (False, True) for flips in ((), (-2,), (-1,), (-2, -1))]
LARGE_BOARD = 1024  # cells
REGION, REGION_RISK = 9, 0.003  # a training board's side, and the most risk of an extra move


class NetworkAgent(MinesweeperAgent):
    """Opens the cell with the highest Q. No solver helps it.

    Unless it is `quick`, it thinks for `play.rounds` and averages over `play.views` of the board.
    To play whole games sooner, `plan` first takes a quick look for cells under `sure_risk`.
    """

    opens_by_rule = True

    def __init__(self, network: nn.Module, head: Head, seed: int, recipe: Any, quick: bool) -> None:
        super().__init__(seed)
        self.network, self.head, self.recipe, play = network, head, recipe, recipe.play
        self.sure_risk = play.sure_risk
        self.rounds = None if quick else play.rounds
        self.views = play.views if play.symmetries and not quick else 1
        self.rewards = recipe.game.rewards.parsed()
        looks_ahead = not recipe.supervised or recipe.network.win_value
        self.discount = recipe.learning.gamma if looks_ahead else 0.0

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        return self.head.values(self.look_harder(boards, mines), ()).numpy()

    def parts(self, boards: np.ndarray, mines: Mines) -> dict[str, np.ndarray]:
        if not self.head.learns_win:
            return {}
        boards, totals = checked(boards, mines)
        output = self.look_harder(boards, totals)
        logits = {"risk": -output.q}
        # Under other rewards or another discount, the second factor is no chance of winning.
        if output.win is not None and (self.discount, self.rewards) == (1, DEFAULT_REWARDS):
            logits["win_if_safe"] = output.win
        hidden = hidden_cells(boards)
        return {name: np.where(hidden, x.sigmoid().numpy(), np.nan) for name, x in logits.items()}

    def best(self, output: Output, hidden: np.ndarray) -> np.ndarray:
        """(N,) cells with the highest Q. Ranks tell cells apart on a board that is all but lost."""
        return random_argmax(self.head.ranks(output, ()).numpy(), hidden, self.rng)

    def choose(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        output = _once_each(self.look_harder, boards, mines)
        return list(self.best(output, hidden_cells(boards))[:, None].tolist())

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        hidden = hidden_cells(boards)
        # Any one first click is safe, which does not make them all safe together.
        may_be_sure = torch.from_numpy(hidden & ~hidden.all(axis=1, keepdims=True))
        q = torch.zeros(hidden.shape, device="cpu")
        sure, unsure = torch.zeros_like(may_be_sure), np.arange(len(boards))
        guesses = np.zeros(len(boards), np.int64)
        for look in self.looks():
            if len(unsure):
                output = _once_each(look, boards[unsure], mines[unsure])
                q[unsure], guesses[unsure] = output.q.float(), self.best(output, hidden[unsure])
                sure[unsure] = self.sure_cells(output.q, may_be_sure[unsure])
                unsure = unsure[~sure[unsure].any(dim=1).numpy()]
        if self.opens_regions(hidden.shape[1]):
            sure = _best_of_regions(q.view(boards.shape), may_be_sure)
        return [
            cells[np.argsort(-logits[cells], kind="stable")].tolist() or [guess]
            for logits, cells, guess in zip(
                q.numpy(), map(np.flatnonzero, sure.numpy()), guesses.tolist(), strict=True
            )
        ]

    def looks(self) -> list[Callable[[np.ndarray, np.ndarray], Output]]:
        """A board gets the next look only if the last found no sure cell."""
        if not self.sure_risk:
            return [self.look_harder]
        # A subclass may have changed the rounds, and a dueling head needs every cell.
        if type(self.network) is MinesweeperNetwork and self.network.value is None:
            return [self.quick_look, self.look_harder]
        return [self.look, self.look_harder] if self.rounds or self.views > 1 else [self.look]

    def quick_look(self, boards: np.ndarray, mines: np.ndarray) -> Output:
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

    def look(self, boards: np.ndarray, mines: np.ndarray) -> Output:
        """The network's output on the CPU, each part (N, H * W)."""
        return self.in_chunks(self.run_network, boards, mines, CPU_CELLS)

    def look_harder(self, boards: np.ndarray, mines: np.ndarray) -> Output:
        """As `look`, but with the rounds and views that a guess gets."""
        return self.in_chunks(self.think, boards, mines, CPU_CELLS)

    def remember_looks(self) -> None:
        """From now on, one pass gives a position's move, values, preferences and parts."""
        self.look_harder = remembering(self.look_harder)  # type: ignore[method-assign]

    def think(self, boards: Tensor, mines: Tensor) -> Output:
        """The mean of the network's logits over the views: (N, H, W) and (N,) -> (N, H * W)."""
        extra, outputs = {"rounds": self.rounds} if self.rounds else {}, []
        for turned, flips in VIEWS[: self.views]:
            seen = boards.flip(flips).mT if turned else boards.flip(flips)
            q, win, *_ = self.run_network(seen, mines, **extra)
            logits = torch.stack([q] if win is None else [q, win]).unflatten(2, seen.shape[1:])
            outputs.append((logits.mT if turned else logits).flip(flips).flatten(2))
        return Output(*torch.stack(outputs).mean(dim=0))

    def program(self, grid: None) -> Program:
        boards, mines = self.recipe.example()[0]
        other, any_size = boards.new_full((2, 9, 11), HIDDEN), True  # neither side seems fixed
        try:
            self.run_network(other, mines)
        except InputError:  # a user's network may know only one size
            other, any_size = boards, False

        def preferences(boards: Tensor, mines: Tensor) -> Tensor:
            return self.head.values(self.think(boards, mines), ())

        return Program(preferences, (other, mines), ("boards", "mines"), any_size)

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
        # In 64 bits, as Q on a large board may be -0.99999.
        q = torch.cat([part.q for part in parts]).cpu().double()
        return Output(q, torch.cat(wins).cpu().double() if wins else None)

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
    distinct, back = np.unique(np.array(twins, int), return_inverse=True)
    q, win, *_ = look(boards[distinct], mines[distinct])
    return Output(q[back], None if win is None else win[back])


def _best_of_regions(q: Tensor, among: Tensor) -> Tensor:
    """(N, H, W) logits -> (N, H * W): the safe-looking cells that beat all others near them."""
    q = q.masked_fill(~among.view_as(q), -torch.inf)
    best = F.max_pool2d(q, (REGION, 1), stride=1, padding=(REGION // 2, 0))
    best = F.max_pool2d(best, (1, REGION), stride=1, padding=(0, REGION // 2))
    return sure_moves(q.flatten(1), (q == best).flatten(1), REGION_RISK)
