"""Minesweeper's settings, for networks and for the table, and the parts that they make."""

from __future__ import annotations

from dataclasses import astuple, replace
from math import inf, isinf
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from gridq._support.needs import Needs
from gridq.minesweeper.rules import HIDDEN, LARGEST_REWARD, MINE_REWARD, Board, FirstClick, Rewards
from gridq.minesweeper.tabular.settings import TableSettings
from gridq.protocols import Agent, Games, Observation, PlainTraining, Task
from gridq.scales import Chance, Scale, extreme_returns
from gridq.settings import (
    BUILT_IN,
    Exploration,
    Learning,
    Network,
    NeuralRecipe,
    PlainRecipe,
    Recipe,
    Section,
    Validation,
)

if TYPE_CHECKING:  # the parts are imported when they are made, as they wait for torch
    from torch import Generator, nn

    from gridq.learning.dqn import Head
    from gridq.minesweeper.neural.agent import NetworkAgent
    from gridq.minesweeper.neural.clicks import FurtherClicks, SeveralClicks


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
        return f"{self.validation_board()} (trained on {self.game.dealt()})"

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
        averaged = {"table.learning_rate": "it needs no table.average"}
        return super().idle_settings() | (averaged if self.table.average else {})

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
    channels: Annotated[int, BUILT_IN] = Field(default=32, ge=8, le=1024, description="per cell")
    rounds: Annotated[int, BUILT_IN] = Field(
        default=3, ge=1, le=64, description="rounds with gradients"
    )
    free_rounds: Annotated[int, BUILT_IN] = Field(
        default=0, ge=0, le=256, description="most rounds before those"
    )
    win_value: bool = Field(
        default=False, description="learn Q in two factors: P(safe), and what a safe click leads to"
    )
    win_head: Annotated[bool, Needs("network.name custom")] = Field(
        default=False, description="your own network gives the first factor, and we add the second"
    )
    adviser_channels: Annotated[int, BUILT_IN] = Field(
        default=0, ge=0, le=1024, description="above 0, a deeper network gives the win value"
    )
    dueling: Annotated[bool, BUILT_IN] = Field(
        default=False, description="Q is the board's value plus an advantage"
    )


class Scouting(Exploration):
    scouts: Annotated[float, Needs("learning.target rewards")] = Field(
        default=0.0, ge=0, le=1, description="share of the games that try doubtful cells on purpose"
    )
    scout_chance: Annotated[float, Needs("exploration.scouts")] = Field(
        default=0.35, gt=0, le=1, description="that a look of theirs does"
    )


class Lessons(Section):
    later_looks: Annotated[int, Needs("exploration.sure_risk")] = Field(
        default=0, ge=0, le=50, description="risks also learn from its own, up to so many looks on"
    )


class Play(Section):
    sure_risk: float = Field(
        default=0.0, ge=0, le=0.5, description="open all cells under this risk after one look"
    )
    rounds: Annotated[int | None, BUILT_IN] = Field(
        default=None, ge=1, le=1000, description="rounds before a guess; null is as in training"
    )
    symmetries: Annotated[bool, BUILT_IN] = Field(
        default=False, description="average over several views before a guess"
    )
    views: Annotated[int, BUILT_IN, Needs("play.symmetries")] = Field(
        default=8, ge=2, le=8, description="how many flips and rotations those are"
    )
    near_tie: Annotated[float, Needs("network.win_value")] = Field(
        default=0.0,
        ge=0,
        le=1,
        description="a rule: the win value alone picks among risks within this share of the least",
    )


class MinesweeperRecipe(_OnBoards, NeuralRecipe):
    game: VariedGame = VariedGame()
    network: ConvolutionalNetwork = ConvolutionalNetwork()
    teacher: bool = Field(
        default=False, description="learn from the look-ahead's solver in place of the mines"
    )
    exploration: Annotated[Scouting, Needs("no teacher")] = Scouting()
    lessons: Annotated[Lessons, Needs("learning.target rewards")] = Lessons()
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
        learning = self.learning
        by_risk = self.has_two_factors or self.play.sure_risk
        if by_risk and (learning.loss != "cross_entropy" or not learning.mask_actions):
            raise ValueError(
                "network.win_value, sure_risk and scouts go by the chance that a hidden cell is "
                "safe, so they need learning.loss cross_entropy and learning.mask_actions true; "
                "minesweeper-dqn-plain has none of the three"
            )
        future = self.has_two_factors and (learning.gamma or self.game.rewards.win)
        if future and not (self.network.win_value or self.has_custom_network):
            raise ValueError(
                "exploration.sure_risk and scouts learn only whether a click is safe: for what "
                "follows it, set network.win_value true, or else learning.gamma 0"
            )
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
        low, high = return_range(self.game, self.learning)
        if low == high:
            raise ValueError("game.rewards give every move the same value: change mine or win")
        if isinf(high - low):
            raise ValueError(
                "game.rewards.repeat could add up without end, and cross_entropy needs bounded "
                "values: set learning.gamma below 1, or learning.loss huber"
            )
        return self

    @property
    def has_two_factors(self) -> bool:
        exploration = self.exploration
        return bool(self.network.win_value or exploration.sure_risk or exploration.scouts)

    @property
    def scale(self) -> Scale:
        logits = self.learning.loss == "cross_entropy"
        return Chance(*return_range(self.game, self.learning)) if logits else Scale()

    def make_head(self) -> Head:
        from gridq.learning.dqn import plain_head
        from gridq.minesweeper.neural.two_factors import TwoFactors

        scale, learning = self.scale, self.learning
        hindsight = learning.target == "hindsight"
        if not (isinstance(scale, Chance) and (self.has_two_factors or hindsight)):
            return plain_head(scale, learning.loss)
        gamma = 1.0 if hindsight else learning.gamma
        return TwoFactors(scale, self.game.rewards.parsed(), gamma, learning.win_weight)

    def make_explorer(self, head: Head) -> SeveralClicks | None:
        from gridq.minesweeper.neural.clicks import SeveralClicks

        how = self.exploration.sure_risk, self.exploration.scouts, self.exploration.scout_chance
        return SeveralClicks(head, self.learning.gamma, *how) if self.has_two_factors else None

    def make_lessons(self) -> FurtherClicks | None:
        from gridq.minesweeper.neural.clicks import FurtherClicks

        risk = self.exploration.sure_risk
        several = risk or self.exploration.scouts
        return FurtherClicks(risk, self.lessons.later_looks if risk else 0) if several else None

    def teaching(self) -> type | None:
        if not self.teacher:
            return None
        from gridq.minesweeper.neural.distillation import Teaching  # Numba is slow to import

        return Teaching

    def own_network(self, custom: type) -> nn.Module:
        from gridq.minesweeper.neural.network import WithWinValue

        network, wanted = super().own_network(custom), self.network.win_value
        return WithWinValue(network) if wanted and self.network.win_head else network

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

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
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
