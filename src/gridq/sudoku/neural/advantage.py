"""The Q-learning of `sudoku-conv`: DQN on squashed values, with a wider gap between moves."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.learning.dqn import DQN
from gridq.protocols import Batch
from gridq.sudoku.recipe import SudokuRecipe

HUBER = 0.5  # a squashed error beyond this pulls no harder
WIDEST = 0.5  # a move that trails the best by more is pushed no further


class AdvantageLearning(DQN):
    """Far from the end, filling a cell is worth little more than overwriting one, and the
    network's own errors hide the difference. So a move's target is lowered by a share of how
    far it trails the best move (Baird, 1999), which leaves the best move and its value as they are.
    """

    recipe: SudokuRecipe

    def next_value(self, batch: Batch) -> Tensor:
        """Held between the worth of playing accepted moves for ever and that of a win. Unbounded,
        the early estimates sink for good."""
        recipe = self.recipe
        return super().next_value(batch).clamp(recipe.endless_value, recipe.game.rewards.complete)

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        q = self.ask(batch.observation).q.float()
        made = q.gather(1, batch.action[:, None])[:, 0]
        best = q.masked_fill(~self.data.allowed(batch.observation), -torch.inf).amax(dim=1)
        trails = (best - made).detach().clamp(0, WIDEST)
        wanted = self.recipe.from_values(target) - self.recipe.values.advantage * trails
        self.record(mean_q=self.recipe.to_values(made.detach()))
        losses = self.distance(made, wanted, "none")
        if batch.weight is None:
            return losses.mean()
        self.data.buffer.prioritize(batch, wanted - made.detach())
        return (batch.weight * losses).mean()

    def distance(self, made: Tensor, target: Tensor, reduction: str) -> Tensor:
        if self.recipe.learning.loss == "huber":
            return F.huber_loss(made, target, reduction=reduction, delta=HUBER)
        return super().distance(made, target, reduction)
