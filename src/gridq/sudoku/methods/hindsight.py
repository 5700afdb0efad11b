"""The method `hindsight`. It is supervised: a puzzle's one solution labels every move at once.

The algorithm, `Hindsight`, serves both games.
"""

from typing import ClassVar, Self

from pydantic import model_validator

from gridq.learning.hindsight import Hindsight, SupervisedLearning, SupervisedReplay
from gridq.scales import Chance, Scale
from gridq.settings import fixed, needing
from gridq.sudoku.recipe import SudokuRecipe
from gridq.sudoku.settings import RewardSettings, SudokuReplay


class Labelling(SupervisedLearning):
    n_steps: int = fixed(1)


class PuzzleReplay(SupervisedReplay, SudokuReplay):
    augment: bool = fixed(False)


class FromSolutions(SudokuRecipe):
    supervised: ClassVar[type] = Hindsight

    learning: Labelling = Labelling()
    replay: PuzzleReplay = PuzzleReplay()

    @model_validator(mode="after")
    def _has_solutions(self) -> Self:
        if self.game.start != "puzzles":
            raise ValueError("hindsight needs game.start puzzles, which have one solution")
        return self

    @property
    def scale(self) -> Scale:
        return Chance(0.0, 1.0)

    def unused(self) -> dict[str, str]:
        rewards = (f"game.rewards.{name}" for name in RewardSettings.model_fields)
        return super().unused() | needing((False, "a method that learns from rewards", *rewards))
