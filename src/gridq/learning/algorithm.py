"""What every algorithm shares: playing, exploration noise, statistics and state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from gridq.errors import InputError
from gridq.evaluation.ties import TIE
from gridq.learning import fields
from gridq.learning.policy import as_output
from gridq.protocols import Batch, Observation, Output
from gridq.settings import NeuralRecipe

if TYPE_CHECKING:
    from gridq.learning.data import ReplayData


class Choice(NamedTuple):
    """The moves that an algorithm makes in N games, and what it wants to remember about them.

    action: (N,) moves.
    notes: (N, ...) tensors by name, which come back as `Batch.notes`. When the board is flipped,
        a note of the shape (N, actions) is flipped with it.
    """

    action: Tensor
    notes: dict[str, Tensor]


class Algorithm(nn.Module):
    """A subclass says how to `explore`, what the `target` is, and the `loss` between the two.

    Its layers are trained, and anything that it passes to `record` is logged. Its `state_dict` is
    saved and resumed, and so are attributes that hold numbers, tensors and the like. Further
    arguments of its `__init__` become the settings `learning.options.NAME`.

    recipe: the settings of the present stage, such as `recipe.learning.gamma`.
    network: the network to train.

    It also has these attributes:

    data: the `ReplayData`, with the games, the replay and each step's random numbers.
    progress: the share of the whole run's budget that is used.
    updates: how many steps the optimiser has taken.
    network_outputs: the fields that the network must return beside `q`. Set it in the class.
    """

    network: nn.Module
    data: ReplayData
    moves_ahead = 0
    network_outputs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, recipe: NeuralRecipe, network: nn.Module) -> None:
        super().__init__()
        vars(self)["network"] = network  # not a child: the LightningModule owns and saves it
        self.recipe = recipe
        self.progress = 0.0
        self.updates = 0
        self._frozen: list[nn.Module] = []
        self._noisy = [x for x in network.modules() if getattr(x, "explores_with_noise", False)]
        self._sums: dict[str, Tensor | float] = {}
        self._counts: dict[str, int] = {}
        self._as_init_left: fields.Snapshot | None = None

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """A move for each of the N games in `observation`, among the (N, actions) `allowed`."""
        raise NotImplementedError

    def target(self, batch: Batch) -> Tensor:
        """What the network should say about `batch`. It runs in eval mode, without gradients."""
        raise NotImplementedError

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        """How far the network is from `target` on `batch`: (batch,) losses, or their mean.

        Prioritised replay needs each transition's loss, which it weighs and takes as the priority.
        """
        raise NotImplementedError

    def before_update(self) -> None:
        """Called once for each step of the optimiser, before its first batch."""

    def select(self, batch: Batch) -> Batch:
        """What this step learns from, given the `batch` that was drawn from the replay."""
        return batch

    def mean_loss(self, batch: Batch, loss: Tensor) -> Tensor:
        """One number from what `loss` gave for `batch`, weighted under prioritised replay."""
        if loss.numel() > 1 and loss.shape != batch.action.shape:
            raise InputError(f"loss must be (batch,) or one number, not {tuple(loss.shape)}")
        if batch.weight is not None:
            loss = self._prioritized(batch, loss)
        loss = loss.mean() if loss.ndim else loss
        self.record(loss=loss)
        return loss

    @contextmanager
    def acting(self) -> Iterator[None]:
        """For moves and targets. The network is then left ready to learn."""
        self.playing_mode()
        with torch.no_grad():
            yield
        self.training_mode()

    def playing_mode(self) -> None:
        """Acting and targets run in eval mode, so they use batch norm's running statistics."""
        if self.network.training:
            self._frozen = [layer for layer in self.network.modules() if not layer.training]
            self.network.eval()

    def training_mode(self) -> None:
        """A part that the user has frozen with `eval()` stays so."""
        self.network.train()
        for layer in self._frozen:
            layer.training = False

    def _choose(self, how: Callable[[Observation, Tensor], Choice], seen: Observation) -> Choice:
        """The moves of `how`, with each layer that `explores_with_noise` in train mode."""
        quiet = [x for x in self._noisy if not x.training and x not in self._frozen]
        for layer in quiet:
            layer.train()
        choice = how(seen, self.data.allowed(seen))
        for layer in quiet:
            layer.eval()
        return choice

    def _prioritized(self, batch: Batch, loss: Tensor) -> Tensor:
        """Weigh each loss, and make it the priority unless `loss` has given priorities itself."""
        buffer, kind = self.data.buffer, type(self)
        if loss.shape == batch.action.shape:
            if buffer.awaits_priorities:
                buffer.prioritize(batch, loss.detach().float())
            return batch.weight * loss  # type: ignore[operator]
        if buffer.awaits_priorities:
            raise InputError(
                f"replay.prioritized needs each transition's loss, and {kind.__name__}.loss gives "
                'only their mean: return them as (batch,), for example with reduction="none"'
            )
        return loss

    def attach(self, data: ReplayData) -> None:
        """Play and learn with the games and the replay of `data`."""
        self.data, data.moves_ahead = data, self.moves_ahead

    def begin_stage(self, recipe: NeuralRecipe) -> None:
        """Go on with the `recipe` of another stage."""
        self.recipe = recipe

    def fill_replay(self) -> None:
        """Play `warm_up` until the replay can be drawn from.

        The last turn is by `explore`. If that takes other notes, it must fill the replay itself.
        """
        self._as_made()
        if self.data.turns_missing:
            self.data.seed("warm-up")
            with self.acting():
                while self.data.turns_missing > 1:
                    self.turn(self.warm_up)
                while self.data.turns_missing:
                    self.turn(self.explore)

    def play(self) -> None:
        """This step's turns."""
        for _ in range(self.recipe.replay.turns_per_update):
            self.turn(self.explore)

    def turn(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        """Make one move in every game with `choose`, such as `explore`, and store it."""
        observation = self.data.games.observe()
        action, notes = self._choose(choose, observation)
        self.data.store(observation, action, self.data.games.step(action), notes)

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        """Random moves among the `allowed`, whatever the `observation`.

        It takes the place of `explore` until the replay holds `replay.learning_starts` positions.
        """
        return Choice(self.data.random_moves(allowed), {})

    def ask(self, observation: Observation) -> Output:
        """The network's `Output` for `observation`. For other fields, call `self.network`."""
        return self.joined(as_output(self.network(*observation)), observation)

    def joined(self, output: Output, observation: Observation) -> Output:
        """An `output` for `observation`, with each move's whole value in its `q`."""
        return output

    @property
    def epsilon(self) -> float:
        """The chance of a random move, which follows the share of the stage that is over."""
        settings = self.recipe.exploration
        done = min(self.data.progress / settings.fraction, 1.0)
        return settings.random_start + done * (settings.random_end - settings.random_start)

    def epsilon_greedy(self, ranks: Tensor, allowed: Tensor) -> Tensor:
        """The move with the highest of `ranks` or, with chance `epsilon`, any of the `allowed`.

        Both are (N, actions), and the result is (N,). Rank a move -inf if it is not allowed.
        """
        # Gumbel noise draws a move from the softmax of the ranks; a trace of it breaks ties.
        minus_gumbel = (-self.data.noise(*ranks.shape).clamp(min=1e-20).log()).log()
        action = (ranks - (self.recipe.exploration.temperature or TIE) * minus_gumbel).argmax(dim=1)
        if not self.epsilon:
            return action
        at_random = self.data.held_noise("at_random", len(action)) < self.epsilon
        return torch.where(at_random, self.data.random_moves(allowed), action)

    def record(self, **statistics: Tensor | float) -> None:
        """Log the mean of each of the `statistics` as `train/NAME`. It never waits for a GPU."""
        for name, value in statistics.items():
            mean = value.detach().float() if isinstance(value, Tensor) else float(value)
            if isinstance(mean, Tensor) and mean.ndim:
                mean = mean.mean()
            self._sums[name] = self._sums.get(name, 0.0) + mean
            self._counts[name] = self._counts.get(name, 0) + 1

    def recorded(self, name: str) -> Tensor | float:
        """The sum of the statistic `name` since the last `drain`."""
        return self._sums.get(name, 0.0)

    def drain(self) -> dict[str, float]:
        """The means of what was recorded since the last call."""
        means = {name: float(total) / self._counts[name] for name, total in self._sums.items()}
        self._sums, self._counts = {}, {}
        return means

    def saved_state(self) -> dict[str, Any]:
        """Its `state_dict` as `tensors`, and its plain attributes as `fields`."""
        return fields.saved_state(self, self._as_made())

    def restore(self, state: dict[str, Any], device: torch.device) -> None:
        """Take on a `state` that `saved_state` gave. Tensors that are made anew go to `device`."""
        self._as_made()
        fields.restore(self, state, device)
        self.load_state_dict(self.state_dict() | state["tensors"])

    def _as_made(self) -> fields.Snapshot:
        """Noted at the first call, which comes before the first move."""
        self._as_init_left = self._as_init_left or fields.Snapshot.of(self)
        return self._as_init_left

    @classmethod
    def note_bytes(cls, actions: int) -> int:
        """The bytes of its notes on a position with so many `actions`, to check the memory."""
        return 4

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        """Raise `InputError` if this algorithm cannot learn under the settings in `recipe`."""

    @classmethod
    def check_output(cls, output: Output) -> None:
        """Raise `InputError` if a network that gives this `output` cannot be trained."""
