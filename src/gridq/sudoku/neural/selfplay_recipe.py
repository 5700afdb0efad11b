"""The settings of `sudoku-selfplay`, and the parts that they make."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from gridq.settings import Exploration
from gridq.sudoku.recipe import Lessons, NetworkSettings, SudokuRecipe
from gridq.sudoku.rules import Rewards

if TYPE_CHECKING:  # the parts are imported when they are made, as they wait for torch
    from torch import Generator, nn

    from gridq.sudoku.batched import Starts, SudokuGames


class SelfPlayNetworkSettings(NetworkSettings):
    outlying_focus: float = Field(
        default=0.0, ge=0, le=10, description="more focus outside a variant's further units"
    )


class Imitation(Lessons):
    """Self-play's lessons."""


class EmptyStarts(Exploration):
    from_empty: float = Field(
        default=0.0, ge=0, le=1, description="share of the games that start from empty boards"
    )


class SelfPlayRecipe(SudokuRecipe):
    network: SelfPlayNetworkSettings = SelfPlayNetworkSettings()
    exploration: EmptyStarts = EmptyStarts()
    imitation: Imitation = Imitation()

    @model_validator(mode="after")
    def _fits_self_play(self) -> Self:
        learning = self.learning
        needed = {
            "game.rules strict": self.game.rules == "strict",
            "game.start empty, as it makes its own starts": self.game.start == "empty",
            "learning.loss cross_entropy": learning.loss == "cross_entropy",
            "learning.mask_actions true": learning.mask_actions,
            "network.name constraint": self.network.name in ("constraint", "custom"),
        }
        for setting, met in needed.items():
            if not met:
                raise ValueError(f"self-play needs {setting}")
        return self

    def idle_settings(self) -> dict[str, str]:
        used = ["game.pool", "imitation.weight", "imitation.batch_size"]
        used += [] if self.has_custom_network else ["network.focus"]
        idle = {} if self.network.focus else {"network.outlying_focus": "network.focus is 0"}
        return idle | {key: why for key, why in super().idle_settings().items() if key not in used}

    def against_dqn(self) -> str:
        return "self-play's games and network rely on its imitation of won boards"

    @property
    def algorithm_path(self) -> str:
        return "gridq.sudoku.neural.selfplay:SelfPlay"

    def built_in_network(self) -> nn.Module:
        from gridq.sudoku.neural.selfplay_network import SelfPlayNetwork

        sizes = self.network.model_dump(exclude={"name", "options", "bounded"})
        return SelfPlayNetwork(**sizes, grid=self.grid)

    def make_games(self, generator: Generator, starts: Starts | None = None) -> SudokuGames:
        from gridq.sudoku.batched import Starts
        from gridq.sudoku.neural.selfplay_games import SelfPlayGames, scattered_boards

        game = self.game
        return SelfPlayGames(
            self.replay.games,
            generator,
            Rewards(**game.rewards.model_dump()),
            game.time_limit,
            starts or Starts(scattered_boards(game.pool, generator, self.grid)),
            game.forced_moves,
            self.grid,
            round(self.exploration.from_empty * self.replay.games),
        )
