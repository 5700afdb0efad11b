"""The settings that all methods share. A method adds its own, and fixes those that it decides."""

from __future__ import annotations

from abc import abstractmethod
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gridq._support.budget import Budget
from gridq._support.user_code import user_class
from gridq.errors import InputError
from gridq.protocols import Agent, Games, Observation, PlainTraining, Task
from gridq.scales import Chance, Scale

if TYPE_CHECKING:
    from torch import Generator, Tensor, nn


class Section(BaseModel):
    """A group of settings. They cannot be changed, and an unknown one is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        """Add each setting's description to the docstring, so that `help()` shows it."""
        fields = cls.model_fields.items()
        lines = [f"{name}: {x.description or 'a section of settings'}" for name, x in fields]
        cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or "Settings."), "", *lines])


def fixed(value: Any) -> Any:
    """For a setting that a method decides. Code may read it, but a user cannot change it."""
    return Field(default=value, frozen=True)


class Trainer(Section):
    """Passed to Lightning's Trainer."""

    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = Field(
        default="auto", description="auto is CUDA if there is one, else the CPU"
    )
    devices: int = Field(default=1, ge=1, le=64, description="GPUs or CPU processes per machine")
    num_nodes: int = Field(default=1, ge=1, le=1024, description="machines")
    strategy: Literal["auto", "ddp", "ddp_find_unused_parameters_true"] = Field(
        default="auto", description="auto is DDP when there are several processes"
    )
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = Field(
        default="32-true", description="mixed precision"
    )
    detect_anomaly: bool = Field(default=False, description="find the source of a NaN (slow)")
    compile: bool = Field(
        default=False, exclude=True, description="torch.compile the network, for a GPU"
    )


class Validation(Section):
    """How a run is judged while it trains, and which weights are kept."""

    times: int = Field(default=10, ge=1, le=1000, description="validations, evenly spaced")
    games: int = Field(default=1000, ge=1, le=1_000_000, description="boards in each")
    keep: Literal["best", "score", "last"] = Field(
        default="best", description="best.ckpt has the best win rate or score, or is the latest"
    )


def needing(*rules: tuple[Any, ...]) -> dict[str, str]:
    """For `unused`. A rule is whether a need is met, the need in words, and who has it."""
    return {key: need for met, need, *keys in rules if not met for key in keys}


class Recipe(Section):
    """Everything that decides a training run."""

    game_name: ClassVar[str]
    step_is_game: ClassVar[bool] = False

    kind: str = Field(description="the game, or minesweeper-table", frozen=True)
    method: str = Field(default="textbook", description="how it learns; each has its own settings")
    seed: int = Field(default=0, ge=0, lt=2**63, description="seeds everything in the run")
    steps: int = Field(default=10_000, ge=1, le=10**12, description="updates, or the table's games")
    minutes: float | None = Field(default=None, gt=0, description="a time budget in place of steps")
    episodes: int | None = Field(
        default=None, ge=1, le=10**12, description="a budget in finished games in place of steps"
    )
    stages: list[dict[str, Any]] = Field(
        default=[], description="parts of the run; each changes the settings of the one before"
    )
    threads: int = Field(default=1, ge=1, le=1024, description="CPU threads per process")
    log_every: int = Field(default=100, ge=1, description="steps between TensorBoard points")
    validation: Validation = Validation()
    trainer: Trainer = Trainer()

    @property
    def budget(self) -> Budget:
        """How long the run trains: `minutes` or `episodes` if one is set, or else `steps`."""
        if self.minutes:
            return Budget(seconds=60 * self.minutes)
        return Budget(episodes=self.episodes) if self.episodes else Budget(steps=self.steps)

    def unused(self) -> dict[str, str]:
        """Settings that make no difference beside the others, each with what it would need.

        A user who changes one is refused. A name that ends in a dot stands for a whole section.
        """
        return needing(
            (not (self.minutes or self.episodes), "no minutes or episodes", "steps"),
            (not self.minutes, "no minutes", "episodes"),
        )

    def measured(self) -> Self:
        """For a new run: with any fixed settings that only a look at its game can give."""
        return self

    @property
    def has_custom_network(self) -> bool:
        """Whether the network is a user's own class."""
        return False

    def custom_network(self, network: str | type | None) -> type | None:
        """The user's class, if the recipe needs one. It comes from the caller, never from a
        file's contents: `network` is the class itself or `FILE.py:CLASS`."""
        if not self.has_custom_network:
            return None
        if network is None:
            raise InputError("this agent has your own network: add --network FILE.py:CLASS")
        from torch import nn

        return user_class(network, "network", nn.Module)

    def task(self, split: str) -> Task:
        """The "validation" or "test" boards, as `split` says, on which a run is judged."""
        raise NotImplementedError

    def validation_task(self, state: dict[str, Tensor] | None = None) -> Task:
        """The boards that are played during training. The games' `state` may hold them."""
        return self.task("validation")

    def boards(self) -> str:
        """The validation boards, in words."""
        return " ".join(map(str, self.task_options().values())) or "its own boards"

    def training_boards(self) -> str:
        """The boards of the training games, in words."""
        game = self.model_dump().get("game", {})
        return ", ".join(f"{name} {value}" for name, value in game.items()) or self.boards()

    def task_options(self) -> dict[str, Any]:
        """The options with which `gridq evaluate` plays that kind of board."""
        return {}

    @abstractmethod
    def load_agent(self, weights: dict[str, Any], seed: int, custom: type | None) -> Agent:
        """The agent with these `weights` and any `custom` network. `seed` breaks its ties."""


