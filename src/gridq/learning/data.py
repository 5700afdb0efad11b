"""The one DataModule: it plays training games into replay and serves batches from it."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from lightning import LightningDataModule
from torch import Tensor

from gridq.learning.metrics import GameMeans
from gridq.learning.replay import ReplayBuffer
from gridq.protocols import Batch, Observation
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe

# Observation and allowed moves -> actions, sure moves (or None), and each position's worth.
Policy = Callable[[Observation, Tensor], tuple[Tensor, Tensor | None, Tensor]]


def make_buffer(recipe: NeuralRecipe, device: torch.device) -> ReplayBuffer:
    example, actions = recipe.example()
    learning, replay = recipe.learning, recipe.replay
    labels = actions if learning.target == "hindsight" else 0
    return ReplayBuffer(
        replay.buffer_size, replay.games, example, labels, learning.n_steps, learning.gamma, device
    )


class ReplayData(LightningDataModule):
    """One process's games, replay and random numbers, all on its device."""

    def __init__(self, recipe: NeuralRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.batches = 0

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        self.build(self.trainer.strategy.root_device, self.trainer.global_rank)

    def build(self, device: torch.device, rank: int) -> None:
        self.rank = rank
        self.generator = torch.Generator(device)
        self.generator.manual_seed(derive_seed("games", self.recipe.seed, rank))
        self.games = self.recipe.make_games(self.generator)
        self.buffer = make_buffer(self.recipe, device)
        self.finished = GameMeans(["win_rate", *self.games.totals]).to(device)
        self.moves = torch.zeros((), dtype=torch.long, device=device)

    def allowed(self, observation: Observation) -> Tensor:
        """The moves that the agent may consider: (batch, actions)."""
        if self.recipe.learning.mask_actions:
            return self.games.legal(observation)
        shape = (len(observation[0]), self.games.actions)
        return torch.ones(shape, dtype=torch.bool, device=self.generator.device)

    def noise(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.generator.device)

    def random_moves(self, allowed: Tensor) -> Tensor:
        return (self.noise(*allowed.shape) + allowed).argmax(dim=1)

    def warm_up(self, _: Observation, allowed: Tensor) -> tuple[Tensor, None, Tensor]:
        """The policy before learning starts: random moves, and a guess at each worth."""
        action, worth = self.random_moves(allowed), self.noise(len(allowed))
        return action, None, worth * (self.recipe.learning.target == "hindsight")

    @torch.no_grad()
    def play_turn(self, policy: Policy) -> None:
        """Make one move in every game and store it."""
        observation = self.games.observe()
        action, sure, value = policy(observation, self.allowed(observation))
        step = self.games.step(action, sure)
        self.buffer.add(observation, action, value, step)
        self.finished.update(step.done, {"win_rate": step.won, **step.totals})
        self.moves += step.moves.sum()

    def next_batch(self) -> Batch:
        # Seeding each step by its number means that no generator state needs saving, and that
        # a run can go on with another kind of device. Networks draw from the global generators.
        seed = derive_seed("step", self.recipe.seed, self.rank, self.batches)
        self.generator.manual_seed(seed)
        torch.default_generator.manual_seed(seed + 1)
        if self.generator.device.type == "cuda":
            torch.cuda.manual_seed(seed + 1)

        while len(self.buffer) < max(self.recipe.replay.learning_starts, 1):
            self.play_turn(self.warm_up)
        batch = self.buffer.sample(self.recipe.learning.batch_size, self.generator)
        self.batches += 1
        return self.games.vary(batch, self.batches)

    def train_dataloader(self) -> "EndlessBatches":
        return EndlessBatches(self.next_batch)

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, index: int) -> Batch:
        return batch  # it was drawn there

    def state_dict(self) -> dict[str, Any]:
        return {
            "batches": self.batches,
            "moves": self.moves,
            "games": self.games.state,
            "buffer": self.buffer.state_dict(),
            "finished": dict(self.finished.metric_state),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        device = self.generator.device
        self.batches = state["batches"]
        self.moves = state["moves"].to(device)
        self.games.state = {name: tensor.to(device) for name, tensor in state["games"].items()}
        self.buffer.load_state_dict(state["buffer"])
        for name, tensor in state["finished"].items():
            setattr(self.finished, name, tensor.to(device))


class EndlessBatches:
    """Ready batches. It has a length because Lightning reads ahead in an iterable without one,
    and a batch drawn early would make a resumed run differ from an unbroken one."""

    def __init__(self, next_batch: Callable[[], Batch]) -> None:
        self.next_batch = next_batch

    def __len__(self) -> int:
        return sys.maxsize

    def __iter__(self) -> Iterator[Batch]:
        while True:
            yield self.next_batch()
