"""A convolutional Q-network with one output per cell, so that it plays any board size."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.learning.policy import as_output, dueling
from gridq.learning.recurrent import Recurrent, repeat
from gridq.minesweeper.neural.guess_head import Adviser
from gridq.minesweeper.neural.layers import CHECKS, INPUTS, OUTLOOKS, Clues, Conv
from gridq.protocols import Output

WIN_CHANNELS = 16


class MinesweeperNetwork(Recurrent):
    """Each round refines every cell's logit of being safe, seeing how the last ones add up."""

    def __init__(
        self,
        channels: int,
        rounds: int,
        free_rounds: int,
        win_value: bool = False,
        dueling: bool = False,
        adviser_channels: int = 0,
    ) -> None:
        super().__init__(rounds, free_rounds)
        self.width = channels - CHECKS
        self.stem = Conv(INPUTS, channels)
        self.first = Conv(channels, channels, gain=1.2)
        self.second = Conv(channels, self.width, gain=0.4)
        self.norm = nn.LayerNorm(self.width)
        self.head = nn.Linear(self.width, 1)
        self.win = WinValue(self.width) if win_value and not adviser_channels else None
        self.adviser = (
            Adviser(self.width, adviser_channels) if win_value and adviser_channels else None
        )
        self.value = (
            nn.Sequential(nn.Linear(self.width, channels), nn.ReLU(), nn.Linear(channels, 1))
            if dueling
            else None
        )

    def forward(self, boards: Tensor, mines: Tensor, rounds: int | None = None) -> Output:
        """(batch, H, W) boards and (batch,) mine totals -> (batch, H * W) logits."""
        free, learning = self.plan_rounds(rounds)
        clues, seen, state, safe = self._start(boards, mines)
        with torch.no_grad():
            state, safe = repeat(lambda *now: self.round(clues, seen, *now)[1:], free, state, safe)
        return self._finish(clues, seen, state, safe, learning)

    @compilable
    def _start(self, boards: Tensor, mines: Tensor) -> tuple[Clues, Tensor, Tensor, Tensor]:
        clues = Clues(boards, mines)
        return clues, *self.begin(clues)

    @compilable
    def _finish(
        self, clues: Clues, seen: Tensor, state: Tensor, safe: Tensor, rounds: int
    ) -> Output:
        """The rounds with gradients, each of which makes a draft, and then the heads."""
        drafts = []
        for _ in range(rounds):
            _, state, safe = self.round(clues, seen, state, safe)
            drafts.append(safe.flatten(1))

        # The heads get detached inputs, as their noisy targets would blur the risks.
        safe, win = safe.detach(), None
        if self.win is not None:
            win = self.win(state.detach(), clues.risk(safe), clues)
        if self.adviser is not None:
            corrected, win = self.adviser(state.detach(), safe, clues)
            drafts.append(corrected)
        q = drafts.pop()
        if self.value is not None:
            pooled = (state * clues.hidden[..., None]).sum(dim=(1, 2)) / clues.hidden_count[:, 0]
            q = dueling(self.value(pooled).float(), q, clues.hidden.flatten(1).bool())
        return Output(q, win, tuple(drafts))

    def begin(self, clues: Clues) -> tuple[Tensor, Tensor, Tensor]:
        """What every round sees of the board, and the first state and (batch, H, W) logits."""
        seen = self.stem(clues.inputs())
        return seen, seen.new_zeros(*clues.hidden.shape, self.width), torch.ones_like(clues.hidden)

    @compilable
    def round(
        self, clues: Clues, seen: Tensor, state: Tensor, safe: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The round's inner layer, and the next state and logits."""
        checks = clues.checks(clues.risk(safe)).to(state.dtype)
        mixed = (self.first(torch.cat([state, checks], dim=-1)) + seen).relu_()
        state = self.norm(state + self.second(mixed)).to(seen.dtype)
        return mixed, state, self.logits(state)

    def logits(self, state: Tensor) -> Tensor:
        return 3 * self.head(state)[..., 0].float() + 1  # they must reach far


class WinValue(nn.Module):
    """Logits of P(win | this cell is safe): a term for the board plus one for the cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = Conv(width + OUTLOOKS, WIN_CHANNELS)
        self.cell = nn.Linear(WIN_CHANNELS + OUTLOOKS, 1)
        self.board = nn.Sequential(nn.Linear(2 * WIN_CHANNELS + 4, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.cell.weight)

    def forward(self, state: Tensor, risk: Tensor, clues: Clues) -> Tensor:
        """(batch, H, W, width) and (batch, H, W) -> (batch, H * W)."""
        doubt = risk * (1 - risk)
        lowest = clues.lowest(risk)
        guessing = torch.tanh(50 * lowest)
        outlook = clues.outlook(risk, guessing)
        features = F.relu(self.look(torch.cat([state, outlook.to(state.dtype)], dim=-1))).float()

        # Pooled over the cells in doubt, as the rest of the board can no longer lose the game.
        doubtful = (features * doubt[..., None]).flatten(1, 2)
        left = doubt.sum(dim=(1, 2), keepdim=True)
        whole = [left.log1p(), 5 * lowest, guessing, 4 * left / clues.hidden_count]
        pooled = [doubtful.sum(dim=1) / (2 + left[:, 0]), 4 * doubtful.amax(dim=1)]
        board = self.board(torch.cat([*pooled, *(part[:, 0] for part in whole)], dim=1))
        cell = self.cell(torch.cat([0.3 * features, outlook], dim=-1))[..., 0] * guessing
        return board.float() + cell.flatten(1)


class WithWinValue(nn.Module):
    """A user's `network`, whose logits of being safe feed a small win value of ours."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network, self.win = network, WinValue(0)

    def __getattr__(self, name: str) -> Any:
        """The user's layers and methods are still found on `module.network`."""
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_"):
                raise
            return getattr(super().__getattr__("network"), name)

    def forward(self, boards: Tensor, mines: Tensor) -> Output:
        output = as_output(self.network(boards, mines))
        if getattr(output.q, "shape", None) != boards.flatten(1).shape:
            return output  # the caller explains what is wrong with it
        clues = Clues(boards, mines)
        risk = clues.risk(output.q.detach().float().view_as(boards))
        win = self.win(risk.new_zeros(*boards.shape, 0), risk, clues)
        return Output(output.q, win, output.drafts)
