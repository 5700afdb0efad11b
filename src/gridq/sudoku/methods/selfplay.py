"""The method `selfplay`. It learns from its own games: no solver, and no generated grid.

It gives `DQN` two parts, which follow its settings below.

`WonBoards`: shown part of a board that it has won, the network says which moves belong to the
    whole. That is its second output, the fits, and it labels every move at once.
`Focused`: the training games follow our rule for the order of the cells, as the agent does.
"""

from dataclasses import dataclass
from typing import Any, Self

import torch
import torch.nn.functional as F
from pydantic import Field, model_validator
from torch import Tensor, nn

from gridq._support.tensor_cache import constant
from gridq.learning.dqn import Explorer, Head, Lessons, Losses
from gridq.learning.policy import as_output
from gridq.protocols import Batch, Observation, Output, Step, Training
from gridq.settings import Exploration, Section, needing
from gridq.sudoku.constraints import layout_of, layout_on
from gridq.sudoku.grid import Grid
from gridq.sudoku.mix import Mix, grids_of
from gridq.sudoku.neural.focus import Focus, fits_of
from gridq.sudoku.neural.graphs import ILLEGAL
from gridq.sudoku.recipe import SudokuRecipe
from gridq.sudoku.scattered import digit_scale
from gridq.sudoku.settings import NetworkSettings, Play

# Numbers of digits on 9x9. `digit_scale` turns them into those of another grid.
LESSON = (18, 42)  # digits that a lesson keeps of a won board
TIGHTER = 15  # digits placed in play order leave more open, so up to this many more are kept
START = (10, 32)  # digits that a new game keeps of a won board


class FitNetwork(NetworkSettings):
    fit: bool = Field(
        default=False, description="a second output: the chance that a move is in a full board"
    )


class Imitation(Section):
    weight: float = Field(default=0.0, ge=0, description="weight of the fits' loss; 0 is off")
    batch_size: int = Field(default=16, ge=1, le=65_536, description="parts of won boards a step")
    order: float = Field(
        default=0.0, ge=0, description="weight of imitating the cells of its moves that went well"
    )


class EmptyStarts(Exploration):
    from_empty: float = Field(
        default=0.0, ge=0, le=1, description="share of the games that start from empty boards"
    )


class FocusedPlay(Play):
    focus: float = Field(
        default=0.0, ge=0, le=10, description="a rule, in training too: its surest cells first"
    )
    outlying_focus: float = Field(
        default=0.0, ge=0, le=10, description="more of that outside a variant's further units"
    )


class SelfPlay(SudokuRecipe):
    network: FitNetwork = FitNetwork()
    imitation: Imitation = Imitation()
    exploration: EmptyStarts = EmptyStarts()
    play: FocusedPlay = FocusedPlay()

    @model_validator(mode="after")
    def _has_fits(self) -> Self:
        has = self.has_custom_network or (self.network.fit and self.network.name != "reference")
        if (self.imitation.weight or any(self.focus)) and not has:
            raise ValueError(
                "imitation.weight and play.focus need network.fit, on a conv or constraint network"
            )
        return self

    @property
    def focus(self) -> Focus:
        return Focus(self.play.focus, self.play.outlying_focus)

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if self.imitation.weight:  # it also says how many won boards are kept
            unused.pop("game.pool", None)
        return unused | needing(
            (self.imitation.weight, "an imitation.weight", "imitation.batch_size"),
            (self.game.start == "own", "game.start own", "exploration.from_empty"),
        )

    def make_explorer(self, head: Head) -> Explorer:
        return Focused(head, self.focus, self.grid)

    def make_lessons(self) -> Lessons:
        game, imitation = self.game, self.imitation
        return WonBoards(
            self.grid,
            game.pool,
            imitation.weight,
            imitation.batch_size,
            imitation.order,
            forced_moves=game.forced_moves > 0,
            restarts=game.start == "own",
            from_empty=round(self.exploration.from_empty * self.replay.games),
        )


class Focused(Explorer):
    """Plays the training games by the same rule, so that Q is the value of playing so."""

    def __init__(self, head: Head, focus: Focus, grid: Grid | Mix) -> None:
        super().__init__(head)
        self.focus, self.grid = focus, grid

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        boards = observation[0]
        return super().ranks(self.focus(output, boards, layout_on(self.grid, boards)), observation)


