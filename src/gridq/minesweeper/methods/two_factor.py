"""The method `two_factor`, of `minesweeper-dqn`. It learns from rewards: no mine is ever shown.

It gives `DQN` three parts, which follow its settings below.

`TwoFactors`: Q is the chance that a click is safe, times what a safe click leads to.
`SeveralClicks`: one look opens every cell that is plainly safe, and scouts try doubtful ones.
`FurtherClicks`: each of those clicks teaches its own cell's risk.
"""

from collections.abc import Callable
from typing import Any, Self, cast

import torch
import torch.nn.functional as F
from pydantic import Field, model_validator
from torch import Tensor, nn

from gridq._support.torch_compile import compilable
from gridq.learning.algorithm import Choice
from gridq.learning.dqn import Assessment, ChanceHead, Explorer, Head, Lessons, Losses
from gridq.learning.policy import as_output, of_moves, sure_moves
from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.neural.network import WithWinValue
from gridq.minesweeper.recipe import ConvolutionalNetwork, MinesweeperRecipe
from gridq.minesweeper.rules import HIDDEN, Rewards
from gridq.protocols import Batch, Observation, Output, Step, Training
from gridq.scales import Chance, widened
from gridq.settings import Exploration, Learning, Loss, Section, fixed, needing

APART = 5  # a scout tries one cell in a window of this side, as neighbours' risks depend on it
FAR = 0.1  # it tries a cell that is beside no number this much less often
CURIOSITY = 0.02  # so that what the network is sure of still gets tried
TIED = 3  # a click beside a number may say something of the cells this near to it
REACH = 2  # a later look has news of the cells this near to one that has opened


class WinNetwork(ConvolutionalNetwork):
    win_value: bool = Field(default=False, description="learn what a safe click leads to")
    win_head: bool = Field(
        default=False, description="your own network gives the first factor, and we add the second"
    )


class InTwoFactors(MinesweeperRecipe):
    """What this method shares with `hindsight`: a network with an output for each factor."""

    network: WinNetwork = WinNetwork()
    learning: Any

    def unused(self) -> dict[str, str]:
        unused, two = super().unused(), self.network.win_value
        for key in ("network.win_value", "network.win_head"):  # a user's network has these too
            unused.pop(key, None)
        return unused | needing(
            (two and self.has_custom_network, "your own network", "network.win_head"),
            (two or self.learning.algorithm, "network.win_value", "learning.win_weight"),
        )

    def own_network(self, custom: type) -> nn.Module:
        network, wanted = super().own_network(custom), self.network.win_value
        return WithWinValue(network) if wanted and self.network.win_head else network

    def make_head(self) -> Head:
        scale, learning = cast(Chance, self.scale), self.learning
        return TwoFactors(scale, self.game.rewards.parsed(), learning.gamma, learning.win_weight)


class FactorLearning(Learning):
    loss: Loss = fixed("cross_entropy")  # both factors are chances
    mask_actions: bool = fixed(True)
    win_weight: float = Field(default=0.1, ge=0, description="weight of the second factor's loss")


class Scouting(Exploration):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk at once"
    )
    scouts: float = Field(
        default=0.0, ge=0, le=1, description="share of the games that try doubtful cells on purpose"
    )
    scout_chance: float = Field(default=0.35, gt=0, le=1, description="that a look of theirs does")


class LaterLooks(Section):
    later_looks: int = Field(
        default=0, ge=0, le=50, description="risks also learn from its own, up to so many looks on"
    )


class TwoFactor(InTwoFactors):
    learning: FactorLearning = FactorLearning()
    exploration: Scouting = Scouting()
    lessons: LaterLooks = LaterLooks()

    @model_validator(mode="after")
    def _has_second_factor(self) -> Self:
        future = self.learning.gamma or self.game.rewards.win
        if future and not (self.network.win_value or self.has_custom_network):
            raise ValueError(
                "the first factor says only whether a click is safe: for what follows it, set "
                "network.win_value true, or else learning.gamma 0"
            )
        return self

    def unused(self) -> dict[str, str]:
        return super().unused() | needing(
            (self.exploration.scouts, "exploration.scouts", "exploration.scout_chance"),
            (self.exploration.sure_risk, "an exploration.sure_risk", "lessons.later_looks"),
        )

    def make_explorer(self, head: Head) -> Explorer:
        how = self.exploration.sure_risk, self.exploration.scouts, self.exploration.scout_chance
        return SeveralClicks(head, self.learning.gamma, *how)

    def make_lessons(self) -> Lessons:
        return FurtherClicks(self.exploration.sure_risk, self.lessons.later_looks)


