"""The one LightningModule: deep Q-learning around any Q-network."""

from copy import deepcopy

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torchmetrics import MeanMetric

from gridq.learning.data import ReplayData
from gridq.learning.losses import hindsight_loss, td_loss, td_target, win_loss
from gridq.learning.muon import Muon
from gridq.policy import TIE, as_output, preference, sure_moves
from gridq.protocols import Batch, Observation, Output
from gridq.settings import NeuralRecipe

WARM_UP = 0.02  # share of the run over which a linear schedule rises


class QLearner(LightningModule):
    """Each step plays a turn in every game, then makes one update from a replayed batch."""

    def __init__(self, recipe: NeuralRecipe, network: nn.Module, data: ReplayData) -> None:
        super().__init__()
        self.recipe, self.network, self.data = recipe, network, data
        copied = recipe.learning.target_update_interval and recipe.learning.target == "rewards"
        self.target = deepcopy(network).requires_grad_(False).eval() if copied else None
        self.updates = 0
        self.progress = 0.0  # share of the budget used; the schedules follow it
        # Looking for NaN in every update would stall a GPU; the run checks when it logs or saves.
        self.mean_loss = MeanMetric(nan_strategy="disable")
        self.mean_q = MeanMetric(nan_strategy="disable")

    def forward(self, *observation: Tensor) -> Output:
        return as_output(self.network(*observation))

    def training_step(self, batch: Batch, index: int) -> Tensor:
        learning = self.recipe.learning
        if self.target is not None and self.updates % learning.target_update_interval == 0:
            self.target.load_state_dict(self.network.state_dict())  # batch-norm buffers too
        self.updates += 1

        self.network.eval()  # acting and targets use batch norm's running statistics
        for _ in range(self.recipe.replay.turns_per_update):
            self.data.play_turn(self.explore)
        target = self.target_of(batch) if learning.target == "rewards" else None
        self.network.train()

        output = self.forward(*batch.observation)
        made = output.q.gather(1, batch.action[:, None])[:, 0].float()
        if target is not None:
            loss = td_loss(made, target, learning.loss, self.recipe.lowest_value)
        else:
            loss = hindsight_loss(output, batch.good, self.data.allowed(batch.observation))
            if output.win is not None:
                loss = loss + learning.win_weight * win_loss(output.win, batch)

        self.mean_loss.update(loss.detach())
        self.mean_q.update(self.recipe.to_values(made.detach()))
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        for group in optimizer.param_groups:
            group["lr"] = self.learning_rate

    @torch.no_grad()
    def target_of(self, batch: Batch) -> Tensor:
        if self.target is None and self.recipe.learning.stored_values:
            return batch.reward + batch.discount * batch.next_value
        after = batch.next_observation
        judge = chooser = as_output(
            (self.network if self.target is None else self.target)(*after)
        ).q
        if self.recipe.learning.double_dqn:
            chooser = self.forward(*after).q
        return td_target(batch, self.recipe.to_values(judge), chooser, self.data.allowed(after))

    def explore(
        self, observation: Observation, allowed: Tensor
    ) -> tuple[Tensor, Tensor | None, Tensor]:
        """Moves for the training games, the sure moves to add, and each position's worth."""
        settings = self.recipe.exploration
        output = self.forward(*observation)
        sure = sure_moves(output.q, allowed, settings.sure_risk)
        choices = torch.where(sure.any(dim=1, keepdim=True), sure, allowed)
        ranks = preference(output).masked_fill(~choices, -torch.inf)

        # Gumbel noise draws a move from the softmax of the ranks; a trace of it breaks ties.
        gumbel = -(-self.data.noise(*ranks.shape).clamp(min=1e-20).log()).log()
        action = (ranks + (settings.temperature or TIE) * gumbel).argmax(dim=1)
        if self.epsilon:
            at_random = self.data.noise(len(action)) < self.epsilon
            action = torch.where(at_random, self.data.random_moves(allowed), action)

        if self.recipe.learning.target == "rewards":
            return action, None, self.recipe.to_values(ranks.amax(dim=1))

        # Sure moves are all played, so none is "the best": their mean avoids the bias of a max.
        chances = ranks.clamp(max=0).exp()
        worth = torch.where(
            sure.any(dim=1), chances.sum(dim=1) / choices.sum(dim=1), chances.amax(dim=1)
        )
        return action, sure if settings.sure_risk else None, worth

    @property
    def epsilon(self) -> float:
        """The chance of a random move."""
        settings = self.recipe.exploration
        done = min(self.progress / settings.fraction, 1.0)
        return settings.random_start + done * (settings.random_end - settings.random_start)

    @property
    def learning_rate(self) -> float:
        learning = self.recipe.learning
        if learning.schedule == "constant":
            return learning.learning_rate
        return learning.learning_rate * min(0.01 + self.progress / WARM_UP, 1 - self.progress)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return make_optimizer(self.network, self.recipe)


def make_optimizer(network: nn.Module, recipe: NeuralRecipe) -> torch.optim.Optimizer:
    learning = recipe.learning
    kind = Muon if learning.optimizer == "muon" else torch.optim.AdamW
    return kind(
        network.parameters(),
        lr=learning.learning_rate,
        betas=(0.9, learning.adam_beta2),
        eps=learning.adam_epsilon,
        weight_decay=learning.weight_decay,
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        fused=recipe.trainer.precision == "32-true",
    )
