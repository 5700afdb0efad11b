"""A variant of DQN:

gridq train minesweeper-dqn --algorithm examples/own_algorithm.py:AdvantageLearning
"""

import torch

from gridq.learning.dqn import DQN


class AdvantageLearning(DQN):
    """Widens the gap between the best move and the others (Bellemare et al., 2016)."""

    def __init__(self, recipe, network):
        super().__init__(recipe, network)
        self.usual_gap = 0.0  # a number or a tensor is saved, and comes back on a resume

    def target(self, batch):
        q = self.recipe.to_values(self.ask(batch.observation).q)  # (batch, actions)
        best = q.masked_fill(~self.data.allowed(batch.observation), -torch.inf).amax(dim=1)
        gap = best - q.gather(1, batch.action[:, None])[:, 0]  # (batch,)

        self.usual_gap += 0.05 * (gap.mean().item() - self.usual_gap)
        self.record(gap=gap)  # TensorBoard shows its mean as train/gap
        return super().target(batch) - 0.5 * gap.clamp(max=10 * self.usual_gap)
