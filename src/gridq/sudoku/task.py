"""Fixed Sudoku boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.evaluation.diagnosis import Exam
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed
from gridq.sudoku import diagnosis
from gridq.sudoku.agents import SudokuAgent, as_agent
from gridq.sudoku.drawing import frame
from gridq.sudoku.grid import NAMES, STANDARD, SYMBOLS, Grid, as_grid, find_clash, to_line
from gridq.sudoku.rules import Sudoku, time_limit_on


@dataclass(frozen=True)
class SudokuTask:
    """Empty boards of `grid`, or `puzzles`: an (N, size, size) array or generated ones.

    An agent is any object with `act(boards)`. It plays strict rules unless its `strict` is false.
    """

    puzzles: "np.ndarray | GeneratedPuzzles | RandomGivens | None" = None
    label: str = "empty"
    grid: Grid = STANDARD
    game = "sudoku"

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
        from gridq.sudoku.puzzles.formats import read_puzzles

        source = recipe.game.puzzles
        if not (source and isinstance(self.puzzles, np.ndarray)):
            return ""
        name = Path(source).name
        try:
            entries = islice(read_puzzles(str(source), grid=self.grid), recipe.game.pool)
            trained = {entry.board.tobytes() for entry in entries if not entry.problem}
        except (InputError, OSError):  # it has moved or changed, so only its name can tell
            return f"it trained on a file named {name}" if name[:81] == self.label else ""
        count = sum(puzzle.tobytes() in trained for puzzle in self.puzzles)
        return f"{count:,} of these puzzles are in {name}, its training file" if count else ""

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

    def examine(self, agent: Any, numbers: Sequence[int], quick: bool = False) -> list[Exam]:
        """As `play`, with each game measured. `quick` is for validation, and measures less."""
        player = self.player(agent)
        # A run may ask for more validation puzzles than its file has.
        if not (numbers := [x for x in numbers if self.size is None or x < self.size]):
            return []
        starts = [self.new_game(player, number) for number in numbers]
        games = [self.new_game(player, number) for number in numbers]
        actions = play_out(player, games)
        played = list(zip(starts, actions, map(self.outcome, games), strict=True))
        ask = partial(player.values, **grid_argument(self.grid))
        return diagnosis.examine(player, ask, played, quick)

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        player = self.player(agent)
        game = self.new_game(player, number)
        while not game.done:
            seen = game.board[None], game.givens[None]
            action = int(player.act(*seen, **grid_argument(self.grid))[0])
            values = player.preferences(*seen, **grid_argument(self.grid))[0]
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


def grid_argument(grid: Grid) -> dict[str, Any]:
    """The keyword for an agent's `act` and `values`. An agent for 9x9 need not take a grid."""
    return {} if grid == STANDARD else {"grid": grid}


def game_for(agent: SudokuAgent, puzzle: np.ndarray | None, grid: Grid) -> Sudoku:
    """A game under the rules and the time limit that the agent is judged by."""
    return Sudoku(puzzle, agent.strict, time_limit=time_limit_on(grid, agent.time_limit), grid=grid)


def play_out(agent: SudokuAgent, games: list[Sudoku]) -> list[list[int]]:
    """Play games on one grid to their end, in one batch. Returns each game's actions."""
    agent, played = as_agent(agent), [list[int]() for _ in games]
    while playing := [at for at, game in enumerate(games) if not game.done]:
        boards, givens = (
            np.stack([getattr(games[at], x) for at in playing]) for x in ("board", "givens")
        )
        actions = agent.act(boards, givens, **grid_argument(games[0].grid))
        for at, action in zip(playing, actions.tolist(), strict=True):
            games[at].step(action)
            played[at].append(action)
    return played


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
    return SudokuTask(read_boards(puzzles, games, grid), Path(puzzles).name[:81], grid)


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
