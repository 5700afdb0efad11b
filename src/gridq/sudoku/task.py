"""Fixed Sudoku boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed
from gridq.sudoku.agents import SudokuAgent, as_agent
from gridq.sudoku.drawing import frame
from gridq.sudoku.grid import CELLS, find_clash, to_line
from gridq.sudoku.rules import Sudoku

EMPTY = np.zeros((9, 9), np.int8)


@dataclass(frozen=True)
class SudokuTask:
    """Empty boards, or `puzzles`: an (N, 9, 9) array or generated ones.

    An agent is any object with `act(boards)`. It plays strict rules unless its `strict` is false.
    """

    puzzles: "np.ndarray | GeneratedPuzzles | RandomGivens | None" = None
    label: str = "empty"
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
        return {"board": self.label, "rules": "strict" if strict else "reference"}

    def new_game(self, agent: SudokuAgent, number: int) -> Sudoku:
        puzzle = EMPTY if self.puzzles is None else self.puzzles[number]
        return Sudoku(puzzle, agent.strict, time_limit=agent.time_limit)

    def player(self, agent: Any) -> SudokuAgent:
        return as_agent(agent).hasty() if self.creating else as_agent(agent)

    def play(self, agent: Any, numbers: Sequence[int]) -> list[Outcome]:
        player = self.player(agent)
        games = [self.new_game(player, number) for number in numbers]
        play_out(player, games)
        return [
            Outcome(
                game.won,
                game.score,
                {"cells_filled": int(np.count_nonzero(game.board)), "refused_moves": game.refused},
                to_line(game.board) if self.creating else "",
            )
            for game in games
        ]

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        player = self.player(agent)
        game = self.new_game(player, number)
        while not game.done:
            seen = game.board[None], game.givens[None]
            action = int(player.act(*seen)[0])
            values = player.values(*seen)[0]
            yield frame(game, None if np.isnan(values).all() else values, action)
            game.step(action)
        yield frame(game)

    def identity(self, board: str) -> str:
        """The same for full boards that differ only by relabelling and symmetry."""
        from gridq.sudoku.symmetry import canonical  # Numba is slow to import

        return to_line(canonical(np.array(list(board), np.int8).reshape(9, 9)))

    def variations(self) -> dict[str, dict[float, "SudokuTask"]]:
        return {}


def play_out(agent: SudokuAgent, games: list[Sudoku]) -> None:
    """Play all games to their end, asking the agent about them in one batch."""
    agent = as_agent(agent)
    while playing := [game for game in games if not game.done]:
        boards, givens = (
            np.stack([getattr(game, x) for game in playing]) for x in ("board", "givens")
        )
        actions = agent.act(boards, givens)
        for game, action in zip(playing, actions.tolist(), strict=True):
            game.step(action)


@dataclass(frozen=True)
class GeneratedPuzzles:
    """Minimal puzzles that forced moves alone do not solve. Each `split` has its own."""

    split: str
    seed: int = 0

    def __getitem__(self, number: int) -> np.ndarray:
        return _puzzle(derive_seed("puzzle", self.split, self.seed, number))


@lru_cache(maxsize=4096)
def _puzzle(seed: int) -> np.ndarray:
    from gridq.sudoku.puzzles.generator import stuck_puzzle  # Numba is slow to import

    return stuck_puzzle(np.random.default_rng(seed))[0]


@dataclass(frozen=True)
class RandomGivens:
    """`count` random digits of a random grid, so each board can be completed."""

    count: int
    split: str
    seed: int = 0

    def __getitem__(self, number: int) -> np.ndarray:
        from gridq.sudoku.puzzles.generator import full_board  # Numba is slow to import

        rng = np.random.default_rng(derive_seed("givens", self.split, self.seed, number))
        return full_board(rng) * (rng.permutation(CELLS) < self.count)


def make_task(
    split: str,
    seed: int,
    games: int | None = None,
    puzzles: str | Path | None = None,
    givens: int | None = None,
) -> SudokuTask:
    """`puzzles` is "generated", a file or a pasted puzzle, of which `games` are read."""
    if givens is not None and puzzles is not None:
        raise InputError("give --givens or --puzzles, not both")
    if givens is not None and not (isinstance(givens, int) and 0 <= givens < CELLS):
        raise InputError(f"givens is a whole number from 0 to 80, not {givens!r:.20}")
    if givens:
        return SudokuTask(RandomGivens(givens, split, seed), f"{givens} random givens")
    if puzzles is None:
        return SudokuTask()
    if puzzles == "generated":
        return SudokuTask(GeneratedPuzzles(split, seed), "generated puzzles")
    if split != "test":
        raise InputError("a file of puzzles has no --split: keep a separate file for validation")

    from gridq.sudoku.puzzles.formats import read_puzzles

    digits = bytearray()
    for entry in islice(read_puzzles(str(puzzles)), games):
        problem = entry.problem or find_clash(entry.board)
        if problem:
            raise InputError(f"{entry.place}: {problem}")
        digits += entry.board.tobytes()
    return SudokuTask(np.frombuffer(digits, np.int8).reshape(-1, 9, 9), Path(puzzles).name[:81])
