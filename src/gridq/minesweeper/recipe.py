"""Minesweeper's settings, for networks and for the table, and the parts that they make."""

from __future__ import annotations

from dataclasses import replace
from math import inf, isinf
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from gridq.minesweeper.rules import HIDDEN, LARGEST_REWARD, MINE_REWARD, Board, FirstClick, Rewards
from gridq.minesweeper.tabular.settings import TableSettings
from gridq.protocols import Agent, Games, Observation, PlainTraining, Task
from gridq.settings import (
    Exploration,
    Exportable,
    Network,
    NeuralRecipe,
    PlainRecipe,
    Recipe,
    Section,
    Validation,
)

if TYPE_CHECKING:  # the parts are imported when they are made, as they wait for torch
    from torch import Generator, nn

    from gridq.minesweeper.neural.agent import NetworkAgent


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


class VariedGame(GameSettings):
    extra_mines: int = Field(default=0, ge=0, description="each game has up to this many more")


class BoardValidation(Validation):
    board: str = Field(default="beginner", description="the same for all agents, so curves overlay")


class _OnBoards(Recipe):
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
        return f"{self.validation_board()} (trained on {self.game.parsed()})"

    def task_options(self) -> dict[str, Any]:
        options = {"board": self.validation.board, "first_click": self.game.first_click}
        return {key: value for key, value in options.items() if value not in ("beginner", "safe")}


class TableRecipe(_OnBoards, PlainRecipe):
    step_is_game: ClassVar[bool] = True

    table: TableSettings = TableSettings()

    @model_validator(mode="after")
    def _rewards_take_effect(self) -> Self:
        if self.game.rewards.repeat:
            raise ValueError("game.rewards.repeat is never paid, as a table clicks no open cell")
        return self

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.table.average:
            idle["table.learning_rate"] = "table.average is true"
        return idle

    def make_training(
        self, weights: dict[str, Any] | None, state: dict[str, Any] | None
    ) -> PlainTraining:
        from gridq.minesweeper.tabular.training import TableTraining

        board, rewards = self.game.parsed(), self.game.rewards.parsed()
        return TableTraining(self.table, board, self.seed, weights, state, rewards)

    def load_agent(self, weights: dict[str, Any], seed: int, custom: type | None) -> Agent:
        from gridq.minesweeper.tabular.training import table_agent

        return table_agent(weights, seed, self.table, self.game.rewards.parsed())


class ConvolutionalNetwork(Network):
    name: Literal["convolutional", "custom"] = Field(
        default="convolutional", description="--network makes it custom"
    )
    channels: int = Field(default=32, ge=8, le=1024, description="per cell")
    rounds: int = Field(default=3, ge=1, le=64, description="rounds with gradients")
    free_rounds: int = Field(default=0, ge=0, le=256, description="most rounds before those")
    win_value: bool = Field(default=False, description="also learn P(win | this cell is safe)")
    adviser_channels: int = Field(
        default=0, ge=0, le=1024, description="above 0, a deeper network gives the win value"
    )
    dueling: bool = Field(default=False, description="Q is the board's value plus an advantage")


class Scouting(Exploration):
    scouts: float = Field(
        default=0.0, ge=0, le=1, description="share of the games that try doubtful cells on purpose"
    )
    scout_chance: float = Field(default=0.35, gt=0, le=1, description="that a look of theirs does")


class Play(Section):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk after one look"
    )
    rounds: int | None = Field(
        default=None, ge=1, le=1000, description="rounds before a guess; null is as in training"
    )
    symmetries: bool = Field(default=False, description="average over several views before a guess")
    views: int = Field(default=8, ge=2, le=8, description="how many flips and rotations those are")
    near_tie: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="the win value picks among risks within this share of the least",
    )


