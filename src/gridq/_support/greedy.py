"""The agent that a game gets if its recipe makes none of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gridq.protocols import Observation


class GreedyAgent:
    """Plays the legal move with the highest Q. It takes an observation's parts as arrays."""

    def __init__(
        self, recipe: Any, network: nn.Module, legal: Callable[[Observation], Tensor]
    ) -> None:
        self.recipe, self.network, self.legal = recipe, network, legal
        self.example = recipe.example()[0]
        # The outputs of a user's algorithm need not be Q.
        is_q = not (recipe.learning.algorithm or recipe.supervised)
        self.discount = recipe.learning.gamma if is_q else None

    def act(self, *observation: Any) -> np.ndarray:
        """(N,) moves."""
        return np.nan_to_num(self.values(*observation), nan=-np.inf).argmax(axis=1)

    @torch.no_grad()
    def values(self, *observation: Any) -> np.ndarray:
        """(N, actions), with NaN for an illegal move."""
        parts = zip(observation, self.example, strict=True)
        seen = tuple(torch.tensor(np.array(part), dtype=like.dtype) for part, like in parts)
        device = next(self.network.parameters()).device
        output = self.network(*(part.to(device) for part in seen))
        q = self.recipe.to_values(getattr(output, "q", output)).cpu()
        return q.masked_fill(~self.legal(seen), torch.nan).numpy()
