"""Sudoku players. `boards` is always (N, 9, 9) with 0 for an empty cell."""

from copy import copy
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from gridq.adapter import Adapter
from gridq.errors import InputError
from gridq.learning.policy import TIE, as_output, random_argmax
from gridq.settings import NeuralRecipe
from gridq.sudoku.constraints import Options, options
from gridq.sudoku.grid import ACTIONS, CONSTRAINTS_OF
from gridq.sudoku.rules import TIME_LIMIT

FEWEST_CLUES = 17  # no puzzle with fewer has a single solution
OPENING_TIE = 0.5  # in logits
CHUNK = 32  # boards per forward pass; more would fall out of the CPU's cache
CHUNK_ON_GPU = 2048


def checked(boards: np.ndarray) -> np.ndarray:
    try:
        boards = np.asarray(boards)
    except ValueError as error:
        raise InputError("Sudoku boards must have shape (N, 9, 9); these are ragged") from error
    if boards.ndim != 3 or boards.shape[1:] != (9, 9):
        raise InputError(f"Sudoku boards must have shape (N, 9, 9), not {boards.shape}")
    if not np.isin(boards, range(10)).all():
        raise InputError("Sudoku boards hold the digits 1 to 9, and 0 for an empty cell")
    return boards.astype(np.int8)


def fixed_moves(boards: np.ndarray, givens: np.ndarray | None) -> np.ndarray:
    """(N, 729): the moves on given cells. `givens` is (N, 9, 9), true or a digit on those."""
    marked = np.zeros_like(boards) if givens is None else checked(givens)
    if marked.shape != boards.shape:
        raise InputError(f"givens must have the boards' shape {boards.shape}, not {marked.shape}")
    return np.repeat(marked.reshape(-1, 81) > 0, 9, axis=1)


def options_of(boards: np.ndarray) -> Options:
    return options(torch.from_numpy(boards))


class SudokuAgent:
    """Plays the legal move that it values most. On a board without one it returns action 0.

    Under reference rules its own digits may be overwritten, and `givens` tells it which may not.
    """

    game = "sudoku"
    aid = ""
    strict = True  # the rules that it is judged under
    time_limit = TIME_LIMIT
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

    def values(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        """(N, 729), NaN for a move that it would not consider."""
        raise NotImplementedError

    def act(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        """(N,) actions: `row * 81 + column * 9 + digit - 1`."""
        values = self.values(boards)  # it never overwrites, so it has no use for `givens`
        return random_argmax(values, ~np.isnan(values), self.rng)


class UserAgent(Adapter, SudokuAgent):
    """Any object with `act(boards)`. It is given `givens` only where it names them."""

    game = "sudoku"

    def __init__(self, player: Any) -> None:
        super().__init__(player)
        self.strict = bool(getattr(player, "strict", True))
        self.time_limit = getattr(player, "time_limit", TIME_LIMIT)

    def act(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        """An action out of range is a move too, which the rules refuse."""
        told = self.arguments("act", boards, givens)
        return self.actions_for(boards, "row * 81 + column * 9 + digit - 1", **told)

    def values(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        return self.values_for(boards, ACTIONS, lambda: self.arguments("values", boards, givens))

    def arguments(
        self, method: str, boards: np.ndarray, givens: np.ndarray | None
    ) -> dict[str, Any]:
        marks = np.zeros(boards.shape, bool) if givens is None else givens.copy()
        return {"givens": marks} if self.names(method, "givens") else {}


def as_agent(player: Any) -> SudokuAgent:
    """`player` itself if it is one of ours, and otherwise an adapter round it."""
    if isinstance(player, SudokuAgent) and type(player).__module__.startswith("gridq."):
        return player
    return UserAgent(player)


class RandomFiller(SudokuAgent):
    def values(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        return np.where(options_of(checked(boards)).legal.numpy(), 0.0, np.nan)


class FewestAgent(SudokuAgent):
    """Plays a random candidate of the first of the constraints that have the fewest."""

    aid = "a rule: the tightest constraint first"

    def values(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        legal, room, _ = (part.numpy() for part in options_of(checked(boards)))
        tightest = np.where(room > 0, room, 10).argmin(axis=1)
        inside = (tightest[:, None, None] == CONSTRAINTS_OF).any(axis=2)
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
    ) -> None:
        super().__init__(seed)
        self.network, self.recipe, self.rounds = network, recipe, rounds
        self.strict, self.time_limit, self.forced_by_rule = strict, time_limit, forced_by_rule
        self.opening, self.temperature = opening, temperature
        self.aid = "forced moves are played by rule" if forced_by_rule else ""

    def values(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        boards = checked(boards)
        values = self.recipe.to_values(self.outputs(boards)).numpy()
        return np.where(self.allowed(boards, givens), values, np.nan)

    def act(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        boards = checked(boards)
        ranks = np.zeros((len(boards), ACTIONS), np.float32)
        allowed = self.allowed(boards, givens)
        free = np.ones(len(boards), bool)
        if self.forced_by_rule:
            forced = options_of(boards).forced.numpy()
            free[forced.any(axis=1)] = False
            allowed = np.where(free[:, None], allowed, forced)
        ranks[free] = self.outputs(boards[free]).numpy()
        if self.temperature:  # Gumbel noise draws a move from the softmax of the ranks
            ranks += self.temperature * self.rng.gumbel(size=ranks.shape)
        # Symmetric ties alone can give the same grid every time, relabelled and shuffled.
        early = np.count_nonzero(boards, axis=(1, 2))[:, None] < self.opening
        return random_argmax(ranks, allowed, self.rng, np.where(early, OPENING_TIE, TIE))

    def allowed(self, boards: np.ndarray, givens: np.ndarray | None = None) -> np.ndarray:
        if not self.recipe.learning.mask_actions:
            return np.ones((len(boards), ACTIONS), bool)
        legal = options(torch.from_numpy(boards), overwrite=not self.strict).legal.numpy()
        return np.asarray(legal & ~fixed_moves(boards, givens))

    @torch.no_grad()
    def outputs(self, boards: np.ndarray) -> torch.Tensor:
        """The network's raw outputs, (N, 729), on the CPU."""
        device = next(self.network.parameters()).device
        chunk = CHUNK if device.type == "cpu" else CHUNK_ON_GPU
        outputs = torch.zeros(len(boards), ACTIONS, device="cpu")
        # Long thought settles on a solution; a nearly empty board has too many to settle on.
        long = (np.count_nonzero(boards, axis=(1, 2)) >= FEWEST_CLUES) & bool(self.rounds)
        for chosen, extra in ((long, {"rounds": self.rounds}), (~long, {})):
            numbers = np.flatnonzero(chosen)
            for start in range(0, len(numbers), chunk):
                part = numbers[start : start + chunk]
                output = self.network(torch.from_numpy(boards[part]).to(device), **extra)
                outputs[part] = as_output(output).q.float().cpu()
        return outputs
