"""Whatever an algorithm keeps comes back on a resume, or is refused by name when it is saved."""

import itertools
import lzma
import random
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import ROOT, TINY, curve, last, same
from lightning.pytorch.callbacks import LambdaCallback
from torch import nn
from torchmetrics import SumMetric

import gridq
from gridq.learning.algorithm import Algorithm
from gridq.learning.dqn import DQN
from gridq.migration.attributes import todays_state

CPU = torch.device("cpu")


class Counting:
    calls = 0

    def __call__(self):
        self.calls += 1
        return self.calls


class Saving(Counting):
    def state_dict(self):
        return {"calls": self.calls}

    def load_state_dict(self, state):
        self.calls = state["calls"]


class CountingLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls, self.seen = 0, []
        self.register_buffer("total", torch.zeros(()), persistent=False)

    def forward(self):
        self.calls += 1
        self.seen.append(self.calls)
        return self.total.add_(sum(self.seen))


class Extra(nn.Module):
    def __init__(self):
        super().__init__()
        self.counter = Counting()

    def get_extra_state(self):
        return self.counter.calls

    def set_extra_state(self, state):
        self.counter.calls = state


@dataclass
class Rate:
    value: float = 1.0


def closure():
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return count


def grow(items):
    items.append(1)
    return len(items)


def put(self, **attributes):
    for name, value in attributes.items():
        setattr(self, name, value)


def late(self, make):
    """The attribute `x`, made at first use."""
    if not hasattr(self, "x"):
        self.x = make()
    return self.x


def follow(pairs):
    for slow, fast in pairs:
        slow.data.lerp_(fast.data, 0.5)


def slow_copy(self):
    self.slow = deepcopy(self.network)
    return zip(self.slow.parameters(), self.network.parameters(), strict=True)


def descend(self):
    self.optimizer.zero_grad()
    (self.x - 3).square().backward()
    self.optimizer.step()
    return self.x.detach()


def nothing(self):
    pass


