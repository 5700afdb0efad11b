"""PPO (Schulman et al., 2017): improve a policy in small steps, from its latest games.

gridq train examples/ppo.yaml --algorithm examples/ppo.py:PPO --network examples/ppo.py:ActorCritic
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.learning.algorithm import Choice
from gridq.learning.on_policy import OnPolicy


class Policy(NamedTuple):
    q: Tensor  # (batch, actions) logits; every command plays the legal move with the highest
    value: Tensor  # (batch,)


class ActorCritic(nn.Module):
    def __init__(self, width=32, depth=4):
        super().__init__()
        self.stem = nn.Conv2d(10, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(depth))
        self.actor, self.critic = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, boards, mines):
        x = self.stem(F.one_hot(boards.long() + 1, 10).permute(0, 3, 1, 2).float())
        for layer in self.layers:
            x = x + layer(F.relu(x))
        cells = x.flatten(2).mT  # (batch, cells, width)
        return Policy(self.actor(cells)[:, :, 0], self.critic(F.relu(cells).mean(dim=1))[:, 0])


class PPO(OnPolicy):
    network_outputs = ("value",)

    def __init__(self, recipe, network, turns=8, epochs=1, clip=0.2, gae_lambda=0.5, entropy=0.02):
        super().__init__(recipe, network, turns, epochs)
        self.clip, self.gae_lambda, self.entropy = clip, gae_lambda, entropy

    def policy(self, observation):
        """The log of each move's chance, (batch, actions), and the value, (batch,)."""
        logits, value = self.network(*observation)
        logits = logits.float().masked_fill(~self.data.allowed(observation), -1e9)
        return logits.log_softmax(dim=1), value.float()

    def explore(self, observation, allowed):
        log_chances, value = self.policy(observation)
        action = torch.multinomial(log_chances.exp(), 1, generator=self.data.generator)
        notes = {"log_chance": log_chances.gather(1, action)[:, 0], "value": value}
        return Choice(action[:, 0], notes)

    def rollout_targets(self, rollout):
        """(turns, games) returns, by generalised advantage estimation (Schulman et al., 2016)."""
        advantage, returns = 0, []
        for turn in reversed(rollout):
            _, next_value = self.policy(turn.next_observation)
            error = turn.reward + turn.discount * next_value - turn.notes["value"]
            # The discount is 0 where a game ended. After a cut, the row is another game's.
            advantage = error + self.gae_lambda * turn.discount * ~turn.cut * advantage
            returns.append(turn.notes["value"] + advantage)
        return torch.stack(returns[::-1])

    def loss(self, batch, target):
        log_chances, value = self.policy(batch.observation)
        advantage = target - batch.notes["value"]
        advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)

        made = log_chances.gather(1, batch.action[:, None])[:, 0]
        ratio = (made - batch.notes["log_chance"]).exp()
        gain = torch.min(ratio * advantage, ratio.clamp(1 - self.clip, 1 + self.clip) * advantage)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)

        self.record(entropy=entropy, clipped=(ratio - 1).abs() > self.clip)
        return -gain + 0.5 * (value - target) ** 2 - self.entropy * entropy
