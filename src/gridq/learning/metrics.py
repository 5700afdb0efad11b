"""Sums over finished games, added up across processes before any rate is taken."""

import torch
from torch import Tensor
from torchmetrics import Metric


class GameMeans(Metric):
    """The mean of each figure in `names`, over the games that finished."""

    full_state_update = False
    games: Tensor
    sums: Tensor

    def __init__(self, names: list[str]) -> None:
        super().__init__(compute_with_cache=False)
        self.names = names
        self.add_state("games", torch.zeros((), dtype=torch.long), dist_reduce_fx="sum")
        self.add_state("sums", torch.zeros(len(names)), dist_reduce_fx="sum")

    def update(self, done: Tensor, figures: dict[str, Tensor]) -> None:
        """`done` and each of the `figures` are (N,); games that are not done do not count."""
        self.games += done.sum()
        self.sums += (torch.stack([figures[name].float() for name in self.names]) * done).sum(1)

    def compute(self) -> dict[str, Tensor]:
        """Empty while no game has finished."""
        return dict(zip(self.names, self.sums / self.games, strict=True)) if self.games else {}
