"""Fixed Sudoku boards to judge an agent on."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from gridq._support.files import as_text
from gridq.errors import InputError
from gridq.evaluation.episodes import Episode
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed
from gridq.sudoku.agents import SudokuAgent, as_agent
from gridq.sudoku.drawing import frame
from gridq.sudoku.episodes import Move, Played, moves_in, rewards_of, valued
from gridq.sudoku.grid import NAMES, STANDARD, SYMBOLS, Grid, as_grid, find_clash, to_line
from gridq.sudoku.rules import Sudoku, time_limit_on

HELD_OUT = 10  # one in so many of a training file's puzzles is kept for validation


@dataclass(frozen=True)
class SudokuTask:
    """Empty boards of `grid`, or `puzzles`: an (N, size, size) array or generated ones.

    An agent is any object with `act(boards)`. It plays strict rules unless its `strict` is false.
    """

    puzzles: "np.ndarray | GeneratedPuzzles | RandomGivens | None" = None
    label: str = "empty"
    grid: Grid = STANDARD
    game = "sudoku"
    keeps_rows = True  # for an agent that remembers

    @property
    def size(self) -> int | None:
        return len(self.puzzles) if isinstance(self.puzzles, np.ndarray) else None

    @property
    def creating(self) -> bool:
        """Whether its boards have many solutions, so that it matters which ones are made."""
        return self.puzzles is None or isinstance(self.puzzles, RandomGivens)

    def describe(self, agent: Any) -> dict[str, str]:
        strict = getattr(agent, "strict", True)
        board = f"{self.grid.name}, {self.label}"
        return {"board": board, "rules": "strict" if strict else "reference"}

    def seen_in_training(self, recipe: Any, games: int) -> str:
        """In words, if some of its puzzles are in the file that the recipe trained on."""
        source = recipe.game.puzzles
        if not (source and isinstance(self.puzzles, np.ndarray)):
            return ""
        from gridq.sudoku.symmetry import fingerprints  # Numba is slow to import

        name, read = as_text(Path(source).name), ceil(recipe.game.pool * HELD_OUT / (HELD_OUT - 1))
        try:
            trained = fingerprints(read_boards(source, read, self.grid), self.grid)
        except (InputError, OSError):  # it has moved or changed, so only its name can tell
            return f"it trained on a file named {name}" if name[:81] == self.label else ""
        count = np.isin(fingerprints(self.puzzles, self.grid), trained).sum()
        where = f"in {name}, its training file, as they are or shuffled"
        return f"{count:,} of these puzzles are {where}" if count else ""

    def new_game(self, agent: SudokuAgent, number: int) -> Sudoku:
        return game_for(agent, None if self.puzzles is None else self.puzzles[number], self.grid)

    def player(self, agent: Any) -> SudokuAgent:
        return as_agent(agent).hasty() if self.creating else as_agent(agent)

    def play(self, agent: Any, numbers: Sequence[int]) -> list[Outcome]:
        player = self.player(agent)
        games = [self.new_game(player, number) for number in numbers]
        play_out(player, games)
        return list(map(self.outcome, games))

    def outcome(self, game: Sudoku) -> Outcome:
        details: dict[str, float] = {
            "cells_filled": int(np.count_nonzero(game.board)),
            "refused_moves": game.refused,
            "overwrites": game.overwrites,
        }
        board = to_line(game.board) if self.creating else ""
        return Outcome(game.won, game.score, details, board)

    def played(self, agent: SudokuAgent, numbers: Sequence[int]) -> list[Played]:
        """As `play`, with the moves, paid the rewards that the agent's values count."""
        games = [self.new_game(agent, number) for number in numbers]
        moves = {game: list[Move]() for game in games}
        for game in games:
            game.rewards = rewards_of(agent)
        for move in moves_in(agent, games):
            moves[move.game].append(move)
        return list(map(Played, numbers, moves.values(), map(self.outcome, games)))

    def episodes(self, agent: Any, numbers: Sequence[int]) -> list[Episode]:
        """For validation: as `play`, with one move of each game valued."""
        player = self.player(agent)
        return valued(player, self.played(player, numbers), most=1)

    def diagnose(self, agent: Any, numbers: Sequence[int]) -> list[Episode]:
        """As `play`, with every move valued, and the cause of each loss."""
        from gridq.sudoku.diagnosis import judged  # Numba is slow to import

        player = self.player(agent)
        games = self.played(player, numbers)
        pairs = zip(valued(player, games, most=sys.maxsize), games, strict=True)
        return [judged(episode, game.moves, player) for episode, game in pairs]

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        player = self.player(agent)
        game = self.new_game(player, number)
        while not game.done:
            seen = game.board[None], game.givens[None], self.grid
            action, values = int(player.act(*seen)[0]), player.preferences(*seen)[0]
            yield frame(game, None if np.isnan(values).all() else values, action)
            game.step(action)
        yield frame(game)

    @property
    def up_to(self) -> str:
        """What `identity` sees through. Only 9x9's symmetries are both known and few enough."""
        return "symmetry" if self.grid == STANDARD else "relabelling"

    def identity(self, board: str) -> str:
        """The same for full boards that differ only by relabelling and, on 9x9, by symmetry."""
        if self.grid != STANDARD:
            size = self.grid.size
            return board.translate(str.maketrans(board[:size], SYMBOLS[:size]))

        from gridq.sudoku.symmetry import canonical  # Numba is slow to import

        return to_line(canonical(np.array(list(board), np.int8).reshape(9, 9)))

    def variations(self) -> dict[str, dict[float, "SudokuTask"]]:
        return {}


