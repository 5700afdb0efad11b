"""The Muon optimiser (Jordan et al., 2024). torch's own takes neither convolutions nor biases."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.85
STEP_SIZE = 0.3  # about that of Adam's updates, so that one learning rate serves both
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The (rows, columns) matrix with its singular values moved close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.AdamW):
    """Moves each weight matrix equally far in every direction of its momentum, so that rare
    patterns are learned as soon as common ones. AdamW moves the other parameters."""

    def __init__(self, parameters: Iterable[Tensor], **settings: Any) -> None:
        super().__init__(parameters, **settings)
        self.matrices = [p for p in self.param_groups[0]["params"] if p.ndim > 1 and len(p) > 1]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for weight in self.matrices:
            if weight.grad is not None:
                self.move(weight, weight.grad)
                weight.grad = None  # so that AdamW skips it
        super().step()
        return loss

    @torch.no_grad()
    def move(self, weight: Tensor, gradient: Tensor) -> None:
        state, settings = self.state[weight], self.param_groups[0]
        if not state:  # AdamW expects a step count in every state that it loads
            state.update(momentum=torch.zeros_like(weight), step=weight.new_zeros(()))
        state["momentum"].lerp_(gradient, 1 - MOMENTUM)
        direction = orthogonalised(gradient.lerp(state["momentum"], MOMENTUM).flatten(1))
        size = STEP_SIZE * max(direction.shape) ** 0.5
        weight.mul_(1 - settings["lr"] * settings["weight_decay"])
        weight.sub_(direction.view(weight.shape), alpha=settings["lr"] * size)
