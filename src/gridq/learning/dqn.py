"""Deep Q-learning: explore, target, loss. A variant overrides one of the three."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import as_output
from gridq.protocols import Batch, Observation, Output
from gridq.settings import NeuralRecipe


class DQN(Algorithm):
    """Learns Q(s, a) = reward + discount x max Q(s', .) for the moves that it made.

    `recipe` and `network` are as for any `Algorithm`. Its `target_network` is a slow copy of the
    network, or None if `learning.target_update_interval` is 0.

    A network's outputs may be logits or squashed values. `recipe.to_values` turns them into Q in
    reward units, and `recipe.from_values` turns Q back.
    """

    def __init__(self, recipe: NeuralRecipe, network: nn.Module) -> None:
        super().__init__(recipe, network)
        copied = recipe.learning.target_update_interval > 0
        self.target_network = deepcopy(network).requires_grad_(False) if copied else None

    def step(self, batch: Batch) -> Tensor:
        if self.target_network is not None:
            if self.updates % self.recipe.learning.target_update_interval == 0:
                self._update_target()
            self.target_network.eval()
        return super().step(batch)

    @torch.no_grad()
    def _update_target(self) -> None:
        """Move the target network `learning.tau` of the way to the online one (Polyak, 1992)."""
        assert self.target_network is not None
        tau, target = self.recipe.learning.tau, self.target_network
        if tau == 1:
            target.load_state_dict(self.network.state_dict())
            return
        torch._foreach_lerp_(list(target.parameters()), list(self.network.parameters()), tau)
        for old, new in zip(target.buffers(), self.network.buffers(), strict=True):
            old.copy_(new)  # such as batch norm's statistics, which are averages already

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """Epsilon-greedy among the `allowed`, with a note of each `observation`'s value."""
        q = self.ask(observation).q.float().masked_fill(~allowed, -torch.inf)
        best = self.recipe.to_values(q.amax(dim=1))
        return Choice(self.epsilon_greedy(q, allowed), {"value": best})

    def target(self, batch: Batch) -> Tensor:
        """Q for the moves in `batch`, in reward units: (batch,)."""
        return batch.reward + batch.discount * self.recipe.bounded(self.next_value(batch))

    def next_value(self, batch: Batch) -> Tensor:
        """The worth of the best move in each next position of `batch`: (batch,)."""
        learning, after = self.recipe.learning, batch.next_observation
        noted = learning.stored_values and "value" in batch.next_notes and batch.cut is None
        if self.target_network is None and noted:
            return batch.next_notes["value"]  # older, but it saves a forward pass
        judge = self.network if self.target_network is None else self.target_network
        q = as_output(judge(*after)).q
        # Double DQN lets the online network choose, so that one error is not both picked and paid.
        chooser = self.ask(after).q if learning.double_dqn else q
        best = chooser.masked_fill(~self.data.allowed(after), -torch.inf).argmax(dim=1)
        return self.recipe.to_values(q).gather(1, best[:, None])[:, 0]

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        """The mean distance between Q for the moves in `batch` and their `target`."""
        made = self.ask(batch.observation).q.gather(1, batch.action[:, None])[:, 0].float()
        if target.shape != made.shape:  # the loss would broadcast it
            raise InputError(f"target and next_value must be (batch,), not {tuple(target.shape)}")
        values = self.recipe.to_values(made.detach())
        self.record(mean_q=values)
        # Cross-entropy compares chances. The other losses compare outputs, which may be squashed.
        by_chance = self.recipe.learning.loss == "cross_entropy"
        wanted = target if by_chance else self.recipe.from_values(target)
        if batch.weight is None:
            return self.distance(made, wanted, "mean")
        self.data.buffer.prioritize(batch, wanted - (values if by_chance else made.detach()))
        return (batch.weight * self.distance(made, wanted, "none")).mean()

    def distance(self, made: Tensor, target: Tensor, reduction: str) -> Tensor:
        """`learning.loss` between the (batch,) outputs for the moves `made` and their `target`.

        `reduction` is "mean", or "none" for each transition's own.
        """
        kind = self.recipe.learning.loss
        if kind == "cross_entropy":
            chance = self.recipe.to_chances(target)
            return F.binary_cross_entropy_with_logits(made, chance, reduction=reduction)
        return (F.mse_loss if kind == "mse" else F.huber_loss)(made, target, reduction=reduction)

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        action = self.data.random_moves(allowed)
        # Values start at 0. The draw stays, as each seed's weights depend on the draws made.
        return Choice(action, {"value": 0 * self.data.noise(len(action))})

    @classmethod
    def idle_settings(cls, recipe: NeuralRecipe) -> dict[str, str]:
        idle = {"learning.win_weight": "only hindsight learns a win value"}
        if recipe.learning.target_update_interval:
            idle["learning.stored_values"] = "the target network gives the values"
        return idle

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if reason := recipe.against_dqn():
            raise InputError(
                f"{cls.__name__} is a DQN, which cannot learn here: {reason}. Subclass "
                f"{recipe.algorithm_path.replace(':', '.')}, or take a config that uses DQN"
            )

    @classmethod
    def check_output(cls, output: Output) -> None:
        if output.win is not None:
            raise InputError(
                f"a win value needs learning.target hindsight: {cls.__name__} would not train it"
            )
