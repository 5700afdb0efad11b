"""The network for any environment, and its player."""

import numpy as np
import torch
from torch import Tensor, nn

from gridq._support.greedy import GreedyAgent
from gridq.errors import InputError
from gridq.learning.policy import dueling

FARTHEST = 5.0  # a scaled input that has nearly always been 0 would be huge


class Perceptron(nn.Module):
    """Two hidden layers and a dueling head. Each input is first scaled to about 1."""

    running_var: Tensor
    batches: Tensor

    def __init__(self, inputs: int, width: int, actions: int) -> None:
        super().__init__()
        self.register_buffer("running_var", torch.ones(inputs))
        self.register_buffer("batches", torch.tensor(0))
        hidden = [nn.Linear(inputs, width), nn.ReLU()]
        hidden += [nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()]
        self.layers = nn.Sequential(*hidden, nn.Linear(width, 1 + actions))

    def forward(self, observations: Tensor, mask: Tensor) -> Tensor:
        """(batch, inputs) and (batch, actions) -> (batch, actions) Q-values."""
        if self.training:
            self.batches += 1
            self.running_var.lerp_(observations.square().mean(dim=0), 1 / self.batches)
        scaled = observations * (self.running_var + 1e-8).rsqrt()
        outputs = self.layers(scaled.clamp(-FARTHEST, FARTHEST))
        # Q may be a hundred times the gaps between moves, so its errors must be common to them all.
        return dueling(outputs[:, :1], outputs[:, 1:], mask)


class GymAgent(GreedyAgent):
    """Takes (N, inputs) flattened observations, and an (N, actions) mask if there is one."""

    stateless = True

    def act(self, observations: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        return super().act(observations, mask)

    def values(self, observations: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        inputs, actions = (part.shape[1] for part in self.example)
        mask = np.ones((len(observations), actions), bool) if mask is None else mask
        if (np.shape(observations)[1:], np.shape(mask)[1:]) != ((inputs,), (actions,)):
            raise InputError(
                f"this agent takes (N, {inputs}) observations and has {actions} actions; "
                f"it was given {np.shape(observations)} and {np.shape(mask)[-1]}"
            )
        return super().values(observations, mask)
