"""Tensors stay on the training device. None of this needs a GPU."""

import io
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

import lightning as L
import pytest
import torch
from helpers import TINY, by_hand, last, learner, same
from torch.utils._python_dispatch import TorchDispatchMode

from gridq import load_agent
from gridq._support.devices import tf32
from gridq._support.torch_compile import Compiler, compilable
from gridq.config.parsing import with_overrides
from gridq.config.recipes import find_config, make_recipe
from gridq.learning.callbacks import OURS
from gridq.learning.data import ReplayData
from gridq.learning.module import QLearner
from gridq.minesweeper.batched import band
from gridq.runs.train import train
from gridq.sudoku.constraints import layout_of

NEURAL = [config for config in TINY if "tabular" not in config]


def one_step(config, settings=()):
    """A function that plays and learns for one step, outside any Trainer."""
    recipe = make_recipe(
        with_overrides(find_config(config).settings, TINY[config] | dict(settings))
    ).measured()
    data = ReplayData(recipe)
    data.build(torch.device("cpu"), rank=0)
    module = QLearner(recipe, recipe.make_network(), data)
    assert data.games
    return lambda: by_hand(module).backward()


class RoundTrips(TorchDispatchMode):
    """Counts the operations that make the host wait for a GPU."""

    WAITS = ("_local_scalar_dense", "equal", "nonzero", "_unique2", "bincount", "masked_select")

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        by_mask = name.startswith("index") and isinstance(args[1], list | tuple)
        by_mask = by_mask and any(i is not None and i.dtype == torch.bool for i in args[1])
        if name in self.WAITS or by_mask:
            self.counts[name] += 1
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("config", NEURAL)
def test_no_tensor_is_made_on_the_default_device(config):
    """With "meta" as the default, a tensor made without naming its device has no data."""
    step = one_step(config)
    layout_of.cache_clear()
    band.cache_clear()

    class NoMeta(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            assert not getattr(result, "is_meta", False), function
            return result

    with torch.device("meta"), NoMeta():
        with pytest.raises(AssertionError):
            torch.zeros(1)
        for _ in range(3):
            step()


@pytest.mark.parametrize(
    ("config", "settings", "most"),
    [
        ("sudoku-reference", {}, 0),
        ("sudoku-conv", {}, 0),
        ("minesweeper-dqn", {"replay.prioritized": True}, 2),  # the flood fill's checks
        ("minesweeper-hindsight", {"network.free_rounds": 0}, 2),
        ("sudoku-dqn", {"game.forced_moves": 0}, 8),  # the lists of candidates, in four passes
        ("sudoku-hindsight", {"game.forced_moves": 0, "network.free_rounds": 0}, 4),
    ],
)
def test_how_often_a_step_makes_the_host_wait(config, settings, most):
    step = one_step(config, settings)
    step()
    with RoundTrips() as trips:
        step()
    assert trips.counts.total() <= most and (trips.counts or not most), trips.counts


@pytest.mark.parametrize("config", ["minesweeper-hindsight", "sudoku-dqn", "sudoku-reference"])
def test_mixed_precision_trains_every_weight(config):
    for steps in (1, 12):
        train(
            config, TINY[config] | {"trainer.precision": "bf16-mixed", "steps": steps}, str(steps)
        )
    early, late = (last(config, run)["weights"] for run in ("1", "12"))
    assert not [name for name in early if name.endswith("weight") and same(early[name], late[name])]


def test_a_checkpoint_with_cuda_tensors_loads_on_a_cpu():
    run = train(
        "minesweeper-dqn", TINY["minesweeper-dqn"] | {"steps": 2, "trainer.accelerator": "auto"}
    )
    with zipfile.ZipFile(run.folders.best) as source, zipfile.ZipFile("gpu.ckpt", "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            copy.writestr(name, data.replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:0", 2))
    if not torch.cuda.is_available():
        with pytest.raises(RuntimeError, match="CUDA"):
            torch.load(io.BytesIO(Path("gpu.ckpt").read_bytes()))
    assert same(*(load_agent(f).network.state_dict() for f in ("gpu.ckpt", run.folders.best)))


@pytest.mark.parametrize("choice", ["none", "tf32", "ieee", "high", "medium"])
def test_tf32_goes_with_either_of_torchs_switches_and_leaves_them_as_they_were(choice):
    card, backends = torch.device("cuda"), torch.backends
    switches = backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul
    older = choice in ("high", "medium")
    with tf32(True, card):  # so that the next test finds them unchanged
        torch.set_float32_matmul_precision(choice if older else "highest")
        if not older:
            backends.cuda.matmul.fp32_precision = choice
        before = [x.fp32_precision for x in switches]
        with tf32(True, card):
            assert backends.cuda.matmul.allow_tf32 == (choice != "ieee")
            assert torch.get_float32_matmul_precision()  # Lightning asks, and it must not raise
            with tf32(False, card):
                assert [x.fp32_precision for x in switches] == ["ieee"] * 3
        assert [x.fp32_precision for x in switches] == before
        assert not older or torch.get_float32_matmul_precision() == choice


def test_bf16_is_judged_by_the_trainers_device_before_the_module_is_moved(monkeypatch):
    module = learner("minesweeper-dqn")
    module.trainer = L.Trainer(
        accelerator="cpu", precision="bf16-mixed", logger=False, callbacks=[kind() for kind in OURS]
    )
    monkeypatch.setattr(type(module.trainer.strategy), "root_device", torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "An old card")
    with pytest.warns(UserWarning, match="An old card has no bfloat16"):
        module.setup("validate")
    assert module.configure_optimizers()["optimizer"].defaults["fused"]


def test_compiled_mixed_precision_gives_the_gradients_of_plain_mixed_precision():
    @compilable
    def exact(x, weight):
        with torch.autocast("cpu", enabled=False):
            return (x @ weight).square().sum()

    x = torch.randn(8, 8, generator=torch.Generator().manual_seed(0))
    weight = x.T.clone().requires_grad_()
    compiler = Compiler(partial(torch.compile, backend="aot_eager"))
    with torch.autocast("cpu", torch.bfloat16), compiler.active():
        loss = exact(x, weight)
    torch.testing.assert_close(*torch.autograd.grad(loss, weight), 2 * x.T @ x @ weight)
