"""The conv network, with Q written as a known amount times a learned chance.

Every move costs 1 and the discount is 0.95, so an agent that plays legal moves but never finishes
has a value of -20. Filling the empty cells without a wasted move adds a known amount to that: the
stake. The network has only to learn what share of the stake a move keeps. That share is at most 1,
so no error can make overwriting a digit look better than a move that wins.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.sudoku.constraints import Layout
from gridq.sudoku.grid import Grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.neural.conv_network import ConvNetwork
from gridq.sudoku.neural.focus import certainty
from gridq.sudoku.neural.graphs import network_layout
from gridq.sudoku.rules import Rewards

# The grade of an accepted move on a lost board. A refused move's is 0, so the two never tie.
FLOOR = 0.1
NEVER = -30.0  # the logit of a chance of 0


class Judgement(NamedTuple):
    grades: Tensor  # (batch, actions) logits: see `grade_of`
    ranks: Tensor  # (batch, actions) the grades, lowered where it is less sure of the cell
    fits: Tensor  # (batch, actions) logits that a move is part of a full board
    stake: Tensor  # (batch, 1) in reward units


def grade_of(share: Tensor) -> Tensor:
    """What the network should say of an accepted move that keeps this share of the stake."""
    return FLOOR + (1 - FLOOR) * share


def share_of(grade: Tensor) -> Tensor:
    return ((grade - FLOOR) / (1 - FLOOR)).clamp(min=0)


class BoundedNetwork(ConvNetwork):
    """It returns squashed Q-values as the plain conv network does, so any DQN can train it."""

    def __init__(
        self,
        channels: int,
        layers: int,
        grid: Grid | Mix,
        rewards: Rewards,
        gamma: float,
        squash: float,
        focus: float,
    ) -> None:
        super().__init__(channels, layers, grid)
        self.fit = nn.Linear(channels, 1)
        self.trust = nn.Parameter(torch.tensor(3.0))
        self.gamma, self.squash, self.focus = gamma, squash, focus
        self.prize = rewards.complete - gamma * rewards.move / (1 - gamma)
        self.refusal = rewards.line_clash

    def forward(self, boards: Tensor, grid: Grid | str | None = None) -> Tensor:
        """(batch, size, size) digits -> (batch, actions). Every refusal is priced as a row's."""
        _, ranks, _, stake = self.judge(boards, network_layout(self, boards, grid))
        grade = ranks.sigmoid()
        accepted = stake * share_of(grade)
        refused = self.refusal + self.gamma * accepted.detach().amax(dim=1, keepdim=True)
        return (refused.lerp(accepted, (grade / FLOOR).clamp(max=1)) / self.squash).asinh()

    @compilable
    def judge(self, boards: Tensor, layout: Layout) -> Judgement:
        """A move's grade is the network's own opinion, plus a learned multiple of its fit."""
        own, candidates, empty = self.look(boards, layout)
        fits = 4 * self.fit(candidates)[..., 0].T.contiguous().float()
        grades = 3 * own.float() + self.trust * fits.detach().sigmoid()
        if layout.mixed:  # a smaller board's padding must not count as its best or surest move
            padding = ~layout.grid_candidates[layout.numbers(boards)]
            grades, fits = grades.masked_fill(padding, NEVER), fits.masked_fill(padding, NEVER)
        ranks = grades + certainty(fits, layout.size, self.focus)
        return Judgement(grades, ranks, fits, self.prize * self.gamma ** (empty - 1))
