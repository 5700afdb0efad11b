"""The Muon optimiser (Jordan et al., 2024). torch's own takes neither convolutions nor biases."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any, cast

import torch
from torch import Tensor

MOMENTUM = 0.85
STEP_SIZE = 0.3  # about that of Adam's updates, so that one learning rate serves both
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
WIDEST_PADDED = 2048  # a matrix with a longer side is stacked only with those of its own shape


class Stack:
    """Matrices padded with zeros to one shape, so that they are orthogonalised all at once.

    The zeros stay zeros, and change nothing else.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.flat = weights[0].new_zeros(sum(map(torch.numel, weights)) + 1)  # the last stays 0
        self.parts = _laid_out_as(weights, self.flat)
        numbers = torch.arange(len(self.flat), device=self.flat.device)
        places = [part.flatten(1) for part in _laid_out_as(weights, numbers)]
        places = [x.T if x.shape[0] > x.shape[1] else x for x in places]
        rows, columns = (max(x.shape[axis] for x in places) for axis in (0, 1))
        # Where in `flat` each entry of the stack is, and the other way round.
        self.gather = numbers.new_full((len(places), rows, columns), len(numbers) - 1)
        for slot, place in zip(self.gather, places, strict=True):
            slot[: place.shape[0], : place.shape[1]] = place
        self.scatter = self.gather.flatten().argsort()[: len(numbers) - 1]
        sizes = [STEP_SIZE * x.shape[1] ** 0.5 for x in places]
        self.sizes = self.flat.new_tensor(sizes)[:, None, None]

    def steps(self, directions: list[Tensor]) -> list[Tensor]:
        """Each with its singular values moved close to 1 and scaled, in its weight's shape."""
        a, b, c = NEWTON_SCHULZ
        torch._foreach_copy_(self.parts, directions)
        x = self.flat[self.gather]
        x = x / (torch.linalg.matrix_norm(x, keepdim=True) + 1e-12)
        for _ in range(4):
            square = torch.bmm(x, x.mT)
            x = torch.baddbmm(x, torch.baddbmm(square, square, square, beta=b, alpha=c), x, beta=a)
        torch.index_select((x * self.sizes).flatten(), 0, self.scatter, out=self.flat[:-1])
        return self.parts


def _laid_out_as(weights: list[Tensor], flat: Tensor) -> list[Tensor]:
    """Views with the weights' own strides, without which a GPU would take them one by one."""
    starts = accumulate(map(torch.numel, weights), initial=0)
    return [
        flat.as_strided(weight.shape, torch.empty_like(weight, device="meta").stride(), start)
        for weight, start in zip(weights, starts, strict=False)
    ]


def _stacks(weights: list[Tensor]) -> list[Stack]:
    groups = defaultdict(list)
    for weight in weights:
        large = max(len(weight), weight[0].numel()) > WIDEST_PADDED
        groups[weight.dtype, weight.shape if large else None].append(weight)
    return [Stack(group) for group in groups.values()]


class Muon(torch.optim.AdamW):
    """Moves each weight matrix equally far in every direction of its momentum, so that rare
    patterns are learned as soon as common ones. AdamW moves the other parameters."""

    def __init__(self, parameters: Iterable[Tensor], **settings: Any) -> None:
        super().__init__(parameters, **settings)
        self.matrices = [p for p in self.param_groups[0]["params"] if p.ndim > 1 and len(p) > 1]
        self.stacks: dict[tuple[int, ...], list[Stack]] = {}  # for the matrices that have gradients

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        weights = [weight for weight in self.matrices if weight.grad is not None]
        if weights:
            self.move(weights)
        for weight in weights:
            weight.grad = None  # so that AdamW skips it
        # Once any AdamW exists, torch wraps its step in the hooks, which have run round this one.
        adamw: Any = torch.optim.AdamW.step
        (adamw.__wrapped__ if hasattr(adamw, "hooked") else adamw)(self)
        return loss

    def momentum(self, weight: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:  # AdamW expects a step count in every state that it loads
            state.update(momentum=torch.zeros_like(weight), step=weight.new_zeros(()))
        return state["momentum"]

    @torch.no_grad()
    def move(self, weights: list[Tensor]) -> None:
        """In a number of operations that does not grow with theirs."""
        settings, key = self.param_groups[0], tuple(map(id, weights))
        if key not in self.stacks:
            self.stacks = {key: _stacks(weights)}
        for stack in self.stacks[key]:
            gradients = [cast(Tensor, weight.grad) for weight in stack.weights]
            momenta = [self.momentum(weight) for weight in stack.weights]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            torch._foreach_lerp_(gradients, momenta, MOMENTUM)
            torch._foreach_mul_(stack.weights, 1 - settings["lr"] * settings["weight_decay"])
            torch._foreach_add_(stack.weights, stack.steps(gradients), alpha=-settings["lr"])
