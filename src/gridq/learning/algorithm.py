"""What every algorithm shares: the order of a step, exploration noise, statistics and state."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.learning import fields
from gridq.learning.policy import TIE, as_output
from gridq.protocols import Batch, Observation, Output
from gridq.settings import NeuralRecipe

if TYPE_CHECKING:
    from gridq.learning.data import ReplayData


class Choice(NamedTuple):
    action: Tensor  # (N,)
    # Each (N, ...), replayed as `Batch.notes`. One that is (N, actions) turns with the board.
    notes: dict[str, Tensor]


class Algorithm(nn.Module):
    """A subclass says how to `explore`, what the `target` is, and the `loss` between the two.

    Any attribute that it adds is saved and resumed, any layer is trained, and anything that it
    passes to `record` is logged.
    """

    network: nn.Module
    data: ReplayData  # the games, the replay and the step's random numbers
    network_outputs: ClassVar[tuple[str, ...]] = ()  # fields that it needs beside the network's `q`

    def __init__(self, recipe: NeuralRecipe, network: nn.Module) -> None:
        super().__init__()
        vars(self)["network"] = network  # not a child: the LightningModule owns and saves it
        self.recipe = recipe
        self._progress = 0.0
        self.updates = 0  # made so far
        self._sums: dict[str, Tensor | float] = {}
        self._counts: dict[str, int] = {}
        self._start: fields.Start | None = None

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """A move for each training game; `allowed` is (N, actions)."""
        raise NotImplementedError

    def target(self, batch: Batch) -> Tensor:
        """What the network should say. Runs without gradients, in evaluation mode."""
        raise NotImplementedError

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        """One loss for each transition, (batch,), or their mean. Prioritised replay needs each."""
        raise NotImplementedError

    def step(self, batch: Batch) -> Tensor:
        """Play in every game, then return the loss of one replayed batch."""
        self.network.eval()  # acting and targets use batch norm's running statistics
        with torch.no_grad():
            for _ in range(self.recipe.replay.turns_per_update):
                self.play(self.explore)
            if self.data.emptied:  # the warm-up lacked the notes that `explore` takes
                self.fill_replay(self.explore)
                batch = self.data.draw()
            target = self.target(batch)
        return self._learn(batch, target)

    def _learn(self, batch: Batch, target: Tensor) -> Tensor:
        self.network.train()
        loss = self.loss(batch, target)
        if loss.numel() > 1 and loss.shape != batch.action.shape:
            raise InputError(f"loss must be (batch,) or one number, not {tuple(loss.shape)}")
        if batch.weight is not None:
            loss = self._prioritized(batch, loss)
        loss = loss.mean() if loss.ndim else loss
        self.record(loss=loss)
        self.updates += 1
        return loss

    def _prioritized(self, batch: Batch, loss: Tensor) -> Tensor:
        """Weigh each loss, and make it the priority unless `loss` has given priorities itself."""
        buffer, kind = self.data.buffer, type(self)
        if loss.shape == batch.action.shape:
            if buffer.awaits_priorities:
                buffer.prioritize(batch, loss.detach().float())
            return batch.weight * loss  # type: ignore[operator]
        # A built-in algorithm that has no use for priorities says so in its `idle_settings`.
        if buffer.awaits_priorities and not kind.__module__.startswith("gridq."):
            raise InputError(
                f"replay.prioritized needs each transition's loss, and {kind.__name__}.loss gives "
                'only their mean: return them as (batch,), for example with reduction="none"'
            )
        return loss

    def attach(self, data: ReplayData) -> None:
        """Play and learn with these games and this replay."""
        self.data, data.refill = data, self.fill_replay
        data.progress = self.progress

    @torch.no_grad()
    def fill_replay(self, choose: Callable[[Observation, Tensor], Choice] | None = None) -> None:
        """Play `warm_up`, or else `choose`, for as long as the replay is too short to draw from."""
        self._as_made()
        if choose is None and self.data.short:
            self.data.seed_step()
        while self.data.short:
            self.play(choose or self.warm_up)

    def play(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        """Make one move in every game, and store it."""
        observation = self.data.games.observe()
        action, notes = choose(observation, self.data.allowed(observation))
        self.data.store(observation, action, self.data.games.step(action), notes)

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        """Takes the place of `explore` until replay holds `replay.learning_starts` positions."""
        return Choice(self.data.random_moves(allowed), {})

    def ask(self, observation: Observation) -> Output:
        """The network's `q`, `win` and `drafts`. For other parts, call `self.network` itself."""
        return as_output(self.network(*observation))

    @property
    def progress(self) -> float:
        """The share of the budget used. The schedules follow it."""
        return self._progress

    @progress.setter
    def progress(self, share: float) -> None:
        self._progress = share
        if hasattr(self, "data"):
            self.data.progress = share

    @property
    def epsilon(self) -> float:
        """The chance of a random move."""
        settings = self.recipe.exploration
        done = min(self.progress / settings.fraction, 1.0)
        return settings.random_start + done * (settings.random_end - settings.random_start)

    def epsilon_greedy(self, ranks: Tensor, allowed: Tensor) -> Tensor:
        """The best-ranked move, or with chance epsilon any allowed one: (N, actions) -> (N,)."""
        # Gumbel noise draws a move from the softmax of the ranks; a trace of it breaks ties.
        minus_gumbel = (-self.data.noise(*ranks.shape).clamp(min=1e-20).log()).log()
        action = (ranks - (self.recipe.exploration.temperature or TIE) * minus_gumbel).argmax(dim=1)
        if not self.epsilon:
            return action
        at_random = self.data.noise(len(action)) < self.epsilon
        return torch.where(at_random, self.data.random_moves(allowed), action)

    def record(self, **statistics: Tensor | float) -> None:
        """Log each one's mean as `train/NAME`. Tensors stay on their device until then."""
        for name, value in statistics.items():
            mean = value.detach().float() if isinstance(value, Tensor) else float(value)
            if isinstance(mean, Tensor) and mean.ndim:
                mean = mean.mean()
            self._sums[name] = self._sums.get(name, 0.0) + mean
            self._counts[name] = self._counts.get(name, 0) + 1

    def recorded(self, name: str) -> Tensor | float:
        """The sum of one statistic since the last `drain`."""
        return self._sums.get(name, 0.0)

    def drain(self) -> dict[str, float]:
        """The means of what was recorded since the last call."""
        means = {name: float(total) / self._counts[name] for name, total in self._sums.items()}
        self._sums, self._counts = {}, {}
        return means

    def saved_state(self) -> dict[str, Any]:
        """Layers and buffers as `tensors`, and every other attribute among the `fields`."""
        return fields.saved_state(self, self._as_made())

    def restore(self, state: dict[str, Any], device: torch.device) -> None:
        fields.restore(self, self._as_made(), state, device)

    def _as_made(self) -> fields.Start:
        """Noted at the first call, which comes before the first move."""
        self._start = self._start or fields.Start.of(self)
        return self._start

    @classmethod
    def idle_settings(cls, recipe: NeuralRecipe) -> dict[str, str]:
        """The settings that this algorithm ignores under `recipe`, each with the reason."""
        return {}

    @classmethod
    def note_bytes(cls, actions: int) -> int:
        """About how much it stores beside a position, so that too large a replay is refused."""
        return 4

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        """Raise `InputError` if this algorithm cannot learn under these settings."""

    @classmethod
    def check_output(cls, output: Output) -> None:
        """Raise `InputError` if a network with this output cannot be trained."""
