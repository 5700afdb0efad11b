"""Starting boards that need no solver and no generated grid: a few random legal digits each."""

import torch
from torch import Generator, Tensor

from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import STANDARD, Grid
from gridq.sudoku.mix import Mix, joined

SCATTERED = 20  # most digits on 9x9; with more, few boards can be completed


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
