"""Hindsight: a finished game shows which moves were right, which labels every move at once.

It needs games whose steps reveal "good", (N, actions). With `exploration.sure_risk` their `step`
must also take the (N, actions) moves to play along with the chosen one.
"""

from collections.abc import Callable
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import sure_moves
from gridq.protocols import Batch, Observation
from gridq.settings import Learning, Loss, NeuralRecipe, Replay, fixed


class SupervisedLearning(Learning):
    """With labels to learn from, nothing is discounted or bootstrapped as in Q-learning."""

    loss: Loss = fixed("cross_entropy")
    mask_actions: bool = fixed(True)
    gamma: float = fixed(1.0)
    target_update_interval: int = fixed(0)
    tau: float = fixed(1.0)
    stored_values: bool = fixed(False)
    double_dqn: bool = fixed(False)
    backup: Literal["max", "softmax"] = fixed("max")


class SupervisedReplay(Replay):
    prioritized: bool = fixed(False)  # there is no TD error to rank by


class Hindsight(Algorithm):
    """Learns each move's chance of being right and, if the network has one, a win value.

    `recipe` and `network` are as for any `Algorithm`.
    """

    recipe: Any

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """All the sure moves among the `allowed`, or else the best guess.

        Its note on each `observation` is the chance of winning.
        """
        risk = getattr(self.recipe.exploration, "sure_risk", 0.0)
        output = self.ask(observation)
        sure = sure_moves(output.q, allowed, risk)
        any_sure = sure.any(dim=1)
        choices = torch.where(any_sure[:, None], sure, allowed)
        ranks = output.q.float()
        if output.win is not None:
            ranks = F.logsigmoid(ranks) + F.logsigmoid(output.win.float())
        ranks = ranks.masked_fill(~choices, -torch.inf)
        # Sure moves are all played, so none is "the best": their mean avoids the bias of a max.
        chances = ranks.clamp(max=0).exp()
        worth = torch.where(any_sure, chances.sum(dim=1) / choices.sum(dim=1), chances.amax(dim=1))
        notes = {"value": worth, "sure": sure} if risk else {"value": worth}
        return Choice(self.epsilon_greedy(ranks, allowed), notes)

    def turn(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        games: Any = self.data.games
        observation = games.observe()
        action, notes = self._choose(choose, observation)
        step = games.step(action, notes.pop("sure")) if "sure" in notes else games.step(action)
        if "good" not in step.revealed:
            raise InputError("hindsight needs a game that reveals which moves were right")
        self.data.store(observation, action, step, notes | {"good": step.revealed["good"]})

    def target(self, batch: Batch) -> Tensor:
        """(batch, actions): 1 for each move that was right in a position of `batch`."""
        return batch.notes["good"].float()

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        """Cross-entropy of every legal move in `batch` against `target`, for the drafts too."""
        output, legal = self.ask(batch.observation), self.data.allowed(batch.observation)
        made = output.q.detach().gather(1, batch.action[:, None])
        self.record(mean_q=self.recipe.to_values(made))
        logits = torch.stack([*output.drafts, output.q]).float()
        losses = F.binary_cross_entropy_with_logits(
            logits, target.expand_as(logits), reduction="none"
        )
        loss = (losses.mean(dim=0) * legal).sum() / legal.sum()
        if output.win is None:
            return loss
        return loss + self.recipe.learning.win_weight * self.win_loss(output.win, batch)

    def win_loss(self, win: Tensor, batch: Batch) -> Tensor:
        """`win`, the logit of P(win | safe), learns the worth of where `batch`'s moves led."""
        action = batch.action[:, None]
        worth = torch.where(batch.ended, batch.won.float(), batch.next_notes["value"])
        losses = F.binary_cross_entropy_with_logits(
            win.gather(1, action).float(), worth[:, None], reduction="none"
        )
        known = batch.notes["good"].gather(1, action)
        return (losses * (known if batch.cut is None else known & ~batch.cut[:, None])).mean()

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        action = self.data.random_moves(allowed)
        return Choice(action, {"value": self.data.noise(len(action))})  # a guess at each worth

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if not recipe.supervised:  # or its logits would be shown as Q-values
            raise InputError(f"{cls.__name__} learns from labels: it needs the method hindsight")

    @classmethod
    def note_bytes(cls, actions: int) -> int:
        return 4 + actions