class MinesweeperRecipe(_OnBoards, NeuralRecipe):
    lowest_value: ClassVar[float] = MINE_REWARD
    rewards_each_click: ClassVar[bool] = True

    game: VariedGame = VariedGame()
    network: ConvolutionalNetwork = ConvolutionalNetwork()
    teacher: bool = Field(
        default=False, description="learn from the look-ahead's solver in place of the mines"
    )
    exploration: Scouting = Scouting()
    play: Play = Play()

    @model_validator(mode="after")
    def _fits_minesweeper(self) -> Self:
        board = self.game.parsed()
        try:
            replace(board, mines=board.mines + self.game.extra_mines)
        except ValueError as error:
            raise ValueError(f"game.extra_mines is too large: {error}") from error
        if self.network.adviser_channels and not self.network.win_value:
            raise ValueError("network.adviser_channels needs network.win_value")
        if self.learning.target == "hindsight":
            return self
        if self.teacher or self.network.adviser_channels:
            raise ValueError("teacher and network.adviser_channels need learning.target hindsight")
        if (self.multi_click or self.play.sure_risk) and (lacking := self.against_multi_click()):
            raise ValueError(f"sure_risk, exploration.scouts and network.win_value need {lacking}")
        return self

    @model_validator(mode="after")
    def _rewards_take_effect(self) -> Self:
        if self.learning.target == "hindsight" and self.game.rewards != RewardSettings():
            raise ValueError(
                "game.rewards would change nothing, as hindsight learns from the mines: "
                "take a config whose learning.target is rewards, such as minesweeper-dqn"
            )
        if self.learning.mask_actions and self.game.rewards.repeat:
            raise ValueError(
                "game.rewards.repeat is never paid while clicks on open cells are ruled out: "
                "set learning.mask_actions false"
            )
        if self.learning.loss != "cross_entropy":
            return self
        low, high = self.value_range
        if low == high:
            raise ValueError("game.rewards give every move the same value: change mine or win")
        if isinf(high - low):
            raise ValueError(
                "game.rewards.repeat could add up without end, and cross_entropy needs bounded "
                "values: set learning.gamma below 1, or learning.loss huber"
            )
        return self

    @property
    def value_range(self) -> tuple[float, float]:
        """The lowest and highest Q that the rewards and the discount allow."""
        rewards, gamma = self.game.rewards, self.learning.gamma
        board = self.game.parsed()
        clicks = board.cells - board.mines
        endings = [rewards.mine, rewards.safe + rewards.win]
        # The extremes are a game that ends at once, and one that ends after every safe click.
        run = rewards.safe * (
            clicks - 1 if gamma == 1 else (1 - gamma ** (clicks - 1)) / (1 - gamma)
        )
        returns = endings + [run + gamma ** (clicks - 1) * ending for ending in endings]
        if not self.learning.mask_actions:  # then a game need never end
            if gamma < 1:
                returns += [rewards.repeat / (1 - gamma), rewards.safe / (1 - gamma)]
            elif rewards.repeat:
                returns.append(rewards.repeat * inf)
            else:
                returns += [0.0, run]
        return min(returns), max(returns)

    @property
    def multi_click(self) -> bool:
        """Whether it learns from rewards, with what only `MultiClickDQN` can use."""
        wanted = self.network.win_value or self.exploration.sure_risk or self.exploration.scouts
        return self.learning.target == "rewards" and bool(wanted)

    def against_multi_click(self) -> str:
        """What `MultiClickDQN` needs that these settings lack; empty if nothing."""
        needed = {
            "the default game.rewards": self.game.rewards == RewardSettings(),
            "learning.loss cross_entropy": self.learning.loss == "cross_entropy",
            "learning.mask_actions true": self.learning.mask_actions,
        }
        return " and ".join(setting for setting, met in needed.items() if not met)

    def against_dqn(self) -> str:
        if self.multi_click:
            return "it clicks one cell a look and learns no win value, unlike these settings"
        return super().against_dqn()

    @property
    def algorithm_path(self) -> str:
        if self.multi_click:
            return "gridq.minesweeper.neural.multi_click:MultiClickDQN"
        taught = "gridq.minesweeper.neural.distillation:Teaching"
        return taught if self.teacher else super().algorithm_path

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.learning.target == "hindsight":
            idle["exploration.scouts"] = "hindsight sees every mine without clicking it"
        if not self.exploration.scouts:
            idle["exploration.scout_chance"] = "exploration.scouts is 0"
        if not self.play.symmetries:
            idle["play.views"] = "play.symmetries is false"
        if not (self.has_custom_network or self.network.win_value):
            idle["play.near_tie"] = "it is for a win value, which this network lacks"
        if self.has_custom_network:
            names = ["play.rounds", "play.symmetries", "play.views"]
            idle |= dict.fromkeys(names, "it is for the built-in network")
        return idle

    def built_in_network(self) -> nn.Module:
        from gridq.minesweeper.neural.network import MinesweeperNetwork

        return MinesweeperNetwork(**self.network.model_dump(exclude={"name", "options"}))

    def example(self) -> tuple[Observation, int]:
        import torch

        board = self.game.parsed()
        boards = torch.full((2, board.rows, board.columns), HIDDEN, dtype=torch.int8, device="cpu")
        return (boards, torch.full((2,), board.mines, device="cpu")), board.cells

    def exportable(self, grid: Any = None) -> Exportable:
        how = super().exportable(grid)._replace(inputs=("boards", "mines"), any_size=True)
        if self.has_custom_network:
            return how
        boards, mines = how.example  # sides that differ, so that torch takes neither for fixed
        return how._replace(example=(boards.new_full((2, 9, 11), HIDDEN), mines))

    def make_games(self, generator: Generator) -> Games:
        from gridq.minesweeper.batched import MinesweeperGames

        board = self.game.parsed()
        most, rewards = board.mines + self.game.extra_mines, self.game.rewards.parsed()
        return MinesweeperGames(board, self.replay.games, generator, most, rewards)

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
        from gridq.minesweeper.neural.agent import NetworkAgent

        play = self.play
        built_in = self.network.name != "custom"
        return NetworkAgent(
            network,
            self,
            seed,
            sure_risk=play.sure_risk,
            rounds=play.rounds if built_in and not quick else None,
            symmetries=play.symmetries and built_in and not quick,
            views=play.views,
            near_tie=play.near_tie,
        )
