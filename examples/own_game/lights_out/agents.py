"""A baseline. `boards` is (N, 3, 3)."""

import numpy as np


class RandomPresser:
    def __init__(self, seed=0):
        self.reseed(seed)

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, boards):
        return self.rng.integers(9, size=len(boards))
