"""The method `textbook`: `DQN` with none of its parts replaced.

It trains `sudoku-reference`, as the original does, and `sudoku-dqn`.
"""

from typing import Self

from pydantic import model_validator

from gridq.sudoku.recipe import SudokuRecipe


class Textbook(SudokuRecipe):
    @model_validator(mode="after")
    def _keeps_no_wins(self) -> Self:
        if self.game.start == "own":
            raise ValueError("game.start own needs the method selfplay, which keeps its wins")
        return self
