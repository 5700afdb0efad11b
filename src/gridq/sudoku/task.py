"""Fixed Sudoku boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import frame
from gridq.sudoku.grid import to_line
from gridq.sudoku.rules import Sudoku

EMPTY = np.zeros((9, 9), np.int8)


@dataclass(frozen=True)
class SudokuTask:
    """Empty boards, or `puzzles`: an (N, 9, 9) array or generated ones."""

    puzzles: "np.ndarray | GeneratedPuzzles | None" = None
    label: str = "empty"
    game = "sudoku"

    def describe(self, agent: SudokuAgent) -> dict[str, str]:
        return {"board": self.label, "rules": "strict" if agent.strict else "reference"}

    def new_game(self, agent: SudokuAgent, number: int) -> Sudoku:
        puzzle = EMPTY if self.puzzles is None else self.puzzles[number]
        return Sudoku(puzzle, agent.strict, time_limit=agent.time_limit)

    def play(self, agent: SudokuAgent, numbers: Sequence[int]) -> list[Outcome]:
        games = [self.new_game(agent, number) for number in numbers]
        play_out(agent.hasty() if self.puzzles is None else agent, games)
        return [
            Outcome(
                game.won,
                game.score,
                {"cells_filled": int(np.count_nonzero(game.board)), "refused_moves": game.refused},
                to_line(game.board) if self.puzzles is None else "",
            )
            for game in games
        ]

    def replay(self, agent: SudokuAgent, number: int) -> Iterator[Frame]:
        game = self.new_game(agent, number)
        agent = agent.hasty() if self.puzzles is None else agent
        while not game.done:
            action = int(agent.act(game.board[None])[0])
            yield frame(game, agent.values(game.board[None])[0], action)
            game.step(action)
        yield frame(game)

    def variations(self) -> dict[str, dict[float, "SudokuTask"]]:
        return {}


def play_out(agent: SudokuAgent, games: list[Sudoku]) -> None:
    """Play all games to their end, asking the agent about them in one batch."""
    while playing := [game for game in games if not game.done]:
        actions = agent.act(np.stack([game.board for game in playing]))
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
    from gridq.sudoku.generator import stuck_puzzle  # Numba is slow to import

    return stuck_puzzle(np.random.default_rng(seed))[0]
