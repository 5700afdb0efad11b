"""What a batch of games, an agent and a task are. It loads neither torch nor any game."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

GROUP = "gridq.games"  # the entry points under which installed packages announce their games

# What a player sees, one row per game: the boards first, then anything else (a mine total).
# A network is called as `network(*observation)`.
Observation = tuple["Tensor", ...]


class Output(NamedTuple):
    """A network's answer. One that has only `q` may return it as a plain tensor, and one with
    other parts, such as quantiles, may return a NamedTuple of its own that has a field `q`.

    q: (batch, actions) values; logits when the loss is cross-entropy.
    win: (batch, actions) logits of P(win | this move is safe).
    drafts: earlier estimates of `q`, which are trained too.
    fits: in Sudoku, (batch, actions) logits that a move is part of a full board.
    """

    q: Tensor
    win: Tensor | None = None
    drafts: tuple[Tensor, ...] = ()
    fits: Tensor | None = None


class Step(NamedTuple):
    """What one move did in each of N games. Every tensor is (N,) unless it says otherwise.

    reward: what the move earned.
    done: the game ended or was cut short. Either way a new game takes its place.
    won: the move won the game.
    moves: how many moves this step counts as.
    totals: each game's figures so far, by name. It always has "score".
    revealed: what a player learns only when the game is over, by name.
    cut: the game was stopped by a limit that is no rule of it, so it still had a future.
    last: with `cut`, the positions reached, before any game was replaced.
    discount: where a step is several moves, the discount after them all.
    """

    reward: Tensor
    done: Tensor
    won: Tensor
    moves: Tensor
    totals: dict[str, Tensor]
    revealed: Mapping[str, Tensor] = {}
    cut: Tensor | None = None
    last: Observation = ()
    discount: Tensor | None = None


class Batch(NamedTuple):
    """Transitions to learn from. Every tensor has the batch as its first axis.

    observation: the positions, as a network takes them: `network(*observation)`.
    action: the moves that were made there.
    reward: the discounted sum over up to `learning.n_steps` moves.
    discount: gamma to the power of those moves, or 0 where the game ended.
    next_observation: the positions after those moves. It means nothing where the game ended.
    ended: the game ended, by its own rules.
    won: it ended in a win.
    notes: what the algorithm stored beside `observation`.
    next_notes: the same for `next_observation`. It means nothing where `ended` or `cut`.
    cut: a limit stopped the game, which still had a future. None if that never happens.
    weight: the importance weights, under prioritised replay.
    number: each position's place among all that were ever stored.
    following: for a DQN with `moves_ahead`, each sample's move and those after it, one by one: a
        Batch whose tensors are (batch, moves, ...). Nothing counts after one that `ended` or is
        `cut`. The latest move in the replay is `cut` too.
    """

    observation: Observation
    action: Tensor
    reward: Tensor
    discount: Tensor
    next_observation: Observation
    ended: Tensor
    won: Tensor
    notes: dict[str, Tensor]
    next_notes: dict[str, Tensor]
    cut: Tensor | None = None
    weight: Tensor | None = None
    number: Tensor | None = None
    following: Batch | None = None

    def rows(self, rows: Tensor) -> Batch:
        """The transitions at the indices `rows`."""
        return self.map(lambda part: part[rows])

    def map(self, function: Callable[[Tensor], Tensor]) -> Batch:
        """With `function` of each tensor in its place."""
        return _through(function, self)

    @staticmethod
    def join(batches: Sequence[Batch]) -> Batch:
        """The transitions of all the `batches`, in order."""
        from torch import cat

        return _through(lambda *parts: cat(parts), *batches)


def _through(function: Callable[..., Tensor], *parts: Any) -> Any:
    """`function` of the matching tensors in one field of several batches."""
    if isinstance(parts[0], Batch):
        return Batch(*(_through(function, *same) for same in zip(*parts, strict=True)))
    if isinstance(parts[0], dict):
        return {name: function(*(part[name] for part in parts)) for name in parts[0]}
    if isinstance(parts[0], tuple):
        return tuple(map(function, *parts))
    return None if parts[0] is None else function(*parts)


class Games(Protocol):
    """N games on one device. A game that is done is replaced by a new one in the same step.

    actions: how many different moves there are.
    totals: the keys of `Step.totals`.
    state: everything that a checkpoint needs to continue these games. If it is empty, a resumed
        run starts new ones.
    """

    actions: int
    totals: tuple[str, ...]
    state: dict[str, Tensor]

    def observe(self) -> Observation:
        """What a player sees of each game."""

    def legal(self, observation: Observation) -> Tensor:
        """The (batch, actions) mask of legal moves in any `observation`."""

    def step(self, action: Tensor) -> Step:
        """Play one `action` in each game: (N,)."""

    def vary(self, batch: Batch, turn: int) -> Batch:
        """The transitions of `batch` under a symmetry of the game, chosen by `turn`."""


class Training(Protocol):
    """What the parts of a DQN may use of the `ReplayData`.

    memory: tensors of their own, by name, which are saved and resumed with the replay.
    """

    memory: dict[str, Tensor]

    @property
    def games(self) -> Games: ...

    def allowed(self, observation: Observation) -> Tensor: ...

    def noise(self, *shape: int) -> Tensor: ...


class Agent(Protocol):
    """Anything that plays. It is handed what a player sees, and nothing more."""

    @property
    def act(self) -> Callable[..., np.ndarray]:
        """`act(boards)` or `act(boards, mines=M)`: (N, H, W) boards -> (N,) actions."""


class Player(Agent, Protocol):
    """An agent with all the optional parts, as the catalog hands it out.

    game: the name of the game that it plays.
    aid: any rule or solver that helps it in play, in words; empty if none does.
    """

    game: str
    aid: str

    def reseed(self, seed: int) -> None:
        """Restart the generator that breaks ties, from `seed`."""

    @property
    def values(self) -> Callable[..., np.ndarray]:
        """The arguments of `act` -> (N, actions): higher is better, NaN for no opinion."""

    @property
    def preferences(self) -> Callable[..., np.ndarray]:
        """As `values`, but what it ranks its moves by: `act` takes the best of these."""


class Outcome(NamedTuple):
    """One finished game.

    won: whether the agent won it, or None in a game that has no wins.
    score: the game's own score.
    details: further figures, by name.
    board: the final board, where it matters that boards differ.
    """

    won: bool | None
    score: float
    details: dict[str, float]
    board: str = ""


class Cell(NamedTuple):
    """One cell of a `Frame`.

    text: what is written in it.
    value: the agent's value, which colours the cell.
    strong: it stands out, as a given digit or a mine does.
    region: a heavy line runs between cells of different regions.
    shaded: it lies in a further unit, such as a diagonal.
    """

    text: str = ""
    value: float | None = None
    strong: bool = False
    region: int = 0
    shaded: bool = False


class Frame(NamedTuple):
    """One moment of a game, ready for the terminal, a picture or the report.

    cells: the board, row by row.
    caption: the line that goes with it.
    chosen: the row and column of the move about to be made.
    box: a heavy line is drawn after every so many cells.
    """

    cells: list[list[Cell]]
    caption: str
    chosen: tuple[int, int] | None = None
    box: int = 0


class Task(Protocol):
    """A numbered series of boards, the same for every agent. If it ends, it has a `size`.

    It may leave out `replay` and `variations`.
    """

    @property
    def game(self) -> str:
        """The name of its game."""

    def describe(self, agent: Agent) -> dict[str, str]:
        """At least `board` and `rules`: what a result of `agent` must name to mean anything."""

    def play(self, agent: Agent, numbers: Sequence[int]) -> list[Outcome]:
        """Have `agent` play the boards with these `numbers`, each to its end or to a limit."""

    def replay(self, agent: Agent, number: int) -> Iterator[Frame]:
        """Have `agent` play board `number`, with a frame before each move and one at the end."""

    def variations(self) -> Mapping[str, Mapping[float, Task]]:
        """Easier and harder tasks to chart: an axis label -> a value on it -> the task."""


class PlainTraining(Protocol):
    """Training that needs no Lightning, such as a table's."""

    @property
    def moves(self) -> int:
        """The moves played in training so far."""

    def step(self, number: int, progress: float) -> None:
        """Take step `number`, with the share `progress` of the budget used."""

    def agent(self, seed: int) -> Player:
        """A player of what has been learned, which breaks ties from `seed`."""

    def weights(self) -> dict[str, Any]:
        """What has been learned, as plain data for a checkpoint."""

    def resume_state(self) -> dict[str, Any]:
        """All else that is needed to go on."""

    def drain(self) -> dict[str, float]:
        """TensorBoard's scalars since the last call."""
