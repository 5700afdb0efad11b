"""Many Minesweeper games at once, as tensors on the training device."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from gridq._support.devices import on_gpu_path
from gridq._support.tensor_cache import constant
from gridq._support.torch_compile import compilable
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN, MOVE_SCORE, WIN_SCORE, Board, Rewards
from gridq.protocols import Batch, Observation, Step


@constant
def band(size: int, reach: int, device: torch.device) -> Tensor:
    """(size, size): ones on the diagonal, and as far as `reach` beside it."""
    return torch.ones(size, size, device=device).triu(-reach).tril(reach)


def window_sum(grid: Tensor, reach: int = 1) -> Tensor:
    """Sum of each cell's window, 3x3 by default, in float32: (N, H, W) -> (N, H, W).

    Two matrix products are several times quicker than adding shifted copies or pooling.
    """
    _, rows, columns = grid.shape
    with torch.autocast(grid.device.type, enabled=False):
        return band(rows, reach, grid.device) @ (grid.float() @ band(columns, reach, grid.device))


def symmetries(rows: int, columns: int, device: torch.device) -> Tensor:
    """Cell permutations of the flips and rotations that keep the shape: (4 or 8, cells)."""
    cells = torch.arange(rows * columns, device=device).view(rows, columns)
    grids = [cells, cells.flip(0), cells.flip(1), cells.flip(0, 1)]
    return torch.stack(grids + [grid.T for grid in grids if rows == columns]).flatten(1)


class Clicks(NamedTuple):
    step: Step  # it reveals no mines
    made: Tensor  # (N, H * W): the clicks that came before the game's end
    safe: Tensor  # (N, H * W): those of them that met no mine


class _Aim(NamedTuple):
    """A turn's clicks before any cell opens, as (N, H, W) or (N, 1, 1) planes."""

    hidden: Tensor
    first: Tensor  # whether it is the game's first turn
    chosen: Tensor  # the action
    mines: Tensor
    numbers: Tensor
    zero: Tensor
    rank: Tensor  # of each click; earlier ones rank higher
    fatal: Tensor  # the rank of the first click on a mine
    survived: Tensor  # the ranks of the clicks before that one


