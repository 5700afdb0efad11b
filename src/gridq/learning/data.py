"""The one DataModule: training games, their replay, and the numbers of the boards to judge on.

An algorithm plays the `games` and has each turn stored. The train loader then draws a batch from
the replay for each step. The validation loader gives only the numbers of boards to play.
"""

from collections.abc import Iterator
from math import ceil
from typing import Any

import torch
from lightning import LightningDataModule
from torch import Tensor
from torchmetrics import Metric

from gridq._support.devices import distrust_counted_cards
from gridq.config.stages import stages_of
from gridq.errors import InputError
from gridq.evaluation.validation import board_groups
from gridq.learning.replay import replay_for
from gridq.protocols import Batch, Games, Observation, Step, Task
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe


class ReplayData(LightningDataModule):
    """One process's games, replay and random numbers, all on its device.

    recipe: the run's settings.
    epoch: the updates in an epoch. By default there are `validation.times` epochs in the
        Trainer's `max_steps`, or else in the config's `steps`.

    An algorithm calls `games`, `allowed`, `noise` and `store`, and may draw random numbers from
    the torch `generator`. Its replay is `buffer`.
    """

    def __init__(self, recipe: NeuralRecipe, epoch: int | None = None) -> None:
        super().__init__()
        self.recipe, self.epoch = recipe, epoch
        self.place: tuple[torch.device, int] | None = None  # the device and the process's rank
        self.progress = 0.0  # the share of the stage that is over, which a callback sets
        self.moves_ahead = 0  # how many of its game's next moves come with each sample
        self.replays = True  # false for an on-policy learner, which keeps its own rollouts
        self.moves: Any = 0
        self.episodes: Any = 0  # a checkpoint that has no such count makes it negative
        self.begin_stage(0)

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        place = self.trainer.strategy.root_device, self.trainer.global_rank
        if stage == "fit" and place[0].type == "cpu":
            distrust_counted_cards()  # a busy GPU must not stop a run on the CPU
        if stage == "fit" and place != self.place:  # a second `fit` goes on with the same replay
            self.build(*place)

    def __getstate__(self) -> dict[str, Any]:
        """Lightning's averaging copies the module, and so this, which must leave the Trainer."""
        return vars(self) | {"trainer": None}

    def build(self, device: torch.device, rank: int) -> None:
        """Start afresh on `device`, as process number `rank`. A Trainer does so in `setup`."""
        self.place, self.rank, self.batches = (device, rank), rank, 0
        self.generator = torch.Generator(device)
        self.moves, self.episodes = (torch.tensor(0, device=device) for _ in range(2))
        self.begin_stage(self.stage)

    def begin_stage(self, number: int) -> None:
        """Each stage has its own `settings`, games and replay."""
        stages = stages_of(self.recipe)
        self.stage, self.settings = number, stages[min(number, len(stages) - 1)]
        self.memory: dict[str, Tensor] = {}  # for a method's own tensors, such as its won boards
        self._games: Games | None = None
        if self.place:
            self.buffer = replay_for(self.settings, self.place[0])

    # Playing

    @property
    def games(self) -> Games:
        """Made at first use, since their starting boards may take long and a resume has them."""
        return self._games or self.start_games()

    def start_games(self, state: dict[str, Tensor] | None = None) -> Games:
        """New games, or those that had this `state`."""
        recipe, later = self.settings, [self.stage] if self.stage else []
        if state == {}:  # they could not be saved, and the new ones must not repeat the first
            later = [self.stage, self.batches]
        generator = self.generator.manual_seed(derive_seed("games", recipe.seed, self.rank, *later))
        games = recipe.resume_games(generator, state) if state else recipe.make_games(generator)
        self._games = games
        self.finished = GameMeans(["win_rate", *games.totals]).to(generator.device)
        return games

    def allowed(self, observation: Observation) -> Tensor:
        """The moves that the agent may consider in `observation`: (batch, actions)."""
        if self.settings.learning.mask_actions:
            return self.games.legal(observation)
        shape = (len(observation[0]), self.games.actions)
        return torch.ones(shape, dtype=torch.bool, device=self.generator.device)

    def noise(self, *shape: int) -> Tensor:
        """Uniform numbers from 0 to 1 in this `shape`, the same whenever this step is run."""
        return torch.rand(shape, generator=self.generator, device=self.generator.device)

    def held_noise(self, name: str, *shape: int) -> Tensor:
        """As `noise`, but each game's row lasts for `exploration.hold` calls on average."""
        fresh, hold = self.noise(*shape), self.settings.exploration.hold
        if hold == 1:
            return fresh
        key = f"{name} {shape}"  # an algorithm may also ask for a replayed batch
        renewed = self.noise(len(fresh), *[1] * (fresh.ndim - 1)) < 1 / hold
        self.memory[key] = torch.where(renewed, fresh, self.memory.get(key, fresh))
        return self.memory[key]

    def random_moves(self, allowed: Tensor) -> Tensor:
        """Any one of the `allowed` moves in each game: (N, actions) -> (N,)."""
        return (self.held_noise("random_move", *allowed.shape) + allowed).argmax(dim=1)

    def store(
        self, observation: Observation, action: Tensor, step: Step, notes: dict[str, Tensor]
    ) -> None:
        """Keep and count a turn: the `action` in `observation`, its `step` and its `notes`."""
        if self.buffer.turns and notes.keys() != set(self.buffer.notes):
            if not self.turns_missing:
                raise InputError(
                    f"the algorithm must take the same notes at every move, and it went from "
                    f"{sorted(self.buffer.notes)} to {sorted(notes)}"
                )
            self.buffer.turns, self.buffer.data = 0, {}  # the warm-up's turns lack these
        self.buffer.add(observation, action, step, notes)
        self.count(step)

    def count(self, step: Step) -> None:
        """Add the moves of `step`, and the games that it finished, to the statistics."""
        self.finished.update(step.done, {"win_rate": step.won, **step.totals})
        self.moves += step.moves.sum()
        self.episodes += step.done.sum()

    @property
    def turns_missing(self) -> int:
        """How many more must be stored before a batch can be drawn."""
        replay = self.settings.replay
        needed = ceil(max(replay.learning_starts, 1) / replay.games) + self.buffer.n_steps
        return max(needed - self.buffer.turns, 0) if self.replays else 0

    def seed(self, purpose: str) -> None:
        """Start the random numbers of the coming step, or of the warm-up before it.

        Seeding each step by its number means that no generator state needs saving, and that a run
        can go on with another kind of device.
        """
        self.games  # noqa: B018  they are made from a seed of their own
        own, shared = (
            derive_seed(purpose, self.recipe.seed, rank, self.batches) for rank in (self.rank, 0)
        )
        self.generator.manual_seed(own)
        # Networks draw from the global generators. The CPU's is the same in all processes, so that
        # a network of random depth is equally deep in all, and none waits for a slower one.
        torch.default_generator.manual_seed(shared + 1)
        if self.generator.device.type == "cuda":
            torch.cuda.manual_seed(own + 1)

    # Drawing batches

    def next_batch(self) -> Batch:
        """Begin a step. With no replay to draw from, its batch is only the step's number."""
        self.seed("step")
        self.batches += 1
        if not self.replays:
            return torch.tensor(self.batches, device="cpu")  # type: ignore[return-value]
        size, following = self.settings.learning.batch_size, None
        batch = self.buffer.sample(size, self.generator, self.progress)
        if self.moves_ahead:
            assert batch.number is not None
            moves = self._varied(self.buffer.following(batch.number, self.moves_ahead))
            following = moves.map(lambda part: part.unflatten(0, (size, self.moves_ahead)))
        return self._varied(batch)._replace(following=following)

    def _varied(self, batch: Batch) -> Batch:
        """Flipped or rotated, if the game allows."""
        return self.games.vary(batch, self.batches) if self.settings.replay.augment else batch

    def train_dataloader(self) -> "Epoch":
        """One epoch of batches, each drawn when it is asked for."""
        trainer = self.trainer
        if self.epoch or trainer is None:
            return Epoch(self, self.epoch or self.recipe.steps)
        # With `max_epochs` too, as under `fast_dev_run`, shorter epochs would end the run early.
        by_steps = trainer.max_steps > 0 and trainer.max_epochs in (None, -1)
        steps = trainer.max_steps if by_steps else self.recipe.steps
        length = ceil(steps / self.recipe.validation.times) * trainer.accumulate_grad_batches
        interval = getattr(trainer, "val_check_interval", None)  # it has none if that is a time
        if isinstance(interval, int):  # Lightning counts per epoch
            length = ceil(length / interval) * interval
        return Epoch(self, length)

    def validation_task(self) -> Task:
        return self.recipe.validation_task(self.games.state if self.place else None)

    def val_dataloader(self) -> "BoardGroups":
        """This process's board numbers, in the groups that are played at once."""
        assert self.trainer is not None
        trainer, games = self.trainer, self.recipe.validation.games
        on_cpu = trainer.strategy.root_device.type == "cpu"
        return BoardGroups(board_groups(games, trainer.global_rank, trainer.world_size, on_cpu))

    test_dataloader = val_dataloader  # the same numbers, which name other boards in a test

    def transfer_batch_to_device(self, batch: Any, device: torch.device, index: int) -> Any:
        return batch  # it was drawn there

    # Saving

    def state_dict(self) -> dict[str, Any]:
        """The games, the replay and the counts, for a checkpoint."""
        if self.place is None:  # nothing has trained
            return {}
        return {
            "batches": self.batches,
            "moves": self.moves,
            "episodes": self.episodes,
            "games": self.games.state,
            "buffer": self.buffer.state_dict(),
            "memory": self.memory,
            "finished": dict(self.finished.metric_state),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from the `state` that `state_dict` gave."""
        device = self.generator.device
        self.batches = int(state["batches"])
        self.moves, self.episodes = (state[name].to(device) for name in ("moves", "episodes"))
        self.memory = {name: tensor.to(device) for name, tensor in state["memory"].items()}
        self.start_games({name: tensor.to(device) for name, tensor in state["games"].items()})
        self.buffer.load_state_dict(state["buffer"])
        if not state["games"]:
            self.buffer.cut_short()
        for name in self.finished.metric_state:
            setattr(self.finished, name, state["finished"][name].to(device))


class GameMeans(Metric):
    """The mean of each figure in `names`, over the games that finished."""

    full_state_update = False
    games: Tensor
    sums: Tensor

    def __init__(self, names: list[str]) -> None:
        super().__init__(compute_with_cache=False)
        self.names = names
        self.add_state("games", torch.zeros((), dtype=torch.long), dist_reduce_fx="sum")
        self.add_state("sums", torch.zeros(len(names)), dist_reduce_fx="sum")

    def update(self, done: Tensor, figures: dict[str, Tensor]) -> None:
        """`done` and each of the `figures` are (N,); games that are not done do not count."""
        self.games += done.sum()
        self.sums += (torch.stack([figures[name].float() for name in self.names]) * done).sum(1)

    def compute(self) -> dict[str, Tensor]:
        """Empty while no game has finished."""
        return dict(zip(self.names, self.sums / self.games, strict=True)) if self.games else {}


class Epoch:
    """`length` ready batches from `data`.

    It has a length because Lightning reads ahead in an iterable without one, and a batch drawn
    early would make a resumed run differ from an unbroken one.
    """

    def __init__(self, data: ReplayData, length: int) -> None:
        self.data, self.length = data, length

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        return (self.data.next_batch() for _ in range(self.length))

    # These tell Lightning that an epoch can resume at any point. The data holds the state.
    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass


class BoardGroups:
    """`groups` of board numbers. Lightning would take a plain list for several dataloaders."""

    def __init__(self, groups: list[range]) -> None:
        self.groups = groups

    def __len__(self) -> int:
        return len(self.groups)

    def __iter__(self) -> Iterator[Tensor]:
        return (torch.tensor(group, dtype=torch.long) for group in self.groups)
