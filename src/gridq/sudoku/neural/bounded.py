"""The Q-learning of `sudoku-conv`: bounded values, and lessons from the boards that it has won."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning.algorithm import Choice
from gridq.learning.dqn import DQN
from gridq.learning.policy import TIE
from gridq.protocols import Batch, Observation
from gridq.settings import NeuralRecipe
from gridq.sudoku.neural.bounded_network import Judgement, grade_of, share_of
from gridq.sudoku.recipe import SudokuRecipe

LOGITS = 8  # to a unit of squashed Q, so that a temperature explores about as much in both forms
WIDEST = 0.25  # a move that trails the best by more is pushed no further


class BoundedDQN(DQN):
    """The target is DQN's, in reward units. The loss compares it as a share of the stake.

    `recipe` and `network` are as for any `Algorithm`.
    """

    recipe: SudokuRecipe

    def judge(self, network: nn.Module, boards: Tensor) -> Judgement:
        """What this copy of the network makes of (batch, size, size) boards."""
        return network.judge(boards, self.data.games.layout)  # type: ignore[operator, attr-defined]

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        ranks = self.judge(self.network, *observation).ranks.masked_fill(~allowed, -torch.inf)
        return Choice(self.epsilon_greedy(ranks / LOGITS, allowed), {})

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        return Choice(self.data.random_moves(allowed), {})

    def play(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        observation = self.data.games.observe()
        action, notes = choose(observation, self.data.allowed(observation))
        step = self.data.games.step(action)
        refused = step.reward < self.recipe.game.rewards.move
        self.data.store(observation, action, step, notes | {"refused": refused})

    def next_value(self, batch: Batch) -> Tensor:
        """What the next positions are worth to the slightly noisy player that explores: (batch,).

        To a perfect player nearly all moves are alike. A noisy one has reason to prefer those that
        leave the least room for error.
        """
        after = batch.next_observation
        grades, ranks, _, stake = self.judge(self.target_network or self.network, *after)
        ranks = ranks.masked_fill(~self.data.allowed(after), -torch.inf)
        chances = (ranks / (LOGITS * self.recipe.exploration.temperature or TIE)).softmax(dim=1)
        share = share_of((chances * grades.sigmoid()).sum(dim=1))
        return self.recipe.endless_value + stake[:, 0] * share

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        games: Any = self.data.games
        imitation, endless = self.recipe.imitation, self.recipe.endless_value
        parts, wholes = games.lessons(imitation.batch_size)
        # One pass serves both: the replayed positions come first.
        boards, replayed = torch.cat([batch.observation[0], parts]), len(target)
        grades, _, fits, stake = self.judge(self.network, boards)
        grades, fits, stake = grades[:replayed], fits[replayed:], stake[:replayed, 0]

        made = grades.gather(1, batch.action[:, None])[:, 0]
        grade = made.detach().sigmoid()
        # Advantage learning (Baird, 1999) widens the gap to the best move, which stays the best.
        trails = (grades.detach().amax(dim=1).sigmoid() - grade).clamp(max=WIDEST)
        share = ((target - endless) / stake).clamp(0, 1) - self.recipe.values.advantage * trails
        wanted = grade_of(share.clamp(min=0)) * ~batch.notes["refused"]
        q_losses = F.binary_cross_entropy_with_logits(made, wanted, reduction="none")

        missing = games.layout.one_hot(wholes - parts).float()
        # Until the first win the wholes are empty, and teach nothing.
        imitation_loss = F.binary_cross_entropy_with_logits(fits, missing) * missing.amax()

        mean_q = endless + stake * share_of(grade)
        self.record(mean_q=mean_q, q_loss=q_losses, imitation_loss=imitation_loss)
        return q_losses + imitation.weight * imitation_loss

    @classmethod
    def idle_settings(cls, recipe: NeuralRecipe) -> dict[str, str]:
        keys = [f"learning.{name}" for name in ("loss", "stored_values", "double_dqn")]
        why = "network.bounded has a loss and a target of its own"
        return super().idle_settings(recipe) | dict.fromkeys(keys, why)

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if not (isinstance(recipe, SudokuRecipe) and recipe.is_bounded):
            raise InputError(f"{cls.__name__} needs the network and the game of sudoku-conv")