# What `__init__` does, and a step whose result depends on the state.
KEPT = {
    "pairs of weights": (
        lambda s: put(s, x=list(slow_copy(s))),
        lambda s: follow(s.x) or s.slow.weight,
    ),
    "a state_dict": (lambda s: put(s, x=s.network.state_dict()), lambda s: s.x["weight"]),
    "the network in a list": (lambda s: put(s, x=[s.network]), lambda s: s.x[0].weight),
    "one list twice": (nothing, lambda s: grow(late(s, lambda: [[]] * 2)[0]) + len(s.x[1])),
    "two that began as one": (
        lambda s: put(s, x=(zero := torch.zeros(())), y=zero),
        lambda s: put(s, x=s.x + 1, y=s.y + 10) or s.x * s.y,
    ),
    "a callable with a state_dict": (lambda s: put(s, x=Saving()), lambda s: s.x()),
    "constants": (
        lambda s: put(s, x=[torch.relu, np.exp, Path("a"), torch.half, CPU, Rate, s.recipe]),
        lambda s: s.x[0](s.network.weight),
    ),
    "late numpy": (nothing, lambda s: late(s, lambda: np.random.default_rng(1)).random()),
    "late Philox": (
        nothing,
        lambda s: late(s, lambda: np.random.Generator(np.random.Philox(1))).random(),
    ),
    "late legacy numpy": (nothing, lambda s: late(s, lambda: np.random.RandomState(1)).randn()),
    "late random": (nothing, lambda s: late(s, lambda: random.Random(1)).random()),
    "late torch": (
        nothing,
        lambda s: torch.rand((), generator=late(s, lambda: torch.Generator().manual_seed(1))),
    ),
    "late defaultdict": (
        nothing,
        lambda s: grow(late(s, lambda: defaultdict(list))[len(s.x)]) + len(s.x),
    ),
    "late OrderedDict": (
        nothing,
        lambda s: late(s, lambda: OrderedDict(a=1, b=2)).move_to_end(min(s.x)) or len(s.x),
    ),
    "counts, sets and queues": (
        lambda s: put(s, x=Counter(), y=set(), z=deque(maxlen=2)),
        lambda s: s.x.update([np.int64(1)]) or s.y.add(len(s.y)) or s.x[1] + len(s.y) + grow(s.z),
    ),
    "float32": (lambda s: put(s, x=np.float32(1)), lambda s: put(s, x=s.x / 3) or s.x),
    "an optimiser of a tensor": (
        lambda s: put(
            s, x=(x := torch.zeros((), requires_grad=True)), optimizer=torch.optim.Adam([x])
        ),
        descend,
    ),
    "a layer's own state": (lambda s: put(s, x=CountingLayer()), lambda s: s.x()),
    "a layer's rate": (lambda s: put(s, x=nn.Dropout()), lambda s: put(s.x, p=s.x.p / 2) or s.x.p),
    "a number in the network": (
        lambda s: put(s.network, noise=1.0),
        lambda s: put(s.network, noise=s.network.noise / 2) or s.network.noise,
    ),
    "extra state": (lambda s: put(s, x=Extra()), lambda s: s.x.counter()),
    "a factory of its own": (
        lambda s: put(s, x=defaultdict(lambda: defaultdict(int))),
        lambda s: s.x[0][len(s.x[0])] + len(s.x[0]) + len(s.x[len(s.x)]),
    ),
    "constant parts": (
        lambda s: put(s, x=SimpleNamespace(of=s, rate=Rate(), lock=threading.Lock(), f=closure())),
        lambda s: s.x.of.network.weight * s.x.rate.value,
    ),
    "a metric": (lambda s: put(s, x=SumMetric()), lambda s: s.x.update(1.0) or s.x.sum_value),
}
REFUSED = {
    "weights as keys": (
        lambda s: put(s, x=dict.fromkeys(s.network.parameters(), 1)),
        lambda s: s.x.update({s.network.bias: s.x[s.network.bias] * 2}) or s.x[s.network.bias],
    ),
    "a view of a weight": (nothing, lambda s: late(s, lambda: s.network.weight.data[0, 1:])),
    "a view of a tensor": (
        lambda s: put(s, y=torch.zeros(3), x=None),
        lambda s: put(s, x=s.y[1:] if s.x is None else s.x) or (s.x.add_(1), s.y)[1],
    ),
    "a view of an array": (
        lambda s: put(s, y=np.zeros((2, 3))),
        lambda s: np.add(late(s, lambda: s.y[:, 1]), 1, out=s.x).sum() + s.y.sum(),
    ),
    "a callable": (lambda s: put(s, x=Counting()), lambda s: s.x()),
    "a replaced object": (
        lambda s: put(s, x=Rate()),
        lambda s: put(s, x=Rate(s.x.value / 2)) or s.x.value,
    ),
    "a namespace": (lambda s: put(s, x=SimpleNamespace(a=[])), lambda s: grow(s.x.a)),
    "a closure": (lambda s: put(s, x=closure()), lambda s: s.x()),
    "a partial": (lambda s: put(s, x=partial(grow, [])), lambda s: s.x()),
    "a generator's method": (lambda s: put(s, x=random.Random(1).random), lambda s: s.x()),
    "a changed method": (
        lambda s: put(s, x=s.drain),
        lambda s: (s.x.__name__ == "drain", put(s, x=s.recorded))[0],
    ),
    "objects from a factory": (lambda s: put(s, x=defaultdict(Saving)), lambda s: s.x[0]()),
    "pairs made late": (
        slow_copy,
        lambda s: (
            follow(late(s, lambda: [(s.slow.weight.data, s.network.weight)])) or s.slow.weight
        ),
    ),
    "an iterator": (lambda s: put(s, x=[itertools.count()]), lambda s: next(s.x[0])),
    "a loose layer": (lambda s: put(s, x=[nn.Linear(1, 1)]), lambda s: s.x[0].bias.data.add_(1)),
    "what extra state leaves out": (lambda s: put(s, y=Extra(), x=Counting()), lambda s: s.x()),
    "a Python generator": (nothing, lambda s: late(s, lambda: (x for x in range(9)))),
    "a late layer": (nothing, lambda s: late(s, lambda: nn.Linear(1, 1))),
    "a late metric": (nothing, lambda s: late(s, SumMetric)),
    "a resized buffer": (
        lambda s: s.register_buffer("x", torch.zeros(0)),
        lambda s: put(s, x=torch.ones(2)),
    ),
    "a late optimiser": (nothing, lambda s: late(s, lambda: torch.optim.SGD([s.network.bias]))),
    "a late object": (lambda s: put(s, x=None), lambda s: put(s, x=Counting())),
    "a late closure": (lambda s: put(s, x=lambda: 0), lambda s: put(s, x=closure())),
    "another function": (lambda s: put(s, x=torch.relu), lambda s: put(s, x=torch.tanh)),
}


def started(init):
    torch.manual_seed(0)
    algorithm = Algorithm(SimpleNamespace(), nn.Linear(3, 1))
    init(algorithm)
    algorithm.saved_state()  # as a run does before its first step
    return algorithm


def results(algorithm, step, count):
    seen = []
    for _ in range(count):
        algorithm.network.weight.data += 1  # in place, as an optimiser does
        seen.append(np.array(torch.as_tensor(step(algorithm)).tolist()).tolist())
    return seen


@pytest.mark.parametrize("case", KEPT)
def test_a_resume_goes_on_as_the_unbroken_run_does(case):
    init, step = KEPT[case]
    whole, resumed = started(init), started(init)
    results(whole, step, 3)
    torch.save(whole.saved_state(), "state.pt")
    resumed.restore(torch.load("state.pt", weights_only=True), CPU)
    resumed.network.load_state_dict(whole.network.state_dict())
    assert results(resumed, step, 3) == results(whole, step, 3)
    resumed.saved_state()  # and it can be saved again


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_come_back_is_refused_by_name(case):
    init, step = REFUSED[case]
    with pytest.raises(gridq.InputError, match="cannot save the algorithm's 'x'"):
        algorithm = started(init)
        step(algorithm)
        algorithm.saved_state()