class PlainRecipe(Recipe):
    """A recipe whose algorithm needs no Lightning: it is called once per step."""

    def unused(self) -> dict[str, str]:
        others = (f"trainer.{name}" for name in Trainer.model_fields)
        on_cpu = self.trainer.accelerator == "cpu"
        keys = [key for key in others if not (on_cpu and key == "trainer.accelerator")]
        return super().unused() | needing((False, "a network", "threads", *keys))

    def on_own_boards(self) -> Recipe | None:
        """Its like with the training boards for validation, if they are of another kind."""
        return None

    @abstractmethod
    def make_training(
        self, weights: dict[str, Any] | None, state: dict[str, Any] | None
    ) -> PlainTraining:
        """Training from nothing, from `weights`, or from those and a resumed `state`."""


Loss = Literal["mse", "huber", "cross_entropy"]


class Network(Section):
    """Which network is trained."""

    name: str = Field(description="a built-in network; --network makes it custom")
    options: dict[str, bool | int | float | str] = Field(
        default={}, description="keyword arguments for your own network"
    )


class Learning(Section):
    """What the network learns, and how its weights are updated."""

    algorithm: str | None = fixed(None)  # the name of a user's class, which --algorithm gives
    options: dict[str, bool | int | float | str] = Field(
        default={}, description="keyword arguments for your own algorithm"
    )
    loss: Loss = Field(
        default="cross_entropy", description="cross_entropy treats outputs as logits"
    )
    optimizer: Literal["adamw", "muon"] = Field(
        default="adamw", description="muon orthogonalises the updates of weight matrices"
    )
    learning_rate: float = Field(default=3e-3, gt=0, le=1e6, description="the highest rate")
    schedule: Literal["constant", "linear"] = Field(
        default="linear", description="linear warms up, then falls to 0"
    )
    adam_epsilon: float = Field(default=1e-8, gt=0, le=1, description="Adam's divisor guard")
    adam_beta2: float = Field(default=0.98, ge=0, lt=1, description="Adam's memory of scales")
    weight_decay: float = Field(default=0.01, ge=0, le=1, description="0 makes it plain Adam")
    max_grad_norm: float = Field(default=1.0, ge=0, description="0 turns clipping off")
    batch_size: int = Field(default=32, ge=1, le=65_536, description="per process")
    gamma: float = Field(default=1.0, ge=0, le=1, description="discount")
    n_steps: int = Field(default=1, ge=1, le=500, description="rewards summed before bootstrapping")
    target_update_interval: int = Field(
        default=0, ge=0, description="updates between target copies; 0 is no target network"
    )
    tau: float = Field(
        default=1.0, gt=0, le=1, description="share of the way that each copy moves the target"
    )
    average: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="play with averaged weights, which move this share each update; 0 is off",
    )
    stored_values: bool = Field(
        default=False, description="with no target network, reuse the values noted in play"
    )
    double_dqn: bool = Field(default=False, description="the online network picks the next move")
    backup: Literal["max", "softmax"] = Field(
        default="max", description="softmax values the next position as the noisy explorer plays it"
    )
    mask_actions: bool = Field(default=True, description="consider legal moves only")


class Replay(Section):
    """The training games, and the store of their moves that batches are drawn from."""

    games: int = Field(default=16, ge=1, le=65_536, description="played at once, per process")
    turns_per_update: int = Field(default=1, ge=1, le=1000, description="moves in each game")
    buffer_size: int = Field(
        default=10_000, ge=1, le=10**13, description="positions kept, per process"
    )
    learning_starts: int = Field(default=200, ge=0, description="random moves before learning")
    augment: bool = Field(default=True, description="flip and rotate the replayed positions")
    prioritized: bool = Field(default=False, description="replay large errors more often")
    priority_alpha: float = Field(default=0.6, ge=0, le=1, description="0 is uniform replay")
    priority_beta: float = Field(
        default=0.4, ge=0, le=1, description="share of that bias undone at first; it rises to 1"
    )


