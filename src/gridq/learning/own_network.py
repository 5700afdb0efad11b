"""Making sure that a user's network plays as it was trained.

A checkpoint holds only its `state_dict`, and the class comes from a file that may be edited. So
both checks build the class afresh, load weights into it, and look at what it then computes.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from gridq._support.torch_compile import unwrapped
from gridq.errors import InputError
from gridq.learning.policy import as_output
from gridq.protocols import Observation
from gridq.settings import NeuralRecipe

POSITIONS = 4
ROUNDING = 2e-3  # of the outputs' spread; other processors and versions round otherwise


def users_class(network: nn.Module) -> type:
    """Even if it is compiled, or has a head of ours round it."""
    network = unwrapped(network)
    ours = type(network).__module__.startswith("gridq.")
    return type(getattr(network, "network", network) if ours else network)


def check_saved_whole(module: Any) -> None:
    """Refuse a network that computes with something that its `state_dict` lacks."""
    if not module.recipe.has_custom_network:
        return
    live, seen = unwrapped(module.network), _positions(module)
    fresh = _built(module.recipe, users_class(live), live.state_dict())
    device = seen[0].device
    if not _alike(_outputs(live, seen), _outputs(fresh.to(device), seen)):
        raise InputError(
            f"network {users_class(live).__name__} would not load as it was trained, as its "
            "state_dict lacks something that it computes with: keep layers in an nn.ModuleList, "
            "and other tensors or statistics in buffers"
        )


def fingerprint(module: Any) -> dict[str, Any]:
    """For a checkpoint: some positions, and the class's outputs on them with made-up weights."""
    if not module.recipe.has_custom_network:
        return {}
    seen, network = [part.cpu() for part in _positions(module)], unwrapped(module.network)
    fresh = _built(module.recipe, users_class(network), network.state_dict())
    return {"fingerprint": {"inputs": seen, "outputs": _outputs(_made_up(fresh), tuple(seen))}}


def check_unchanged(recipe: NeuralRecipe, kind: type, saved: dict[str, Any]) -> None:
    """Refuse a class that computes something else than the one in the checkpoint did."""
    if not (known := saved.get("fingerprint")):
        return
    fresh = _made_up(_built(recipe, kind, saved["weights"]))
    try:
        alike = _alike(known["outputs"], _outputs(fresh, tuple(known["inputs"])))
    except Exception as error:
        raise InputError(
            f"network {kind.__name__} fails on the run's own boards: {error}"
        ) from error
    if not alike:
        raise InputError(
            f"network {kind.__name__} does not compute what the network of this run did, so the "
            "weights would mean something else in it: give the class as it was in training"
        )


def _positions(module: Any) -> Observation:
    data = module.data
    seen = data.games.observe() if data.place else data.settings.example()[0]
    device = next(module.network.parameters()).device
    return tuple(part[:POSITIONS].to(device, copy=True) for part in seen)


def _built(recipe: NeuralRecipe, kind: type, weights: Mapping[str, Any]) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        return recipe.make_network(kind, dict(weights))


@torch.no_grad()
def _made_up(network: nn.Module) -> nn.Module:
    """With weights from a formula, so that averaged or pruned ones make no difference."""
    parameters = dict(network.named_parameters())
    for number, (name, tensor) in enumerate(sorted(network.state_dict().items())):
        if isinstance(tensor, Tensor) and tensor.is_floating_point() and tensor.numel():
            places = torch.arange(tensor.numel(), dtype=torch.float64, device="cpu") + number
            wave = (places * places * 0.37 + places).sin().view(tensor.shape)
            inputs = tensor[0].numel() if tensor.ndim > 1 else 4
            # A buffer may be a variance, which must stay above 0.
            tensor.copy_(2 * wave / inputs**0.5 if name in parameters else 1 + wave / 4)
    return network


@torch.no_grad()
def _outputs(network: nn.Module, seen: Observation) -> Tensor:
    """(parts, positions, actions), in eval mode and with the same noise each time."""
    modes, device = {layer: layer.training for layer in network.modules()}, seen[0].device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(0)
        if device.type == "cuda":
            torch.cuda.manual_seed(0)
        q, win, _, fits = as_output(network.eval()(*seen))
    for layer, training in modes.items():
        layer.training = training
    return torch.stack([part.float().cpu() for part in (q, win, fits) if part is not None])


def _alike(first: Tensor, second: Tensor) -> bool:
    # Outputs that are all alike have no spread, and a masked move's says nothing of the others'.
    usual = first[first.abs() < 1e3]
    spread = float(usual.max() - usual.min()) if len(usual) else 0.0
    same = first.shape == second.shape
    return same and torch.allclose(first, second, 1e-4, ROUNDING * spread + 1e-6, equal_nan=True)