def game_for(agent: SudokuAgent, puzzle: np.ndarray | None, grid: Grid) -> Sudoku:
    """A game under the rules and the time limit that the agent is judged by."""
    return Sudoku(puzzle, agent.strict, time_limit=time_limit_on(grid, agent.time_limit), grid=grid)


def play_out(agent: SudokuAgent, games: list[Sudoku]) -> None:
    """Play games on one grid to their end, in one batch."""
    for _ in moves_in(as_agent(agent), games):
        pass


@dataclass(frozen=True)
class GeneratedPuzzles:
    """Puzzles from `generator.stuck_puzzle`. Each `split` has its own."""

    split: str
    seed: int = 0
    grid: Grid = STANDARD

    def __getitem__(self, number: int) -> np.ndarray:
        return _puzzle(derive_seed("puzzle", self.split, self.seed, number), self.grid, self.split)


@lru_cache(maxsize=4096)
def _puzzle(seed: int, grid: Grid, split: str) -> np.ndarray:
    from gridq.sudoku.puzzles.generator import stuck_puzzle  # Numba is slow to import

    rng = np.random.default_rng(seed)
    while not is_for(split, puzzle := stuck_puzzle(rng, grid)[0], grid):
        pass
    return puzzle


def is_for(split: str, puzzle: np.ndarray, grid: Grid) -> bool:
    """A small grid has so few puzzles that random ones would repeat, so each has its own split."""
    splits = ("test", "validation", "training", "training")
    return grid.size > 6 or splits[derive_seed(to_line(puzzle)) % len(splits)] == split


@dataclass(frozen=True)
class RandomGivens:
    """`count` random digits of a random full board, so each board can be completed."""

    count: int
    split: str
    seed: int = 0
    grid: Grid = STANDARD

    def __getitem__(self, number: int) -> np.ndarray:
        from gridq.sudoku.puzzles.generator import full_board  # Numba is slow to import

        rng = np.random.default_rng(derive_seed("givens", self.split, self.seed, number))
        return full_board(rng, self.grid) * (rng.permutation(self.grid.cells) < self.count)


def make_task(
    split: str,
    seed: int,
    games: int | None = None,
    puzzles: str | Path | None = None,
    givens: int | None = None,
    grid: Grid | str | None = None,
) -> SudokuTask:
    """The boards of a split: empty ones, unless `puzzles` or `givens` says otherwise.

    split, seed: which series of boards it is, such as "test" and 0.
    games: the most puzzles to read from a file.
    puzzles: "generated", a file or a pasted puzzle.
    givens: how many random digits each board starts with.
    grid: a name or a Grid. The default is 9x9.
    """
    grid = as_grid(grid)
    if givens is not None and puzzles is not None:
        raise InputError("give --givens or --puzzles, not both")
    if givens is not None and not (isinstance(givens, int) and 0 <= givens < grid.cells):
        raise InputError(f"givens is a whole number from 0 to {grid.cells - 1}, not {givens!r:.20}")
    if givens:
        return SudokuTask(RandomGivens(givens, split, seed, grid), f"{givens} random givens", grid)
    if puzzles is None:
        if grid.name not in NAMES:
            from gridq.sudoku.puzzles.generator import check_fillable  # Numba is slow to import

            check_fillable(grid)
        return SudokuTask(grid=grid)
    if puzzles == "generated":
        return SudokuTask(GeneratedPuzzles(split, seed, grid), "generated puzzles", grid)
    if split != "test":
        raise InputError("a file of puzzles has no --split: keep a separate file for validation")
    return SudokuTask(read_boards(puzzles, games, grid), as_text(Path(puzzles).name)[:81], grid)


def read_boards(
    source: str | Path, count: int | None = None, grid: Grid | str | None = None
) -> np.ndarray:
    """The first `count` puzzles of a file, (N, size, size). One that is faulty is an error."""
    from gridq.sudoku.puzzles.formats import read_puzzles

    grid, digits = as_grid(grid), bytearray()
    for entry in islice(read_puzzles(str(source), grid=grid), count):
        if problem := entry.problem or find_clash(entry.board, grid):
            raise InputError(f"{entry.place}: {problem}")
        digits += entry.board.tobytes()
    return np.frombuffer(digits, np.int8).reshape(-1, *grid.shape)
