"""The network for any environment, and its player."""

import numpy as np
import torch
from torch import Tensor, nn

from gridq._support.greedy import GreedyAgent
from gridq.errors import InputError

FARTHEST = 5.0  # standard deviations; an input that has hardly ever varied would be huge


class Perceptron(nn.Module):
    """Two hidden layers. It first standardises each input, as their scales may differ widely."""

    running_mean: Tensor
    running_var: Tensor
    batches: Tensor

    def __init__(self, inputs: int, width: int, actions: int) -> None:
        super().__init__()
        self.register_buffer("running_mean", torch.zeros(inputs))
        self.register_buffer("running_var", torch.ones(inputs))
        self.register_buffer("batches", torch.tensor(0))
        hidden = nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(width, actions))

    def forward(self, observations: Tensor, mask: Tensor) -> Tensor:
        """(batch, inputs) and (batch, actions) -> (batch, actions) Q-values."""
        if self.training:
            self.batches += 1
            share = 1 / self.batches
            self.running_mean.lerp_(observations.mean(dim=0), share)
            self.running_var.lerp_((observations - self.running_mean).square().mean(dim=0), share)
        scaled = (observations - self.running_mean) * (self.running_var + 1e-8).rsqrt()
        return self.layers(scaled.clamp(-FARTHEST, FARTHEST))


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
