"""Deep Q-learning. Every network that learns from rewards, in any game, is trained by `DQN`.

It has three parts. This file holds the textbook's, and a config's `method` may give others.

head: what the network's outputs mean, and so the loss.
explorer: how moves are ranked and played in training.
lessons: what else is learned from the same games.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.torch_compile import unwrapped
from gridq.errors import InputError
from gridq.evaluation.ties import TIE
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import as_output, of_moves
from gridq.protocols import Batch, Observation, Output, Step, Training
from gridq.scales import Chance, Scale
from gridq.settings import NeuralRecipe

if TYPE_CHECKING:  # playing needs the heads, and no Lightning
    from gridq.learning.data import ReplayData

Losses = dict[str, Tensor]  # each (batch,) or one number, by its name in TensorBoard


class DQN(Algorithm):
    """Learns Q(s, a) = reward + discount x max Q(s', .) for the moves that it made.

    `recipe` and `network` are as for any `Algorithm`. Its `target_network` is a slow copy of the
    network, or None if `learning.target_update_interval` is 0.

    On every config, `recipe.to_values(self.ask(observation).q)` is Q in reward units.
    `recipe.from_values` turns Q back.

    moves_ahead: with so many, each sample comes with its game's next moves as `batch.following`.
    """

    def __init__(self, recipe: NeuralRecipe, network: nn.Module) -> None:
        super().__init__(recipe, network)
        self.take_parts(recipe)

    def take_parts(self, recipe: NeuralRecipe) -> None:
        learning = recipe.learning
        self.q_head: Head = recipe.make_head() or plain_head(recipe.scale, learning.loss)
        self.explorer: Explorer = recipe.make_explorer(self.q_head) or Explorer(self.q_head)
        self.lessons: Lessons = recipe.make_lessons() or Lessons()
        if not learning.target_update_interval:
            self.target_network: nn.Module | None = None
        elif getattr(self, "target_network", None) is None:
            self.target_network = deepcopy(unwrapped(self.network)).requires_grad_(False)

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """`Algorithm.epsilon_greedy` among the `allowed`. It notes each `observation`'s value."""
        seen = self.assess(self.network, observation, allowed)
        action, notes = self.explorer.choose(seen, allowed, self.epsilon_greedy, self.data)
        return Choice(action, notes | {"value": self.backup(seen.q, seen.ranks)})

    def turn(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        observation = self.data.games.observe()
        action, notes = self._choose(choose, observation)
        step, notes = self.explorer.play(action, notes, self.data)
        self.data.store(observation, action, step, notes | self.q_head.notes(step))
        self.lessons.watch(observation, step, self.data)

    def target(self, batch: Batch) -> Tensor:
        """The Bellman equation: Q for the moves in `batch`, in reward units, (batch,).

        `batch.discount` is gamma ** n_steps, or 0 where the game ended.
        """
        return batch.reward + batch.discount * self.q_head.bounded(self.next_value(batch))

    def next_value(self, batch: Batch) -> Tensor:
        """The worth of the best move in each next position of `batch`: (batch,)."""
        learning, after = self.recipe.learning, batch.next_observation
        stored = self.target_network is None and learning.stored_values
        if not (stored and "value" in batch.next_notes):
            return self.estimate(after)
        value = batch.next_notes["value"]  # older, but it saves a forward pass
        if batch.cut is None:
            return value
        # After a game that was cut short, the stored value is that of the next game's start.
        return torch.where(batch.cut, self.estimate(after), value)

    def estimate(self, after: Observation) -> Tensor:
        """The worth of each position, by the target network if there is one: (batch,)."""
        learning, allowed = self.recipe.learning, self.data.allowed(after)
        judge = self.network if self.target_network is None else self.target_network
        judged = self.assess(judge, after, allowed)
        # Double DQN lets the online network choose, so that one error is not both picked and paid.
        chosen = self.assess(self.network, after, allowed) if learning.double_dqn else judged
        return self.backup(judged.q, chosen.ranks)

    def backup(self, q: Tensor, ranks: Tensor) -> Tensor:
        """A position's worth, from its moves' `q` and `ranks`: (batch, actions) -> (batch,)."""
        if self.recipe.learning.backup == "max":
            return of_moves(q, ranks.argmax(dim=1))
        # To a perfect player nearly all moves may be alike. The noisy one that explores has reason
        # to prefer those that leave the least room for error.
        sharpened = ranks / (self.recipe.exploration.temperature or TIE)
        return (sharpened.softmax(dim=1, dtype=q.dtype) * q).sum(dim=1)

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        """The mean distance between Q for the moves in `batch` and their `target`."""
        if target.shape != batch.action.shape:  # the loss would broadcast it
            raise InputError(f"target and next_value must be (batch,), not {tuple(target.shape)}")
        output, further = self.lessons.study(self.network, batch, self.data)
        with torch.no_grad():
            q = of_moves(self.q_head.values(output, batch.observation), batch.action)
        further |= self.lessons.imitate(output, batch, target > q, self.data)
        possible = self.q_head.clip(target, batch)
        losses = self.q_head.loss(output, batch, possible, self.data)
        self.record(mean_q=q, clipped=(target - possible).abs() > TIE, q_loss=losses, **further)
        losses = sum(further.values(), losses)
        if batch.weight is None:
            return losses.mean()
        self.data.buffer.prioritize(batch, (target - q).float())  # by the TD error
        return (batch.weight * losses).mean()

    @torch.no_grad()
    def before_update(self) -> None:
        """Now and then, move the target network `learning.tau` of the way to the online one."""
        learning, target = self.recipe.learning, self.target_network
        if target is None:
            return
        target.eval()
        if self.updates % learning.target_update_interval:
            return
        torch._foreach_lerp_([*target.parameters()], [*self.network.parameters()], learning.tau)
        for old, new in zip(target.buffers(), self.network.buffers(), strict=True):
            old.copy_(new)  # such as batch norm's statistics, which are averages already

    def assess(self, network: nn.Module, observation: Observation, allowed: Tensor) -> "Assessment":
        output = as_output(network(*observation))
        ranks = self.explorer.ranks(output, observation).masked_fill(~allowed, -torch.inf)
        return Assessment(observation, output, self.q_head.values(output, observation), ranks)

    def joined(self, output: Output, observation: Observation) -> Output:
        return output._replace(q=self.q_head.join(output, observation))

    def attach(self, data: "ReplayData") -> None:
        super().attach(data)
        data.moves_ahead = max(self.moves_ahead, self.lessons.moves_ahead)

    def begin_stage(self, recipe: NeuralRecipe) -> None:
        super().begin_stage(recipe)
        self.take_parts(recipe)
        self.attach(self.data)

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        action = self.data.random_moves(allowed)
        unknown = self.recipe.to_values(torch.zeros(len(action), device=action.device))
        return Choice(action, {"value": unknown})

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if recipe.supervised:
            raise InputError(
                f"{cls.__name__} is a DQN, which cannot learn here: the method {recipe.method} "
                "uses no rewards. Subclass gridq.learning.hindsight.Hindsight, or take a config "
                "such as minesweeper-dqn-textbook"
            )


class Assessment(NamedTuple):
    """What a network makes of some positions."""

    observation: Observation
    output: Output
    q: Tensor  # (batch, actions), in reward units
    ranks: Tensor  # (batch, actions): what moves are chosen by, and -inf if they are not allowed


class Head:
    """The outputs are Q on a `scale`, and the loss is their Huber or squared distance."""

    dtype = torch.float32  # of its values and targets
    learns_win = False  # whether it reads `Output.win`

    def __init__(self, scale: Scale, distance: str = "huber") -> None:
        self.scale, self.distance = scale, distance

    def join(self, output: Output, observation: Observation) -> Tensor:
        """(batch, actions): each move's whole Q as one number on the scale."""
        return output.q

    def values(self, output: Output, observation: Observation) -> Tensor:
        """(batch, actions): Q in reward units."""
        return self.scale.to_values(self.join(output, observation))

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        """(batch, actions): in the order of Q, and in the units of `exploration.temperature`."""
        return self.join(output, observation).float()

    def bounded(self, value: Tensor) -> Tensor:
        """The (batch,) worth of next positions. Another head may hold it within limits."""
        return value

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        """(batch,): the nearest targets that the outputs can express, which here are any."""
        return target

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        """(batch,)."""
        made = of_moves(output.q, batch.action).float()
        distance = F.mse_loss if self.distance == "mse" else F.huber_loss
        return distance(made, self.scale.from_values(target), reduction="none")

    def notes(self, step: Step) -> dict[str, Tensor]:
        """What `loss` must know of a move's own result, beside the sum of the rewards."""
        return {}


class ChanceHead(Head):
    """The outputs are logits, and the loss is cross-entropy. It learns small chances precisely."""

    scale: Chance

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        return target.clamp(self.scale.low, self.scale.high)

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        made = of_moves(output.q, batch.action).float()
        return F.binary_cross_entropy_with_logits(made, self.scale.place(target), reduction="none")


def plain_head(scale: Scale, loss: str) -> Head:
    return ChanceHead(scale) if isinstance(scale, Chance) else Head(scale, loss)


class Explorer:
    """Ranks moves by Q, and plays one at a time."""

    def __init__(self, head: Head) -> None:
        self.head = head

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        return self.head.ranks(output, observation)

    def choose(
        self,
        seen: Assessment,
        allowed: Tensor,
        pick: Callable[[Tensor, Tensor], Tensor],
        data: Training,
    ) -> Choice:
        """`pick` is the learner's `epsilon_greedy`."""
        return Choice(pick(seen.ranks, allowed), {})

    def play(
        self, action: Tensor, notes: dict[str, Tensor], data: Training
    ) -> tuple[Step, dict[str, Tensor]]:
        """What the (N,) moves did, and the notes to keep."""
        return data.games.step(action), notes


class Lessons:
    """Nothing is learned but Q."""

    moves_ahead = 0
    needs_fits = False  # whether it reads `Output.fits`

    def watch(self, observation: Observation, step: Step, data: Training) -> None:
        """Called after each turn of the training games."""

    def study(self, network: nn.Module, batch: Batch, data: Training) -> tuple[Output, Losses]:
        """The network's output for `batch`, and any further losses. One pass may serve both."""
        return as_output(network(*batch.observation)), {}

    def imitate(self, output: Output, batch: Batch, better: Tensor, data: Training) -> Losses:
        """Any that come from the (batch,) moves that did `better` than the network expected."""
        return {}
