"""The one LightningModule. `training_step` is the learning, and callbacks do the housekeeping."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import IO, Any, Self, cast

import torch
from lightning import Callback, LightningModule
from torch import Tensor, nn

from gridq._support.devices import check_precision, full_precision
from gridq._support.torch_compile import named_as, unwrapped
from gridq._support.user_env import registered
from gridq.config.recipes import changed
from gridq.evaluation.validation import Scorecard, figures, tie_seed
from gridq.learning import callbacks, optimizers, saving
from gridq.learning.choosing import make_algorithm
from gridq.learning.clock import Clock
from gridq.learning.data import BoardGroups, Epoch, ReplayData
from gridq.learning.policy import as_output
from gridq.learning.processes import Processes
from gridq.protocols import Agent, Batch, Output
from gridq.settings import NeuralRecipe


class QLearner(LightningModule):
    """Each step plays a turn in every game, then makes one update from a replayed batch.

    What is learned, and how, is up to its `algorithm`. `gridq.build` makes one from a config.

    recipe: the checked settings.
    network: the network to train.
    data: the games and their replay; by default, new ones.
    algorithm: your own class, or `FILE.py:CLASS`; by default, the recipe's.
    name: the config's name, for checkpoints.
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
        self.clock = Clock(recipe)  # how far the run has come, and so which stage it is in
        self.algorithm = make_algorithm(self.clock.stages[0], network, algorithm)
        self.algorithm.attach(data or ReplayData(recipe))
        averaged = any(stage.learning.average for stage in self.clock.stages)
        self.average = deepcopy(network).requires_grad_(False) if averaged else None
        self.has_averaged = False  # until then, `average` is only a copy of the first weights
        self.in_step = False
        self.processes = Processes()
        self.logged: dict[str, float] = {}  # by the latest step or validation, at full precision

    def training_step(self, batch: Batch, index: int) -> Tensor:
        algorithm = self.algorithm
        with algorithm.acting():  # in eval mode, without gradients
            algorithm.play()  # a turn in every game, into the replay
            batch = algorithm.select(batch)  # which is the same batch, in a DQN
            target = algorithm.target(batch)  # reward + discount x the next position's value
        return algorithm.mean_loss(batch, algorithm.loss(batch, target))

    def on_train_start(self) -> None:
        self.algorithm.fill_replay()

    def on_train_batch_start(self, batch: Batch, index: int) -> None:
        self.in_step = True
        if index % self.trainer.accumulate_grad_batches == 0:
            self.algorithm.before_update()  # a DQN copies its target network

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.in_step = False
        self.algorithm.updates += 1

    def configure_optimizers(self) -> Any:
        """The optimiser and its schedule. A subclass that overrides this gets no schedule."""
        optimizer = optimizers.optimizer_for(self)
        if type(self).configure_optimizers is not QLearner.configure_optimizers:
            return optimizer
        schedule = optimizers.Schedule(optimizer, self.clock)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """As the Trainer asks, or else as the config does."""
        if gradient_clip_val is None:
            gradient_clip_val = self.algorithm.recipe.learning.max_grad_norm
        self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def configure_callbacks(self) -> list[Callback]:
        """The budget and stages, averaging, health checks, statistics and compiling."""
        return callbacks.missing_from(self.trainer)

    def setup(self, stage: str) -> None:
        callbacks.require(self.trainer)
        check_precision(self.trainer.precision, self.trainer.strategy.root_device)
        self.processes = Processes(self.trainer.world_size)
        if isinstance(given := getattr(self.trainer, "datamodule", None), ReplayData):
            self.algorithm.attach(given)
        else:  # the Trainer was given none, so the module serves its own
            self.data.trainer = self.trainer
            self.data.setup(stage)

    @property
    def data(self) -> ReplayData:
        return self.algorithm.data

    def train_dataloader(self) -> Epoch:
        return self.data.train_dataloader()

    def val_dataloader(self) -> BoardGroups:
        return self.data.val_dataloader()

    test_dataloader = val_dataloader

    @property
    def lr(self) -> float:
        """`learning.learning_rate`, the schedule's highest rate. `Tuner.lr_find` sets it."""
        return self.recipe.learning.learning_rate

    @lr.setter
    def lr(self, rate: float) -> None:
        self.recipe = changed(self.recipe, {"learning.learning_rate": float(rate)})
        self.clock.follow(self.recipe)
        self.hparams.update(self.recipe.model_dump())

    # Playing

    @property
    def played(self) -> nn.Module:
        """The network that is judged and kept: `average`, if there is one, or else `network`."""
        averaged = self.average is not None and self.has_averaged
        return cast(nn.Module, self.average) if averaged else unwrapped(self.network)

    def forward(self, *observation: Tensor) -> Output:
        """The answer of `played`, or within a training step, of the network that learns."""
        network = self.network if self.in_step else self.played
        return self.algorithm.joined(as_output(network(*observation)), observation)

    def agent(self, seed: int = 0, quick: bool = False) -> Agent:
        """A player of `played`. A `quick` one thinks only as long as in training."""
        self.algorithm.playing_mode()
        return self.algorithm.recipe.make_agent(self.played.eval(), seed, quick)

    def on_validation_epoch_start(self) -> None:
        agent = self.agent(tie_seed(self.clock.steps), quick=True)
        self.scorecard = Scorecard(self.data.validation_task(), agent)

    def on_test_epoch_start(self) -> None:
        self.scorecard = Scorecard(self.recipe.task("test"), self.agent())

    def validation_step(self, boards: Tensor, index: int) -> None:
        """Play the (N,) numbered boards, in full precision as `gridq evaluate` does."""
        with full_precision(self.device):
            self.scorecard.play(boards.tolist())

    def test_step(self, boards: Tensor, index: int) -> None:
        self.validation_step(boards, index)

    def on_validation_epoch_end(self) -> None:
        self.log_dict(self.conclude("val"), prog_bar=True, sync_dist=True)

    def on_test_epoch_end(self) -> None:
        self.log_dict(self.conclude("test"), sync_dist=True)

    def conclude(self, prefix: str) -> dict[str, float]:
        """The win rate and score over all processes' games."""
        self.logged = figures(self.processes.share(self.scorecard.outcomes), prefix)
        return self.logged

    # Saving and loading

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.add_to(checkpoint, self)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.restore_from(checkpoint, self)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        """It makes no difference whether the network was compiled then, or is now."""
        self.has_averaged = any(name.startswith("average.") for name in state_dict)
        return super().load_state_dict(named_as(self, state_dict), strict, assign)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: str | Path | IO[bytes],
        map_location: Any = None,
        *,
        network: str | type | None = None,
        algorithm: str | type | None = None,
        env: str | type | None = None,
        weights_only: bool | None = None,
        strict: bool | None = None,
    ) -> Self:
        """From a checkpoint file, a run's folder or a shipped agent's name.

        Lightning's own method would import a class that the file names. This one never does,
        so give your own classes again.

        checkpoint_path: the file, folder or name.
        map_location: the device to put the module on.
        network: your own network's class, or `FILE.py:CLASS`.
        algorithm: your own algorithm, likewise.
        env: your own Gymnasium environment, likewise, if the module is to play in it.
        weights_only: accepted for Lightning's sake. Only plain data is ever read.
        strict: False lets the file lack some of the module's weights, or have others.
        """
        if env is not None:
            registered(env)
        module: Self = saving.opened(cls, checkpoint_path, network, algorithm, strict is not False)
        return module.to(map_location) if isinstance(map_location, str | torch.device) else module
