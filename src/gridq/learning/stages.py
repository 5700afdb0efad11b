"""Taking a module from one stage of its run to another."""

from typing import Any

import torch
from torch import nn

from gridq._support.torch_compile import unwrapped
from gridq.settings import NeuralRecipe

TORCHS = vars(nn.Module()).keys()


def enter_stage(module: Any, number: int) -> None:
    """The stage has games and a replay of its own. The weights and the optimiser go on."""
    if number == module.data.stage:
        return
    stage, algorithm = module.clock.stages[number], module.algorithm
    module.data.begin_stage(number)
    algorithm.begin_stage(stage)
    if not stage.has_custom_network:
        for network in (module.network, module.average, getattr(algorithm, "target_network", None)):
            if network is not None:
                _set_up_as(unwrapped(network), stage)


def _set_up_as(network: nn.Module, stage: NeuralRecipe) -> None:
    """What is no weight, such as its number of rounds, becomes as the stage would build it."""
    with torch.random.fork_rng(devices=[]):
        fresh = stage.make_network()
    for ours, theirs in zip(network.modules(), fresh.modules(), strict=True):
        vars(ours).update({name: x for name, x in vars(theirs).items() if name not in TORCHS})
