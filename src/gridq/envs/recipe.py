"""The method `textbook` for a Gymnasium environment: `DQN` with none of its parts replaced."""

from operator import itemgetter
from typing import Any, ClassVar, Literal, Self

import torch
from pydantic import Field, field_validator
from torch import Generator, nn

from gridq.envs.batched import EnvGames
from gridq.envs.flat import MOST_MOVES, FlatEnv, reset_seed
from gridq.envs.network import GymAgent, Perceptron
from gridq.envs.task import GymTask
from gridq.errors import InputError
from gridq.protocols import Agent, Games, Observation
from gridq.settings import Exploration, Learning, Network, NeuralRecipe, Replay, Section, fixed


class GymGame(Section):
    """The environment. Its sizes are kept, so that a trained agent loads without it."""

    env: str | None = Field(default=None, description="a registered id; --env takes your own too")
    max_moves: int | None = Field(
        default=None, ge=1, description=f"of an episode; default: its own limit, or {MOST_MOVES:,}"
    )
    inputs: int = fixed(0)
    actions: int = fixed(0)

    @field_validator("env")
    @classmethod
    def _plain(cls, env: str | None) -> str | None:
        """Settings come from files, and no file may have code imported."""
        if env and ":" in env:
            raise ValueError("game.env is a registered id: give a module or a class with --env")
        return env


class GymNetwork(Network):
    name: Literal["perceptron", "custom"] = fixed("perceptron")
    width: int = Field(default=128, ge=1, le=8192, description="units in each hidden layer")


class GymLearning(Learning):
    # Cross-entropy needs bounds on the returns, which an environment does not state.
    loss: Literal["mse", "huber"] = Field(default="huber", description="of the TD error")
    mask_actions: bool = fixed(True)


class GymReplay(Replay):
    augment: bool = fixed(False)


class GymExploration(Exploration):
    # Independent random pushes cancel out, so they seldom swing a pendulum up or a car out.
    hold: float = Field(default=1.0, ge=1, description="moves that a random choice lasts")


class GymRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "gym"

    game: GymGame = GymGame()
    network: GymNetwork = GymNetwork()
    learning: GymLearning = GymLearning()
    replay: GymReplay = GymReplay()
    exploration: GymExploration = GymExploration()

    def measured(self) -> Self:
        if self.game.env is None:
            return self
        env = FlatEnv(self.game.env, self.game.max_moves)
        try:
            with env.env:
                env.reset(reset_seed("training", 0, 0))
                env.step(int(env.mask.argmax()))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{env.name} fails in reset or its first step: {error!r}. As in Gymnasium 1.0, "
                "reset gives 2 values and step 5, and the info of both has any action_mask"
            ) from error
        sizes = {"inputs": env.inputs, "actions": env.actions}
        return self.model_copy(update={"game": self.game.model_copy(update=sizes)})

    def boards(self) -> str:
        limit = f" (at most {self.game.max_moves:,} moves)" if self.game.max_moves else ""
        return self._env() + limit

    training_boards = boards

    def task_options(self) -> dict[str, Any]:
        return self.game.model_dump(include={"env", "max_moves"}, exclude_none=True)

    def task(self, split: str) -> Any:
        return GymTask(self._env(), self.game.max_moves, split)

    def built_in_network(self) -> nn.Module:
        (observations, _), actions = self.example()
        return Perceptron(observations.shape[1], self.network.width, actions)

    def example(self) -> tuple[Observation, int]:
        self._env()
        mask = torch.ones(2, self.game.actions, dtype=torch.bool, device="cpu")
        return (torch.zeros(2, self.game.inputs, device="cpu"), mask), self.game.actions

    def make_games(self, generator: Generator) -> Games:
        envs = [FlatEnv(self._env(), self.game.max_moves) for _ in range(self.replay.games)]
        return EnvGames(envs, generator)

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> Agent:
        return GymAgent(self, network, legal=itemgetter(1))

    def _env(self) -> str:
        if self.game.env is None:
            raise InputError("name the environment: --env ID or --env FILE.py:CLASS")
        return self.game.env
