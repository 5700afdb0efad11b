"""Choosing the best move, where several are as good. It loads no torch."""

import numpy as np

# Symmetric moves differ by rounding error alone; they must count as ties.
TIE = 1e-4


def random_argmax(
    values: np.ndarray, legal: np.ndarray, rng: np.random.Generator, tie: float | np.ndarray = TIE
) -> np.ndarray:
    """The `legal` action with the highest of `values`: (N, actions) twice -> (N,).

    `rng` chooses among those within `tie` of the highest.
    """
    values = np.where(legal, values, -np.inf)
    best = legal & (values >= values.max(axis=1, keepdims=True) - tie)
    return np.asarray((best * (1 + rng.random(values.shape))).argmax(axis=1))
