"""Fixed Minesweeper boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridq.minesweeper.agents import as_agent
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.rules import NAMED_BOARDS, Board, Minesweeper
from gridq.minesweeper.solvers.exact import has_safe_cell
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed

MOST_CELLS = 200_000  # in the games that are played at once


@dataclass(frozen=True)
class MinesweeperTask:
    """Board number k has the same mines for every agent that makes the same first click."""

    board: Board
    split: str = "test"
    seed: int = 0
    judge_losses: bool = False  # split them into forced and avoidable, at one count a loss
    no_guess: bool = False  # every board starts opened, and logic alone clears it
    game = "minesweeper"
    values_mean = (
        "The higher a value, the better the agent thinks the cell. With the usual rewards, "
        "0 means that it thinks the cell safe, and -1 that it expects a mine."
    )

    @property
    def title(self) -> str:
        """The board as people name it: "Beginner: 9x9, 10 mines"."""
        board = self.board
        size = f"{board.rows}x{board.columns}, {board.mines} mine{'s' * (board.mines > 1)}"
        names = {text: name for name, text in NAMED_BOARDS.items()}
        return f"{names[str(board)].title()}: {size}" if str(board) in names else size

    @property
    def optimal_agent(self) -> str:
        """The name of the perfect player, or "" if these boards are out of its reach."""
        from gridq.minesweeper.solvers.optimal import in_reach  # it imports Numba

        board = self.board
        return "minesweeper-optimal" if in_reach(board.rows, board.columns, board.mines) else ""

    def describe(self, agent: object) -> dict[str, str]:
        rule = f"{self.board.first_click} first click"
        rule = "no-guess boards, already opened" if self.no_guess else rule
        return {"board": str(self.board), "rules": rule}

    def new_game(self, number: int) -> Minesweeper:
        rng = np.random.default_rng(derive_seed("mines", self.split, self.seed, number))
        if self.no_guess:
            from gridq.minesweeper.no_guess import no_guess_game  # it imports Numba

            return no_guess_game(self.board, rng)
        return Minesweeper(self.board, rng.permutation(self.board.cells).tolist())

    @property
    def move_limit(self) -> int:
        """A click on an open cell does nothing, so a game is lost after this many turns."""
        return 2 * self.board.cells

    def play(self, agent: Any, numbers: Sequence[int]) -> list[Outcome]:
        """`agent` is any object with `act(boards, mines=M)`."""
        player, outcomes = as_agent(agent), []
        at_once = MOST_CELLS // self.board.cells
        for start in range(0, len(numbers), at_once):
            games = playing = [self.new_game(n) for n in numbers[start : start + at_once]]
            for _ in range(self.move_limit):
                plans = player.plan_under(*self.observe(playing), self.board.first_click)
                for game, cells in zip(playing, plans, strict=True):
                    for cell in cells:
                        game.step(cell)
                if not (playing := [game for game in playing if not game.done]):
                    break
            outcomes += [Outcome(game.won, game.score, self.details(game)) for game in games]
        return outcomes

    def details(self, game: Minesweeper) -> dict[str, float]:
        """A loss was forced if the game ended on a mine while no cell was provably safe."""
        if not self.judge_losses:
            return {}
        # A mine is never shown, so a lost game's view is the position of its last move.
        forced = game.lost and not has_safe_cell(self.observe([game])[0][0], self.board.mines)
        return {"forced_losses": float(forced), "avoidable_losses": float(not (game.won or forced))}

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        player, game = as_agent(agent), self.new_game(number)
        for _ in range(self.move_limit):
            seen = self.observe([game])
            cell = int(player.act(*seen, self.board.first_click)[0])
            yield frame(game, player.values(*seen)[0], cell)
            game.step(cell)
            if game.done:
                yield frame(game, cell=cell)
                return
        yield frame(game)._replace(caption=f"out of moves, score {game.score}")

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
