"""Minesweeper's settings, for networks and for the table, and the parts that they make."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Generator, nn

from gridq.minesweeper.agents import TableAgent
from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.network import MinesweeperNetwork
from gridq.minesweeper.neural import NetworkAgent
from gridq.minesweeper.rules import HIDDEN, MINE_REWARD, Board, FirstClick
from gridq.minesweeper.table_training import TableLearner, unpack
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Observation
from gridq.settings import Network, NeuralRecipe, PlainRecipe, Recipe, Section, Validation


class Game(Section):
    board: str = Field(default="beginner", description="ROWSxCOLUMNS/MINES or a name")
    first_click: FirstClick = Field(default="safe", description="in training and in validation")

    def parsed(self) -> Board:
        return Board.parse(self.board, self.first_click)


class VariedGame(Game):
    extra_mines: int = Field(default=0, ge=0, description="each game has up to this many more")


class BoardValidation(Validation):
    board: str = Field(default="beginner", description="the same for all agents, so curves overlay")


class _OnBoards(Recipe):
    game_name: ClassVar[str] = "minesweeper"

    game: Game = Game()
    validation: BoardValidation = BoardValidation()

    @model_validator(mode="after")
    def _boards_exist(self) -> Self:
        self.game.parsed()
        self.validation_task()
        return self

    def validation_task(self) -> MinesweeperTask:
        board = Board.parse(self.validation.board, self.game.first_click)
        return MinesweeperTask(board, "validation")


class TableSettings(Section):
    learning_rate: float = Field(default=0.1, gt=0, le=1, description="step of each update")
    gamma: float = Field(default=0.1, ge=0, le=1, description="discount")
    greedy_start: float = Field(
        default=0.1, ge=0, le=1, description="chance of the BEST action: the original's epsilon"
    )
    greedy_increase: float = Field(default=0.01, ge=0, le=1, description="added at each stage")
    greedy_stages: int = Field(default=90, ge=1, description="equal parts of the run")


class TableRecipe(_OnBoards, PlainRecipe):
    table: TableSettings = TableSettings()

    def make_learner(self, saved: dict[str, Any] | None) -> TableLearner:
        return TableLearner(self, saved)

    def load_agent(self, weights: dict[str, Any], seed: int, custom: type | None) -> TableAgent:
        return TableAgent(unpack(weights)[0], seed)


class ConvolutionalNetwork(Network):
    name: Literal["convolutional", "custom"] = Field(
        default="convolutional", description="--network makes it custom"
    )
    channels: int = Field(default=32, ge=8, le=1024, description="per cell")
    rounds: int = Field(default=3, ge=1, le=64, description="rounds with gradients")
    free_rounds: int = Field(default=0, ge=0, le=256, description="most rounds before those")
    win_value: bool = Field(default=False, description="also learn P(win | safe); needs hindsight")


class Play(Section):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk after one look"
    )
    rounds: int | None = Field(
        default=None, ge=1, le=1000, description="rounds before a guess; null is as in training"
    )
    symmetries: bool = Field(default=False, description="average over eight views before a guess")


class MinesweeperRecipe(_OnBoards, NeuralRecipe):
    lowest_value: ClassVar[float] = MINE_REWARD

    game: VariedGame = VariedGame()
    network: ConvolutionalNetwork = ConvolutionalNetwork()
    play: Play = Play()

    @model_validator(mode="after")
    def _fits_minesweeper(self) -> Self:
        board = self.game.parsed()
        replace(board, mines=board.mines + self.game.extra_mines)
        if self.learning.target != "hindsight" and (self.play.sure_risk or self.network.win_value):
            raise ValueError("play.sure_risk and network.win_value need learning.target hindsight")
        return self

    def built_in_network(self) -> nn.Module:
        return MinesweeperNetwork(**self.network.model_dump(exclude={"name", "options"}))

    def example(self) -> tuple[Observation, int]:
        board = self.game.parsed()
        boards = torch.full((2, board.rows, board.columns), HIDDEN, dtype=torch.int8, device="cpu")
        return (boards, torch.full((2,), board.mines, device="cpu")), board.cells

    def make_games(self, generator: Generator) -> MinesweeperGames:
        board = self.game.parsed()
        most = board.mines + self.game.extra_mines
        return MinesweeperGames(board, self.replay.games, generator, most)

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
        play = self.play
        built_in = self.network.name != "custom"
        return NetworkAgent(
            network,
            self,
            seed,
            sure_risk=play.sure_risk,
            rounds=play.rounds if built_in and not quick else None,
            symmetries=play.symmetries and built_in and not quick,
        )
