"""What all of Sudoku's methods share: the games, the networks and the boards to be judged on."""

import os
from typing import Any, ClassVar, Self

import torch
from pydantic import model_validator
from torch import Generator, Tensor, nn

from gridq.learning.dqn import Head, plain_head
from gridq.protocols import Observation, Task
from gridq.scales import Chance, Scale, extreme_returns
from gridq.settings import NeuralRecipe, needing
from gridq.sudoku.batched import PracticeGames, Starts, SudokuGames
from gridq.sudoku.grid import STANDARD, Grid, as_grid
from gridq.sudoku.mix import Mix, MixedTask, empty_boards, grids_of, parse_grids
from gridq.sudoku.neural.agent import NetworkAgent
from gridq.sudoku.neural.constraint_network import ConstraintNetwork
from gridq.sudoku.neural.conv_network import ConvNetwork
from gridq.sudoku.neural.focus import Focus
from gridq.sudoku.neural.reference import ReferenceNetwork
from gridq.sudoku.rules import TIME_LIMIT, Rewards, time_limit_on
from gridq.sudoku.scattered import scattered_boards
from gridq.sudoku.settings import (
    GameSettings,
    NetworkSettings,
    Play,
    SudokuReplay,
    ValidationSettings,
)
from gridq.sudoku.task import SudokuTask, make_task


class SudokuRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "sudoku"

    game: GameSettings = GameSettings()
    network: NetworkSettings = NetworkSettings()
    replay: SudokuReplay = SudokuReplay()
    play: Play = Play()
    validation: ValidationSettings = ValidationSettings()

    @model_validator(mode="after")
    def _fits_the_rules(self) -> Self:
        game = self.game
        forced = game.forced_moves or self.play.forced_by_rule or game.start == "own"
        if forced and game.rules != "strict":
            raise ValueError(
                "game.forced_moves, play.forced_by_rule and game.start own need game.rules strict"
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

    @property
    def rewards(self) -> Rewards:
        return Rewards(**dict(self.game.rewards))

    @property
    def focus(self) -> Focus:
        """The rule for the order of the cells. Only a network with fits can follow one."""
        return Focus(0, 0)

    @property
    def scale(self) -> Scale:
        learning = self.learning
        if learning.loss != "cross_entropy":
            return Scale()
        return Chance(*return_range(self.game, self.grid, learning.gamma, learning.mask_actions))

    def unused(self) -> dict[str, str]:
        game, name = self.game, self.network.name
        sizes = "network.channels", "network.rounds", "network.fit"
        refusals = (f"game.rewards.{x}" for x in ("out_of_range", "line_clash", "box_clash"))
        practice = game.start == "practice"  # such games have no givens
        always_cut = practice and game.rules == "reference" and game.time_limit >= TIME_LIMIT
        return super().unused() | needing(
            (name != "reference", "network.name conv or constraint", *sizes),
            (name == "constraint", "network.name constraint", "network.free_rounds", "play.rounds"),
            (name != "conv", "another network than conv", "network.dueling"),
            (game.start != "empty", "another game.start than empty", "game.pool"),
            (practice, "game.start practice", "game.nearly_empty"),
            (not practice, "another game.start than practice", "game.rewards.out_of_range"),
            (not always_cut, "games that are not cut short", "game.rewards.time_out"),
            (game.start != "puzzles", "another game.start than puzzles", "validation.givens"),
            (game.puzzles, "game.puzzles", "validation.puzzles"),
            (not self.learning.mask_actions, "learning.mask_actions false", *refusals),
        )

    def make_head(self) -> Head:
        return plain_head(self.scale, self.learning.loss)

    def built_in_network(self) -> nn.Module:
        network = self.network
        if network.name == "reference":
            return ReferenceNetwork(network.dueling)
        if network.name == "conv":
            return ConvNetwork(network.channels, network.rounds, self.grid, network.fit)
        board_term = not self.supervised  # hindsight never sees a spoilt board
        return ConstraintNetwork(
            network.channels,
            network.rounds,
            network.free_rounds,
            board_term,
            network.dueling,
            self.grid,
            network.fit,
        )

    def example(self) -> tuple[Observation, int]:
        return (torch.from_numpy(empty_boards(self.grid)[[0, -1]]),), self.grid.size**3

    def make_games(self, generator: Generator, starts: Starts | None = None) -> SudokuGames:
        game = self.game
        if starts is None and game.start != "empty":
            starts = self.make_starts(generator)
        kind = PracticeGames if game.start == "practice" else SudokuGames
        return kind(
            self.replay.games,
            generator,
            strict=game.rules == "strict",
            rewards=self.rewards,
            time_limit=game.time_limit,
            starts=starts,
            forced_moves=game.forced_moves,
            grid=self.grid,
        )

    def resume_games(self, generator: Generator, state: dict[str, Tensor]) -> SudokuGames:
        pools = map(state.get, ("starts", "solutions", "held_out"))
        kept = Starts(*pools) if "starts" in state else None  # type: ignore[arg-type]
        games = self.make_games(generator, kept)
        games.state |= {name: state[name].view_as(games.state[name]) for name in state}
        return games

    def make_starts(self, generator: Generator) -> Starts:
        game = self.game
        if game.start == "own":
            return Starts(scattered_boards(game.pool, generator, self.grid))

        from gridq.sudoku.starts import generated_starts, solved_starts  # Numba is slow to import

        if game.puzzles is None:
            seed = generator.initial_seed()
            starts = generated_starts(game.start, game.pool, self.grid, seed, game.nearly_empty)
        else:
            entries, held_out = self.data_set()
            starts = solved_starts(entries, as_grid(game.grid))._replace(held_out=held_out)
        return starts if self.supervised else starts._replace(solutions=None)

    def data_set(self) -> tuple[list[Any], Tensor | None]:
        """The puzzles of `game.puzzles` to train on, and those to validate on."""
        from gridq.sudoku.starts import read_data_set

        game, validation = self.game, self.validation
        training, held_out = read_data_set(
            str(game.puzzles), game.pool, as_grid(game.grid), validation.puzzles, validation.games
        )
        return training, None if held_out is None else torch.from_numpy(held_out)

    def validation_task(self, state: dict[str, Tensor] | None = None) -> Task:
        if self.game.puzzles is None or self.validation.puzzles == "generated":
            return self.task("validation")
        held_out: Any = state["held_out"] if state else self.data_set()[1]
        return SudokuTask(held_out.cpu().numpy(), self.validation_starts(), as_grid(self.game.grid))

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
        rounds = self.play.rounds if self.network.name == "constraint" and not quick else None
        return NetworkAgent(network, self.make_head(), seed, rounds, self)

    def task(self, split: str) -> Task:
        grids = dict.fromkeys(grids_of(self.grid))
        # Givens only steady the validations. A test plays the boards that `gridq evaluate` does.
        usual = self.task_options() | ({"givens": None} if split == "test" else {})
        options: list[dict[str, Any]] = [usual | {"grid": x} for x in grids]
        tasks = [make_task(split, 0, None, **each) for each in options]
        return MixedTask(tuple(tasks), self.validation_starts()) if len(tasks) > 1 else tasks[0]

    def boards(self) -> str:
        return f"{self.validation_starts()}, {self.game.rules} rules{self.limit_in_words()}"

    def training_boards(self) -> str:
        game, names = self.game, dict.fromkeys(grid.name for grid in grids_of(self.grid))
        starts = "puzzles" if game.start == "puzzles" else f"{game.start} starts"
        forced = f", {game.forced_moves:.0%} of forced moves free" * (game.forced_moves > 0)
        return f"{' '.join(names)} from {starts}, {game.rules} rules{forced}{self.limit_in_words()}"

    def limit_in_words(self) -> str:
        return f", {self.game.time_limit} moves" * (self.game.time_limit != TIME_LIMIT)

    def validation_starts(self) -> str:
        kind = (
            f"{self.validation.givens} random givens" if self.validation.givens else "empty boards"
        )
        kind = "generated puzzles" if self.game.start == "puzzles" else kind
        if self.game.puzzles and (file := self.validation.puzzles) != "generated":
            kind = os.path.basename(file or "") or "puzzles held out of game.puzzles"
        names = ", ".join(dict.fromkeys(grid.name for grid in grids_of(self.grid)))
        return kind if self.grid == STANDARD else f"{kind} ({names})"

    def task_options(self) -> dict[str, Any]:
        """Of a mix, they name the first grid."""
        first = grids_of(self.grid)[0]
        grid = {} if first == STANDARD else {"grid": first.text}
        if self.game.start == "puzzles":
            return grid | {"puzzles": "generated"}
        return grid | ({"givens": self.validation.givens} if self.validation.givens else {})


def return_range(
    game: GameSettings, grid: Grid | Mix, gamma: float, masked: bool
) -> tuple[float, float]:
    """The lowest and highest Q that the rewards and the discount allow, and 0 to 1 at least."""
    paid, cells = game.rewards, grid.size**2
    faults = [paid.out_of_range, paid.line_clash, paid.box_clash, paid.line_clash + paid.box_clash]
    each = [paid.move + fault for fault in [0.0, *([] if masked else faults)]]
    endings = [paid.move + paid.complete, *(last + paid.time_out for last in each)]
    limit = time_limit_on(grid.union if isinstance(grid, Mix) else grid, game.time_limit)
    moves = cells if masked and game.rules == "strict" else limit
    returns = [0.0, 1.0, *extreme_returns(each, endings, gamma, moves - 1)]
    return min(returns), max(returns)
