"""A rule of ours for which cell to fill first, when Q rates many moves about alike.

From a nearly empty board almost every move can still win, so Q-learning alone leaves the order of
the cells to noise. Yet the order matters: placing all the 1s, then all the 2s, and so on often ends
in a trap that shows only 30 moves later. So an agent with `play.focus` starts with the cells whose
digits its own network is surest of.
"""

from typing import NamedTuple

from torch import Tensor

from gridq._support.torch_compile import compilable
from gridq.protocols import Output
from gridq.sudoku.constraints import Layout

LEAST = 0.05  # so that a cell in which nothing fits is not ruled out altogether


class Focus(NamedTuple):
    everywhere: float
    outlying: float  # more outside a variant's further units

    def __call__(self, output: Output, boards: Tensor, layout: Layout) -> Output:
        """The output, lowered in each cell by how unsure the network is of that cell's digit."""
        if not any(self) or (fits := fits_of(output)) is None:
            return output
        # Not compiled: torch 2.11 returns an empty tuple from a compiled `_replace`.
        return output._replace(q=self.lowered(output.q, fits, boards, layout))

    @compilable
    def lowered(self, q: Tensor, fits: Tensor, boards: Tensor, layout: Layout) -> Tensor:
        """`q` and `fits` are (N, actions). The board's surest cell is not lowered.

        The fits are the logits that a move is part of a full board. They give the chance that
        two such boards agree on a cell.
        """
        agree = fits.sigmoid().square().unflatten(1, (-1, layout.size)).sum(dim=2)
        sure = ((agree.clamp(max=1) + LEAST) / (1 + LEAST)).log()
        weight = self.everywhere + (self.outlying and self.outlying * layout.outlying(boards))
        sure = weight * sure.repeat_interleave(layout.size, dim=1)
        return q + sure - sure.amax(dim=1, keepdim=True)


def fits_of(output: Output) -> Tensor | None:
    """A user's network in a stored run may give them as its last draft."""
    return output.drafts[-1] if output.fits is None and output.drafts else output.fits