class MinesweeperGames:
    """N games of one size. Each draws its mine total from `board.mines` to `most_mines`."""

    totals: tuple[str, ...] = ("score",)

    def __init__(
        self,
        board: Board,
        count: int,
        generator: Generator,
        most_mines: int | None = None,
        rewards: Rewards = DEFAULT_REWARDS,
    ) -> None:
        self.board, self.count, self.generator, self.rewards = board, count, generator, rewards
        self.most_mines = most_mines or board.mines
        self.device = generator.device
        self.actions = board.cells
        self.shape = (count, board.rows, board.columns)
        self.cells = torch.arange(board.cells, device=self.device)
        self.ranks = (board.cells - self.cells).float().view(board.rows, board.columns)
        self.symmetries = symmetries(board.rows, board.columns, self.device)
        self.inverses = self.symmetries.argsort(dim=1)
        self.state = {
            "view": torch.full(self.shape, HIDDEN, dtype=torch.int8, device=self.device),
            "mines": torch.zeros(self.shape, dtype=torch.bool, device=self.device),
            "total": self._draw_totals(),
            "score": torch.zeros(count, device=self.device),
        }

    def observe(self) -> Observation:
        """Boards (N, H, W) with -1 for hidden, and mine totals (N,)."""
        return self.state["view"], self.state["total"]

    def legal(self, observation: Observation) -> Tensor:
        return (observation[0] == HIDDEN).flatten(1)

    def step(self, action: Tensor, sure: Tensor | None = None) -> Step:
        """Open one cell per game, and with it any `sure` cells, (N, H * W).

        They count as they would one by one, the action first and then in the order of the cells:
        not if an earlier one has opened them, and not after the game's end. Each is paid.
        """
        return self._play(action, None if sure is None else sure.view(self.shape) * self.ranks)[0]

    def click(self, action: Tensor, further: Tensor, gamma: float = 1.0) -> Clicks:
        """As `step`, but it tells how each click went, and `gamma` discounts them one by one.

        `further`, (N, H * W), is 0 for a cell to leave alone. The others are clicked after the
        action, from the highest number to the lowest. The numbers differ, and are at most H * W.
        """
        step, aim, counted = self._play(action, further.view(self.shape).float())
        last = aim.rank.masked_fill(~counted, torch.inf).amin(dim=(1, 2), keepdim=True)
        won = step.won.view(-1, 1, 1)
        made = (aim.rank > 0) & (aim.rank >= torch.where(won, last, aim.fatal))
        if gamma < 1:
            mine, safe, win, _ = self.rewards
            lost, final = step.done & ~step.won, gamma ** (step.moves - 1)
            reward = safe * (1 - final) / (1 - gamma)
            reward = reward + final * torch.where(lost, mine, safe + win * step.won)
            step = step._replace(reward=reward, discount=final * gamma)
        made, survived = made.flatten(1), (aim.rank != aim.fatal).flatten(1)
        return Clicks(step._replace(revealed={}), made, made & survived)

    def _play(self, action: Tensor, further: Tensor | None) -> tuple[Step, _Aim, Tensor]:
        """The step, its clicks, and those of them that opened a cell."""
        keys = torch.rand(self.shape, generator=self.generator, device=self.device)
        aim = self._aim(action, further, keys)
        spread = flood if further is None else flood_ranks
        step, counted = self._settle(aim, spread(aim.survived, aim.zero), self._draw_totals())
        return step, aim, counted

    @compilable
    def _aim(self, action: Tensor, further: Tensor | None, keys: Tensor) -> _Aim:
        hidden = self.state["view"] == HIDDEN
        first = hidden.flatten(1).all(dim=1).view(-1, 1, 1)
        chosen = (self.cells == action[:, None]).view(self.shape)
        mines = torch.where(first, self._lay_mines(chosen, keys), self.state["mines"])
        numbers = window_sum(mines).to(torch.int8)
        rank = chosen
        if further is not None:
            # Any one first click is safe, which does not make them all safe together.
            rank = (further * ~first + chosen * (2.0 * self.actions)) * hidden
        fatal = (rank * mines).amax(dim=(1, 2), keepdim=True)
        survived = chosen & hidden & ~mines if further is None else rank * (rank > fatal)
        return _Aim(hidden, first, chosen, mines, numbers, numbers == 0, rank, fatal, survived)

    @compilable
    def _settle(self, aim: _Aim, reached: Tensor, totals: Tensor) -> tuple[Step, Tensor]:
        """Open the cells that were `reached`, and start a new game where one has ended."""
        counted = (reached == aim.survived) & aim.survived.bool()
        opened = reached.bool() | ~aim.hidden
        won = (opened | aim.mines).flatten(1).all(dim=1)
        lost = aim.fatal.flatten().bool() & ~won
        done, safe_moves = won | lost, counted.sum(dim=(1, 2))
        score = self.state["score"] + safe_moves * MOVE_SCORE + won * (WIN_SCORE - MOVE_SCORE)

        self.state = {
            "view": torch.where(opened & ~done.view(-1, 1, 1), aim.numbers, HIDDEN),
            "mines": aim.mines,
            "total": torch.where(done, totals, self.state["total"]),
            "score": score * ~done,
        }
        good = ~aim.mines if self.board.first_click == "none" else ~aim.mines | aim.first
        moves = (safe_moves + lost).clamp(min=1)
        repeated = (aim.chosen & ~aim.hidden).flatten(1).any(dim=1)
        mine, safe, win, repeat = self.rewards
        reward = lost * mine + safe_moves * safe + won * win + repeated * repeat
        revealed = {"good": good.flatten(1)}
        return Step(reward.float(), done, won, moves, {"score": score}, revealed), counted

    def vary(self, batch: Batch, turn: int) -> Batch:
        which = turn % len(self.symmetries)
        cells = self.symmetries[which]

        def turned(observation: Observation) -> Observation:
            boards, total = observation
            return boards.flatten(1).index_select(1, cells).view_as(boards), total

        def by_cell(notes: dict[str, Tensor]) -> dict[str, Tensor]:
            return {
                name: note.index_select(1, cells) if note.shape[1:] == cells.shape else note
                for name, note in notes.items()
            }

        return batch._replace(
            observation=turned(batch.observation),
            next_observation=turned(batch.next_observation),
            action=self.inverses[which][batch.action],
            notes=by_cell(batch.notes),
            next_notes=by_cell(batch.next_notes),
        )

    def _draw_totals(self) -> Tensor:
        low, high = self.board.mines, self.most_mines + 1
        return torch.randint(low, high, (self.count,), generator=self.generator, device=self.device)

    def _lay_mines(self, click: Tensor, keys: Tensor) -> Tensor:
        """Mines for a first click, on the cells with the lowest random keys; all (N, H, W).

        Laid for every game, needed or not: asking which games are new would stall a GPU.
        """
        if self.board.first_click != "none":
            keys = keys + 2 * (window_sum(click) if self.board.first_click == "zero" else click)
        lowest = keys.flatten(1).topk(self.most_mines, largest=False).indices
        wanted = self.cells[: self.most_mines] < self.state["total"][:, None]
        return torch.zeros_like(click).flatten(1).scatter(1, lowest, wanted).view(self.shape)


def flood(opened: Tensor, zero: Tensor) -> Tensor:
    """Spread the `opened` booleans through the cells that show 0; all (N, H, W)."""
    if on_gpu_path(zero):  # pooling is slower on a CPU, but it takes fewer operations
        return flood_ranks(opened.float(), zero) > 0
    reached = _spread(opened, zero, lambda wave, room: torch.minimum(window_sum(wave), room))
    return opened | (window_sum(reached) > 0)


def flood_ranks(rank: Tensor, zero: Tensor) -> Tensor:
    """As `flood`, but each cell gets the highest rank among the clicks that open it."""
    if on_gpu_path(zero):
        before, reached = _waves(rank, zero)
        # A check makes the host wait, so it comes only after more waves than most openings need.
        while not torch.equal(before, reached):
            before, reached = _waves(reached, zero)
    else:
        reached = _spread(rank, zero, _wave)
    return torch.maximum(rank, F.max_pool2d(reached, 3, 1, 1))


def _wave(ranks: Tensor, room: Tensor) -> Tensor:
    return F.max_pool2d(ranks, 3, 1, 1) * room


@compilable
def _waves(ranks: Tensor, zero: Tensor) -> tuple[Tensor, Tensor]:
    """The last two of as many waves as the board has rows and columns."""
    reached = ranks * zero
    for _ in range(sum(zero.shape[1:])):
        before, reached = reached, _wave(reached, zero)
    return before, reached


def _spread(start: Tensor, zero: Tensor, grow: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """On a CPU, a game drops out once its opening has stopped growing."""
    zero = zero.float()
    reached = start * zero
    spreading = torch.arange(len(zero), device=zero.device)
    while len(spreading):
        wave, room = reached[spreading], zero[spreading]
        for _ in range(4):
            before, wave = wave, grow(wave, room)
        reached[spreading] = wave
        spreading = spreading[(wave - before).sum(dim=(1, 2)).nonzero()[:, 0]]
    return reached
