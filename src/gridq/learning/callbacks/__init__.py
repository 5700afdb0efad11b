"""The callbacks that a `QLearner` brings to any Trainer."""

from typing import Any

from lightning import Callback

from gridq.errors import InputError
from gridq.learning.callbacks.average import Average
from gridq.learning.callbacks.budget import KeepToBudget
from gridq.learning.callbacks.compiling import Compile
from gridq.learning.callbacks.generators import KeepGenerators
from gridq.learning.callbacks.health import Health
from gridq.learning.callbacks.statistics import Statistics

# In the order in which they must run.
OURS = (KeepGenerators, Compile, Average, KeepToBudget, Health, Statistics)


def missing_from(trainer: Any) -> list[Callback]:
    """A Trainer keeps them from one call to the next."""
    return [kind() for kind in OURS if kind not in map(type, trainer.callbacks)]


def require(trainer: Any) -> None:
    """Without them a run would keep its first learning rate for ever."""
    if missing_from(trainer):
        raise InputError("your configure_callbacks must include super().configure_callbacks()")
