"""N copies of an environment as training games.

Gymnasium's vector environments reset with no seed, and so could play a test episode.
"""

import torch
from torch import Generator, Tensor

from gridq.envs.flat import FlatEnv, reset_seed, stacked
from gridq.protocols import Batch, Observation, Step


class EnvGames:
    totals: tuple[str, ...] = ("score",)

    def __init__(self, envs: list[FlatEnv], generator: Generator) -> None:
        self.envs, self.actions, self.device = envs, envs[0].actions, generator.device
        self.state: dict[str, Tensor] = {}  # an environment's cannot be saved
        self.has_wins = False
        self.seed, self.begun = generator.initial_seed(), 0
        for env in envs:
            self.begin(env)

    def begin(self, env: FlatEnv) -> None:
        env.reset(reset_seed("training", self.seed, self.begun))
        self.begun += 1

    def observe(self) -> Observation:
        return tuple(torch.as_tensor(part, device=self.device) for part in stacked(self.envs))

    def legal(self, observation: Observation) -> Tensor:
        return observation[1]

    def step(self, action: Tensor) -> Step:
        rows = [
            (env.step(move), env.score, env.done, env.cut, env.done and bool(env.won))
            for env, move in zip(self.envs, action.tolist(), strict=True)
        ]
        columns = torch.tensor(rows, dtype=torch.float32, device=self.device).T
        (reward, score), (done, cut, won), last = columns[:2], columns[2:].bool(), self.observe()
        for env in self.envs:
            if env.done:
                self.has_wins |= env.won is not None
                self.begin(env)
        one_each = torch.ones_like(action)
        return Step(reward, done, won, one_each, {"score": score}, cut=cut, last=last)

    def vary(self, batch: Batch, turn: int) -> Batch:
        return batch
