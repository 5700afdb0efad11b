"""Many Sudoku games at once, as tensors on the training device."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from gridq.protocols import Batch, Observation, Step
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import Grid, as_grid
from gridq.sudoku.mix import Mix, empty_boards
from gridq.sudoku.rules import SCORE, TIME_LIMIT, Rewards, time_limit_on

SPARE_MOVES = 20  # in a practice game, beyond 1.2 for each empty cell
EVENTS = ("out_of_range", "line_clash", "box_clash", "move", "complete", "time_out")


class Starts(NamedTuple):
    """The boards that games start from, each (pool, size, size)."""

    boards: Tensor
    solutions: Tensor | None = None  # only for puzzles that have exactly one
    held_out: Tensor | None = None  # puzzles to validate on, which a checkpoint keeps too


class SudokuGames:
    """N games, each from a random one of `starts`, or from an empty board.

    Two aids for training: after each move, forced moves are played out for free with chance
    `forced_moves`, and a puzzle with a known solution is lost at its first wrong digit.
    `grid` is a name, a Grid or a Mix, and `time_limit` grows with a grid larger than 9x9.
    """

    totals: tuple[str, ...] = ("score", "refused_moves", "cells_filled", "overwrites")

    def __init__(
        self,
        count: int,
        generator: Generator,
        strict: bool = False,
        rewards: Rewards = SCORE,
        time_limit: int = TIME_LIMIT,
        starts: Starts | None = None,
        forced_moves: float = 0.0,
        grid: Grid | Mix | str | None = None,
    ) -> None:
        if not isinstance(grid, Mix):
            grid = as_grid(grid, starts.boards.shape[-1] if starts else None)
        self.grid, self.layout = grid, layout_of(grid, generator.device)
        self.actions = self.layout.actions
        self.count, self.generator, self.device = count, generator, generator.device
        self.strict, self.rewards, self.forced_moves = strict, rewards, forced_moves
        self.time_limit = time_limit_on(grid.union if isinstance(grid, Mix) else grid, time_limit)
        prices = [[[getattr(paid, event)] for event in EVENTS] for paid in (rewards, SCORE)]
        self.prices = torch.tensor(prices, dtype=torch.float, device=self.device)
        boards, solutions, held_out = starts or Starts(torch.from_numpy(empty_boards(grid)))
        self.starts = boards.to(self.device)
        self.solutions = None if solutions is None else solutions.to(self.device)
        start = self._draw_starts()
        self.state = {"start": start, "board": self.starts[start]}
        for name in ("moves", "refused", "score", "overwrites"):
            self.state[name] = torch.zeros(count, device=self.device)
        if starts:  # they can take minutes to make, so a checkpoint keeps them
            self.state["starts"] = self.starts
        if self.solutions is not None:
            self.state["solutions"] = self.solutions
        if held_out is not None:
            self.state["held_out"] = held_out.to(self.device)

    def observe(self) -> Observation:
        """Boards (N, size, size) with 0 for an empty cell."""
        return (self.state["board"],)

    def legal(self, observation: Observation) -> Tensor:
        legal = self.layout.options(observation[0], overwrite=not self.strict).legal
        # Under the reference rules a board with no legal move goes on, and refuses them all.
        return legal if self.strict else legal | ~legal.any(dim=1, keepdim=True)

    def step(self, action: Tensor) -> Step:
        """Play one action per game. It reveals whether that was "refused", the "board" that it
        led to, and a puzzle's solution as "good", (N, actions)."""
        state, layout = self.state, self.layout
        board, refused, faults = self._place(action)
        moves = state["moves"] + 1
        overwrote = ((board != state["board"]) & (state["board"] > 0)).flatten(1).any(dim=1)
        stuck = moves >= self.time_limit
        revealed = {}
        if self.solutions is not None:
            solution = self.solutions[state["start"]]
            revealed["good"] = layout.one_hot(solution)
            stuck = stuck | ((board > 0) & (board != solution)).flatten(1).any(dim=1)
        if self.forced_moves:
            chosen = (self._noise(self.count) < self.forced_moves) & ~stuck
            board = layout.play_forced_moves(board, chosen)
        if self.strict:
            # Parts that fit a CPU's cache keep the time per game flat.
            stuck = stuck | torch.cat([layout.options(x).dead_end for x in board.split(2000)])

        filled = (board > 0).sum(dim=(1, 2))
        won = filled == layout.sizes(board) ** 2
        done = won | stuck
        cut = self._cut(moves, done)
        done = done if cut is None else done | cut
        events = torch.stack([*faults, torch.ones_like(won), won, stuck & ~won])  # as in EVENTS
        reward, score = (self.prices * events).sum(dim=1)
        totals = {
            "score": state["score"] + score,
            "refused_moves": state["refused"] + refused,
            "cells_filled": filled,
            "overwrites": state["overwrites"] + overwrote,
        }
        self.state, going = state | self._go_on(board, done), ~done
        self.state |= {
            "moves": moves * going,
            "refused": totals["refused_moves"] * going,
            "score": totals["score"] * going,
            "overwrites": totals["overwrites"] * going,
        }
        revealed |= {"refused": refused, "board": board}
        last = () if cut is None else (board,)
        return Step(reward, done, won, torch.ones_like(filled), totals, revealed, cut, last)

    def start_from(self, boards: Tensor, where: Tensor) -> None:
        """Give the (N,) chosen games, which have not begun, these `boards` in place of theirs."""
        self.state["board"] = torch.where(where.view(-1, 1, 1), boards, self.state["board"])

    def vary(self, batch: Batch, turn: int) -> Batch:
        return batch  # our networks have Sudoku's symmetries built in

    def _place(self, action: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The boards after the actions, which of those are refused, and the first three EVENTS."""
        boards, layout, size = self.state["board"], self.layout, self.layout.size
        board = boards.flatten(1)
        candidate = action.clamp(0, self.actions - 1)
        cell, digit = (candidate // size)[:, None], (candidate % size + 1).to(torch.int8)[:, None]
        fixed = board if self.strict else self._givens().flatten(1)
        out_of_range = (action != candidate) | (fixed.gather(1, cell)[:, 0] > 0)

        constraints = layout.memberships[candidate, 1:]  # (N, units): row, column, the others
        real = constraints.clamp(max=layout.constraints - 1) if layout.padded else constraints
        units = layout.members[real] // size  # (N, units, size) cells
        present = (board.gather(1, units.flatten(1)) == digit).view_as(units).any(dim=2)
        if layout.mixed:
            numbers = layout.numbers(boards)
            out_of_range |= ~layout.grid_candidates[numbers, candidate]
            present &= layout.grid_constraints[numbers[:, None], real]
        if layout.padded:
            present &= real == constraints
        present &= ~out_of_range[:, None]
        refused = out_of_range | present.any(dim=1)
        board = torch.where(refused[:, None], board, board.scatter(1, cell, digit))
        faults = [out_of_range, present[:, :2].any(dim=1), present[:, 2:].any(dim=1)]
        return board.view_as(boards), refused, faults

    def _givens(self) -> Tensor:
        """(N, size, size): the digits that cannot be overwritten."""
        return self.starts[self.state["start"]]

    def _cut(self, moves: Tensor, ended: Tensor) -> Tensor | None:
        """(N,): the games to stop although they have not ended, if these games ever are."""
        return None

    def _go_on(self, board: Tensor, done: Tensor) -> dict[str, Tensor]:
        """The state's boards for the next turn, with a new start for each game that is done."""
        start = torch.where(done, self._draw_starts(), self.state["start"])
        board = torch.where(done.view(-1, 1, 1), self.starts[start], board)
        return {"start": start, "board": board}

    def _noise(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def _draw_starts(self) -> Tensor:
        pool = len(self.starts)
        return torch.randint(pool, (self.count,), generator=self.generator, device=self.device)


class PracticeGames(SudokuGames):
    """Each start stands for a game from an empty board that is already under way.

    So its digits may be overwritten, and a game that dawdles is cut short to make room for another.
    """

    def _givens(self) -> Tensor:
        return torch.zeros_like(self.state["board"])

    def _cut(self, moves: Tensor, ended: Tensor) -> Tensor:
        return (moves >= self.allowance[self.state["start"]]) & ~ended

    @cached_property
    def allowance(self) -> Tensor:
        """(pool,): the moves that a game from each start may take."""
        empty = self.layout.sizes(self.starts) ** 2 - (self.starts > 0).sum(dim=(1, 2))
        return empty + empty // 5 + SPARE_MOVES
