"""On-policy learning: play a rollout with the present weights, learn from it, throw it away."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm
from gridq.protocols import Batch
from gridq.settings import NeuralRecipe

if TYPE_CHECKING:
    from gridq.learning.data import ReplayData


class OnPolicy(Algorithm):
    """A subclass says how to `explore`, what its `rollout_targets` are, and the `loss`.

    A rollout is `turns` moves in each of the `replay.games` games. It is shuffled and gone through
    `epochs` times, `learning.batch_size` moves to an update. There is no replay and no warm-up,
    and no board is flipped, since the policy's chances were noted on the board as it stood.

    `recipe` and `network` are as for any `Algorithm`.
    """

    def __init__(
        self, recipe: NeuralRecipe, network: nn.Module, turns: int = 16, epochs: int = 1
    ) -> None:
        super().__init__(recipe, network)
        for name, count in {"turns": turns, "epochs": epochs}.items():
            if not isinstance(count, int) or count < 1:
                raise InputError(f"learning.options.{name} is a whole number from 1, not {count}")
        self.turns, self.epochs = turns, epochs
        self._moves: dict[str, Any] = {}  # the latest rollout: the parts of one long batch
        self._targets: Any = None
        self._waiting: list[Tensor] = []  # the rows of the updates still to be made from it

    def rollout_targets(self, rollout: list[Batch]) -> Tensor:
        """(turns, games, ...): the `target` that `loss` will get with each move.

        `rollout` has a batch for each turn, oldest first, whose row i is always game i. Where a
        move is `ended` or `cut`, that row holds a new game in the next turn. `next_notes` is
        empty. Like `target`, this runs without gradients.
        """
        raise NotImplementedError

    def play(self) -> None:
        """A new rollout, once the last is used up."""
        if not self._waiting:
            self._keep([self._turn() for _ in range(self.turns)])

    def select(self, batch: Any) -> Batch:
        """The rollout's next minibatch. With no replay, the data's `batch` is only a number."""
        rows = self._waiting.pop()
        return Batch(**self._moves).rows(rows)._replace(number=rows)

    def target(self, batch: Batch) -> Tensor:
        return self._targets[batch.number]

    def begin_stage(self, recipe: NeuralRecipe) -> None:
        super().begin_stage(recipe)
        self._waiting = []

    def _turn(self) -> Batch:
        """One move in every game."""
        games = self.data.games
        before = tuple(part.clone() for part in games.observe())  # a game may change them in place
        action, notes = self._choose(self.explore, before)
        step = games.step(action)
        self.data.count(step)

        after = tuple(part.clone() for part in games.observe())
        cut = torch.zeros_like(step.done) if step.cut is None else step.cut
        if step.cut is not None:
            after = tuple(
                torch.where(cut.view(-1, *[1] * (new.ndim - 1)), last, new)
                for last, new in zip(step.last, after, strict=True)
            )
        ended = step.done & ~cut
        reward, discount = step.reward.float(), self.recipe.learning.gamma * ~ended
        return Batch(before, action, reward, discount, after, ended, step.won, notes, {}, cut)

    def _keep(self, rollout: list[Batch]) -> None:
        targets, shape = self.rollout_targets(rollout), (self.turns, self.recipe.replay.games)
        if targets.shape[:2] != shape:
            raise InputError(
                f"rollout_targets must be (turns, games, ...), here {shape}, "
                f"not {tuple(targets.shape)}"
            )
        self._moves, self._targets = Batch.join(rollout)._asdict(), targets.flatten(0, 1)
        count = len(self._targets)
        updates = max(count // self.recipe.learning.batch_size, 1)  # so that none is left short
        orders = self.data.noise(self.epochs, count).argsort(dim=1)
        self._waiting = [rows.clone() for order in orders for rows in order.tensor_split(updates)]

    def attach(self, data: ReplayData) -> None:
        super().attach(data)
        data.replays = False

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if recipe.replay.prioritized:
            raise InputError(f"{cls.__name__} is on-policy, so it takes no replay.prioritized")
