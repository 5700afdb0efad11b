"""Sudoku's recipe: which settings go together, and the parts that they make."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import model_validator

from gridq.protocols import Observation, Task
from gridq.scales import Chance, Scale, Squashed, extreme_returns
from gridq.settings import Q_LEARNING, NeuralRecipe
from gridq.sudoku.grid import STANDARD, Grid, as_grid
from gridq.sudoku.mix import Mix, MixedTask, empty_boards, grids_of, parse_grids
from gridq.sudoku.rules import Rewards, time_limit_on
from gridq.sudoku.settings import (
    EmptyStarts,
    GameSettings,
    Imitation,
    NetworkSettings,
    Play,
    ValidationSettings,
    Values,
)

if TYPE_CHECKING:  # the parts are imported when they are made, as they wait for torch
    from torch import Generator, Tensor, nn

    from gridq.learning.dqn import Head
    from gridq.sudoku.batched import Starts, SudokuGames
    from gridq.sudoku.neural.agent import NetworkAgent
    from gridq.sudoku.neural.focus import Focused
    from gridq.sudoku.neural.won_boards import WonBoards


class SudokuRecipe(NeuralRecipe):
    game_name: ClassVar[str] = "sudoku"

    game: GameSettings = GameSettings()
    network: NetworkSettings = NetworkSettings()
    exploration: EmptyStarts = EmptyStarts()
    values: Annotated[Values, Q_LEARNING] = Values()
    imitation: Annotated[Imitation, Q_LEARNING] = Imitation()
    play: Play = Play()
    validation: ValidationSettings = ValidationSettings()

    @model_validator(mode="after")
    def _fits_sudoku(self) -> Self:
        game, play = self.game, self.play
        if self.learning.target == "hindsight" and game.start != "puzzles":
            raise ValueError("hindsight needs game.start puzzles, which have one solution")
        if game.rules != "strict" and (
            game.forced_moves or play.forced_by_rule or game.start == "own"
        ):
            raise ValueError(
                "game.forced_moves, play.forced_by_rule and game.start own need game.rules strict"
            )
        if self.exploration.sure_risk:
            raise ValueError("exploration.sure_risk is for Minesweeper only")
        has_fits = self.has_custom_network or (
            self.network.fit and self.network.name != "reference"
        )
        if (self.imitation.weight or play.focus or play.outlying_focus) and not has_fits:
            raise ValueError(
                "imitation.weight and play.focus need network.fit, on a conv or constraint network"
            )
        return self

    @model_validator(mode="after")
    def _fits_the_head(self) -> Self:
        learning, values, paid = self.learning, self.values, self.game.rewards
        if (self.network.bounded or values.advantage) and not values.squash:
            raise ValueError("network.bounded and values.advantage need a values.squash above 0")
        if values.squash and (learning.loss == "cross_entropy" or learning.gamma == 1):
            raise ValueError(
                "values.squash measures Q from the cost of moving for ever, so it needs a "
                "learning.gamma below 1, and learning.loss mse or huber"
            )
        refusals = max(paid.out_of_range, paid.line_clash, paid.box_clash)
        as_the_original = self.game.rules == "reference" and paid.complete > 0 >= paid.move
        if self.network.bounded and not (as_the_original and refusals < 0):
            raise ValueError(
                "network.bounded takes moving for ever to be the worst that an accepted move leads "
                "to. That needs game.rules reference, a reward for a win, none for a move, and a "
                "cost for a refusal. For another game, add --network.bounded false"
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
        if self.validation.puzzles not in (None, "generated") and game.puzzles is None:
            raise ValueError("validation.puzzles is for training on a file: give game.puzzles too")
        cells = min(grid.cells for grid in grids_of(self.grid))
        if self.validation.givens >= cells:
            raise ValueError(f"setting validation.givens: it must be less than the {cells} cells")
        return self

    @property
    def grid(self) -> Grid | Mix:
        """What it trains on."""
        return parse_grids(self.game.grid)

    @property
    def scale(self) -> Scale:
        game, learning = self.game, self.learning
        if self.values.squash:
            return Squashed(self.values.squash, game.rewards.move / (1 - learning.gamma))
        if learning.loss != "cross_entropy":
            return Scale()
        if learning.target == "hindsight":
            return Chance(0.0, 1.0)
        return Chance(*return_range(game, self.grid, learning.gamma, learning.mask_actions))

    def make_head(self) -> Head:
        from gridq.learning.dqn import plain_head
        from gridq.sudoku.neural.heads import SquashedHead, StakeHead

        scale, learning, advantage = self.scale, self.learning, self.values.advantage
        if not isinstance(scale, Squashed):
            return plain_head(scale, learning.loss)
        rewards = Rewards(**dict(self.game.rewards))
        if self.network.bounded:
            return StakeHead(scale, rewards, advantage, learning.gamma, self.grid)
        return SquashedHead(scale, learning.loss, rewards, advantage)

    def make_explorer(self, head: Head) -> Focused:
        from gridq.sudoku.neural.focus import Focus, Focused

        return Focused(head, Focus(self.play.focus, self.play.outlying_focus), self.grid)

    def make_lessons(self) -> WonBoards | None:
        from gridq.sudoku.neural.won_boards import WonBoards

        game, imitation = self.game, self.imitation
        if not (imitation.weight or imitation.order or game.start == "own"):
            return None
        return WonBoards(
            self.grid,
            game.pool,
            imitation.weight,
            imitation.batch_size,
            imitation.order,
            forced_moves=game.forced_moves > 0,
            restarts=game.start == "own",
            from_empty=round(self.exploration.from_empty * self.replay.games),
        )

    def built_in_network(self) -> nn.Module:
        from gridq.sudoku.neural.constraint_network import ConstraintNetwork
        from gridq.sudoku.neural.conv_network import ConvNetwork
        from gridq.sudoku.neural.reference import ReferenceNetwork

        network = self.network
        if network.name == "reference":
            return ReferenceNetwork(network.dueling)
        if network.name == "conv":
            return ConvNetwork(network.channels, network.rounds, self.grid, network.fit)
        board_term = self.learning.target == "rewards"  # hindsight never sees a spoilt board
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
        import torch

        return (torch.from_numpy(empty_boards(self.grid)[[0, -1]]),), self.grid.size**3

    def make_games(self, generator: Generator, starts: Starts | None = None) -> SudokuGames:
        from gridq.sudoku.batched import PracticeGames, SudokuGames

        game = self.game
        if starts is None and game.start != "empty":
            starts = self.make_starts(generator)
        kind = PracticeGames if game.start == "practice" else SudokuGames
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

        pools = map(state.get, ("starts", "solutions", "held_out"))
        kept = Starts(*pools) if "starts" in state else None  # type: ignore[arg-type]
        games = self.make_games(generator, kept)
        games.state |= {name: state[name].view_as(games.state[name]) for name in state}
        return games

    def make_starts(self, generator: Generator) -> Starts:
        from gridq.sudoku.batched import Starts
        from gridq.sudoku.scattered import scattered_boards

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
        return starts if self.learning.target == "hindsight" else starts._replace(solutions=None)

    def data_set(self) -> tuple[list[Any], Tensor | None]:
        """The puzzles of `game.puzzles` to train on, and those to validate on."""
        import torch

        from gridq.sudoku.starts import read_data_set

        game, validation = self.game, self.validation
        training, held_out = read_data_set(
            str(game.puzzles), game.pool, as_grid(game.grid), validation.puzzles, validation.games
        )
        return training, None if held_out is None else torch.from_numpy(held_out)

    def validation_task(self, state: dict[str, Tensor] | None = None) -> Task:
        if self.game.puzzles is None or self.validation.puzzles == "generated":
            return self.task("validation")
        from gridq.sudoku.task import SudokuTask

        held_out: Any = state["held_out"] if state else self.data_set()[1]
        return SudokuTask(held_out.cpu().numpy(), self.boards(), as_grid(self.game.grid))

    def make_agent(self, network: nn.Module, seed: int, quick: bool = False) -> NetworkAgent:
        from gridq.sudoku.neural.agent import NetworkAgent

        rounds = self.play.rounds if self.network.name == "constraint" and not quick else None
        return NetworkAgent(network, self.make_head(), seed, rounds, self)

    def task(self, split: str) -> Task:
        from gridq.sudoku.task import make_task

        grids = dict.fromkeys(grids_of(self.grid))
        # Givens only steady the validations. A test plays the boards that `gridq evaluate` does.
        usual = self.task_options() | ({"givens": None} if split == "test" else {})
        options: list[dict[str, Any]] = [usual | {"grid": x} for x in grids]
        tasks = [make_task(split, 0, None, **each) for each in options]
        return MixedTask(tuple(tasks), self.boards()) if len(tasks) > 1 else tasks[0]

    def boards(self) -> str:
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
