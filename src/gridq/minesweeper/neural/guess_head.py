"""A deeper second opinion on a guess. A game needs only a few, so it can afford to be slow."""

import torch
from torch import Tensor, nn

from gridq.minesweeper.neural.layers import CHECKS, OUTLOOKS, Clues, Conv, planes

BLOCKS, EXTRAS, TOTALS, POOLS = 4, 4, 8, 3


class Adviser(nn.Module):
    """A residual network that corrects the risks, and gives P(win | this cell is safe)."""

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.stem = Conv(width + CHECKS + OUTLOOKS + EXTRAS, channels)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                Conv(channels, channels, gain=1.2), nn.ReLU(), Conv(channels, channels, gain=0.4)
            )
            for _ in range(BLOCKS)
        )
        # Halfway, every cell hears about the whole board: its rivals, and the mines left.
        self.news = _summariser(channels, channels)
        self.board = _summariser(channels, 1)
        self.correction, self.cell = nn.Linear(channels, 1), nn.Linear(channels, 1)
        for weight in (*self.correction.parameters(), *self.cell.parameters()):
            nn.init.zeros_(weight)

    def forward(self, state: Tensor, safe: Tensor, clues: Clues) -> tuple[Tensor, Tensor]:
        """(batch, H, W, width) state and (batch, H, W) logits -> two (batch, H * W) logits."""
        risk = clues.risk(safe)
        lowest, doubt = clues.lowest(risk), risk * (1 - risk)
        guessing = torch.tanh(50 * lowest)
        cleared = clues.hidden * torch.exp(-50 * risk)
        rival = clues.hidden * torch.exp(10 * (lowest - risk) * clues.hidden)
        extras = planes(2 * cleared, 2 * rival, clues.numbers / 2, 5 * lowest)
        seen = [state, clues.checks(risk), clues.outlook(risk, guessing), extras]
        features = self.stem(torch.cat([part.to(state.dtype) for part in seen], dim=-1))

        # Only these cells can still decide the game, so the board's size does not matter.
        weights = torch.stack([doubt, cleared, rival], dim=1).flatten(2)  # (batch, POOLS, H * W)
        amounts = weights.sum(dim=2)
        left = (risk * doubt.gt(0.01)).sum(dim=(1, 2), keepdim=True)  # mines yet to be placed
        whole = [
            5 * lowest,
            guessing,
            left.log1p() / 2,
            torch.tanh(left / 10),
            left / (amounts[:, :1, None] + 1),
        ]
        totals = torch.cat([amounts.log1p() / 2, *(part[:, 0] for part in whole)], dim=1)
        weights = weights / (1 + amounts[..., None]) ** 0.75

        def summary(features: Tensor) -> Tensor:
            pooled = weights @ features.relu().flatten(1, 2)
            return torch.cat([pooled.flatten(1) / 2, totals], dim=1)

        for index, block in enumerate(self.blocks):
            if index == BLOCKS // 2:
                features = features + self.news(summary(features))[:, None, None]
            features = features + block(features)
        # Both heads are scaled down, as the differences between good guesses are small.
        last = features.relu()
        corrected = safe + 0.3 * self.correction(last)[..., 0].float() * guessing
        cell = 0.1 * self.cell(last)[..., 0].float() * guessing
        return corrected.flatten(1), self.board(summary(features)).float() + cell.flatten(1)


def _summariser(channels: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(POOLS * channels + TOTALS, 2 * channels),
        nn.ReLU(),
        nn.Linear(2 * channels, outputs),
    )
