"""QR-DQN (Dabney et al., 2018): learn each move's distribution of returns, as quantiles.

gridq train examples/qr_dqn.yaml --algorithm examples/qr_dqn.py:QRDQN \
    --network examples/qr_dqn.py:QuantileNetwork
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq import InputError
from gridq.learning.dqn import DQN


class Quantiles(NamedTuple):
    q: Tensor  # (batch, actions); every command plays by this field, and ignores the others
    quantiles: Tensor  # (batch, actions, quantiles)


class QuantileNetwork(nn.Module):
    def __init__(self, quantiles=8, width=32, depth=4):
        super().__init__()
        self.stem = nn.Conv2d(10, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(depth))
        self.head = nn.Linear(width, quantiles)

    def forward(self, boards, mines):
        x = self.stem(F.one_hot(boards.long() + 1, 10).permute(0, 3, 1, 2).float())
        for layer in self.layers:
            x = x + layer(F.relu(x))
        quantiles = self.head(x.flatten(2).mT)
        return Quantiles(quantiles.mean(dim=2), quantiles)


class QRDQN(DQN):
    network_outputs = ("quantiles",)

    def __init__(self, recipe, network, kappa=1.0):
        super().__init__(recipe, network)
        self.kappa = kappa  # --learning.options.kappa: where the Huber loss turns linear

    def target(self, batch):
        """(batch, quantiles): the reward, plus the quantiles of the best next move."""
        after = batch.next_observation
        q, quantiles = (self.target_network or self.network)(*after)
        if self.recipe.learning.double_dqn:
            q = self.ask(after).q
        best = q.masked_fill(~self.data.allowed(after), -torch.inf).argmax(dim=1)
        return batch.reward[:, None] + batch.discount[:, None] * of_moves(quantiles, best)

    def loss(self, batch, target):
        """(batch,). Quantile i is pushed up or down until its share of the targets lies below."""
        made = of_moves(self.network(*batch.observation).quantiles, batch.action).float()
        self.record(mean_q=made)
        count = made.shape[1]
        shares = (torch.arange(count, device=made.device)[:, None] + 0.5) / count
        errors = target[:, None, :] - made[:, :, None]  # (batch, ours, the target's)
        huber = F.smooth_l1_loss(
            errors, torch.zeros_like(errors), reduction="none", beta=self.kappa
        )
        return ((shares - (errors < 0).float()).abs() * huber).mean(dim=2).sum(dim=1)

    @classmethod
    def check_recipe(cls, recipe):
        super().check_recipe(recipe)
        if recipe.to_values(torch.ones(())) != 1:
            raise InputError("QR-DQN needs outputs in reward units: set --learning.loss huber")


def of_moves(quantiles, action):
    """(batch, actions, quantiles) and (batch,) -> (batch, quantiles)."""
    return quantiles.take_along_dim(action[:, None, None], dim=1)[:, 0]
