"""A rule of ours for which cell to fill first, when Q rates many moves about alike.

From a nearly empty board almost every move can still win, so Q-learning alone leaves the order of
the cells to noise. Yet the order matters: placing all the 1s, then all the 2s, and so on often ends
in a trap that shows only 30 moves later. So an agent with `play.focus` starts with the cells whose
digits its own network is surest of.
"""

from typing import NamedTuple

from torch import Tensor

from gridq._support.torch_compile import compilable
from gridq.learning.dqn import Explorer, Head
from gridq.protocols import Observation, Output
from gridq.sudoku.constraints import Layout, layout_on
from gridq.sudoku.grid import Grid
from gridq.sudoku.mix import Mix

LEAST = 0.05  # so that a cell in which nothing fits is not ruled out altogether


class Focus(NamedTuple):
    everywhere: float
    outlying: float  # more outside a variant's further units

    @compilable
    def __call__(self, output: Output, boards: Tensor, layout: Layout) -> Output:
        """The output, lowered in each cell by how unsure the network is of that cell's digit.

        Its last draft holds the logits that a move is part of a full board. They give the chance
        that two such boards agree on a cell. The board's surest cell is not lowered.
        """
        if not (any(self) and output.drafts):
            return output
        agree = output.drafts[-1].sigmoid().square().unflatten(1, (-1, layout.size)).sum(dim=2)
        sure = ((agree.clamp(max=1) + LEAST) / (1 + LEAST)).log()
        weight = self.everywhere + (self.outlying and self.outlying * layout.outlying(boards))
        sure = weight * sure.repeat_interleave(layout.size, dim=1)
        return output._replace(q=output.q + sure - sure.amax(dim=1, keepdim=True))


class Focused(Explorer):
    """Plays the training games by the same rule, so that Q is the value of playing so."""

    def __init__(self, head: Head, focus: Focus, grid: Grid | Mix) -> None:
        super().__init__(head)
        self.focus, self.grid = focus, grid

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        boards = observation[0]
        return super().ranks(self.focus(output, boards, layout_on(self.grid, boards)), observation)
