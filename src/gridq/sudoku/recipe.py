"""Sudoku's settings, and the parts that they make."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gridq.display.progress import ProgressBar
from gridq.protocols import Observation, Task
from gridq.settings import Network, NeuralRecipe, Section, Validation
from gridq.sudoku.grid import ACTIONS, CELLS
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
    rules: Literal["reference", "strict"] = Field(default="strict", description="the rules")
    start: Literal["empty", "partial", "practice", "puzzles"] = Field(
        default="empty",
        description="training starts: partly filled boards, short games with 1 to 81 cells to "
        "fill, or stuck puzzles",
    )
    pool: int = Field(default=5000, ge=1, le=2_000_000, description="starting boards generated")
    forced_moves: float = Field(
        default=0.0, ge=0, le=1, description="chance that training plays forced moves for free"
    )
    time_limit: int = Field(default=TIME_LIMIT, ge=1, le=100_000, description="actions per game")
    rewards: RewardSettings = RewardSettings()


class NetworkSettings(Network):
    name: Literal["constraint", "conv", "reference", "custom"] = Field(
        default="constraint", description="--network makes it custom"
    )
    channels: int = Field(default=32, ge=2, le=1024, description="per candidate")
    rounds: int = Field(default=3, ge=1, le=256, description="rounds with gradients, or layers")
    free_rounds: int = Field(default=0, ge=0, le=1024, description="most rounds before those")
    dueling: bool = Field(default=False, description="Q is the board's value plus an advantage")


class Values(Section):
    squash: float = Field(
        default=0.0, ge=0, le=1e6, description="learn Q on a log scale above this size; 0 is off"
    )
    advantage: float = Field(
        default=0.0, ge=0, lt=1, description="lower a move by this share of how far it trails"
    )


class ValidationSettings(Validation):
    givens: int = Field(default=0, ge=0, le=80, description="random digits on each board")


class Play(Section):
    rounds: int | None = Field(
        default=None, ge=1, le=100_000, description="most rounds of thought; null is as in training"
    )
    opening: int = Field(
        default=0, ge=0, le=81, description="below this many digits, near-best moves count as ties"
    )
    temperature: float = Field(default=0.0, ge=0, description="noise among near-equal moves")
    forced_by_rule: bool = Field(default=False, description="the network picks only free moves")


class SudokuRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "sudoku"
    lowest_value: ClassVar[float] = 0.0

    game: GameSettings = GameSettings()
    network: NetworkSettings = NetworkSettings()
    values: Values = Values()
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

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.game.start == "empty":
            idle["game.pool"] = "game.start is empty"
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
    def endless_value(self) -> float:
        """The worth of accepted moves for ever. Q's distance from it grows towards a win."""
        return self.game.rewards.move / (1 - self.learning.gamma)

    def from_values(self, q: Tensor) -> Tensor:
        """What the network should say for these Q-values. Squashed, each step nearer to a win
        adds the same, whether it is the first or the last."""
        size = self.values.squash
        return ((q - self.endless_value) / size).asinh() if size else q

    def to_values(self, output: Tensor) -> Tensor:
        size = self.values.squash
        if not size:
            return super().to_values(output)
        return output.float().clamp(-20, 20).sinh() * size + self.endless_value

    @property
    def algorithm_path(self) -> str:
        if self.values == Values():
            return super().algorithm_path
        return "gridq.sudoku.neural.advantage:AdvantageLearning"

    def built_in_network(self) -> nn.Module:
        from gridq.sudoku.neural.constraint_network import ConstraintNetwork
        from gridq.sudoku.neural.conv_network import ConvNetwork
        from gridq.sudoku.neural.reference import ReferenceNetwork

        network = self.network
        if network.name == "reference":
            return ReferenceNetwork(network.dueling)
        if network.name == "conv":
            return ConvNetwork(network.channels, network.rounds)
        board_term = self.learning.target == "rewards"  # hindsight never sees a spoilt board
        return ConstraintNetwork(
            network.channels, network.rounds, network.free_rounds, board_term, network.dueling
        )

    def example(self) -> tuple[Observation, int]:
        import torch

        return (torch.zeros(2, 9, 9, dtype=torch.int8, device="cpu"),), ACTIONS

    def make_games(self, generator: Generator, starts: Starts | None = None) -> SudokuGames:
        from gridq.sudoku.batched import PracticeGames, SudokuGames

        game = self.game
        if starts is None and game.start != "empty":
            starts = self.make_starts(generator.initial_seed())
        return (PracticeGames if game.start == "practice" else SudokuGames)(
            self.replay.games,
            generator,
            strict=game.rules == "strict",
            rewards=Rewards(**game.rewards.model_dump()),
            time_limit=game.time_limit,
            starts=starts,
            forced_moves=game.forced_moves,
        )

    def resume_games(self, generator: Generator, state: dict[str, Tensor]) -> SudokuGames:
        from gridq.sudoku.batched import Starts

        kept = Starts(state["starts"], state.get("solutions")) if "starts" in state else None
        games = self.make_games(generator, kept)
        games.state |= {name: state[name].view_as(games.state[name]) for name in state}
        return games

    def make_starts(self, seed: int) -> Starts:
        import torch

        from gridq.sudoku.batched import Starts
        from gridq.sudoku.puzzles import generator

        rng = np.random.default_rng(seed)
        boards, solutions = np.zeros((2, self.game.pool, CELLS), np.int8)
        count = self.game.pool
        # Threads pay only for the large pools that would leave a GPU waiting.
        threads = (os.cpu_count() or 1) if count > 20_000 else 1
        puzzles = generator.stuck_puzzles(rng, count, threads)
        with ProgressBar("making training boards") as bar:
            for index in range(count):
                if self.game.start == "puzzles":
                    puzzle, solutions[index] = next(puzzles)
                    boards[index] = generator.after_forced_moves(puzzle)
                elif self.game.start == "practice":
                    # Short games are a little commoner, as all values spread from the win.
                    kept = rng.permutation(CELLS) > CELLS * rng.random() ** 1.3
                    boards[index] = generator.full_board(rng) * kept
                else:
                    boards[index] = generator.partial_board(rng)
                bar.update(index / count)
        return Starts(
            torch.from_numpy(boards).view(-1, 9, 9),
            torch.from_numpy(solutions).view(-1, 9, 9)
            if self.learning.target == "hindsight"
            else None,
        )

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
        )

    def task(self, split: str) -> Task:
        from gridq.sudoku.task import make_task

        return make_task(split, 0, None, **self.task_options())

    def boards(self) -> str:
        from gridq.sudoku.task import make_task

        label = make_task("validation", 0, None, **self.task_options()).label
        return "empty boards" if label == "empty" else label

    def task_options(self) -> dict[str, Any]:
        if self.game.start == "puzzles":
            return {"puzzles": "generated"}
        return {"givens": self.validation.givens} if self.validation.givens else {}
