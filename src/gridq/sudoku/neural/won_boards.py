"""Training games that remember the boards that the agent won, so that it can learn from them."""

from typing import Any

import torch
from torch import Tensor

from gridq.sudoku.batched import PracticeGames, SudokuGames
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import grids_of

# Numbers of digits on 9x9. `digit_scale` turns them into those of another grid.
LESSON = (18, 42)  # digits that a lesson keeps of a won board
TIGHTER = 15  # digits placed in play order leave more open, so up to this many more are kept


def digit_scale(grid: Grid) -> float:
    """How many digits leave `grid` about as open as one digit leaves 9x9.

    A larger grid needs a larger share of its cells filled, and one with further units a smaller.
    """
    return float((grid.size / 9) ** 2.4 * min(3 * grid.size / len(grid.units), 1) ** 2)


class RememberedGames(SudokuGames):
    """It keeps as many won boards as it has starts, and the turn that filled each cell."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.pool, cells = len(self.starts), self.starts[0].numel()
        self.scales = torch.tensor(list(map(digit_scale, grids_of(self.grid))), device=self.device)
        self.state |= {
            "turns": torch.zeros(self.count, cells, dtype=torch.int16, device=self.device),
            # The spare last row takes the games that were not won, so that no shape varies.
            "won_boards": torch.zeros(self.pool + 1, cells, dtype=torch.int8, device=self.device),
            "won_turns": torch.zeros(self.pool + 1, cells, dtype=torch.int16, device=self.device),
            "wins": torch.zeros((), dtype=torch.long, device=self.device),
        }

    def lessons(self, count: int) -> tuple[Tensor, Tensor]:
        """Parts of won boards, and those boards: (count, size, size) each.

        Half the parts are the first moves of their game, and half have their forced moves played.
        """
        in_order = self._noise(count, 1) < 0.5
        kept = self._between(*LESSON, count) + in_order * self._between(0, TIGHTER, count)
        parts, wholes = self._parts(kept, in_order)
        if self.forced_moves:
            parts = self.layout.play_forced_moves(parts, self._noise(count) < 0.5)
        return parts, wholes

    def _go_on(self, board: Tensor, done: Tensor) -> dict[str, Tensor]:
        state, won = self.state, (board > 0).sum(dim=(1, 2)) == self.layout.sizes(board) ** 2
        turns = state["turns"] + (state["board"] == 0).flatten(1)
        row = torch.where(won, (state["wins"] + won.cumsum(0) - 1) % self.pool, self.pool)
        state["won_boards"][row] = board.flatten(1) * won[:, None]
        state["won_turns"][row] = turns * won[:, None]
        counts = {"turns": turns * ~done[:, None], "wins": state["wins"] + won.sum()}
        return super()._go_on(board, done) | counts

    def _parts(self, kept: Tensor, in_order: Tensor | bool) -> tuple[Tensor, Tensor]:
        """Random won boards with `kept`, (N, 1), scaled digits left, and those boards whole."""
        row = (self._noise(len(kept)) * self.state["wins"].clamp(max=self.pool)).long()
        wholes, shape = self.state["won_boards"][row], (-1, *self.grid.shape)
        order = self.state["won_turns"][row] * in_order + self._noise(*wholes.shape)
        if self.layout.mixed:  # the padding comes last, and the grid's number stays
            order = order.masked_fill(wholes <= 0, torch.inf)
            kept = kept * self.scales[self.layout.numbers(wholes), None]
        elif self.grid != STANDARD:
            kept = kept * self.scales
        parts = torch.where(order.argsort(dim=1).argsort(dim=1) < kept, wholes, wholes.clamp(max=0))
        return parts.view(shape), wholes.view(shape)

    def _between(self, least: int, most: int, count: int) -> Tensor:
        return least + (self._noise(count, 1) * (most + 1 - least)).long()


class RememberedPractice(RememberedGames, PracticeGames):
    """Practice games that remember their wins."""
