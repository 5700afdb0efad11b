"""What the Minesweeper networks are made of: their view of a board, and a layer.

Tensors are channels-last, (batch, H, W, channels), which is the fast layout for convolutions.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.devices import on_gpu_path
from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.rules import HIDDEN

INPUTS, CHECKS, OUTLOOKS = 8, 6, 6


class Conv(nn.Conv2d):
    """A 3x3 convolution on (batch, H, W, channels). Its zero padding marks the board's edge."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, kernel_size=3, padding=1)
        nn.init.normal_(self.weight, std=gain / (9 * inputs) ** 0.5)
        self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        x, spare = x.permute(0, 3, 1, 2), -self.out_channels % 8
        if x.is_mps:  # which takes any weights to be contiguous, whatever their strides
            return F.conv2d(x, self.weight.contiguous(), self.bias, padding=1).permute(0, 2, 3, 1)
        if not (spare and on_gpu_path(x)):
            return super().forward(x).permute(0, 2, 3, 1)
        # Tensor cores want multiples of 8, so the GPU works out a few channels of zeros too.
        assert self.bias is not None
        weight, bias = F.pad(self.weight, (0,) * 7 + (spare,)), F.pad(self.bias, (0, spare))
        return F.conv2d(x, weight, bias, padding=1).permute(0, 2, 3, 1)[..., :-spare]


class Clues:
    """What a player sees, as planes of shape (batch, H, W) or (batch, 1, 1)."""

    def __init__(self, boards: Tensor, mines: Tensor) -> None:
        self.hidden = (boards == HIDDEN).float()
        self.open = 1 - self.hidden
        self.numbers = boards.clamp(min=0).float()
        self.mines = mines.view(-1, 1, 1).float()
        self.hidden_count = self.hidden.sum(dim=(1, 2), keepdim=True).clamp(min=1)
        self.density = self.mines / self.hidden_count
        self.untouched = self.hidden_count == boards.shape[1] * boards.shape[2]

    def inputs(self) -> Tensor:
        """(batch, H, W, INPUTS)."""
        around = window_sum(self.hidden) * self.open
        return planes(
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
        return planes(
            2 * risk,
            4 * doubt,
            2 * missing,
            torch.tanh(missing / (window_sum(doubt) + 0.05)),
            2 * self.hidden * torch.tanh(missing_overall / doubt_overall),
            self.hidden / doubt_overall,
        )

    def lowest(self, risk: Tensor) -> Tensor:
        """The least risk of a hidden cell: (batch, 1, 1)."""
        return (risk + self.open).amin(dim=(1, 2), keepdim=True)

    def outlook(self, risk: Tensor, guessing: Tensor) -> Tensor:
        """What bears on the worth of a guess: (batch, H, W, OUTLOOKS)."""
        doubt = risk * (1 - risk)
        # A guess pays when its number is the expected one, as that clears its neighbours.
        surprise = -torch.maximum(risk, 1 - risk).log()
        no_surprise = torch.exp(surprise - window_sum(surprise))
        return planes(
            2 * risk, 4 * doubt, window_sum(doubt), 2 * no_surprise, self.hidden, guessing
        )


def planes(*parts: Tensor) -> Tensor:
    # Stacking on the last axis directly is several times slower.
    return torch.stack(torch.broadcast_tensors(*parts), dim=1).permute(0, 2, 3, 1).contiguous()
