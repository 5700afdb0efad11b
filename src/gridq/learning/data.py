"""The one DataModule: training games, their replay, and the numbers of the boards to judge on."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import torch
from lightning import LightningDataModule
from torch import Tensor
from torchmetrics import Metric

from gridq.errors import InputError
from gridq.evaluation.validation import board_groups
from gridq.learning.replay import PrioritizedReplay, ReplayBuffer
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
        self.place: tuple[torch.device, int] | None = None
        self.progress = 0.0  # share of the budget used; the importance weights follow it
        self.replays = True  # false under an on-policy algorithm, which keeps its own rollouts
        self.algorithm: Any = None  # see `_fill`

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        place = self.trainer.strategy.root_device, self.trainer.global_rank
        if stage == "fit" and place != self.place:  # a second `fit` goes on with the same replay
            self.build(*place)

    def __getstate__(self) -> dict[str, Any]:
        """Lightning's averaging copies the module, and so this, which must leave the Trainer."""
        return vars(self) | {"trainer": None}

    def build(self, device: torch.device, rank: int) -> None:
        """Start afresh on `device`, as process number `rank`. A Trainer does so in `setup`."""
        self.place, self.rank = (device, rank), rank
        self.generator = torch.Generator(device)
        replay, learning = self.recipe.replay, self.recipe.learning
        dtype = head.dtype if (head := self.recipe.make_head()) else torch.float32
        ring = replay.buffer_size, replay.games, learning.n_steps, learning.gamma, device, dtype
        self.buffer = (
            PrioritizedReplay(replay.priority_alpha, replay.priority_beta, *ring)
            if replay.prioritized
            else ReplayBuffer(*ring)
        )
        self.moves = torch.zeros((), dtype=torch.long, device=device)
        self.memory: dict[str, Tensor] = {}
        self.batches, self.emptied = 0, False
        self.first_batch = 1  # of this sitting
        self._games: Games | None = None

    @property
    def games(self) -> Games:
        """Made at first use, since their starting boards may take long and a resume has them."""
        return self._games or self.start_games()

    def start_games(self, state: dict[str, Tensor] | None = None) -> Games:
        """New games, or those that had this `state`."""
        generator = self.generator.manual_seed(derive_seed("games", self.recipe.seed, self.rank))
        recipe = self.recipe
        games = recipe.resume_games(generator, state) if state else recipe.make_games(generator)
        self._games, self._seeded = games, -1
        self.finished = GameMeans(["win_rate", *games.totals]).to(generator.device)
        return games

    def allowed(self, observation: Observation) -> Tensor:
        """The moves that the agent may consider in `observation`: (batch, actions)."""
        if self.recipe.learning.mask_actions:
            return self.games.legal(observation)
        shape = (len(observation[0]), self.games.actions)
        return torch.ones(shape, dtype=torch.bool, device=self.generator.device)

    def noise(self, *shape: int) -> Tensor:
        """Uniform numbers from 0 to 1 in this `shape`, the same whenever this step is run."""
        return torch.rand(shape, generator=self.generator, device=self.generator.device)

    def random_moves(self, allowed: Tensor) -> Tensor:
        """Any one of the `allowed` moves in each game: (N, actions) -> (N,)."""
        return (self.noise(*allowed.shape) + allowed).argmax(dim=1)

    def store(
        self, observation: Observation, action: Tensor, step: Step, notes: dict[str, Tensor]
    ) -> None:
        """Keep and count a turn: the `action` in `observation`, its `step` and its `notes`."""
        if self.buffer.turns and notes.keys() != set(self.buffer.notes):
            if self.batches > self.first_batch or self.emptied:
                raise InputError(
                    f"the algorithm must take the same notes at every move, and it went from "
                    f"{sorted(self.buffer.notes)} to {sorted(notes)}"
                )
            self.buffer.turns, self.buffer.data, self.emptied = 0, {}, True
        self.buffer.add(observation, action, step, notes)
        self.count(step)

    def count(self, step: Step) -> None:
        """Add the moves of `step`, and the games that it finished, to the statistics."""
        self.finished.update(step.done, {"win_rate": step.won, **step.totals})
        self.moves += step.moves.sum()

    @property
    def short(self) -> bool:
        """Whether more must be played before a batch can be drawn."""
        return self.replays and len(self.buffer) < max(self.recipe.replay.learning_starts, 1)

    def seed_step(self) -> None:
        """Start the random numbers of the coming step.

        Seeding each step by its number means that no generator state needs saving, and that a run
        can go on with another kind of device.
        """
        self.games  # noqa: B018  they are made from a seed of their own
        own, shared = (
            derive_seed("step", self.recipe.seed, rank, self.batches) for rank in (self.rank, 0)
        )
        if self._seeded != self.batches:  # the first step goes on from the warm-up's numbers
            self.generator.manual_seed(own)
            self._seeded = self.batches
        # Networks draw from the global generators. The CPU's is the same in all processes, so that
        # all draw the same number of rounds and none waits for a slower one.
        torch.default_generator.manual_seed(shared + 1)
        if self.generator.device.type == "cuda":
            torch.cuda.manual_seed(own + 1)

    def next_batch(self) -> Batch:
        """Begin a step. With no replay to draw from, its batch is only the step's number."""
        self.seed_step()
        if not self.replays:
            self.batches += 1
            return torch.tensor(self.batches, device="cpu")  # type: ignore[return-value]
        self._fill()
        self.batches += 1
        return self.draw()

    def draw(self, choose: Callable[[Observation, Tensor], Any] | None = None) -> Batch:
        """A further batch. If the replay is too short, `choose` makes the moves that fill it."""
        self._fill(choose)
        self.emptied, size = False, self.recipe.learning.batch_size
        batch = self.buffer.sample(size, self.generator, self.progress)
        following = None
        if ahead := getattr(self.algorithm, "moves_ahead", 0):
            assert batch.number is not None
            moves = self._varied(self.buffer.following(batch.number, ahead))
            following = moves.map(lambda part: part.unflatten(0, (size, ahead)))
        return self._varied(batch)._replace(following=following)

    def _varied(self, batch: Batch) -> Batch:
        return self.games.vary(batch, self.batches) if self.recipe.replay.augment else batch

    def _fill(self, choose: Callable[[Observation, Tensor], Any] | None = None) -> None:
        """The module has the replay filled before a Trainer draws from it. So this acts only in a
        loop written by hand, which may ask for a batch before anything has been played."""
        if self.short:
            self.algorithm.fill_replay(choose)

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

    test_dataloader = val_dataloader

    def transfer_batch_to_device(self, batch: Any, device: torch.device, index: int) -> Any:
        return batch  # it was drawn there

    def state_dict(self) -> dict[str, Any]:
        """The games, the replay and the counts, for a checkpoint."""
        if self.place is None:  # nothing has trained
            return {}
        return {
            "batches": self.batches,
            "moves": self.moves,
            "games": self.games.state,
            "buffer": self.buffer.state_dict(),
            "memory": self.memory,
            "finished": dict(self.finished.metric_state),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from the `state` that `state_dict` gave."""
        device = self.generator.device
        self.batches = int(state["batches"])
        self.first_batch = self.batches + 1
        self.moves = state["moves"].to(device)
        self.memory = {name: tensor.to(device) for name, tensor in state["memory"].items()}
        self.start_games({name: tensor.to(device) for name, tensor in state["games"].items()})
        self.buffer.load_state_dict(state["buffer"])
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
