"""Sudoku players. `boards` is always (N, size, size), with 0 for an empty cell.

`grid` is a name or a Grid. Without it, the boards' shape gives the plain grid of their size.
"""

from collections.abc import Callable
from copy import copy
from inspect import signature
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from gridq.adapter import Adapter
from gridq.errors import InputError
from gridq.learning.policy import TIE, as_output, random_argmax
from gridq.settings import NeuralRecipe
from gridq.sudoku.constraints import Options, options
from gridq.sudoku.grid import NAMES, STANDARD, Grid, as_grid
from gridq.sudoku.mix import Mix
from gridq.sudoku.rules import SCORE, TIME_LIMIT, Rewards

FEWEST_CLUES = 17  # no 9x9 puzzle with fewer has a single solution
OPENING_TIE = 0.5  # in logits
CHUNK = 32  # 9x9 boards per forward pass; more would fall out of the CPU's cache
CHUNK_ON_GPU = 2048


def checked(boards: np.ndarray, grid: Grid | str | None = None) -> np.ndarray:
    """The boards as int8, or an InputError if they do not fit the grid."""
    wanted = "(N, 9, 9), or (N, size, size) for another size"
    try:
        boards = np.asarray(boards)
    except ValueError as error:
        raise InputError(f"Sudoku boards must have shape {wanted}; these are ragged") from error
    if boards.ndim != 3 or boards.shape[1] != boards.shape[2]:
        raise InputError(f"Sudoku boards must have shape {wanted}, not {boards.shape}")
    size = as_grid(grid, boards.shape[1]).size
    if not np.isin(boards, range(size + 1)).all():
        raise InputError(f"Sudoku boards hold the digits 1 to {size}, and 0 for an empty cell")
    return boards.astype(np.int8)


def on_grid(boards: np.ndarray, grid: Grid | str | None) -> tuple[np.ndarray, Grid]:
    """The checked boards, and their grid."""
    boards = checked(boards, grid)
    return boards, as_grid(grid, boards.shape[1])


def fixed_moves(
    boards: np.ndarray, givens: np.ndarray | None, grid: Grid | str | None = None
) -> np.ndarray:
    """(N, actions): the moves on given cells. `givens` is true or a digit on those."""
    marked = np.zeros_like(boards) if givens is None else checked(givens, grid)
    if marked.shape != boards.shape:
        raise InputError(f"givens must have the boards' shape {boards.shape}, not {marked.shape}")
    size = boards.shape[1]
    return np.repeat(marked.reshape(-1, size * size) > 0, size, axis=1)


def options_of(boards: np.ndarray, grid: Grid | str | None = None) -> Options:
    return options(torch.from_numpy(boards), grid=grid)


def fewest_clues(grid: Grid) -> int:
    """About the fewest digits that a puzzle can have. Further units take the place of some."""
    clues = FEWEST_CLUES * grid.cells // STANDARD.cells
    return clues // 2 if len(grid.units) > 3 * grid.size else clues


def _grid_for(method: Callable[..., Any], grid: Grid | str | None) -> dict[str, Any]:
    """A subclass's method need not take a grid."""
    return {"grid": grid} if "grid" in signature(method).parameters else {}


