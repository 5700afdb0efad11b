"""Runs the LightningModule under Lightning's Trainer, on one device or through DDP."""

import logging
import warnings
from typing import Any

import torch
import torch.distributed as dist
from lightning import Callback, LightningModule, Trainer
from torch import nn

from gridq.learning.data import ReplayData
from gridq.learning.module import QLearner
from gridq.learning.preflight import choose_accelerator
from gridq.learning.run import Run
from gridq.protocols import Agent
from gridq.settings import NeuralRecipe


def fit(run: Run, recipe: NeuralRecipe, network: nn.Module) -> None:
    for name in ("pytorch", "fabric"):
        logging.getLogger(f"lightning.{name}").setLevel(logging.ERROR)
    module = QLearner(recipe, network, ReplayData(recipe))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"(lightning|torchmetrics)\.")
        trainer = Trainer(
            **recipe.trainer.model_dump(exclude={"accelerator"}),
            accelerator=choose_accelerator(recipe.trainer),
            callbacks=[Supervisor(run, module)],
            gradient_clip_val=recipe.learning.max_grad_norm or None,
            max_epochs=1,
            use_distributed_sampler=False,
            # The run logs, validates and saves by itself, at the same steps after a resume.
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(module, datamodule=module.data)


class Supervisor(Callback):
    """Calls the run between updates, and is the `Learner` that the run sees."""

    def __init__(self, run: Run, module: QLearner) -> None:
        self.run, self.module, self.data = run, module, module.data

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self.run.saved:
            self.restore(self.run.saved["resume"])
        self.run.start(self)
        self.module.progress = self.run.used

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.run.after_step()
        self.module.progress = self.run.used
        trainer.should_stop = self.run.over

    @property
    def device(self) -> torch.device:
        return self.module.device

    @property
    def share(self) -> slice:
        return slice(self.module.global_rank, None, self.module.trainer.world_size)

    def agent(self, seed: int) -> Agent:
        return self.module.recipe.make_agent(self.module.network.eval(), seed, quick=True)

    def weights(self) -> dict[str, Any]:
        return {name: tensor.cpu() for name, tensor in self.module.network.state_dict().items()}

    def resume_state(self) -> dict[str, Any]:
        module, trainer = self.module, self.module.trainer
        means = {"mean_loss": module.mean_loss, "mean_q": module.mean_q}
        mine = self.data.state_dict() | {name: dict(m.metric_state) for name, m in means.items()}
        ranks = [_on_cpu(mine)] * trainer.world_size
        if trainer.world_size > 1:
            dist.gather_object(ranks[0], ranks if trainer.is_global_zero else None)
        return {
            "ranks": ranks,
            "target": {} if module.target is None else _on_cpu(module.target.state_dict()),
            "optimizer": _on_cpu(trainer.optimizers[0].state_dict()["state"]),
            "precision": trainer.precision_plugin.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        module, trainer = self.module, self.module.trainer
        module.updates = self.run.progress.steps
        mine = state["ranks"][trainer.global_rank]
        self.data.load_state_dict(mine)
        for metric in ("mean_loss", "mean_q"):
            for name, tensor in mine[metric].items():
                setattr(getattr(module, metric), name, tensor.to(self.device))
        if module.target is not None:
            module.target.load_state_dict(state["target"])
        optimizer = trainer.optimizers[0]
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state["optimizer"]})
        if state["precision"]:
            trainer.precision_plugin.load_state_dict(state["precision"])

    def moves(self) -> int:
        return int(self.module.trainer.strategy.reduce(self.data.moves.clone(), reduce_op="sum"))

    def healthy(self) -> bool:
        tensors = [self.module.mean_loss.mean_value, *self.module.network.state_dict().values()]
        finite = torch.stack([tensor.isfinite().all() for tensor in tensors]).all()
        return not self.agree([float(~finite)])[0]

    def drain(self) -> dict[str, float]:
        module = self.module
        scalars: dict[str, Any] = {
            **self.data.finished.compute(),
            "loss": module.mean_loss.compute(),
            "mean_q": module.mean_q.compute(),
            "epsilon": module.epsilon,
            "learning_rate": module.learning_rate,
        }
        for metric in (self.data.finished, module.mean_loss, module.mean_q):
            metric.reset()
        return {f"train/{name}": float(value) for name, value in scalars.items()}

    def agree(self, numbers: list[float]) -> list[float]:
        if self.module.trainer.world_size == 1:
            return numbers
        tensor = torch.tensor(numbers, dtype=torch.float32, device=self.device)
        return list(self.module.trainer.strategy.reduce(tensor, reduce_op="max").tolist())


def _on_cpu(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _on_cpu(value) for key, value in state.items()}
    return state.cpu() if isinstance(state, torch.Tensor) else state
