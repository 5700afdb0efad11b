"""Sudoku's settings, and the parts that they make."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from gridq.errors import InputError
from gridq.protocols import Observation, Task
from gridq.settings import Exportable, Network, NeuralRecipe, Section, Validation
from gridq.sudoku.grid import STANDARD, Grid, as_grid
from gridq.sudoku.mix import Mix, MixedTask, empty_boards, grids_of, parse_grids
from gridq.sudoku.rules import SCORE, TIME_LIMIT, Rewards

if TYPE_CHECKING:  # the parts are imported when they are made, as they wait for torch
    from torch import Generator, Tensor, nn

    from gridq.sudoku.agents import NetworkAgent
    from gridq.sudoku.batched import Starts, SudokuGames


class RewardSettings(Section):
    move: float = Field(default=SCORE.move, description="every action")
    out_of_range: float = Field(default=SCORE.out_of_range, description="or on a given")
    line_clash: float = Field(default=SCORE.line_clash, description="digit in that row or column")
    box_clash: float = Field(default=SCORE.box_clash, description="digit in that box")
    time_out: float = Field(default=SCORE.time_out, description="or a dead end")
    complete: float = Field(default=SCORE.complete, description="the win")


class GameSettings(Section):
    grid: str = Field(
        default="9x9", description="such as 6x6 or 9x9/diagonal; several with commas are a mix"
    )
    rules: Literal["reference", "strict"] = Field(default="strict", description="the rules")
    start: Literal["empty", "partial", "practice", "puzzles"] = Field(
        default="empty",
        description="training starts: partly filled boards, short games with few or many "
        "cells to fill, or stuck puzzles",
    )
    puzzles: str | None = Field(
        default=None, description="a file of puzzles to start from, in place of generated ones"
    )
    pool: int = Field(
        default=5000, ge=1, le=2_000_000, description="starting boards to make or read"
    )
    nearly_empty: float = Field(
        default=0.0, ge=0, le=1, description="share of the practice starts that have few digits"
    )
    forced_moves: float = Field(
        default=0.0, ge=0, le=1, description="chance that training plays forced moves for free"
    )
    time_limit: int = Field(
        default=TIME_LIMIT, ge=1, le=100_000, description="actions per game; more above 9x9"
    )
    rewards: RewardSettings = RewardSettings()

    @field_validator("grid", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> str:
        """A name, a Grid or a list of them, as the text that a checkpoint can hold."""
        if isinstance(given, str):
            given = [name.strip(" '\"") for name in given.strip("[] ").split(",")]
        grids = given if isinstance(given, list | tuple) and given else [given]
        try:
            text = ",".join(as_grid(str(x) if x is None else x).text for x in grids)
            parse_grids(text)
        except InputError as error:
            raise ValueError(f"setting game.grid: {error}") from error
        return text

    @field_validator("puzzles", mode="before")
    @classmethod
    def _as_path(cls, given: Any) -> Any:
        return os.fspath(given) if isinstance(given, os.PathLike) else given


class NetworkSettings(Network):
    name: Literal["constraint", "conv", "reference", "custom"] = Field(
        default="constraint", description="--network makes it custom"
    )
    channels: int = Field(default=32, ge=2, le=1024, description="per candidate")
    rounds: int = Field(default=3, ge=1, le=256, description="rounds with gradients, or layers")
    free_rounds: int = Field(default=0, ge=0, le=1024, description="most rounds before those")
    dueling: bool = Field(default=False, description="Q is the board's value plus an advantage")
    bounded: bool = Field(
        default=False, description="conv: learn Q as a share of the most that a move can be worth"
    )
    focus: float = Field(
        default=0.0, ge=0, le=10, description="how much it prefers the cells that it is surest of"
    )


class Values(Section):
    squash: float = Field(
        default=0.0, ge=0, le=1e6, description="learn Q on a log scale above this size; 0 is off"
    )
    advantage: float = Field(
        default=0.0, ge=0, lt=1, description="lower a move by this share of how far it trails"
    )


class Lessons(Section):
    """Learning which digits fit together, from parts of the boards that the agent has won."""

    weight: float = Field(default=2.0, ge=0, description="weight of the imitation loss")
    batch_size: int = Field(default=16, ge=1, le=65_536, description="parts of won boards a step")


class ValidationSettings(Validation):
    givens: int = Field(default=0, ge=0, le=255, description="random digits on each board")


class Play(Section):
    rounds: int | None = Field(
        default=None, ge=1, le=100_000, description="most rounds of thought; null is as in training"
    )
    opening: int = Field(
        default=0, ge=0, le=256, description="below this many digits, near-best moves count as ties"
    )
    temperature: float = Field(default=0.0, ge=0, description="noise among near-equal moves")
    forced_by_rule: bool = Field(default=False, description="the network picks only free moves")


class SudokuRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "sudoku"
    lowest_value: ClassVar[float] = 0.0

    game: GameSettings = GameSettings()
    network: NetworkSettings = NetworkSettings()
    values: Values = Values()
    imitation: Lessons = Lessons()
    play: Play = Play()
    validation: ValidationSettings = ValidationSettings()

    @model_validator(mode="after")
    def _fits_sudoku(self) -> Self:
        game, learning = self.game, self.learning
        if learning.target == "hindsight" and game.start != "puzzles":
            raise ValueError("hindsight needs game.start puzzles, which have one solution")
        if game.rules != "strict" and (game.forced_moves or self.play.forced_by_rule):
            raise ValueError("game.forced_moves and play.forced_by_rule need game.rules strict")
        if self.exploration.sure_risk:
            raise ValueError("exploration.sure_risk is for Minesweeper only")
        if learning.target == "rewards" and learning.loss == "cross_entropy":
            paid = game.rewards.model_dump()
            if not 0 < paid.pop("complete") <= 1 or any(paid.values()):
                raise ValueError(
                    "learning.loss cross_entropy needs values from 0 to 1: "
                    "game.rewards.complete at most 1, and the other rewards 0"
                )
        if self.values != Values() and (learning.loss == "cross_entropy" or learning.gamma == 1):
            raise ValueError(
                "values.squash and values.advantage need learning.loss mse or huber, "
                "and a learning.gamma below 1"
            )
        return self

    @model_validator(mode="after")
    def _fits_the_grid(self) -> Self:
        game, mixed = self.game, isinstance(self.grid, Mix)
        if self.network.name == "reference" and self.grid != STANDARD:
            raise ValueError(
                "the network of sudoku-reference is 9x9 by specification; "
                "sudoku-conv plays the same game on any game.grid"
            )
        if mixed and (self.has_custom_network or game.puzzles):
            what = "game.puzzles" if game.puzzles else "your own network"
            raise ValueError(f"{what} needs one game.grid, and not a mix")
        if game.puzzles is not None and game.start != "puzzles":
            raise ValueError("game.puzzles needs game.start puzzles, as in sudoku-hindsight")
        cells = min(grid.cells for grid in grids_of(self.grid))
        if self.validation.givens >= cells:
            raise ValueError(f"setting validation.givens: it must be less than the {cells} cells")
        return self

    @property
    def grid(self) -> Grid | Mix:
        """What it trains on."""
        return parse_grids(self.game.grid)

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.game.start == "empty":
            idle["game.pool"] = "game.start is empty"
        if self.game.start != "practice":
            idle["game.nearly_empty"] = "game.start is not practice"
        if not self.is_bounded:
            why = "it is for the bounded form of sudoku-conv, which these settings rule out"
            names = ["imitation.weight", "imitation.batch_size"]
            idle |= dict.fromkeys([*names, *["network.bounded"] * self.network.bounded], why)
            idle["network.focus"] = "it is for self-play and for network.bounded"
        if self.game.start == "puzzles":
            idle["validation.givens"] = "game.start is puzzles"
        if self.network.name != "constraint":
            names = ["network.free_rounds", "play.rounds"]
            idle |= dict.fromkeys(names, "it is for the constraint network")
        if self.network.name == "reference":
            names = ["network.channels", "network.rounds"]
            idle |= dict.fromkeys(names, "the reference network has one size")
        if self.network.name == "conv":
            idle["network.dueling"] = "the conv network always has a value for the board"
        if self.learning.target != "rewards" and not self.learning.algorithm:
            names_paid = [f"game.rewards.{name}" for name in RewardSettings.model_fields]
            idle |= dict.fromkeys(names_paid, "it learns from no rewards")
        return idle

    @property
    def is_bounded(self) -> bool:
        """Whether `network.bounded` applies. Its bound holds only in a game like the original,
        so any other is learned in plain squashed values."""
        paid = self.game.rewards
        like_the_original = (
            self.game.rules == "reference"
            and self.learning.target == "rewards"
            and self.learning.gamma >= 0.9  # or the stake of an empty board would round to nothing
            and paid.complete > 0 >= paid.move
            and max(paid.out_of_range, paid.line_clash, paid.box_clash) < 0
        )
        wanted = self.network.bounded and self.network.name == "conv" and self.values.squash > 0
        return wanted and like_the_original

    @property
    def endless_value(self) -> float:
        """The worth of accepted moves for ever. Q's distance from it grows towards a win."""
        return self.game.rewards.move / (1 - self.learning.gamma)

    def from_values(self, q: Tensor) -> Tensor:
        """What the network should say for these Q-values. Squashed, each step nearer to a win
        adds the same, whether it is the first or the last."""
        size = self.values.squash
        return ((q - self.endless_value) / size).asinh() if size else super().from_values(q)

    def to_values(self, output: Tensor) -> Tensor:
        size = self.values.squash
        if not size:
            return super().to_values(output)
        return output.float().clamp(-20, 20).sinh() * size + self.endless_value

    def bounded(self, q: Tensor) -> Tensor:
        """Squashed values are held between the worth of accepted moves for ever and that of a
        win. Without the bounds, the early estimates sink for good."""
        return q.clamp(self.endless_value, self.game.rewards.complete) if self.values.squash else q

    @property
    def algorithm_path(self) -> str:
        if self.is_bounded:
            return "gridq.sudoku.neural.bounded:BoundedDQN"
        if self.values == Values():
            return super().algorithm_path
        return "gridq.sudoku.neural.advantage:AdvantageLearning"

    def built_in_network(self) -> nn.Module:
        from gridq.sudoku.neural.bounded_network import BoundedNetwork
        from gridq.sudoku.neural.constraint_network import ConstraintNetwork
        from gridq.sudoku.neural.conv_network import ConvNetwork
        from gridq.sudoku.neural.reference import ReferenceNetwork

        network = self.network
        if network.name == "reference":
            return ReferenceNetwork(network.dueling)
        if self.is_bounded:
            scale = (
                Rewards(**self.game.rewards.model_dump()),
                self.learning.gamma,
                self.values.squash,
                network.focus,
            )
            return BoundedNetwork(network.channels, network.rounds, self.grid, *scale)
        if network.name == "conv":
            return ConvNetwork(network.channels, network.rounds, self.grid)
        board_term = self.learning.target == "rewards"  # hindsight never sees a spoilt board
        return ConstraintNetwork(
            network.channels,
            network.rounds,
            network.free_rounds,
            board_term,
            network.dueling,
            self.grid,
        )

    def example(self) -> tuple[Observation, int]:
        import torch

        return (torch.from_numpy(empty_boards(self.grid)[[0, -1]]),), self.grid.size**3

    def exportable(self, grid: Any = None) -> Exportable:
        import torch

        any_grid = self.network.name in ("constraint", "conv")
        grid = as_grid(grid if grid is not None or any_grid else self.game.grid)
        if not any_grid and grid.size != self.grid.size:
            raise InputError(f"this network knows only {self.game.grid}, and not {grid.name}")
        if self.network.name == "reference" and grid != STANDARD:
            raise InputError("the network of sudoku-reference is 9x9 by specification")
        example = (torch.zeros(2, *grid.shape, dtype=torch.int8, device="cpu"),)
        return Exportable(example, ("boards",), {"grid": grid} if any_grid else {}, False, True)

    def make_games(self, generator: Generator, starts: Starts | None = None) -> SudokuGames:
        from gridq.sudoku.batched import PracticeGames, SudokuGames
        from gridq.sudoku.neural.won_boards import RememberedGames, RememberedPractice

        game = self.game
        if starts is None and game.start != "empty":
            starts = self.make_starts(generator.initial_seed())
        kind: type[SudokuGames] = PracticeGames if game.start == "practice" else SudokuGames
        if self.is_bounded:
            kind = RememberedPractice if game.start == "practice" else RememberedGames
        return kind(
            self.replay.games,
            generator,
            strict=game.rules == "strict",
            rewards=Rewards(**game.rewards.model_dump()),
            time_limit=game.time_limit,
            starts=starts,
            forced_moves=game.forced_moves,
            grid=self.grid,
        )

    def resume_games(self, generator: Generator, state: dict[str, Tensor]) -> SudokuGames:
        from gridq.sudoku.batched import Starts

        kept = Starts(state["starts"], state.get("solutions")) if "starts" in state else None
        games = self.make_games(generator, kept)
        games.state |= {name: state[name].view_as(games.state[name]) for name in state}
        return games

    def make_starts(self, seed: int) -> Starts:
        from gridq.sudoku.starts import file_starts, generated_starts

        game = self.game
        if game.puzzles is None:
            starts = generated_starts(game.start, game.pool, self.grid, seed, game.nearly_empty)
        else:
            starts = file_starts(game.puzzles, game.pool, as_grid(game.grid))
        return starts if self.learning.target == "hindsight" else starts._replace(solutions=None)

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
        from gridq.sudoku.agents import NetworkAgent

        long_thought = self.network.name == "constraint" and not quick
        return NetworkAgent(
            network,
            self,
            seed,
            strict=self.game.rules == "strict",
            time_limit=self.game.time_limit,
            rounds=self.play.rounds if long_thought else None,
            forced_by_rule=self.play.forced_by_rule,
            opening=self.play.opening,
            temperature=self.play.temperature,
            trained_on=self.grid,
        )

    def task(self, split: str) -> Task:
        from gridq.sudoku.task import make_task

        grids = dict.fromkeys(grids_of(self.grid))
        options: list[dict[str, Any]] = [self.task_options() | {"grid": x} for x in grids]
        tasks = [make_task(split, 0, None, **each) for each in options]
        return MixedTask(tuple(tasks), self.boards()) if len(tasks) > 1 else tasks[0]

    def boards(self) -> str:
        kind = (
            f"{self.validation.givens} random givens" if self.validation.givens else "empty boards"
        )
        kind = "generated puzzles" if self.game.start == "puzzles" else kind
        names = ", ".join(dict.fromkeys(grid.name for grid in grids_of(self.grid)))
        return kind if self.grid == STANDARD else f"{kind} ({names})"

    def task_options(self) -> dict[str, Any]:
        """Of a mix, they name the first grid."""
        first = grids_of(self.grid)[0]
        grid = {} if first == STANDARD else {"grid": first.text}
        if self.game.start == "puzzles":
            return grid | {"puzzles": "generated"}
        return grid | ({"givens": self.validation.givens} if self.validation.givens else {})
