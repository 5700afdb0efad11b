"""Replay for N games that move in step: a preallocated ring, drawn uniformly or by priority."""

import math
from functools import reduce
from typing import Any

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from gridq.errors import InputError
from gridq.protocols import Batch, Observation, Step
from gridq.settings import NeuralRecipe

STEP_COLUMNS = ("action", "reward", "done", "won", "cut", "discount")
STEP_BYTES = 14
LEAST_PRIORITY = 1e-4  # so that a move with no error is still replayed now and then


class ReplayBuffer:
    """A ring of turns, each a row of N positions. A column is made when it is first written.

    A position's successor is the same game's entry in a later row, so no board is stored twice.
    Only games that can be cut short keep a second board: the one that they stopped on.

    size: the positions to keep, at least.
    games: N, the games in a turn.
    n_steps: the rewards that a transition adds up.
    gamma: their discount.
    device: where the replay lives.
    dtype: of the transitions' rewards and discounts.
    """

    def __init__(
        self,
        size: int,
        games: int,
        n_steps: int,
        gamma: float,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.games, self.n_steps, self.gamma, self.device = games, n_steps, gamma, device
        self.rows = math.ceil(size / games) + n_steps
        self.slots = self.rows * games
        self.dtype = dtype
        self.turns = 0
        self.data: dict[str, Tensor] = {}
        self.awaits_priorities = False  # for the batch drawn last

    def __len__(self) -> int:
        """Positions that can be drawn: those whose next n turns are known."""
        return max(min(self.turns, self.rows) - self.n_steps, 0) * self.games

    @property
    def oldest(self) -> int:
        """The number of the oldest position kept, counting all that were ever added."""
        return max(self.turns - self.rows, 0) * self.games

    @property
    def notes(self) -> list[str]:
        """The names of the notes that are stored."""
        return [name for name in self.data if _is_note(name)]

    def add(
        self, observation: Observation, action: Tensor, step: Step, notes: dict[str, Tensor]
    ) -> None:
        """Copy in one turn: the `action` in `observation`, its `step` and its `notes`."""
        row = {f"observation{index}": part for index, part in enumerate(observation)}
        row |= {"action": action, "reward": step.reward.float(), "done": step.done, "won": step.won}
        if step.cut is not None:
            row |= {"cut": step.cut} | {f"last{index}": x for index, x in enumerate(step.last)}
        if step.discount is not None:
            row["discount"] = step.discount
        if not all(map(_is_note, notes)):
            raise ValueError(f"a note cannot be named {min(x for x in notes if not _is_note(x))}")
        start = self.turns * self.games % self.slots
        for name, tensor in (row | notes).items():
            if name not in self.data:
                self.data[name] = tensor.new_zeros(self.slots, *tensor.shape[1:])
            self.data[name][start : start + self.games] = tensor
        self.turns += 1

    def cut_short(self) -> None:
        """End the games under way at the latest turn, as the next one will be of other games."""
        if "cut" in self.data:
            start = (self.turns - 1) * self.games % self.slots
            latest = slice(start, start + self.games)
            self.data["cut"][latest] |= ~self.data["done"][latest]
            self.data["done"][latest] = True

    def sample(self, size: int, generator: Generator, progress: float = 0.0) -> Batch:
        """Draw `size` transitions with `generator`, with replacement.

        Only prioritised replay uses `progress`, the share of the stage that is over.
        """
        drawn = torch.randint(len(self), (size,), generator=generator, device=self.device)
        return self.transitions(self.oldest + drawn)

    def prioritize(self, batch: Batch, errors: Tensor) -> None:
        """Uniform replay has no use for the `errors` made on `batch`."""

    def following(self, number: Tensor, moves: int) -> Batch:
        """The single moves from each (batch,) `number` on, in order: (batch * moves,) of them."""
        latest = (self.turns - 2) * self.games + number[:, None] % self.games
        numbers = number[:, None] + self.games * torch.arange(moves, device=self.device)
        batch = self.transitions(numbers.minimum(latest).flatten(), n_steps=1)
        unknown = (numbers >= latest).flatten() & ~batch.ended  # no move after it is complete yet
        return batch._replace(cut=unknown if batch.cut is None else batch.cut | unknown)

    def transitions(self, number: Tensor, n_steps: int | None = None) -> Batch:
        """From the position with each (batch,) `number`, n steps on or to its game's end."""

        def read(name: str, where: Tensor) -> Tensor:
            return self.data[name].index_select(0, where)

        ahead = torch.arange((n_steps or self.n_steps) + 1, device=self.device)
        slots = number[:, None].add(ahead, alpha=self.games) % self.slots  # (batch, n + 1)
        first, after = slots[:, 0], slots[:, -1]
        reward, discount, final = self._returns(slots[:, :-1])
        done = read("done", final)

        parts = range(sum(name.startswith("observation") for name in self.data))
        following = [read(f"observation{part}", after) for part in parts]
        cut, ended = None, done
        if "cut" in self.data:
            cut = read("cut", final)
            ended = done & ~cut
            following = [
                torch.where(cut.view(-1, *[1] * (x.ndim - 1)), read(f"last{part}", final), x)
                for part, x in enumerate(following)
            ]
        notes = self.notes
        return Batch(
            observation=tuple(read(f"observation{part}", first) for part in parts),
            action=read("action", first),
            reward=reward,
            discount=discount * ~ended,
            next_observation=tuple(following),
            ended=ended,
            won=read("won", final),
            notes={name: read(name, first) for name in notes},
            next_notes={name: read(name, after) for name in notes},
            cut=cut,
            number=number,
        )

    def _returns(self, slots: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Along (batch, n) slots, as far as a game goes: its discounted reward, the discount after
        that, and the last slot."""
        rewards = self.data["reward"][slots].to(self.dtype)
        stored = self.data.get("discount")
        each = torch.full_like(rewards, self.gamma) if stored is None else stored[slots]
        if slots.shape[1] == 1:
            return rewards[:, 0], each[:, 0], slots[:, 0]
        done, after = self.data["done"][slots], each.cumprod(dim=1)
        counted = done.cumsum(dim=1) == done  # no end came before this move
        last = counted.sum(dim=1, keepdim=True) - 1
        rewards = rewards * F.pad(after[:, :-1], (1, 0), value=1) * counted
        reward = reduce(torch.add, rewards.unbind(1))  # in order, so that all devices round alike
        return reward, after.gather(1, last)[:, 0], slots.gather(1, last)[:, 0]

    def state_dict(self) -> dict[str, Any]:
        """All that is stored, for a checkpoint."""
        return {"turns": self.turns, "data": self.data}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from the `state` that `state_dict` gave."""
        self.turns = int(state["turns"])
        self.data = {name: tensor.to(self.device) for name, tensor in state["data"].items()}
        needed = {"observation0", *STEP_COLUMNS} - {"cut", "discount"} if self.turns else set()
        if needed - self.data.keys() or any(len(x) != self.slots for x in self.data.values()):
            raise ValueError("the replay is incomplete")


class PrioritizedReplay(ReplayBuffer):
    """Proportional prioritisation (Schaul et al., 2016).

    Position i is drawn with chance P(i) ~ p_i^alpha, where p_i is its last error. Its loss is
    weighted by (N P(i))^-beta over the largest such weight, and beta rises to 1 over the run.

    `alpha` and `beta` are those exponents, and `ring` holds the arguments of a `ReplayBuffer`.
    """

    def __init__(self, alpha: float, beta: float, *ring: Any) -> None:
        super().__init__(*ring)
        self.alpha, self.beta = alpha, beta
        self.priority = torch.zeros(self.slots, device=self.device)
        self.highest = torch.ones((), device=self.device)  # what a new position starts with

    def add(self, *turn: Any, **named: Any) -> None:
        start = self.turns * self.games % self.slots
        self.priority[start : start + self.games] = self.highest
        super().add(*turn, **named)

    def sample(self, size: int, generator: Generator, progress: float = 0.0) -> Batch:
        chances = self.priority.roll(-(self.oldest % self.slots))[: len(self)] ** self.alpha
        drawn = torch.multinomial(chances, size, replacement=True, generator=generator)
        self.awaits_priorities = True
        beta = self.beta + progress * (1 - self.beta)
        weight = (chances[drawn] / chances.min()) ** -beta
        return self.transitions(self.oldest + drawn)._replace(weight=weight)

    def prioritize(self, batch: Batch, errors: Tensor) -> None:
        """Make the (batch,) `errors` the priorities of the positions in `batch`."""
        assert batch.number is not None
        slot, self.awaits_priorities = batch.number % self.slots, False
        # A NaN must reach the check on the loss, which explains it, and not the next draw.
        priority = errors.abs().nan_to_num(1.0, 1.0) + LEAST_PRIORITY
        kept = batch.number >= self.oldest  # the step's own turn may have replaced some
        self.priority[slot] = torch.where(kept, priority, self.priority[slot])
        self.highest = torch.maximum(self.highest, priority.max())

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"priority": self.priority, "highest": self.highest}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.priority.copy_(state["priority"])
        self.highest.copy_(state["highest"])


def replay_for(recipe: NeuralRecipe, device: torch.device) -> ReplayBuffer:
    replay, learning = recipe.replay, recipe.learning
    dtype = head.dtype if (head := recipe.make_head()) else torch.float32
    if dtype == torch.float64 and device.type == "mps":
        raise InputError(
            f"at a learning.gamma of {learning.gamma} these values need 64 bits, which Apple's "
            "GPUs lack: train on the CPU, or raise the discount"
        )
    ring = replay.buffer_size, replay.games, learning.n_steps, learning.gamma, device, dtype
    if replay.prioritized:
        return PrioritizedReplay(replay.priority_alpha, replay.priority_beta, *ring)
    return ReplayBuffer(*ring)


def _is_note(name: str) -> bool:
    own = name.startswith("observation") or (name[:4] == "last" and name[4:].isdigit())
    return not own and name not in STEP_COLUMNS
