"""The method `hindsight`. It is supervised: the mines that a finished game shows label every cell.

The algorithm, `Hindsight`, serves both games. The network and its two factors are `two_factor`'s.
"""

from typing import ClassVar

from pydantic import Field

from gridq.learning.hindsight import Hindsight, SupervisedLearning, SupervisedReplay
from gridq.minesweeper.methods.two_factor import InTwoFactors, WinNetwork
from gridq.minesweeper.recipe import RewardSettings
from gridq.settings import Exploration, needing


class AdvisedNetwork(WinNetwork):
    adviser_channels: int = Field(
        default=0, ge=0, le=1024, description="above 0, a deeper network gives the win value"
    )


class WinLearning(SupervisedLearning):
    win_weight: float = Field(default=0.1, ge=0, description="weight of the win value's loss")


class SureMoves(Exploration):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk at once"
    )


class FromMines(InTwoFactors):
    supervised: ClassVar[type] = Hindsight

    network: AdvisedNetwork = AdvisedNetwork()
    learning: WinLearning = WinLearning()
    replay: SupervisedReplay = SupervisedReplay()
    exploration: SureMoves = SureMoves()

    def unused(self) -> dict[str, str]:
        rewards = (f"game.rewards.{name}" for name in RewardSettings.model_fields)
        second = "network.adviser_channels", "learning.n_steps"
        return super().unused() | needing(
            (False, "a method that learns from rewards, such as two_factor", *rewards),
            (self.network.win_value, "network.win_value", *second),
        )
