"""The Sudoku player that uses a network."""

from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gridq._support.devices import gpu_path
from gridq.errors import InputError
from gridq.evaluation.ties import TIE, random_argmax
from gridq.learning.dqn import Head
from gridq.learning.policy import Program, as_output, remembering
from gridq.protocols import Output
from gridq.sudoku.agents import SudokuAgent, fewest_clues, fixed_moves, on_grid, options_of
from gridq.sudoku.constraints import layout_for
from gridq.sudoku.grid import STANDARD, Grid, as_grid
from gridq.sudoku.neural.focus import Focus, fits_of

OPENING_TIE = 0.5  # on the scale of the network's outputs
CHUNK = 32  # 9x9 boards per forward pass; more would fall out of the CPU's cache
CHUNK_ON_GPU = 2048
RULES = (
    "forced moves are played by rule",
    "a rule: the cell that its network is surest of first",
    "a rule: a variant's further units first",
)


class NetworkAgent(SudokuAgent):
    """Plays the move with the highest Q, after the rules and the noise of the `play` settings."""

    def __init__(
        self, network: nn.Module, head: Head, seed: int, rounds: int | None, recipe: Any
    ) -> None:
        super().__init__(seed)
        self.network, self.head, self.rounds, self.recipe = network, head, rounds, recipe
        game, play = recipe.game, recipe.play
        self.strict, self.time_limit = game.rules == "strict", game.time_limit
        self.discount, self.rewards = recipe.learning.gamma, recipe.rewards
        self.opening, self.temperature = play.opening, play.temperature
        self.forced_by_rule, self.focus = play.forced_by_rule, recipe.focus
        if any(self.focus) and recipe.has_custom_network:
            empty = np.zeros((1, *recipe.grid.shape), np.int8)
            if self.look(empty, recipe.grid).fits is None:
                self.focus = Focus(0, 0)  # the rule would never act
        self.aid = "; ".join(compress(RULES, (self.forced_by_rule, *self.focus)))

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
        values = self.head.values(self.look(boards, grid), (torch.from_numpy(boards),))
        return np.where(self.allowed(boards, givens, grid), values.numpy(), np.nan)

    def preferences(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        boards, grid = on_grid(boards, grid)
        preferred = self.preferred(self.look(boards, grid), torch.from_numpy(boards), grid)
        return np.where(self.allowed(boards, givens, grid), preferred.numpy(), np.nan)

    def preferred(self, output: Output, boards: Tensor, grid: Grid) -> Tensor:
        """(N, actions): Q, less any focus. Where a rule plays, 1 for its moves and else 0."""
        layout = layout_for(boards, grid)
        preferred = self.head.values(self.focus(output, boards, layout), (boards,))
        if not self.forced_by_rule:
            return preferred
        forced = layout.options(boards).forced
        return torch.where(forced.any(dim=1, keepdim=True), forced.to(preferred.dtype), preferred)

    def act(
        self, boards: np.ndarray, givens: np.ndarray | None = None, grid: Grid | str | None = None
    ) -> np.ndarray:
        """The best of `preferences`, worked out on the outputs' scale, where the noise is."""
        boards, grid = on_grid(boards, grid)
        ranks = np.zeros((len(boards), grid.actions))
        allowed, free = self.allowed(boards, givens, grid), np.ones(len(boards), bool)
        if self.forced_by_rule:  # then the network need not be asked
            forced = options_of(boards, grid).forced.numpy()
            free[forced.any(axis=1)] = False
            allowed = np.where(free[:, None], allowed, forced)
        if free.any():
            asked = torch.from_numpy(boards[free])
            output = self.focus(self.look(boards[free], grid), asked, layout_for(asked, grid))
            ranks[free] = self.head.join(output, (asked,)).numpy()
        if self.temperature:  # Gumbel noise draws a move from the softmax of the ranks
            ranks += self.temperature * self.rng.gumbel(size=ranks.shape)
        # Symmetric ties alone can give the same grid every time, relabelled and shuffled.
        early = np.count_nonzero(boards, axis=(1, 2))[:, None] < self.opening
        return random_argmax(ranks, allowed, self.rng, np.where(early, OPENING_TIE, TIE))

    def program(self, grid: Any) -> Program:
        name, own = self.recipe.network.name, self.recipe.game.grid
        grid = as_grid(own if grid is None and name in ("reference", "custom") else grid)
        self.check_grid(grid)
        if name == "custom" and grid.size != self.recipe.grid.size:
            raise InputError(f"this network knows only {own}, and not {grid.name}")

        def preferences(boards: Tensor) -> Tensor:
            with gpu_path():  # which has fixed shapes
                return self.preferred(think(boards), boards, grid)

        def think(boards: Tensor) -> Output:
            if not self.rounds:
                return self.ask(boards, grid, {})
            layout, long = layout_for(boards, grid), (boards > 0).sum((1, 2)) >= fewest_clues(grid)
            if self.forced_by_rule:
                long = long & ~layout.options(boards).forced.any(dim=1)
            return self.network.think(boards, layout, self.rounds, long)  # type: ignore[operator]

        example = torch.zeros(2, *grid.shape, dtype=torch.int8, device="cpu")
        return Program(preferences, (example,), ("boards",))

    def allowed(self, boards: np.ndarray, givens: np.ndarray | None, grid: Grid) -> np.ndarray:
        if not self.recipe.learning.mask_actions:
            return np.ones((len(boards), grid.actions), bool)
        legal = options_of(boards, grid, overwrite=not self.strict).legal.numpy()
        return np.asarray(legal & ~fixed_moves(boards, givens, grid))

    @torch.no_grad()
    def look(self, boards: np.ndarray, grid: Grid) -> Output:
        """The output on the CPU, with its fits if a rule needs them: (N, actions) each."""
        self.check_grid(grid)
        device = next(self.network.parameters()).device
        chunk = (CHUNK if device.type == "cpu" else CHUNK_ON_GPU) * STANDARD.cells // grid.cells
        q, fits = torch.zeros(2, len(boards), grid.actions, dtype=torch.float64, device="cpu")
        # Long thought settles on a solution; a nearly empty board has too many to settle on.
        long = (np.count_nonzero(boards, axis=(1, 2)) >= fewest_clues(grid)) & bool(self.rounds)
        has_fits = False
        for chosen, extra in ((long, {"rounds": self.rounds}), (~long, {})):
            numbers = np.flatnonzero(chosen)
            for start in range(0, len(numbers), chunk):
                part = numbers[start : start + chunk]
                output = self.ask(torch.from_numpy(boards[part]).to(device), grid, extra)
                q[part] = output.q.cpu().double()
                if any(self.focus) and (own := fits_of(output)) is not None:
                    fits[part], has_fits = own.cpu().double(), True
        return Output(q, fits=fits if has_fits else None)

    def remember_looks(self) -> None:
        """From now on, one pass gives a position's move, values and preferences."""
        self.look = remembering(self.look)  # type: ignore[method-assign]

    def ask(self, boards: Tensor, grid: Grid, extra: dict[str, Any]) -> Output:
        """Our networks are told the grid. A user's sees only the boards, and may know one size."""
        name = self.recipe.network.name
        if name != "custom" or grid.size == self.recipe.grid.size:
            told = {"grid": grid} if name in ("constraint", "conv") else {}
            return as_output(self.network(boards, **extra, **told))
        try:
            output = as_output(self.network(boards, **extra))
            return output._replace(q=output.q.view(len(boards), grid.actions))
        except (RuntimeError, ValueError, IndexError) as error:
            network = type(self.network).__name__
            raise InputError(f"network {network} cannot play {grid.name}: {error}") from error
