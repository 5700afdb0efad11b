"""The one LightningModule: it plays, learns, logs, validates and saves, under any Trainer."""

import time
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from statistics import fmean
from typing import IO, Any, Self

import torch
from lightning import Callback, LightningModule
from lightning.pytorch.utilities.compile import to_uncompiled
from torch import Tensor, nn

from gridq import catalog, checkpoints
from gridq._support.devices import bf16_problem, distrust_counted_cards, on_gpu_path, tf32
from gridq._support.generators import KeepGenerators
from gridq._support.torch_compile import Compiler, make_compilable, unwrapped
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError, TrainingError
from gridq.evaluation.validation import Trial, figures, tie_seed
from gridq.learning import optimizers, saving
from gridq.learning.algorithm import Algorithm
from gridq.learning.choosing import make_algorithm
from gridq.learning.data import BoardGroups, Epoch, ReplayData
from gridq.learning.limits import budget_of
from gridq.learning.processes import Processes
from gridq.protocols import Agent, Batch, Output
from gridq.settings import NeuralRecipe

AGREE_EVERY = 10  # steps between the processes' looks at the clock
TRY_SAVING_AT = 3  # the step, so that state which cannot be saved is refused before much is lost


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
        self.algorithm: Algorithm = make_algorithm(recipe, network, algorithm)
        averaged = recipe.learning.average > 0
        self.average = deepcopy(network).requires_grad_(False) if averaged else None
        self.use(data or ReplayData(recipe))
        self.processes = Processes()
        self.compiler = Compiler() if recipe.trainer.compile else None
        self.budget = recipe.budget  # until a Trainer has limits of its own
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
        self.algorithm.playing_mode()
        return self.recipe.make_agent(self.played.eval(), seed, quick)

    @property
    def played(self) -> nn.Module:
        """The network that is judged and kept: `average`, if there is one, or else `network`."""
        return self.average if self.average is not None and self.steps else unwrapped(self.network)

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
    def lr(self) -> float:
        """`learning.learning_rate`, the schedule's highest rate. `Tuner.lr_find` sets it."""
        return self.recipe.learning.learning_rate

    @lr.setter
    def lr(self, rate: float) -> None:
        learning = self.recipe.learning.model_copy(update={"learning_rate": float(rate)})
        self.recipe = self.recipe.model_copy(update={"learning": learning})
        self.hparams["learning"] = learning.model_dump()

    @property
    def learning_rate(self) -> float:
        """Where the schedule stands now. Setting it sets `lr`."""
        return optimizers.learning_rate(self.recipe.learning, self.progress)

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self.lr = rate

    # Setting up

    def setup(self, stage: str) -> None:
        if self.trainer.precision not in ("32-true", "bf16-mixed", "16-mixed"):
            raise InputError(
                f"precision is 32-true, bf16-mixed or 16-mixed, not {self.trainer.precision}"
            )
        device = self.trainer.strategy.root_device  # the module is not there yet
        if device.type == "cpu" and stage == "fit":
            distrust_counted_cards()
        if self.trainer.precision == "bf16-mixed" and (problem := bf16_problem(device)):
            warnings.warn(f"{problem}, so 16-mixed or 32-true would be quicker", stacklevel=2)
        self.processes = Processes(self.trainer.world_size)
        if isinstance(given := getattr(self.trainer, "datamodule", None), ReplayData):
            self.use(given)
        else:
            self.data.trainer = self.trainer
            self.data.setup(stage)
        if stage == "fit":
            self.prepare_modes()
            self.seconds = 0.0
            self.prepare_compiling()

    def prepare_modes(self) -> None:
        """Leave in eval mode only the parts that the user froze, as Lightning warns of any."""
        self.algorithm.playing_mode()
        for part in (None if self.training else self, self.target, self.average):
            if part is not None:
                part.train()
        self.algorithm.training_mode()

    def prepare_compiling(self) -> None:
        """`torch.compile` of the module or of its network is taken as `trainer.compile` is."""
        if self._compiler_ctx:  # a whole step plays games and counts, so it would never settle
            self.compiler = Compiler(self._compiler_ctx["dynamo_ctx"])
            to_uncompiled(self)
        if unwrapped(self.network) is not self.network:
            self.compiler = Compiler(self.network.dynamo_ctx)  # type: ignore[arg-type]
        for network in (self.network, self.target):
            if self.compiler and network is not None:
                make_compilable(unwrapped(network))

    def configure_callbacks(self) -> list[Callback]:
        callbacks = self.trainer.callbacks  # type: ignore[attr-defined]
        return [] if KeepGenerators in map(type, callbacks) else [KeepGenerators()]

    def teardown(self, stage: str) -> None:
        if stage == "fit":
            saving.hand_back_counts(self)

    def train_dataloader(self) -> Epoch:
        return self.data.train_dataloader()

    def val_dataloader(self) -> BoardGroups:
        return self.data.val_dataloader()

    test_dataloader = val_dataloader

    def configure_optimizers(self) -> Any:
        """The optimiser, with its schedule for a Trainer. A subclass that asks gets no schedule."""
        precision = self._trainer.precision if self._trainer else self.recipe.trainer.precision
        device = self._trainer.strategy.root_device if self._trainer else self.device
        ours = {id(weight) for weight in self.network.parameters()}
        others = [x for x in self.parameters() if x.requires_grad and id(x) not in ours]
        weights = [*self.network.parameters(), *others]
        unscaled = precision == "bf16-mixed" and on_gpu_path(device)
        mixed = precision != "32-true" and not unscaled
        optimizer = optimizers.make_optimizer(weights, self.recipe.learning, mixed)
        if unscaled:  # bfloat16 scales no gradients, so Lightning can clip for a fused optimiser
            optimizer._step_supports_amp_scaling = False  # type: ignore[attr-defined]
        fitting = self._trainer and self._trainer.training
        if not fitting or type(self).configure_optimizers is not QLearner.configure_optimizers:
            return optimizer
        schedule = optimizers.Schedule(optimizer, self.next_rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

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
        for config in self.trainer.lr_scheduler_configs:
            if isinstance(config.scheduler, optimizers.Schedule):
                config.scheduler.step()  # it was made before the budget was known
        self.trainer.should_stop |= self.progress >= 1
        if self.target is not None:
            self.target.eval()
        self.algorithm.fill_replay()
        if self.average is not None:  # `on_train_batch_end` would come after the callbacks save
            self.averaged_at = self.steps
            self.move_average = optimizers.Averaging(self.average, self.network)
            self.trainer.optimizers[0].register_step_post_hook(self.update_average)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        trainer, waits = self._trainer, False
        if trainer and trainer.training and not trainer.is_last_batch:  # as Lightning decides it
            waits = (index + 1) % trainer.accumulate_grad_batches > 0
        self.algorithm._accumulating = waits
        with self.compiler.active() if self.compiler else nullcontext():
            return self.algorithm.step(batch)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Count the update, log if it is time, and end the run with its budget."""
        self.steps, self.logged = self.global_step + 1, {}
        if self.processes.count == 1:
            self.seconds = time.monotonic() - self.began
        elif self.steps % AGREE_EVERY == 0:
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
        if self.averaged_at != self.steps:
            self.move_average(max(self.recipe.learning.average, 1 / self.steps))
            self.averaged_at = self.steps

    def on_train_batch_end(self, *_: Any) -> None:
        self.follow_budget()
        if self.steps == TRY_SAVING_AT and self.trainer.checkpoint_callbacks:
            self.algorithm.saved_state()

    def follow_budget(self) -> None:
        self.progress = self.budget.used(self.steps, self.seconds)

    def next_rate(self) -> float:
        """Lightning steps a scheduler before `progress` moves on."""
        used = self.budget.used(self.steps, self.seconds)
        return optimizers.learning_rate(self.recipe.learning, used)

    def moves(self) -> int:
        """Played in training so far, by all processes."""
        return sum(self.processes.share(int(self.data.moves) if self.data.place else 0))

    def statistics(self) -> dict[str, float]:
        """The training tags, over the steps since the last call."""
        if not optimizers.is_finding_rate(self.trainer):  # which is meant to go too far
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
        self.trial = Trial(self.data.validation_task(), agent)

    def on_test_epoch_start(self) -> None:
        self.trial = Trial(self.recipe.task("test"), self.agent())

    def validation_step(self, boards: Tensor, index: int) -> None:
        """Play the (N,) numbered boards, in full precision as `gridq evaluate` does."""
        with torch.autocast(self.device.type, enabled=False), tf32(False, self.device):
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

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        """It makes no difference whether the network was compiled then, or is now."""
        return super().load_state_dict(saving.for_module(state_dict, self), strict, assign)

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
        """From a checkpoint file, a run's folder or a shipped agent's name.

        Lightning's own method would import a class that the file names. This one never does,
        so give your own classes again.

        checkpoint_path: the file, folder or name.
        map_location: the device to put the module on.
        network: your own network's class, or `FILE.py:CLASS`.
        algorithm: your own algorithm, likewise.
        weights_only: accepted for Lightning's sake. Only plain data is ever read.
        strict: False lets the file lack some of the module's weights, or have others.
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