class TwoFactors(ChanceHead):
    """Q = (1 - p) x mine + p x C, as one number would hide a small risk among many later ones.

    The click's own result teaches p, and the Bellman target teaches C. With the usual rewards and a
    discount of 1, C + 1 is the chance of winning from there. `output.q` is the logit of p, and
    `output.win` that of C's place in its range.
    """

    learns_win = True

    def __init__(self, scale: Chance, rewards: Rewards, gamma: float, weight: float) -> None:
        super().__init__(scale)
        self.mine, self.weight = rewards.mine, weight
        ends = [rewards.safe + x for x in (gamma * scale.low, gamma * scale.high, rewards.win)]
        self.sequel = Chance(max(min(ends), scale.low), min(max(ends), scale.high))

    def if_safe(self, output: Output) -> Tensor | float:
        """C, (batch, actions). Without a win value, all goes well after a safe click."""
        return self.sequel.high if output.win is None else self.sequel.to_values(output.win)

    def values(self, output: Output, observation: Observation) -> Tensor:
        return self.mine + widened(output.q).sigmoid() * (self.if_safe(output) - self.mine)

    def join(self, output: Output, observation: Observation) -> Tensor:
        return self.scale.from_values(self.values(output, observation))

    def ranks(self, output: Output, observation: Observation) -> Tensor:
        """The log of Q's place in its range, so that a temperature is a share of the chance."""
        if self.sequel.low == self.mine and output.win is not None:  # exact even near 0
            return F.logsigmoid(widened(output.q)) + F.logsigmoid(widened(output.win))
        if self.mine == self.scale.low and output.win is None:
            return F.logsigmoid(widened(output.q))
        return self.scale.place(self.values(output, observation)).clamp(min=1e-30).log()

    def clip(self, target: Tensor, batch: Batch) -> Tensor:
        safe = of_moves(batch.notes["safe"], batch.action)
        return torch.where(safe, target.clamp(self.sequel.low, self.sequel.high), target)

    def loss(self, output: Output, batch: Batch, target: Tensor, data: Training) -> Tensor:
        safe = of_moves(batch.notes["safe"], batch.action).float()
        loss = of_moves(safety_losses(output, safe[:, None]), batch.action)
        if output.win is None or self.sequel.low == self.sequel.high:
            return loss
        win, wanted = of_moves(output.win, batch.action).float(), self.sequel.place(target)
        win_loss = F.binary_cross_entropy_with_logits(win, wanted, reduction="none")
        # A scout loses on purpose, so its games say nothing of what a position is worth.
        return loss + self.weight * win_loss * safe * ~batch.notes["scout"]


def safety_losses(output: Output, safe: Tensor) -> Tensor:
    """(batch, cells): the cross-entropy of p against `safe`, as a mean over the drafts."""
    logits = torch.stack([*output.drafts, output.q]).float()
    losses = F.binary_cross_entropy_with_logits(logits, safe.expand_as(logits), reduction="none")
    return losses.mean(dim=0)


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
        seen: Assessment,
        allowed: Tensor,
        pick: Callable[[Tensor, Tensor], Tensor],
        data: Training,
    ) -> Choice:
        further = sure_moves(seen.output.q, allowed, self.sure_risk)
        guess = ~further.any(dim=1, keepdim=True)
        action = pick(seen.ranks.masked_fill(~(further | guess), -torch.inf), allowed)
        late = risk = (-seen.output.q.float()).sigmoid()
        scout = torch.arange(len(action), device=action.device) < self.scouts * len(action)
        if self.scouts:
            boards = seen.observation[0]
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
        self.sure_risk = sure_risk
        self.moves_ahead = later_looks + 1 if sure_risk and later_looks else 0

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
