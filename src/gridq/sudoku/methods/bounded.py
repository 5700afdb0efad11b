"""The method `bounded`, of `sudoku-conv`: the original's game, rewards and discount, and no mask.

It learns from its won boards as `selfplay` does, and measures Q as `squashed` does: from `endless`,
the -20 of an agent that moves for ever. Its own part is the head. Filling the empty cells without
a wasted move would add a known amount to `endless`, and the network learns only what share of that
bound a move keeps.
"""

from typing import Self

import torch
import torch.nn.functional as F
from pydantic import model_validator
from torch import Tensor

from gridq.learning.dqn import Head
from gridq.learning.policy import of_moves
from gridq.protocols import Batch, Observation, Output, Step, Training
from gridq.scales import Squashed, widened
from gridq.settings import Learning, Loss, fixed, needing
from gridq.sudoku.constraints import layout_on
from gridq.sudoku.grid import Grid
from gridq.sudoku.methods.squashed import OnLogScale, SquashedHead
from gridq.sudoku.mix import Mix
from gridq.sudoku.rules import Rewards

# The grade of an accepted move on a lost board. A refused move's is 0, so the two never tie.
FLOOR = 0.1
LOGITS = 8  # to a unit of squashed Q, so that a temperature explores about as much in both heads
LEAST_BOUND = 1e-12  # a smaller one would be lost in rounding


class Shares(Learning):
    loss: Loss = fixed("cross_entropy")  # a share is learned as a chance is


class Bounded(OnLogScale):
    learning: Shares = Shares()

    @model_validator(mode="after")
    def _is_the_originals_game(self) -> Self:
        paid = self.game.rewards
        refusals = max(paid.out_of_range, paid.line_clash, paid.box_clash)
        if not (self.game.rules == "reference" and paid.complete > 0 >= paid.move and refusals < 0):
            raise ValueError(
                "the method bounded takes moving for ever to be the worst that an accepted move "
                "leads to. That needs game.rules reference, a reward for a win, none for a move, "
                "and a cost for a refusal. For another game, add --method squashed"
            )
        return self

    def unused(self) -> dict[str, str]:
        return super().unused() | needing(
            (self.learning.algorithm, "your own algorithm, whose units it sets", "values.squash"),
            (False, "the method squashed, as no share is below 0", "game.rewards.time_out"),
            # A refusal's own grade is 0, so its cost reaches only the moves before it.
            (self.learning.n_steps > 1, "learning.n_steps above 1", "game.rewards.box_clash"),
        )

    def make_head(self) -> Head:
        advantage, gamma = self.values.advantage, self.learning.gamma
        return BoundedHead(self.scale, self.rewards, advantage, gamma, self.grid)


class BoundedHead(SquashedHead):
    """Q = endless + share x bound.

    The share is at most 1, so no error can make overwriting a digit look better than a move that
    wins.

    An output is the logit of a grade: 0 for a refused move, and from `FLOOR` to 1 by its share.
    """

    widest = 0.25

    def __init__(
        self, scale: Squashed, rewards: Rewards, advantage: float, gamma: float, grid: Grid | Mix
    ) -> None:
        super().__init__(scale, "cross_entropy", rewards, advantage)
        self.gamma, self.grid = gamma, grid
        self.prize = rewards.complete + rewards.move - self.endless
        # At a low discount an empty board's bound is too small to add to `endless` in 32 bits.
        if self.prize * gamma ** (grid.size**2) < 1e-5 * abs(self.endless):
            self.dtype = torch.float64

    def bound(self, boards: Tensor, like: Tensor) -> Tensor:
        """(batch,): the most that Q can exceed `endless` by, in the precision of `like`."""
        empty = layout_on(self.grid, boards).sizes(boards) ** 2 - (boards > 0).sum(dim=(1, 2))
        return (self.prize * self.gamma ** (empty - 1).to(like.dtype)).clamp(min=LEAST_BOUND)

    def gain(self, output: Output, observation: Observation) -> Tensor:
        """(batch, actions): Q less `endless`. Every refusal is priced as a row's."""
        grade = widened(output.q).sigmoid()
        share = ((grade - FLOOR) / (1 - FLOOR)).clamp(min=0)
        accepted = self.bound(observation[0], grade)[:, None] * share
        refused = self.rewards.line_clash + self.gamma * accepted.detach().amax(dim=1, keepdim=True)
        return torch.where(grade < FLOOR, refused * (1 - grade / FLOOR), accepted)

    def join(self, output: Output, observation: Observation) -> Tensor:
        return (self.gain(output, observation) / self.scale.size).asinh()

    def values(self, output: Output, observation: Observation) -> Tensor:
        gain = self.gain(output, observation)
        return self.endless + gain.to(torch.promote_types(gain.dtype, self.dtype))

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        return output.q.float() / LOGITS

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        most = self.endless + self.bound(batch.observation[0], target)
        return torch.where(
            batch.notes["refused"], target, target.clamp(min=self.endless).minimum(most)
        )

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        logits = output.q.float()
        share = (target - self.endless) / self.bound(batch.observation[0], target)
        share = (share.float() - self.handicap(logits.sigmoid(), batch, data)).clamp(0, 1)
        grade = (FLOOR + (1 - FLOOR) * share) * ~batch.notes["refused"]
        made = of_moves(logits, batch.action)
        return F.binary_cross_entropy_with_logits(made, grade, reduction="none")

    def notes(self, step: Step) -> dict[str, Tensor]:
        return {"refused": step.revealed["refused"]}
