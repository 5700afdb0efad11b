"""Training games that need no solver and no generated grid: the agent's wins supply the boards."""

import torch
from torch import Generator, Tensor

from gridq.sudoku.batched import Starts
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix, joined
from gridq.sudoku.neural.won_boards import LESSON, TIGHTER, RememberedGames, digit_scale
from gridq.sudoku.rules import Rewards

__all__ = ["LESSON", "SCATTERED", "START", "TIGHTER", "SelfPlayGames", "scattered_boards"]

# Numbers of digits on 9x9. `digit_scale` turns them into those of another grid.
SCATTERED = 20  # most digits of a scattered start; with more, few can be completed
START = (10, 32)  # digits that a start keeps of a won board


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


class SelfPlayGames(RememberedGames):
    """Strict games. Half start from `starts`, and half from part of a board that was won here.

    The first `from_empty` games start from empty boards instead.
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
        from_empty: int = 0,
    ) -> None:
        super().__init__(count, generator, True, rewards, time_limit, starts, forced_moves, grid)
        self.from_empty = (torch.arange(count, device=self.device) < from_empty).view(-1, 1, 1)

    def _go_on(self, board: Tensor, done: Tensor) -> dict[str, Tensor]:
        following = super()._go_on(board, done)
        parts, _ = self._parts(self._between(*START, self.count), in_order=False)
        replaced = (done & (self._noise(self.count) < 0.5)).view(-1, 1, 1)
        board = torch.where(replaced, parts, following["board"])
        emptied = self.from_empty & done.view(-1, 1, 1)
        return following | {"board": torch.where(emptied, following["board"].clamp(max=0), board)}
