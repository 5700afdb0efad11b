"""What all of Minesweeper's methods share: the boards, the network and how it plays."""

from __future__ import annotations

from dataclasses import astuple, replace
from math import inf, isinf
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from gridq.minesweeper.rules import HIDDEN, LARGEST_REWARD, MINE_REWARD, Board, FirstClick, Rewards
from gridq.protocols import Agent, Games, Observation, Task
from gridq.scales import Chance, Scale, extreme_returns
from gridq.settings import (
    Learning,
    Network,
    NeuralRecipe,
    Recipe,
    Section,
    Validation,
    fixed,
    needing,
)

if (
    TYPE_CHECKING
):  # a table has no need of torch, so a network's parts are imported as they are made
    from torch import Generator, nn


def _reward(default: float, description: str) -> Any:
    return Field(default=default, ge=-LARGEST_REWARD, le=LARGEST_REWARD, description=description)


class RewardSettings(Section):
    mine: float = _reward(MINE_REWARD, "for opening a mine")
    safe: float = _reward(0.0, "for each click that opens a safe cell")
    win: float = _reward(0.0, "added for the click that wins")
    repeat: float = _reward(0.0, "for a click on a cell that is open already")

    def parsed(self) -> Rewards:
        return Rewards(**self.model_dump())


class GameSettings(Section):
    board: str = Field(default="beginner", description="ROWSxCOLUMNS/MINES or a name")
    first_click: FirstClick = Field(default="safe", description="in training and in validation")
    rewards: RewardSettings = RewardSettings()

    def parsed(self) -> Board:
        return Board.parse(self.board, self.first_click)

    def dealt(self) -> str:
        """The training boards, in words."""
        return str(self.parsed())


class VariedGame(GameSettings):
    extra_mines: int = Field(
        default=0,
        ge=0,
        description="each game has up to this many more; 0 for a board that you give",
    )

    def dealt(self) -> str:
        rows, columns, mines, _ = astuple(self.parsed())
        varied = f"{rows}x{columns} with {mines} to {mines + self.extra_mines} mines"
        return varied if self.extra_mines else super().dealt()


class BoardValidation(Validation):
    board: str = Field(default="beginner", description="the same for all agents, so curves overlay")


class OnBoards(Recipe):
    game_name: ClassVar[str] = "minesweeper"

    game: GameSettings = GameSettings()
    validation: BoardValidation = BoardValidation()

    @model_validator(mode="after")
    def _boards_exist(self) -> Self:
        self.game.parsed()
        self.validation_board()
        return self

    def validation_board(self) -> Board:
        return Board.parse(self.validation.board, self.game.first_click)

    def task(self, split: str) -> Task:
        from gridq.minesweeper.task import MinesweeperTask

        return MinesweeperTask(self.validation_board(), split)

    def boards(self) -> str:
        return f"{self.validation_board()}, {self.game.first_click} first click"

    def training_boards(self) -> str:
        rule = self.game.first_click
        return self.game.dealt() + f", {rule} first click" * (rule != "safe")

    def task_options(self) -> dict[str, Any]:
        options = {"board": self.validation.board, "first_click": self.game.first_click}
        return {key: value for key, value in options.items() if value not in ("beginner", "safe")}


class ConvolutionalNetwork(Network):
    name: Literal["convolutional", "custom"] = fixed("convolutional")  # --network makes it custom
    channels: int = Field(default=32, ge=8, le=1024, description="per cell")
    rounds: int = Field(default=3, ge=1, le=64, description="rounds with gradients")
    free_rounds: int = Field(default=0, ge=0, le=256, description="most rounds before those")
    dueling: bool = Field(default=False, description="Q is the board's value plus an advantage")


class Play(Section):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk after one look"
    )
    rounds: int | None = Field(
        default=None, ge=1, le=1000, description="rounds before a guess; null is as in training"
    )
    symmetries: bool = Field(default=False, description="average over several views before a guess")
    views: int = Field(default=8, ge=2, le=8, description="how many flips and rotations those are")


class MinesweeperRecipe(OnBoards, NeuralRecipe):
    game: VariedGame = VariedGame()
    network: ConvolutionalNetwork = ConvolutionalNetwork()
    play: Play = Play()

    @model_validator(mode="after")
    def _fits_minesweeper(self) -> Self:
        board = self.game.parsed()
        try:
            replace(board, mines=board.mines + self.game.extra_mines)
        except ValueError as error:
            raise ValueError(f"game.extra_mines is too large: {error}") from error
        if self.learning.loss != "cross_entropy":
            return self
        low, high = return_range(self.game, self.learning)
        if low == high:
            raise ValueError("game.rewards give every move the same value: change mine or win")
        if isinf(high - low):
            raise ValueError(
                "game.rewards.repeat could add up without end, and cross_entropy needs bounded "
                "values: set learning.gamma below 1, or learning.loss huber"
            )
        return self

    def unused(self) -> dict[str, str]:
        thinking = "play.rounds", "play.symmetries", "play.views"
        return super().unused() | needing(
            (not self.learning.mask_actions, "learning.mask_actions false", "game.rewards.repeat"),
            (self.play.symmetries, "play.symmetries", "play.views"),
            (not self.has_custom_network, "a built-in network", *thinking),
        )

    @property
    def scale(self) -> Scale:
        logits = self.learning.loss == "cross_entropy"
        return Chance(*return_range(self.game, self.learning)) if logits else Scale()

    def built_in_network(self) -> nn.Module:
        from gridq.minesweeper.neural.network import MinesweeperNetwork

        return MinesweeperNetwork(
            **self.network.model_dump(exclude={"name", "options", "win_head"})
        )

    def example(self) -> tuple[Observation, int]:
        import torch

        board = self.game.parsed()
        boards = torch.full((2, board.rows, board.columns), HIDDEN, dtype=torch.int8, device="cpu")
        return (boards, torch.full((2,), board.mines, device="cpu")), board.cells

    def make_games(self, generator: Generator) -> Games:
        from gridq.minesweeper.batched import MinesweeperGames

        board = self.game.parsed()
        most, rewards = board.mines + self.game.extra_mines, self.game.rewards.parsed()
        return MinesweeperGames(board, self.replay.games, generator, most, rewards)

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> Agent:
        from gridq.minesweeper.neural.agent import NetworkAgent

        return NetworkAgent(network, self.make_head(), seed, self, quick or self.has_custom_network)


def return_range(game: GameSettings, learning: Learning) -> tuple[float, float]:
    """The lowest and highest Q that the rewards and the discount allow."""
    rewards, gamma, board = game.rewards, learning.gamma, game.parsed()
    endings, moves = [rewards.mine, rewards.safe + rewards.win], board.cells - board.mines - 1
    returns = extreme_returns([rewards.safe], endings, gamma, moves)
    if not learning.mask_actions:  # then a game need never end
        if gamma < 1:
            returns += [rewards.repeat / (1 - gamma), rewards.safe / (1 - gamma)]
        else:
            returns += [rewards.repeat * inf] if rewards.repeat else [0.0, rewards.safe * moves]
    return min(returns), max(returns)
