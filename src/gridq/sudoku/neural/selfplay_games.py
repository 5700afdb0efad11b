"""Training games that need no solver and no generated grid: the agent's wins supply the boards."""

import torch
from torch import Generator, Tensor

from gridq.sudoku.batched import Starts, SudokuGames
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix, grids_of, joined
from gridq.sudoku.rules import Rewards

# Numbers of digits on 9x9. `digit_scale` turns them into those of another grid.
SCATTERED = 20  # most digits of a scattered start; with more, few can be completed
START = (10, 32)  # digits that a start keeps of a won board
LESSON = (18, 42)  # and that a lesson keeps
TIGHTER = 15  # digits placed in play order leave more open, so up to this many more are kept


def digit_scale(grid: Grid) -> float:
    """How many digits leave `grid` about as open as one digit leaves 9x9.

    A larger grid needs a larger share of its cells filled, and one with further units a smaller.
    """
    return float((grid.size / 9) ** 2.4 * min(3 * grid.size / len(grid.units), 1) ** 2)


def scattered_boards(count: int, generator: Generator, grid: Grid | Mix = STANDARD) -> Tensor:
    """(count, size, size): a few random legal digits each. Nothing says that they can be won."""
    device = generator.device
    if isinstance(grid, Mix):
        share = max(count // len(grid.grids), 1)
        pools = [scattered_boards(share, generator, each).cpu().numpy() for each in grid.grids]
        return torch.from_numpy(joined(grid, pools)).to(device)
    layout, size, most = layout_of(grid, device), grid.size, round(SCATTERED * digit_scale(grid))
    boards = torch.zeros(count, grid.cells, dtype=torch.int8, device=device)
    wanted = torch.randint(most + 1, (count,), generator=generator, device=device)
    legal = ~layout.one_hot(boards)
    for placed in range(most):
        noise = torch.rand(count, grid.actions, generator=generator, device=device)
        move = (noise + legal).argmax(dim=1, keepdim=True)
        after = boards.scatter(1, move // size, (move % size + 1).to(torch.int8))
        then = layout.options(after)
        keep = ((placed < wanted) & ~then.dead_end)[:, None]
        boards, legal = torch.where(keep, after, boards), torch.where(keep, then.legal, legal)
    return boards.view(-1, size, size)


class SelfPlayGames(SudokuGames):
    """Strict games. Half start from `starts`, and half from part of a board that was won here.

    It remembers as many won boards as it has `starts`, and the turn that filled each cell.
    """

    def __init__(
        self,
        count: int,
        generator: Generator,
        rewards: Rewards,
        time_limit: int,
        starts: Starts,
        forced_moves: float,
        grid: Grid | Mix | None = None,
    ) -> None:
        super().__init__(count, generator, True, rewards, time_limit, starts, forced_moves, grid)
        self.pool, cells = len(self.starts), self.starts[0].numel()
        self.scales = torch.tensor(list(map(digit_scale, grids_of(self.grid))), device=self.device)
        self.state |= {
            "turns": torch.zeros(count, cells, dtype=torch.int16, device=self.device),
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

        following = super()._go_on(board, done)
        parts, _ = self._parts(self._between(*START, self.count), in_order=False)
        replaced = (done & (self._noise(self.count) < 0.5)).view(-1, 1, 1)
        return following | {
            "board": torch.where(replaced, parts, following["board"]),
            "turns": turns * ~done[:, None],
            "wins": state["wins"] + won.sum(),
        }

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
