"""The method `textbook`: `DQN` with none of its parts replaced.

One click a look is chosen epsilon-greedily, and its Q moves towards reward + discount x max Q.
That target decides all that is learned, so this is the method to try a new algorithm on.
"""

from typing import Self

from pydantic import model_validator

from gridq.learning.dqn import Head, plain_head
from gridq.minesweeper.recipe import MinesweeperRecipe


class Textbook(MinesweeperRecipe):
    @model_validator(mode="after")
    def _outputs_are_chances(self) -> Self:
        learning = self.learning
        if self.play.sure_risk and not (learning.loss == "cross_entropy" and learning.mask_actions):
            raise ValueError(
                "play.sure_risk reads an output as the chance that a hidden cell is safe, so it "
                "needs learning.loss cross_entropy and learning.mask_actions true"
            )
        return self

    def make_head(self) -> Head:
        return plain_head(self.scale, self.learning.loss)
