"""A preallocated replay buffer for N games that move in step."""

import math
from typing import Any

import torch
from torch import Generator, Tensor

from gridq.protocols import Batch, Observation, Step


class ReplayBuffer:
    """A ring of turns, each a row of N positions.

    A position's successor is the same game's entry in a later row, so no board is stored twice.
    `labels` is the number of hindsight labels kept per position: the actions, or 0.
    """

    def __init__(
        self,
        size: int,
        games: int,
        example: Observation,
        labels: int,
        n_steps: int,
        gamma: float,
        device: torch.device,
    ) -> None:
        self.games, self.n_steps, self.gamma, self.device = games, n_steps, gamma, device
        self.rows = math.ceil(size / games) + n_steps
        self.turns = 0

        def empty(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.zeros(self.rows * games, *shape, dtype=dtype, device=device)

        self.parts = [f"observation{index}" for index in range(len(example))]
        self.data = {
            name: empty(part.dtype, *part.shape[1:])
            for name, part in zip(self.parts, example, strict=True)
        }
        self.data |= {
            "action": empty(torch.long),
            "reward": empty(torch.float),
            "value": empty(torch.float),
            "done": empty(torch.bool),
            "won": empty(torch.bool),
            "good": empty(torch.bool, labels),
        }

    def __len__(self) -> int:
        """Positions that can be drawn: those whose next n turns are known."""
        return max(min(self.turns, self.rows) - self.n_steps, 0) * self.games

    @property
    def bytes(self) -> int:
        return sum(tensor.numel() * tensor.element_size() for tensor in self.data.values())

    def add(self, observation: Observation, action: Tensor, value: Tensor, step: Step) -> None:
        """Copy in one turn. `value` is what the player thought each position was worth."""
        row = dict(zip(self.parts, observation, strict=True))
        row |= {"action": action, "value": value, "reward": step.reward}
        row |= {"done": step.done, "won": step.won}
        if self.data["good"].shape[1]:
            row["good"] = step.good
        start = self.turns % self.rows * self.games
        for name, tensor in row.items():
            self.data[name][start : start + self.games] = tensor
        self.turns += 1

    def sample(self, size: int, generator: Generator) -> Batch:
        """Draw n-step transitions uniformly, with replacement."""
        slots = self.rows * self.games
        oldest = max(self.turns - self.rows, 0) % self.rows * self.games
        drawn = torch.randint(len(self), (size,), generator=generator, device=self.device)
        first = at = (oldest + drawn) % slots

        def read(name: str, where: Tensor) -> Tensor:
            return self.data[name].index_select(0, where)

        reward, ended, won = read("reward", at), read("done", at), read("won", at)
        for later in range(1, self.n_steps):
            at = (at + self.games) % slots
            reward = reward + self.gamma**later * read("reward", at) * ~ended
            won = won | (read("won", at) & ~ended)
            ended = ended | read("done", at)
        after = (at + self.games) % slots
        return Batch(
            observation=tuple(read(name, first) for name in self.parts),
            action=read("action", first),
            reward=reward,
            discount=self.gamma**self.n_steps * ~ended,
            next_observation=tuple(read(name, after) for name in self.parts),
            next_value=torch.where(ended, won.float(), read("value", after)),
            good=read("good", first),
        )

    def state_dict(self) -> dict[str, Any]:
        return {"turns": self.turns, "data": self.data}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.turns = state["turns"]
        for name, tensor in self.data.items():
            tensor.copy_(state["data"][name])
