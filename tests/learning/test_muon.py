"""The Muon optimiser, against a singular value decomposition and torch's AdamW."""

from contextlib import nullcontext

import pytest
import torch

from gridq._support.devices import gpu_path
from gridq.learning.muon import WIDEST_PADDED, Muon


@pytest.mark.parametrize("shape", [(6, 40), (40, 6), (8, 4, 3, 3)])
def test_a_step_keeps_the_gradients_directions_and_evens_their_lengths(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape).flatten(1), full_matrices=False)
    lengths = torch.logspace(0, -1, len(right))
    weight = torch.nn.Parameter(torch.zeros(shape))
    weight.grad = (left * lengths @ right).view(shape)
    Muon([weight], lr=1.0).step()

    moved = left.T @ -weight.detach().flatten(1) @ right.T
    torch.testing.assert_close(moved, moved.diag().diag(), atol=1e-3, rtol=0)
    assert moved.diag().min() > 0.5 * moved.diag().max() > 0


def test_biases_and_single_rows_move_as_under_adamw():
    results = []
    for kind in (Muon, torch.optim.AdamW):
        torch.manual_seed(0)
        layer = torch.nn.Linear(5, 1)
        optimizer = kind(layer.parameters(), lr=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            layer(torch.randn(4, 5)).square().sum().backward()
            optimizer.step()
        results.append(layer.state_dict())
    torch.testing.assert_close(*results)


def test_all_matrices_at_once_move_as_each_alone():
    shapes = [(6, 40), (40, 6), (8, 4, 3, 3), (5, 5), (2, WIDEST_PADDED + 1), (7,), (3, 3)]
    results = []
    for path in (nullcontext, gpu_path):
        torch.manual_seed(0)
        weights = [torch.nn.Parameter(torch.randn(shape)) for shape in shapes]
        weights[2].data = weights[2].data.contiguous(memory_format=torch.channels_last)
        optimizer = Muon(weights, lr=0.1)
        for step in range(4):
            for weight in weights[: -1 if step == 2 else None]:  # one goes without a gradient
                weight.grad = torch.randn(weight.shape)
            with path():
                optimizer.step()
        results.append(weights)
    assert [len(stack.weights) for stack in next(iter(optimizer.stacks.values()))] == [5, 1]
    torch.testing.assert_close(*results)
