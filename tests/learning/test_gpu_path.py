"""What a GPU would be asked to do, counted on a CPU."""

import pytest
import torch
from torch._dynamo.utils import counters

from benchmarks.counting import count_step, fit, small_module
from gridq.config.recipes import shipped_configs

FOR_A_GPU = [name for name in shipped_configs() if name.endswith("-gpu")]
DEEPEST = "sudoku-hindsight-gpu"
FEW_ROUNDS = {"network.rounds": 2}  # every round is the same code, and each takes seconds to trace


@pytest.mark.parametrize("config", FOR_A_GPU)
def test_a_step_makes_the_host_wait_twice_at_most(config):
    # A few rounds are enough for a wait in every round to break the limit.
    fewer = {"network.rounds": 3, "network.free_rounds": 6} if config == DEEPEST else {}
    counts = count_step(config, compile=False, steps=3, settings=fewer)
    assert sum(counts["waits"].values()) <= 2 and counts["inside"] > 100


@pytest.mark.parametrize("config", FOR_A_GPU)
@pytest.mark.slow
def test_it_compiles_with_no_graph_break_and_then_never_again(config):
    torch.compiler.reset()
    counters.clear()
    module, _ = small_module(config, FEW_ROUNDS | {"trainer.compile": True})
    graphs = []
    with torch.compiler.set_stance(force_backend="eager"):
        fit(module, "32-true", 30, lambda _: graphs.append(counters["stats"]["unique_graphs"]))
    assert not counters["graph_break"] and 0 < graphs[15] == graphs[-1]
