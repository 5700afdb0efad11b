"""Which cell to fill first, when Q rates many moves about alike.

From a nearly empty board almost every move can still win, so Q-learning alone leaves the order of
the cells to noise. Yet the order matters: placing all the 1s, then all the 2s, and so on often ends
in a trap that shows only 30 moves later. An agent that drifts into that order loses for a long
time. So the networks start with the cells whose digits they themselves are surest of.
"""

from torch import Tensor

LEAST = 0.05  # so that a cell in which nothing fits is not ruled out altogether


def certainty(fits: Tensor, size: int, focus: Tensor | float = 1.0) -> Tensor:
    """How sure a network is of each move's cell: (batch, actions) -> (batch, actions), at most 0.

    `fits` are its logits that a move is part of a full board. The result is the log of the chance
    that two such boards agree on the cell, times `focus`, less that of the board's surest cell.
    """
    agree = fits.detach().sigmoid().square().unflatten(1, (-1, size)).sum(dim=2)
    sure = focus * ((agree.clamp(max=1) + LEAST) / (1 + LEAST)).log().repeat_interleave(size, dim=1)
    return sure - sure.amax(dim=1, keepdim=True)
