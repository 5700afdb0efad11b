"""Q-learning with several clicks a look, each of which learns from its own reward.

A mine costs 1 and ends the game, so 1 + Q = P(this cell is safe) x (1 + discount x max Q next).
The network learns the two factors apart. The first needs only the click's own reward. The second
is the usual bootstrapped target, and at a discount of 1 it is the chance of winning from there.
No mine is ever revealed, and no solver takes part.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import sure_or_best
from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.recipe import MinesweeperRecipe
from gridq.minesweeper.rules import HIDDEN
from gridq.protocols import Batch, Observation
from gridq.settings import NeuralRecipe

APART = 5  # a scout tries one cell in a window of this side, as neighbours' risks depend on it
FAR = 0.1  # it tries a cell that is beside no number this much less often
CURIOSITY = 0.02  # so that what the network is sure of still gets tried, and replayed
DRAWN = 4  # with scouts, positions drawn for each one that is learned from


class MultiClickDQN(Algorithm):
    """Opens all the cells that it is sure of at once, which skips the easy positions.

    A careful player never clicks a cell that it thinks risky, and so never learns how risky it is.
    Some games are therefore scouts, which now and then click doubtful cells on purpose.
    """

    recipe: MinesweeperRecipe

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        settings, output = self.recipe.exploration, self.ask(observation)
        further, ranks, worth = sure_or_best(output, allowed, settings.sure_risk)
        action, guess = self.epsilon_greedy(ranks, allowed), ~further.any(dim=1)
        risk = (-output.q.float()).sigmoid()
        doubt, late = risk * (1 - risk), risk
        scout = torch.arange(len(action), device=action.device) < settings.scouts * len(action)
        if settings.scouts:
            near = window_sum(observation[0] != HIDDEN).flatten(1) > 0
            appeal = (doubt.sqrt() + CURIOSITY) * torch.where(near, 1, FAR) * (allowed & ~further)
            # A guess is a doubtful cell too, and keeps the others away.
            appeal = appeal.scatter(1, action[:, None], 1e12 * guess[:, None])
            now = scout & (self.data.noise(len(action)) < settings.scout_chance) & near.any(dim=1)
            late = risk + 0.5 * (~near & ~further)
            further = further | (self._spread_out(appeal.view_as(observation[0])) & now[:, None])

        # The safest go first, as a mine ends the game and so the lesson.
        order = late.argsort(dim=1, descending=True).argsort(dim=1) + 1
        news = (doubt * further.scatter(1, action[:, None], True)).sum(dim=1)
        news = (news + guess).clamp(max=0.25)  # even a safe first click bears on the win value
        notes = {"value": worth - 1, "scout": scout, "news": news, "further": order * further}
        return Choice(action, notes)

    warm_up = explore

    def _spread_out(self, appeal: Tensor) -> Tensor:
        """Cells drawn by their (N, H, W) appeal, one to a window at most: (N, H * W)."""
        keys = appeal / -self.data.noise(*appeal.shape).clamp(min=1e-20).log()
        return ((keys == F.max_pool2d(keys, APART, 1, APART // 2)) & (keys > 0)).flatten(1)

    def play(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        games: Any = self.data.games
        observation = games.observe()
        action, notes = choose(observation, self.data.allowed(observation))
        step, clicked, rewards = games.click(action, notes.pop("further"))
        notes |= {"clicked": clicked, "rewards": rewards.to(torch.int8)}
        self.data.store(observation, action, step, notes)

    def step(self, batch: Batch) -> Tensor:
        """With scouts, prefer the positions whose clicks were in doubt.

        The doubt was noted before the clicks, so the choice does not bias the risks.
        """
        if self.recipe.exploration.scouts:
            news = batch.notes["news"] + CURIOSITY
            keys = news / -self.data.noise(len(news)).clamp(min=1e-20).log()
            batch = batch.rows(keys.topk(-(-len(news) // DRAWN)).indices)
        return super().step(batch)

    def target(self, batch: Batch) -> Tensor:
        """Q of the chosen cell, (batch,)."""
        return batch.reward + batch.discount * batch.next_notes["value"]

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        output, action = self.ask(batch.observation), batch.action[:, None]
        safe = 1 + batch.notes["rewards"].float()  # it counts only where the cell was clicked
        logits = torch.stack([*output.drafts, output.q]).float()
        losses = F.binary_cross_entropy_with_logits(
            logits, safe.expand_as(logits), reduction="none"
        )
        loss = (losses.mean(dim=0) * batch.notes["clicked"]).sum(dim=1)
        self.record(mean_q=self.recipe.to_values(output.q.detach().gather(1, action)))
        if output.win is None:
            return loss
        win = output.win.gather(1, action)[:, 0].float()
        win_loss = F.binary_cross_entropy_with_logits(win, 1 + target, reduction="none")
        # A scout loses on purpose, so its games say nothing of what a position is worth.
        counts = safe.gather(1, action)[:, 0] * ~batch.notes["scout"]
        return loss + self.recipe.learning.win_weight * win_loss * counts

    @classmethod
    def idle_settings(cls, recipe: NeuralRecipe) -> dict[str, str]:
        names = ("target_update_interval", "tau", "stored_values", "double_dqn")
        why = "with a win value or several clicks a look, it uses the values that it noted in play"
        idle = dict.fromkeys([f"learning.{name}" for name in names], why)
        if not (recipe.has_custom_network or getattr(recipe.network, "win_value", False)):
            keys = ["learning.gamma", "learning.n_steps", "learning.win_weight"]
            idle |= dict.fromkeys(keys, "it is for a win value, which this network lacks")
        return idle

    @classmethod
    def check_recipe(cls, recipe: NeuralRecipe) -> None:
        if not isinstance(recipe, MinesweeperRecipe):
            raise InputError(f"{cls.__name__} is for Minesweeper")
        if problem := recipe.against_multi_click():
            raise InputError(f"{cls.__name__} needs {problem}")

    @classmethod
    def note_bytes(cls, actions: int) -> int:
        return 9 + 2 * actions