class Exploration(Section):
    """How the moves of the training games differ from the best ones."""

    random_start: float = Field(default=0.0, ge=0, le=1, description="chance of a random move")
    random_end: float = Field(default=0.0, ge=0, le=1, description="the same, in the end")
    fraction: float = Field(default=0.5, gt=0, le=1, description="share of the run in between")
    temperature: float = Field(default=0.0, ge=0, description="noise among near-equal moves")
    hold: float = fixed(1.0)  # the moves for which a game keeps its random draws


class NeuralRecipe(Recipe):
    """A recipe for a Q-network. A game's subclass supplies the parts."""

    lowest_value: ClassVar[float]  # with cross-entropy, Q is this plus the output's sigmoid
    supervised: ClassVar[type | None] = None  # the algorithm of a method that uses no rewards

    network: Network
    learning: Learning = Learning()
    replay: Replay = Replay()
    exploration: Exploration = Exploration()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        replay = self.replay
        if replay.buffer_size < max(replay.games, replay.learning_starts):
            raise ValueError("replay.buffer_size is less than replay.games or learning_starts")
        if replay.prioritized and replay.buffer_size > 2**23:  # torch.multinomial has a limit
            raise ValueError(f"replay.prioritized needs a replay.buffer_size up to {2**23:,}")
        return self

    def unused(self) -> dict[str, str]:
        learning, exploration = self.learning, self.exploration
        theirs, copied = bool(learning.algorithm), learning.target_update_interval > 0
        sizes = type(self.network).model_fields.keys() - Network.model_fields.keys()
        return super().unused() | needing(
            (theirs, "your own algorithm, given with --algorithm", "learning.options."),
            (self.has_custom_network, "your own network, given with --network", "network.options."),
            (not self.has_custom_network, "a built-in network", *(f"network.{x}" for x in sizes)),
            # A user's algorithm may read these in any way.
            (theirs or copied, "a target network", "learning.tau", "learning.double_dqn"),
            (theirs or not copied, "no target network", "learning.stored_values"),
            (theirs or exploration.temperature, "an exploration.temperature", "learning.backup"),
            (
                exploration.random_start != exploration.random_end,
                "an exploration.random_start that differs from random_end",
                "exploration.fraction",
            ),
            (
                self.replay.prioritized,
                "replay.prioritized",
                "replay.priority_alpha",
                "replay.priority_beta",
            ),
        )

    @property
    def has_custom_network(self) -> bool:
        return self.network.name == "custom"

    @property
    def scale(self) -> Scale:
        """What the network's outputs stand for."""
        if self.learning.loss == "cross_entropy":
            return Chance(self.lowest_value, self.lowest_value + 1)
        return Scale()

    def to_values(self, output: Tensor) -> Tensor:
        """Q in reward units from the network's `output`, in the same shape."""
        return self.scale.to_values(output)

    def from_values(self, q: Tensor) -> Tensor:
        """The inverse of `to_values`: the output that stands for `q`, or the nearest finite one."""
        return self.scale.from_values(q)

    # The parts of its `DQN`. None stands for the textbook's.

    def make_head(self) -> Any:
        return None

    def make_explorer(self, head: Any) -> Any:
        return None

    def make_lessons(self) -> Any:
        return None

    def load_agent(self, weights: dict[str, Any], seed: int, custom: type | None) -> Agent:
        return self.make_agent(self.make_network(custom, weights).eval(), seed)

    def make_network(
        self, custom: type | None = None, weights: dict[str, Any] | None = None
    ) -> nn.Module:
        """The built-in network or the `custom` class, new or with these `weights`."""
        try:
            network = self.own_network(custom) if custom else self.built_in_network()
        except TypeError as error:
            raise InputError(f"cannot build the network from network.options: {error}") from error
        try:
            if weights is not None:
                network.load_state_dict(weights)
        except (RuntimeError, AttributeError) as error:
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"the checkpoint does not fit this network: {cause}") from error
        return network

    def own_network(self, custom: type) -> nn.Module:
        return custom(**self.network.options)

    @abstractmethod
    def built_in_network(self) -> nn.Module:
        """A new network, as the `network` settings describe it."""

    @abstractmethod
    def example(self) -> tuple[Observation, int]:
        """Two untouched boards on the CPU, and the number of actions."""

    @abstractmethod
    def make_games(self, generator: Generator) -> Games:
        """`replay.games` training games, which draw from `generator` and live on its device."""

    def resume_games(self, generator: Generator, state: dict[str, Tensor]) -> Games:
        """The games that had this `state`, drawing from `generator`."""
        games = self.make_games(generator)
        for name, tensor in games.state.items():
            if state[name].shape != tensor.shape:
                raise ValueError(f"the games' {name} has the wrong shape")
        games.state = state
        return games

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> Agent:
        """A player of `network`, which breaks ties from `seed`.

        A `quick` one thinks only as long as in training, for validation. The default agent plays
        the move with the highest Q among those that the games call legal.
        """
        import torch

        from gridq._support.greedy import GreedyAgent

        return GreedyAgent(self, network, self.make_games(torch.Generator()).legal)