@dataclass(frozen=True)
class WonBoards(Lessons):
    """Keeps the latest `pool` won boards in `data.memory`, with the turn that filled each cell."""

    grid: Grid | Mix
    pool: int
    weight: float  # of the loss
    batch_size: int
    order: float  # the weight of the other loss
    forced_moves: bool  # half the lessons have their forced moves played
    restarts: bool  # half the new games start from part of a won board
    from_empty: int  # so many games always start from an empty board
    needs_fits = True

    def watch(self, observation: Observation, step: Step, data: Training) -> None:
        before, after, won = observation[0].flatten(1), step.revealed["board"].flatten(1), step.won
        memory = data.memory
        if not memory:
            # The spare last row takes the games that were not won, so that no shape varies.
            boards = before.new_zeros(self.pool + 1, before.shape[1])
            memory |= {"won_boards": boards, "won_turns": boards.short()}
            memory |= {"turns": torch.zeros_like(before).short(), "wins": 0 * won.sum()}
        turns, pool = memory["turns"] + (before == 0), len(memory["won_boards"]) - 1
        row = torch.where(won, (memory["wins"] + won.cumsum(0) - 1) % pool, pool)
        memory["won_boards"][row] = after * won[:, None]
        memory["won_turns"][row] = turns * won[:, None]
        memory |= {"turns": turns * ~step.done[:, None], "wins": memory["wins"] + won.sum()}
        if self.restarts:
            self.restart(step.done, data)

    def restart(self, done: Tensor, data: Training) -> None:
        """Change how some of the (N,) games that have just begun again start."""
        games: Any = data.games
        parts, _ = self.parts(_between(*START, len(done), data), False, data)
        games.start_from(parts, done & (data.noise(len(done)) < 0.5))
        if self.from_empty:
            first = torch.arange(len(done), device=done.device) < self.from_empty
            games.start_from(games.observe()[0].clamp(max=0), done & first)

    def study(self, network: nn.Module, batch: Batch, data: Training) -> tuple[Output, Losses]:
        if not self.weight:
            return super().study(network, batch, data)
        (parts, wholes), replayed = self.draw(data), len(batch.action)
        output = as_output(network(torch.cat([batch.observation[0], parts])))
        own = Output(output.q[:replayed])
        if (fits := fits_of(output)) is None:  # a user's network need not have any
            return own, {}
        fits = fits[replayed:].float()
        missing = layout_of(self.grid, fits.device).one_hot(wholes - parts)
        # Until the first win the wholes are empty, and teach nothing.
        labelled = data.allowed((parts,)) & missing.any(dim=1, keepdim=True)
        losses = F.binary_cross_entropy_with_logits(fits, missing.float(), reduction="none")
        loss = (losses * labelled).sum() / labelled.sum().clamp(min=1)
        return own, {"imitation_loss": self.weight * loss}

    def imitate(self, output: Output, batch: Batch, better: Tensor, data: Training) -> Losses:
        """Raise the cell of each such move above the other cells (Oh et al., 2018).

        From a nearly empty board almost every move can still win, so Q alone leaves the order of
        the cells to noise, and some orders end in a trap 30 moves later. This makes a habit of an
        order that goes well.
        """
        if not self.order:
            return {}
        logits = output.q.float().masked_fill(~data.allowed(batch.observation), ILLEGAL)
        cells = logits.unflatten(1, (-1, self.grid.size)).logsumexp(dim=2)
        losses = F.cross_entropy(cells, batch.action // self.grid.size, reduction="none")
        return {"order_loss": self.order * losses * better}

    def draw(self, data: Training) -> tuple[Tensor, Tensor]:
        """Parts of won boards, half of them a game's first moves, and those boards whole."""
        count = self.batch_size
        in_order = data.noise(count, 1) < 0.5
        kept = _between(*LESSON, count, data) + in_order * _between(0, TIGHTER, count, data)
        parts, wholes = self.parts(kept, in_order, data)
        if self.forced_moves:
            layout = layout_of(self.grid, parts.device)
            parts = layout.play_forced_moves(parts, data.noise(count) < 0.5)
        return parts, wholes

    def parts(self, kept: Tensor, in_order: Tensor | bool, data: Training) -> tuple[Tensor, Tensor]:
        """Random won boards with `kept`, (N, 1), scaled digits left, and those boards whole."""
        memory, shape = data.memory, (-1, *self.grid.shape)
        stored = memory["wins"].clamp(max=len(memory["won_boards"]) - 1)
        row = (data.noise(len(kept)) * stored).long()
        wholes, scales = memory["won_boards"][row], _scales(self.grid, row.device)
        order = memory["won_turns"][row] * in_order + data.noise(*wholes.shape)
        if isinstance(self.grid, Mix):  # the padding comes last, and the grid's number stays
            order = order.masked_fill(wholes <= 0, torch.inf)
            scales = scales[layout_of(self.grid, row.device).numbers(wholes), None]
        shown = order.argsort(dim=1).argsort(dim=1) < kept * scales
        return torch.where(shown, wholes, wholes.clamp(max=0)).view(shape), wholes.view(shape)


@constant
def _scales(grid: Grid | Mix, device: torch.device) -> Tensor:
    return torch.tensor(list(map(digit_scale, grids_of(grid))), device=device)


def _between(least: int, most: int, count: int, data: Training) -> Tensor:
    return least + (data.noise(count, 1) * (most + 1 - least)).long()
