"""The one LightningModule: it plays, learns, logs, validates and saves, under any Trainer."""

import time
from copy import deepcopy
from pathlib import Path
from statistics import fmean
from typing import IO, Any, Self

import torch
from lightning import LightningModule
from torch import Tensor, nn

from gridq import catalog, checkpoints
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError, TrainingError
from gridq.evaluation.validation import Trial, figures, tie_seed
from gridq.learning import optimizers, saving
from gridq.learning.algorithm import Algorithm
from gridq.learning.data import BoardGroups, Epoch, ReplayData
from gridq.learning.limits import budget_of
from gridq.learning.processes import Processes
from gridq.protocols import Agent, Batch, Output
from gridq.settings import NeuralRecipe

AGREE_EVERY = 10  # steps between the processes' looks at the clock


class QLearner(LightningModule):
    """Each step plays a turn in every game, then makes one update from a replayed batch.

    What is learned, and how, is up to its `algorithm`. `gridq.build` makes one from a config.
    """

    def __init__(
        self,
        recipe: NeuralRecipe,
        network: nn.Module,
        data: ReplayData | None = None,
        algorithm: str | type | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(recipe.model_dump())
        self.recipe, self.network, self.config_name = recipe, network, name or recipe.kind
        self.algorithm: Algorithm = recipe.make_algorithm(network, algorithm)
        averaged = recipe.learning.average > 0
        self.average = deepcopy(network).requires_grad_(False) if averaged else None
        self.use(data or ReplayData(recipe))
        self.processes = Processes()
        self.steps, self.seconds = 0, 0.0  # of the budget
        self.averaged_at = 0  # the step whose weights joined the average last
        self.logged: dict[str, float] = {}  # by the latest step or validation, at full precision

    def use(self, data: ReplayData) -> None:
        self.data = data
        self.algorithm.attach(data)

    def forward(self, *observation: Tensor) -> Output:
        return self.algorithm.ask(observation)

    def agent(self, seed: int = 0, quick: bool = False) -> Agent:
        """A player of `played`. A `quick` one thinks only as long as in training."""
        return self.recipe.make_agent(self.played.eval(), seed, quick)

    @property
    def played(self) -> nn.Module:
        """The network that is judged and kept: `average`, if there is one, or else `network`."""
        return self.average if self.average is not None and self.steps else self.network

    @property
    def progress(self) -> float:
        """The share of the budget used. The learning rate and epsilon follow it."""
        return self.algorithm.progress

    @progress.setter
    def progress(self, share: float) -> None:
        self.algorithm.progress = share

    @property
    def updates(self) -> int:
        return self.algorithm.updates

    @property
    def target(self) -> nn.Module | None:
        """The algorithm's target network, if it has one."""
        return getattr(self.algorithm, "target_network", None)

    @property
    def epsilon(self) -> float:
        return self.algorithm.epsilon

    @property
    def learning_rate(self) -> float:
        return optimizers.learning_rate(self.recipe.learning, self.progress)

    # Setting up

    def setup(self, stage: str) -> None:
        if self.trainer.precision not in ("32-true", "bf16-mixed", "16-mixed"):
            raise InputError(
                f"precision is 32-true, bf16-mixed or 16-mixed, not {self.trainer.precision}"
            )
        self.processes = Processes(self.trainer.world_size)
        if isinstance(given := getattr(self.trainer, "datamodule", None), ReplayData):
            self.use(given)
        else:
            self.data.trainer = self.trainer
            self.data.setup(stage)
        if stage == "fit":
            self.train()
            self.seconds = 0.0

    def train_dataloader(self) -> Epoch:
        return self.data.train_dataloader()

    def val_dataloader(self) -> BoardGroups:
        return self.data.val_dataloader()

    test_dataloader = val_dataloader

    def configure_optimizers(self) -> torch.optim.Optimizer:
        precision = self._trainer.precision if self._trainer else self.recipe.trainer.precision
        ours = {id(weight) for weight in self.network.parameters()}
        others = [x for x in self.parameters() if x.requires_grad and id(x) not in ours]
        weights = [*self.network.parameters(), *others]
        return optimizers.make_optimizer(weights, self.recipe.learning, precision != "32-true")

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """As the Trainer asks, or else as the config does."""
        if gradient_clip_val is None:
            gradient_clip_val = self.recipe.learning.max_grad_norm
        self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    # Training

    def on_train_start(self) -> None:
        self.budget = budget_of(self.trainer, self.recipe.budget)
        self.steps, self.began = self.global_step, time.monotonic() - self.seconds
        self.timed = (self.moves(), time.monotonic())
        self.follow_budget()
        self.trainer.should_stop |= self.progress >= 1
        self.algorithm.fill_replay()
        if self.average is not None:  # `on_train_batch_end` would come after the callbacks save
            self.averaged_at = self.steps
            self.trainer.optimizers[0].register_step_post_hook(self.update_average)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        return self.algorithm.step(batch)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Count the update, log if it is time, and end the run with its budget."""
        self.steps, self.logged = self.global_step + 1, {}
        if self.processes.count == 1 or self.steps % AGREE_EVERY == 0:
            self.seconds = max(self.processes.share(time.monotonic() - self.began))
        over = self.budget.used(self.steps, self.seconds) >= 1
        every = self.trainer.log_every_n_steps or self.recipe.log_every  # type: ignore[attr-defined]
        if over or self.steps % every == 0:
            self.logged = self.statistics() | {
                "train/learning_rate": optimizer.param_groups[0]["lr"]
            }
            self.log_dict(self.logged)
        # This also has Lightning log and validate once more, wherever the epoch stands.
        self.trainer.should_stop |= over

    def update_average(self, *_: Any) -> None:
        """At first it is a plain mean of all steps, so that the untrained weights fade at once."""
        if self.average is not None and self.averaged_at != self.steps:
            share = max(self.recipe.learning.average, 1 / self.steps)
            optimizers.move_average(self.average, self.network, share)
            self.averaged_at = self.steps

    def on_train_batch_end(self, *_: Any) -> None:
        self.follow_budget()

    def follow_budget(self) -> None:
        self.progress = self.budget.used(self.steps, self.seconds)
        if type(self).configure_optimizers is QLearner.configure_optimizers:  # else its own rate
            for group in self.trainer.optimizers[0].param_groups:
                group["lr"] = self.learning_rate

    def moves(self) -> int:
        """Played in training so far, by all processes."""
        return sum(self.processes.share(int(self.data.moves) if self.data.place else 0))

    def statistics(self) -> dict[str, float]:
        """The training tags, over the steps since the last call."""
        self.check_health()
        means = self.processes.share(self.algorithm.drain())
        names = dict.fromkeys(name for each in means for name in each)
        scalars = {name: fmean(each[name] for each in means if name in each) for name in names}
        scalars |= {name: float(value) for name, value in self.data.finished.compute().items()}
        self.data.finished.reset()
        (moves, then), self.timed = self.timed, (self.moves(), time.monotonic())
        speed = (self.timed[0] - moves) / max(self.timed[1] - then, 1e-9)
        scalars |= {"epsilon": self.epsilon, "moves_per_second": speed}
        return {f"train/{name}": value for name, value in scalars.items()}

    def check_health(self) -> None:
        """Called to log or save. Looking for NaN in every update would stall a GPU."""
        loss = torch.as_tensor(self.algorithm.recorded("loss"), device=self.device)
        finite = torch.stack([x.isfinite().all() for x in (loss, *self.network.parameters())])
        if not all(self.processes.share(bool(finite.all()))):
            raise TrainingError(
                f"the loss is not finite at step {self.steps}; the checkpoints from "
                "before are intact. Try a lower learning.learning_rate."
            )

    # Validating and testing

    def on_validation_epoch_start(self) -> None:
        agent = self.agent(tie_seed(self.steps), quick=True)
        self.trial = Trial(self.recipe.validation_task(), agent)

    def on_test_epoch_start(self) -> None:
        self.trial = Trial(self.recipe.task("test"), self.agent())

    def validation_step(self, boards: Tensor, index: int) -> None:
        """Play the (N,) numbered boards, in full precision as `gridq evaluate` does."""
        with torch.autocast(self.device.type, enabled=False):
            self.trial.play(boards.tolist())

    def test_step(self, boards: Tensor, index: int) -> None:
        self.validation_step(boards, index)

    def on_validation_epoch_end(self) -> None:
        self.log_dict(self.conclude("val"), prog_bar=True, sync_dist=True)

    def on_test_epoch_end(self) -> None:
        self.log_dict(self.conclude("test"), sync_dist=True)

    def conclude(self, prefix: str) -> dict[str, float]:
        """The win rate and score over all processes' games."""
        self.logged = figures(self.processes.share(self.trial.outcomes()), prefix)
        return self.logged

    # Saving and loading

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.add_to(checkpoint, self)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.restore_from(checkpoint, self)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: str | Path | IO[bytes],
        map_location: Any = None,
        *,
        network: str | type | None = None,
        algorithm: str | type | None = None,
        weights_only: bool | None = None,
        strict: bool | None = None,
    ) -> Self:
        """From Lightning's file or gridq's, a run's folder or a shipped agent's name.

        Lightning's own method would import a class that the file names. This one never does,
        whatever `weights_only` says, so give your own `network` and `algorithm` again.
        """
        path = checkpoint_path
        saved = checkpoints.load(
            catalog.find_checkpoint(path) if isinstance(path, str | Path) else path
        )
        recipe = saved_recipe(saved, str(path))
        if not isinstance(recipe, NeuralRecipe):
            raise InputError(f"{path} holds no network: open it with gridq.load_agent")
        model = recipe.make_network(recipe.custom_network(network), saved["weights"])
        module = cls(recipe, model, algorithm=algorithm, name=saved["name"])
        module.steps = saved["progress"]["steps"]
        module.load_state_dict(saving.module_tensors(saved, module), strict is not False)
        return module.to(map_location) if isinstance(map_location, str | torch.device) else module
