"""Logs the `train/` tags, over the steps since it last did and over all processes."""

import time
from statistics import fmean
from typing import Any

from lightning import Callback, Trainer
from torch.nn.utils import get_total_norm


class Statistics(Callback):
    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.moves, self.time = module.processes.total(module.data.moves), time.monotonic()

    def on_before_optimizer_step(self, trainer: Trainer, module: Any, optimizer: Any) -> None:
        module.logged = {}
        if not is_due(trainer, module):
            return
        data, processes = module.data, module.processes
        means = processes.share(module.algorithm.drain())
        names = dict.fromkeys(name for each in means for name in each)
        scalars = {name: fmean(each[name] for each in means if name in each) for name in names}
        scalars |= data.finished.compute()
        data.finished.reset()
        if not getattr(data.games, "has_wins", True):
            scalars.pop("win_rate", None)

        moves, now = processes.total(data.moves), time.monotonic()
        gradients = [x.grad for x in module.parameters() if x.grad is not None]
        scalars |= {
            "epsilon": module.algorithm.epsilon,
            "moves_per_second": (moves - self.moves) / max(now - self.time, 1e-9),
            "learning_rate": optimizer.param_groups[0]["lr"],
            "grad_norm": float(get_total_norm(gradients)),  # before clipping
        }
        self.moves, self.time = moves, now
        if (episodes := processes.total(data.episodes)) >= 0:
            scalars["episodes"] = episodes
        module.logged = {f"train/{name}": float(value) for name, value in scalars.items()}
        module.log_dict(module.logged)


def is_due(trainer: Any, module: Any) -> bool:
    every = trainer.log_every_n_steps or module.recipe.log_every
    return bool(module.clock.steps % every == 0 or module.clock.progress >= 1)
