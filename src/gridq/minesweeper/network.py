"""A convolutional Q-network with one output per cell, so that it plays any board size.

Tensors are channels-last, (batch, H, W, channels), which is the fast layout for convolutions.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.rules import HIDDEN
from gridq.protocols import Output
from gridq.recurrent import Recurrent

INPUTS, CHECKS, OUTLOOKS, WIN_CHANNELS = 8, 6, 6, 16


class Conv(nn.Conv2d):
    """A 3x3 convolution on (batch, H, W, channels). Its zero padding marks the board's edge."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, kernel_size=3, padding=1)
        nn.init.normal_(self.weight, std=gain / (9 * inputs) ** 0.5)
        self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Clues:
    """What a player sees, as planes of shape (batch, H, W) or (batch, 1, 1)."""

    def __init__(self, boards: Tensor, mines: Tensor) -> None:
        self.hidden = (boards == HIDDEN).float()
        self.open = 1 - self.hidden
        self.numbers = boards.clamp(min=0).float()
        self.mines = mines.view(-1, 1, 1).float()
        self.hidden_count = self.hidden.sum(dim=(1, 2), keepdim=True).clamp(min=1)
        self.density = self.mines / self.hidden_count
        self.untouched = self.hidden_count == boards[0].numel()

    def inputs(self) -> Tensor:
        """(batch, H, W, INPUTS)."""
        around = window_sum(self.hidden) * self.open
        return _planes(
            self.hidden,
            self.open,
            self.numbers / 2,
            around / 4,
            self.numbers / around.clamp(min=1),
            ((self.numbers == around) & (around > 0)).float(),
            2 * self.density,
            self.untouched.float(),
        )

    def risk(self, safe: Tensor) -> Tensor:
        """Chances of a mine from logits. A first click may be safe, but the mines are there."""
        return torch.where(self.untouched, self.density, torch.sigmoid(-safe)) * self.hidden

    def checks(self, risk: Tensor) -> Tensor:
        """How the risks fit each number and the mine total: (batch, H, W, CHECKS)."""
        doubt = risk * (1 - risk)
        missing = (self.numbers - window_sum(risk)) * self.open
        missing_overall = self.mines - risk.sum(dim=(1, 2), keepdim=True)
        doubt_overall = doubt.sum(dim=(1, 2), keepdim=True) + 0.5
        # Mines missing over doubt is the shift in logits that would make up for them.
        return _planes(
            2 * risk,
            4 * doubt,
            2 * missing,
            torch.tanh(missing / (window_sum(doubt) + 0.05)),
            2 * self.hidden * torch.tanh(missing_overall / doubt_overall),
            self.hidden / doubt_overall,
        )


class MinesweeperNetwork(Recurrent):
    """Each round refines every cell's logit of being safe, seeing how the last ones add up."""

    def __init__(self, channels: int, rounds: int, free_rounds: int, win_value: bool) -> None:
        super().__init__(rounds, free_rounds)
        self.width = channels - CHECKS
        self.stem = Conv(INPUTS, channels)
        self.first = Conv(channels, channels, gain=1.2)
        self.second = Conv(channels, self.width, gain=0.4)
        self.norm = nn.LayerNorm(self.width)
        self.head = nn.Linear(self.width, 1)
        self.win = WinValue(self.width) if win_value else None

    def forward(self, boards: Tensor, mines: Tensor, rounds: int | None = None) -> Output:
        """(batch, H, W) boards and (batch,) mine totals -> (batch, H * W) logits."""
        clues = Clues(boards, mines)
        seen = self.stem(clues.inputs())
        state = seen.new_zeros(*boards.shape, self.width)
        safe = torch.ones_like(clues.hidden)

        free, learning = self.plan_rounds(rounds)
        drafts = []
        for index in range(free + learning):
            with torch.set_grad_enabled(torch.is_grad_enabled() and index >= free):
                checks = clues.checks(clues.risk(safe)).to(state.dtype)
                change = self.second(F.relu(self.first(torch.cat([state, checks], dim=-1)) + seen))
                state = self.norm(state + change).to(seen.dtype)
                safe = 3 * self.head(state)[..., 0].float() + 1  # logits must reach far
            drafts.append(safe.flatten(1))
        win = None
        if self.win is not None:  # detached, as its noisy targets would blur the risks
            win = self.win(state.detach(), clues.risk(safe.detach()), clues)
        return Output(drafts[-1], win, tuple(drafts[free:-1]))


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
        lowest = (risk + clues.open).amin(dim=(1, 2), keepdim=True)
        guessing = torch.tanh(50 * lowest)
        # A guess pays when its number is the expected one, as that clears its neighbours.
        surprise = -torch.maximum(risk, 1 - risk).log()
        no_surprise = torch.exp(surprise - window_sum(surprise))
        outlook = _planes(
            2 * risk, 4 * doubt, window_sum(doubt), 2 * no_surprise, clues.hidden, guessing
        )
        features = F.relu(self.look(torch.cat([state, outlook.to(state.dtype)], dim=-1))).float()

        # Pooled over the cells in doubt, as the rest of the board can no longer lose the game.
        doubtful = (features * doubt[..., None]).flatten(1, 2)
        left = doubt.sum(dim=(1, 2), keepdim=True)
        whole = [left.log1p(), 5 * lowest, guessing, 4 * left / clues.hidden_count]
        pooled = [doubtful.sum(dim=1) / (2 + left[:, 0]), 4 * doubtful.amax(dim=1)]
        board = self.board(torch.cat([*pooled, *(part[:, 0] for part in whole)], dim=1))
        cell = self.cell(torch.cat([0.3 * features, outlook], dim=-1))[..., 0] * guessing
        return board.float() + cell.flatten(1)


def _planes(*planes: Tensor) -> Tensor:
    # Stacking on the last axis directly is several times slower.
    return torch.stack(torch.broadcast_tensors(*planes), dim=1).permute(0, 2, 3, 1).contiguous()
