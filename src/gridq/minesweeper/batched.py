"""Many Minesweeper games at once, as tensors on the training device."""

from functools import cache

import torch
from torch import Generator, Tensor

from gridq.minesweeper.rules import HIDDEN, MINE_REWARD, MOVE_SCORE, WIN_SCORE, Board
from gridq.protocols import Batch, Observation, Step


@cache
def band(size: int, device: torch.device) -> Tensor:
    """(size, size): ones on the diagonal and beside it."""
    with torch.inference_mode(False):  # cached tensors must also serve in training
        return torch.ones(size, size, device=device).triu(-1).tril(1)


def window_sum(grid: Tensor) -> Tensor:
    """Sum of each cell's 3x3 window, in float32: (N, H, W) -> (N, H, W).

    Two matrix products are several times quicker than adding shifted copies or pooling.
    """
    _, rows, columns = grid.shape
    with torch.autocast(grid.device.type, enabled=False):
        return band(rows, grid.device) @ (grid.float() @ band(columns, grid.device))


def symmetries(rows: int, columns: int, device: torch.device) -> Tensor:
    """Cell permutations of the flips and rotations that keep the shape: (4 or 8, cells)."""
    cells = torch.arange(rows * columns, device=device).view(rows, columns)
    grids = [cells, cells.flip(0), cells.flip(1), cells.flip(0, 1)]
    if rows == columns:
        grids += [grid.T for grid in grids]
    return torch.stack(grids).flatten(1)


class MinesweeperGames:
    """N games of one size. Each draws its mine total from `board.mines` to `most_mines`."""

    totals: tuple[str, ...] = ("score",)

    def __init__(
        self, board: Board, count: int, generator: Generator, most_mines: int | None = None
    ) -> None:
        self.board, self.count, self.generator = board, count, generator
        self.most_mines = most_mines or board.mines
        self.device = generator.device
        self.actions = board.cells
        self.shape = (count, board.rows, board.columns)
        self.cells = torch.arange(board.cells, device=self.device)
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
        """Open one cell per game, and with it any `sure` cells, which count as a move each."""
        view, total = self.observe()
        hidden = view == HIDDEN
        first = hidden.flatten(1).all(dim=1).view(-1, 1, 1)
        clicked = (self.cells == action[:, None]).view(self.shape)
        mines = torch.where(first, self._lay_mines(clicked), self.state["mines"])
        if sure is not None:
            # Any one first click is safe, which does not make them all safe together.
            clicked = clicked | (sure.view(self.shape) & ~first)
        clicked = clicked & hidden

        numbers = window_sum(mines).to(torch.int8)
        opened = flood(clicked & ~mines, numbers == 0) | ~hidden
        lost = (clicked & mines).flatten(1).any(dim=1)
        won = (opened | mines).flatten(1).all(dim=1) & ~lost
        done = won | lost
        safe_moves = (clicked & ~mines).sum(dim=(1, 2))
        score = self.state["score"] + safe_moves * MOVE_SCORE + won * (WIN_SCORE - MOVE_SCORE)

        self.state = {
            "view": torch.where(opened & ~done.view(-1, 1, 1), numbers, HIDDEN),
            "mines": mines,
            "total": torch.where(done, self._draw_totals(), total),
            "score": score * ~done,
        }
        good = ~mines if self.board.first_click == "none" else ~mines | first
        moves = clicked.sum(dim=(1, 2)).clamp(min=1)
        return Step(lost * MINE_REWARD, done, won, moves, {"score": score}, good.flatten(1))

    def vary(self, batch: Batch, turn: int) -> Batch:
        which = turn % len(self.symmetries)
        cells = self.symmetries[which]

        def turned(observation: Observation) -> Observation:
            boards, total = observation
            return boards.flatten(1).index_select(1, cells).view_as(boards), total

        return batch._replace(
            observation=turned(batch.observation),
            next_observation=turned(batch.next_observation),
            action=self.inverses[which][batch.action],
            good=batch.good.index_select(1, cells) if batch.good.numel() else batch.good,
        )

    def _draw_totals(self) -> Tensor:
        low, high = self.board.mines, self.most_mines + 1
        return torch.randint(low, high, (self.count,), generator=self.generator, device=self.device)

    def _lay_mines(self, click: Tensor) -> Tensor:
        """Mines for a first click, (N, H, W) -> (N, H, W).

        Laid for every game, needed or not: asking which games are new would stall a GPU.
        """
        keys = torch.rand(self.shape, generator=self.generator, device=self.device)
        if self.board.first_click != "none":
            keys = keys + 2 * (window_sum(click) if self.board.first_click == "zero" else click)
        lowest = keys.flatten(1).topk(self.most_mines, largest=False).indices
        wanted = self.cells[: self.most_mines] < self.state["total"][:, None]
        return torch.zeros_like(click).flatten(1).scatter(1, lowest, wanted).view(self.shape)


def flood(opened: Tensor, zero: Tensor) -> Tensor:
    """Spread `opened` through the cells that show 0; all (N, H, W)."""
    zero = zero.float()
    reached = opened * zero
    spreading = torch.arange(len(zero), device=zero.device)
    while len(spreading):
        wave, room = reached[spreading], zero[spreading]
        # Several waves per check, as the check is a round trip to the host on a GPU.
        for _ in range(4):
            before, wave = wave, torch.minimum(window_sum(wave), room)
        reached[spreading] = wave
        spreading = spreading[(wave - before).sum(dim=(1, 2)).nonzero()[:, 0]]
    return opened | (window_sum(reached) > 0)