def test_pairs_that_an_earlier_release_saved_as_copies_are_joined_again():
    init, step = KEPT["pairs of weights"]
    whole, resumed = started(init), started(init)
    copies = [tuple(weight.detach().clone() for weight in pair) for pair in whole.x]
    old = {"tensors": whole.state_dict(), "fields": {"x": copies}}
    with pytest.warns(UserWarning, match="'x' is as __init__ makes it"):
        resumed.restore(todays_state(old, whole.state_dict()), CPU)
    assert results(resumed, step, 3) == results(whole, step, 3)


def test_a_plain_object_that_version_2_saved_comes_back_into_a_class_with_extra_state():
    counter = {"__gridq__": "attributes", "state": {"calls": 7}}
    old = {"tensors": {}, "fields": {"x.counter": counter}, "origins": {}}
    resumed = started(lambda s: put(s, x=Extra()))
    resumed.restore(todays_state(old, {}), CPU)
    assert resumed.saved_state()["tensors"] == {"x._extra_state": 7}


def test_the_attributes_in_a_released_run_come_back_with_their_values():
    folder, seen = ROOT / "tests/released/v2/minesweeper-dqn-sprint", []
    path = Path("checkpoints", folder.name, "old", "last.ckpt")
    path.parent.mkdir(parents=True)
    path.write_bytes(lzma.decompress((folder / "last.ckpt.xz").read_bytes()))
    old = torch.load(path)["resume"]["ranks"][0]["algorithm"]
    numbers = np.random.default_rng(0).random(11).tolist()  # it draws one in each step

    def look(_, module):
        mine, saved = module.algorithm, old["fields"]
        assert (mine.updates, mine.calls, mine.by_parity) == (10, 10, {0: 10, 1: 9})
        assert mine.recent == deque(numbers[6:10]) and mine.recent.maxlen == 4
        assert deepcopy(mine.rng).random() == numbers[10]
        assert mine.usual_reward == saved["usual_reward"] != 0
        assert mine.last_target == saved["last_target"] != 0
        assert mine.visits.tolist() == saved["visits"]["state"].tolist()
        assert mine.total == mine.visits.sum() == 40
        assert mine.shift.bias.equal(old["tensors"]["shift.bias"])
        seen.append(module.clock.steps)

    # The second time, the file is one that today's code wrote before it took a step.
    for version in (2, gridq.checkpoints.VERSION):
        assert torch.load(path)["version"] == version
        with pytest.raises(ZeroDivisionError):
            gridq.train(
                folder.name,
                {"steps": 11},
                "old",
                resume=True,
                algorithm=f"{folder}/mine.py:Stateful",
                callbacks=[LambdaCallback(on_train_start=look, on_train_batch_start=fail)],
            )
    assert seen == [10, 10]


def fail(*_):
    raise ZeroDivisionError


def test_state_that_cannot_be_saved_is_refused_in_the_first_steps():
    counter = Counting()

    class Forgetful(DQN):
        def __init__(self, recipe, network):
            super().__init__(recipe, network)
            self.counter = counter

        def before_update(self):
            self.counter()

    with pytest.raises(gridq.InputError, match=r"'counter'.*get_extra_state"):
        gridq.train("minesweeper-dqn", TINY["minesweeper-dqn"], algorithm=Forgetful)
    assert counter.calls <= 3


class Hoarder(DQN):
    """Lets several kinds of state steer the weights."""

    def __init__(self, recipe, network):
        super().__init__(recipe, network)
        self.pairs, self.counter = list(slow_copy(self)), Saving()
        self.slow.requires_grad_(False)
        self.scale, self.rng = nn.Parameter(torch.ones(())), None

    def loss(self, batch, target):
        follow(self.pairs)
        self.rng = self.rng or np.random.default_rng(0)
        self.record(count=(count := self.counter()))
        mix = count + self.rng.random() + torch.rand((), generator=self.data.generator)
        mix = mix + 100 * next(self.slow.parameters()).sum()
        return super().loss(batch, target * self.scale * torch.sin(mix) ** 2)


def test_a_run_resumes_bit_for_bit_with_such_state():
    config = "minesweeper-dqn"
    steady = TINY[config] | {"learning.schedule": "constant", "exploration.random_end": 0.05}
    gridq.train(config, steady | {"steps": 10}, "whole", algorithm=Hoarder)
    gridq.train(config, steady | {"steps": 4}, "broken", algorithm=Hoarder)
    gridq.train(config, {"steps": 10}, "broken", resume=True, algorithm=Hoarder)
    whole, broken = (last(config, run) for run in ("whole", "broken"))
    assert same(whole["weights"], broken["weights"])
    assert broken["resume"]["ranks"][0]["algorithm"]["tensors"]["scale"] != 1
    assert [value for _, value in curve(config, "broken", "train/count")] == [2.5, 5, 8]