class SudokuAgent:
    """Plays the legal move that it values most. On a board without one it returns action 0.

    Under reference rules its own digits may be overwritten, and `givens` tells it which may not.
    """

    game = "sudoku"
    aid = ""
    strict = True  # the rules that it is judged under
    time_limit = TIME_LIMIT
    discount: float | None = None  # of its values, if they are Q
    rewards = SCORE  # likewise
    rounds: int | None = None  # how long a network may think, if longer than in training
    opening = 0  # while a board has fewer digits, a network treats near-best moves as ties

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def hasty(self) -> Self:
        """This agent without long thought, which takes seconds where there are many solutions."""
        agent = copy(self)
        agent.rounds = None
        return agent

    def check_grid(self, grid: Grid) -> None:
        """Raise InputError if it cannot play this grid."""

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """(N, actions), NaN for a move that it would not consider."""
        raise NotImplementedError

    def preferences(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """What it ranks its moves by, in the shape of `values`."""
        return self.values(boards, givens, grid)

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """(N,) actions: `(row * size + column) * size + digit - 1`."""
        # It never overwrites, so it has no use for `givens`.
        values = self.values(boards, **_grid_for(self.values, grid))
        return random_argmax(values, ~np.isnan(values), self.rng)


class UserAgent(Adapter, SudokuAgent):
    """Any object with `act(boards)`. It is given `givens` and `grid` only where it names them.

    `grid` is then a name such as "9x9/diagonal", or the Grid if it has units of the user's own.
    """

    game = "sudoku"

    def __init__(self, player: Any) -> None:
        super().__init__(player)
        self.strict = bool(getattr(player, "strict", True))
        self.time_limit = getattr(player, "time_limit", TIME_LIMIT)

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """An action out of range is a move too, which the rules refuse."""
        told, size = self.arguments("act", boards, givens, grid), boards.shape[-1]
        return self.actions_for(boards, f"row * {size**2} + column * {size} + digit - 1", **told)

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        return self.values_for(
            boards, boards.shape[-1] ** 3, lambda: self.arguments("values", boards, givens, grid)
        )

    def arguments(
        self,
        method: str,
        boards: np.ndarray,
        givens: np.ndarray | None,
        grid: Grid | str | None = None,
    ) -> dict[str, Any]:
        marks = np.zeros(boards.shape, bool) if givens is None else givens.copy()
        grid = as_grid(grid, boards.shape[-1])
        told = {"givens": marks, "grid": grid.name if grid.name in NAMES else grid}
        return {name: value for name, value in told.items() if self.names(method, name)}


def as_agent(player: Any) -> SudokuAgent:
    """`player` itself if it is one of ours, and otherwise an adapter round it."""
    if isinstance(player, SudokuAgent) and type(player).__module__.startswith("gridq."):
        return player
    return UserAgent(player)


class RandomFiller(SudokuAgent):
    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        return np.where(options_of(*on_grid(boards, grid)).legal.numpy(), 0.0, np.nan)


class FewestAgent(SudokuAgent):
    """Plays a random candidate of the first of the constraints that have the fewest."""

    aid = "a rule: the tightest constraint first"

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        boards, grid = on_grid(boards, grid)
        now = options_of(boards, grid)
        legal, room = now.legal.numpy(), now.room.numpy()
        tightest = np.where(room > 0, room, grid.size + 1).argmin(axis=1)
        inside = np.zeros(legal.shape, bool)
        np.put_along_axis(inside, grid.constraints[tightest], True, axis=1)
        share = 1 / np.maximum((inside & legal).sum(axis=1, keepdims=True), 1)
        return np.where(legal, inside * share, np.nan)


class NetworkAgent(SudokuAgent):
    """Plays by a Q-network. With `forced_by_rule`, the network picks only the unforced moves."""

    def __init__(
        self,
        network: nn.Module,
        recipe: NeuralRecipe,
        seed: int,
        strict: bool,
        time_limit: int,
        rounds: int | None,
        forced_by_rule: bool,
        opening: int,
        temperature: float = 0.0,
        trained_on: Grid | Mix = STANDARD,
    ) -> None:
        super().__init__(seed)
        self.network, self.recipe, self.rounds = network, recipe, rounds
        self.strict, self.time_limit, self.forced_by_rule = strict, time_limit, forced_by_rule
        self.opening, self.temperature, self.trained_on = opening, temperature, trained_on
        self.discount, self.rewards = recipe.learning.gamma, Rewards(**dict(recipe.game.rewards))  # type: ignore[attr-defined]
        self.aid = "forced moves are played by rule" if forced_by_rule else ""

    def check_grid(self, grid: Grid) -> None:
        if self.recipe.network.name == "reference" and grid != STANDARD:
            raise InputError(
                f"the network of sudoku-reference is 9x9 by specification, so it cannot play "
                f"{grid.name}; sudoku-selfplay plays any grid"
            )

    def values(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        boards, grid = on_grid(boards, grid)
        values = self.recipe.to_values(self.outputs(boards, **_grid_for(self.outputs, grid)))
        allowed = self.allowed(boards, givens, **_grid_for(self.allowed, grid))
        return np.where(allowed, values.numpy(), np.nan)

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        boards, grid = on_grid(boards, grid)
        ranks = np.zeros((len(boards), grid.actions), np.float32)
        allowed = self.allowed(boards, givens, **_grid_for(self.allowed, grid))
        free = np.ones(len(boards), bool)
        if self.forced_by_rule:
            forced = options_of(boards, grid).forced.numpy()
            free[forced.any(axis=1)] = False
            allowed = np.where(free[:, None], allowed, forced)
        ranks[free] = self.outputs(boards[free], **_grid_for(self.outputs, grid)).numpy()
        if self.temperature:  # Gumbel noise draws a move from the softmax of the ranks
            ranks += self.temperature * self.rng.gumbel(size=ranks.shape)
        # Symmetric ties alone can give the same grid every time, relabelled and shuffled.
        early = np.count_nonzero(boards, axis=(1, 2))[:, None] < self.opening
        return random_argmax(ranks, allowed, self.rng, np.where(early, OPENING_TIE, TIE))

    def allowed(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        if not self.recipe.learning.mask_actions:
            return np.ones((len(boards), boards.shape[1] ** 3), bool)
        legal = options(torch.from_numpy(boards), not self.strict, grid).legal.numpy()
        return np.asarray(legal & ~fixed_moves(boards, givens, grid))

    @torch.no_grad()
    def outputs(self, boards: np.ndarray, grid: Grid | str | None = None) -> torch.Tensor:
        """The network's raw outputs, (N, actions), on the CPU."""
        grid = as_grid(grid, boards.shape[1])
        self.check_grid(grid)
        device = next(self.network.parameters()).device
        chunk = (CHUNK if device.type == "cpu" else CHUNK_ON_GPU) * STANDARD.cells // grid.cells
        outputs = torch.zeros(len(boards), grid.actions, device="cpu")
        # Long thought settles on a solution; a nearly empty board has too many to settle on.
        long = (np.count_nonzero(boards, axis=(1, 2)) >= fewest_clues(grid)) & bool(self.rounds)
        for chosen, extra in ((long, {"rounds": self.rounds}), (~long, {})):
            numbers = np.flatnonzero(chosen)
            for start in range(0, len(numbers), chunk):
                part = numbers[start : start + chunk]
                outputs[part] = self._ask(torch.from_numpy(boards[part]).to(device), grid, extra)
        return outputs

    def _ask(self, boards: torch.Tensor, grid: Grid, extra: dict[str, Any]) -> torch.Tensor:
        """Our networks are told the grid. A user's sees only the boards, and may know one size."""
        name, own = self.recipe.network.name, self.trained_on
        if name != "custom" or grid.size == own.size:
            told = {"grid": grid} if name in ("constraint", "conv") and grid != own else {}
            return as_output(self.network(boards, **extra, **told)).q.float().cpu()
        try:
            q = as_output(self.network(boards, **extra)).q.float().cpu()
            return q.view(len(boards), grid.actions)
        except (RuntimeError, ValueError, IndexError) as error:
            network = type(self.network).__name__
            raise InputError(f"network {network} cannot play {grid.name}: {error}") from error
