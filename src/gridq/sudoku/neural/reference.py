"""The reference Q-network, translated layer for layer from TensorFlow."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ReferenceNetwork(nn.Module):
    """596,592 parameters, with TensorFlow's initialiser and batch-norm constants.

    The `dueling` head is an option of ours, which the original lacks.
    """

    def __init__(self, dueling: bool = False) -> None:
        super().__init__()
        self.columns = nn.Conv2d(9, 9, kernel_size=(9, 1))
        self.rows = nn.Conv2d(9, 9, kernel_size=(1, 9))
        # Taller than its 1x1 input, so only the centre tap ever meets data.
        self.digits = nn.Conv2d(9, 9, kernel_size=(9, 1), padding="same")
        self.dense1, self.norm1 = nn.Linear(9, 81), nn.BatchNorm1d(81, eps=1e-3, momentum=0.01)
        self.dense2, self.norm2 = nn.Linear(81, 729), nn.BatchNorm1d(729, eps=1e-3, momentum=0.01)
        self.output = nn.Linear(729, 729)
        self.value = nn.Linear(729, 1) if dueling else None
        for layer in self.children():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, boards: Tensor) -> Tensor:
        """(batch, 9, 9) digits -> (batch, 729) Q-values, at row * 81 + column * 9 + digit - 1."""
        x = boards[..., None] == torch.arange(1, 10, device=boards.device)
        x = x.permute(0, 3, 1, 2).float()  # digits as channels
        x = F.relu(self.columns(x))  # (batch, 9, 1, 9)
        x = F.relu(self.rows(x))  # (batch, 9, 1, 1)
        x = F.relu(self.digits(x)).flatten(1)  # (batch, 9)
        x = F.relu(self.norm1(self.dense1(x)))
        x = F.relu(self.norm2(self.dense2(x)))
        q = self.output(x)
        return q if self.value is None else self.value(x) + q - q.mean(dim=1, keepdim=True)
