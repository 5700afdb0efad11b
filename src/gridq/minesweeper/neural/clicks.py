"""Several clicks a look: how they are played, and what they teach. No mine is ever revealed."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.learning.algorithm import Choice
from gridq.learning.dqn import Explorer, Head, Lessons, Losses, Opinion
from gridq.learning.policy import as_output, sure_moves
from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.neural.two_factors import safety_losses
from gridq.minesweeper.rules import HIDDEN
from gridq.protocols import Batch, Output, Step, Training

APART = 5  # a scout tries one cell in a window of this side, as neighbours' risks depend on it
FAR = 0.1  # it tries a cell that is beside no number this much less often
CURIOSITY = 0.02  # so that what the network is sure of still gets tried
TIED = 3  # a click beside a number may say something of the cells this near to it
REACH = 2  # a later look has news of the cells this near to one that has opened


class SeveralClicks(Explorer):
    """Opens all the cells under `sure_risk` at once, which skips the easy positions.

    A careful player never clicks a cell that it thinks risky, and so never learns how risky it is.
    So a share of the games are `scouts`, which click doubtful cells at a look with this `chance`.
    """

    def __init__(
        self, head: Head, gamma: float, sure_risk: float, scouts: float, chance: float
    ) -> None:
        super().__init__(head)
        self.gamma, self.sure_risk, self.scouts, self.chance = gamma, sure_risk, scouts, chance

    def choose(
        self,
        opinion: Opinion,
        allowed: Tensor,
        pick: Callable[[Tensor, Tensor], Tensor],
        data: Training,
    ) -> Choice:
        further = sure_moves(opinion.output.q, allowed, self.sure_risk)
        guess = ~further.any(dim=1, keepdim=True)
        action = pick(opinion.ranks.masked_fill(~(further | guess), -torch.inf), allowed)
        late = risk = (-opinion.output.q.float()).sigmoid()
        scout = torch.arange(len(action), device=action.device) < self.scouts * len(action)
        if self.scouts:
            boards = opinion.observation[0]
            near = window_sum(boards != HIDDEN).flatten(1) > 0
            appeal = ((risk * (1 - risk)).sqrt() + CURIOSITY) * torch.where(near, 1, FAR)
            # A guess is a doubtful cell too, and keeps the others away.
            appeal = (appeal * (allowed & ~further)).scatter(1, action[:, None], 1e12 * guess)
            now = scout & (data.noise(len(action)) < self.chance) & near.any(dim=1)
            late = risk + 0.5 * (~near & ~further)
            further = further | (_spread_out(appeal.view_as(boards), data) & now[:, None])
        # The safest go first, as a mine ends the game and so the lesson.
        order = late.argsort(dim=1, descending=True).argsort(dim=1) + 1
        return Choice(action, {"further": order * further, "scout": scout, "risk": risk.half()})

    def play(
        self, action: Tensor, notes: dict[str, Tensor], data: Training
    ) -> tuple[Step, dict[str, Tensor]]:
        games: Any = data.games
        if "further" not in notes:  # the warm-up, or a user's own `explore`, clicks one cell
            nothing = torch.zeros(len(action), games.actions, device=action.device)
            plain = {"scout": nothing[:, 0].bool(), "risk": (nothing + 0.5).half()}
            notes = plain | notes | {"further": nothing}
        step, clicked, safe = games.click(action, notes["further"], self.gamma)
        kept = {name: note for name, note in notes.items() if name != "further"}
        return step, kept | {"clicked": clicked, "safe": safe}


def _spread_out(appeal: Tensor, data: Training) -> Tensor:
    """Cells drawn by their (N, H, W) appeal, one to a window at most: (N, H * W)."""
    keys = appeal / -data.noise(*appeal.shape).clamp(min=1e-20).log()
    return ((keys == F.max_pool2d(keys, APART, 1, APART // 2)) & (keys > 0)).flatten(1)


class FurtherClicks(Lessons):
    """Each further click's own result teaches its risk.

    A click would be paid the same now as after some safe ones. So with `later_looks`, a cell's risk
    also learns from what the agent made of it some looks later. That is
    bootstrapping, and it passes what short chains of reasoning find on to long ones.
    """

    def __init__(self, sure_risk: float, later_looks: int) -> None:
        self.sure_risk, self.moves_ahead = sure_risk, later_looks and later_looks + 1

    def study(self, network: nn.Module, batch: Batch, data: Training) -> tuple[Output, Losses]:
        output = as_output(network(*batch.observation))
        safe, known = batch.notes["safe"].float(), batch.notes["clicked"]
        if self.moves_ahead:
            later, news = self.later(batch)
            safe, known = torch.where(known, safe, later), known | news
        known = known.scatter(1, batch.action[:, None], False)  # the head learns that one
        return output, {"risk_loss": (safety_losses(output, safe) * known).sum(dim=1)}

    @compilable
    def later(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each cell's chance of being safe at a later look, and whether that is news.

        Both are (batch, cells). A cell is followed only as far as a doubtful click that may be tied
        to it. The games that survive that click are no fair sample of the cell.
        """
        looks = batch.following
        assert looks is not None and looks.cut is not None
        shown, notes = looks.observation[0] != HIDDEN, looks.notes  # (batch, looks, ...)
        doubtful = (notes["clicked"] & (notes["risk"] > self.sure_risk)).view_as(shown)
        tied = _within(TIED, doubtful & _within(1, shown)).flatten(2)
        begun = shown.flatten(2).any(dim=2)  # the first click moves the mines
        going = ~tied & (begun & ~looks.ended & ~looks.cut)[..., None]
        last = going[:, :-1].cumprod(dim=1).sum(dim=1, keepdim=True)

        opened = shown & ~shown[:, :1]
        chance = torch.where(notes["clicked"], notes["safe"], 1 - notes["risk"].float())
        chance = chance.masked_fill(opened.flatten(2), 1)
        news = (_within(REACH, opened).flatten(2) | notes["clicked"]) & ~shown[:, :1].flatten(2)
        return chance.gather(1, last)[:, 0], news.gather(1, last)[:, 0]


def _within(distance: int, cells: Tensor) -> Tensor:
    """(batch, looks, H, W): the cells that are at most so far from any of these."""
    return window_sum(cells.flatten(0, 1), distance).view_as(cells) > 0
