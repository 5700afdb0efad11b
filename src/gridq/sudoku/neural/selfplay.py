"""Self-play: Q-learning on the agent's own games, and imitation of the boards that it won.

Imitation teaches which digits fit together, and labels every move at once. It cannot teach which
move to make first, and that is what Q adds.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import TIE
from gridq.protocols import Batch, Observation, Output
from gridq.settings import NeuralRecipe
from gridq.sudoku.neural.selfplay_games import SelfPlayGames
from gridq.sudoku.neural.selfplay_recipe import SelfPlayRecipe


class SelfPlay(Algorithm):
    recipe: SelfPlayRecipe

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        """Moves drawn from the softmax of Q, with a note of what that sloppy play is worth.

        A perfect player wins from nearly anywhere, so to it all moves look alike. A sloppy one
        has reason to prefer the moves that leave the least room for error.
        """
        output = self.ask(observation)
        ranks = output.q.float().masked_fill(~allowed, -torch.inf)
        chances = (ranks / (self.recipe.exploration.temperature or TIE)).softmax(dim=1)
        worth = (chances * self._unfocused(output).float().sigmoid()).sum(dim=1)
        return Choice(self.epsilon_greedy(ranks, allowed), {"value": worth})

    def _unfocused(self, output: Output) -> Tensor:
        """The (batch, actions) logits of Q. Trained with its focus, it would learn to undo that."""
        focused = self.recipe.network.focus and not self.recipe.has_custom_network
        return output.drafts[0] if focused else output.q

    def target(self, batch: Batch) -> Tensor:
        """(batch,): the reward of the next n moves, plus the worth noted after them."""
        return batch.reward + batch.discount * batch.next_notes["value"]

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        games, imitation = self.data.games, self.recipe.imitation
        assert isinstance(games, SelfPlayGames)
        parts, wholes = games.lessons(imitation.batch_size)
        # One pass serves both: the replayed positions come first.
        boards, replayed = torch.cat([batch.observation[0], parts]), len(target)
        output = self.ask((boards,))

        made = self._unfocused(output)[:replayed].gather(1, batch.action[:, None])[:, 0].float()
        q_loss = F.binary_cross_entropy_with_logits(made, target)

        fits, in_whole = output.drafts[-1][replayed:].float(), games.layout.one_hot(wholes)
        # Until the first win the wholes are empty, and teach nothing.
        labelled = games.legal((parts,)) & in_whole.any(dim=1, keepdim=True)
        losses = F.binary_cross_entropy_with_logits(fits, in_whole.float(), reduction="none")
        imitation_loss = (losses * labelled).sum() / labelled.sum().clamp(min=1)

        self.record(mean_q=made.sigmoid(), q_loss=q_loss, imitation_loss=imitation_loss)
        return q_loss + imitation.weight * imitation_loss

    def warm_up(self, observation: Observation, allowed: Tensor) -> Choice:
        action = self.data.random_moves(allowed)
        return Choice(action, {"value": self.data.noise(len(action))})  # a guess at each worth

    @classmethod
    def idle_settings(cls, recipe: NeuralRecipe) -> dict[str, str]:
        names = ("target_update_interval", "stored_values", "double_dqn", "win_weight")
        keys = [f"learning.{name}" for name in names]
        keys += ["replay.prioritized", "replay.priority_alpha", "replay.priority_beta"]
        return dict.fromkeys(keys, "self-play learns from the values that it noted in play")

    @classmethod
    def check_output(cls, output: Output) -> None:
        if not output.drafts:
            raise InputError(
                "self-play needs a network that returns Output(q, drafts=(fits,)), where fits "
                "holds the logit that each move is part of a full board"
            )
