"""A user's algorithm with the kinds of state that the docs of its release promised to keep."""

from collections import deque

import numpy as np
import torch
from torch import nn

from gridq.learning.dqn import DQN


class Stateful(DQN):
    def __init__(self, recipe, network, share=0.1):
        super().__init__(recipe, network)
        self.share = share
        self.calls, self.usual_reward = 0, 0.0
        self.recent, self.by_parity = deque(maxlen=4), {}
        self.visits, self.last_target = np.zeros(25), torch.zeros(())
        self.rng = np.random.default_rng(0)
        self.shift = nn.Linear(1, 1)
        self.register_buffer("total", torch.zeros(()))

    def target(self, batch):
        target = super().target(batch)
        self.calls += 1
        self.usual_reward += self.share * (batch.reward.mean().item() - self.usual_reward)
        self.recent.append(float(self.rng.random()))
        self.by_parity[self.calls % 2] = self.calls
        np.add.at(self.visits, batch.action.numpy(), 1)
        self.last_target = target.mean()
        self.total += len(target)
        return target

    def loss(self, batch, target):
        return super().loss(batch, target) + self.shift(target[:, None]).square().mean()
