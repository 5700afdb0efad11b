"""Fixed Minesweeper boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridq.minesweeper.agents import MinesweeperAgent
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed

MOST_CELLS = 200_000  # in the games that are played at once


@dataclass(frozen=True)
class MinesweeperTask:
    """Board number k has the same mines for every agent that makes the same first click."""

    board: Board
    split: str = "test"
    seed: int = 0
    game = "minesweeper"

    def describe(self, agent: MinesweeperAgent) -> dict[str, str]:
        return {"board": str(self.board), "rules": f"{self.board.first_click} first click"}

    def new_game(self, number: int) -> Minesweeper:
        rng = np.random.default_rng(derive_seed("mines", self.split, self.seed, number))
        return Minesweeper(self.board, rng.permutation(self.board.cells).tolist())

    def play(self, agent: MinesweeperAgent, numbers: Sequence[int]) -> list[Outcome]:
        outcomes = []
        at_once = MOST_CELLS // self.board.cells
        for start in range(0, len(numbers), at_once):
            games = [self.new_game(number) for number in numbers[start : start + at_once]]
            while playing := [game for game in games if not game.done]:
                for game, cells in zip(playing, agent.plan(*self.observe(playing)), strict=True):
                    for cell in cells:
                        game.step(cell)
            outcomes += [Outcome(game.won, game.score, {}) for game in games]
        return outcomes

    def replay(self, agent: MinesweeperAgent, number: int) -> Iterator[Frame]:
        game = self.new_game(number)
        cell = None
        while not game.done:
            seen = self.observe([game])
            cell = int(agent.act(*seen)[0])
            yield frame(game, agent.values(*seen)[0], cell)
            game.step(cell)
        yield frame(game, cell=cell)

    def variations(self) -> dict[str, dict[float, "MinesweeperTask"]]:
        def square(side: int, mines: int) -> MinesweeperTask:
            return replace(self, board=Board(side, side, mines, self.board.first_click))

        sizes = {float(side): square(side, round(side * side / 8)) for side in (5, 7, 9, 12, 16)}
        densities = {round(mines / 0.81, 1): square(9, mines) for mines in (6, 10, 14, 18, 22)}
        return {"board side (1 cell in 8 is a mine)": sizes, "% mines on 9x9": densities}

    def observe(self, games: list[Minesweeper]) -> tuple[np.ndarray, np.ndarray]:
        """All that the agent is told: the (N, H, W) boards and the (N,) mine totals."""
        boards = np.array([game.view for game in games], np.int8)
        shape = (len(games), self.board.rows, self.board.columns)
        return boards.reshape(shape), np.full(len(games), self.board.mines)
