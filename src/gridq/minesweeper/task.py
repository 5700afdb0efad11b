"""Fixed Minesweeper boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import comb, exp
from typing import Any

import numpy as np
from PIL.Image import Image

from gridq.evaluation.episodes import Episode, turns
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.episodes import Played, restarted, rewards_of, valued
from gridq.minesweeper.picture import picture
from gridq.minesweeper.player import MinesweeperAgent
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN, NAMED_BOARDS, Board, Minesweeper
from gridq.minesweeper.solvers.reach import in_reach
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed

MOST_CELLS = 200_000  # in the games that are played at once
QUICK_LAYOUTS = 250_000  # up to so many, perfect play takes too little time to slow a run


@dataclass(frozen=True)
class MinesweeperTask:
    """Board number k has the same mines for every agent that makes the same first click."""

    board: Board
    split: str = "test"
    seed: int = 0
    judge_losses: bool = False  # split them into forced and avoidable, at one count a loss
    no_guess: bool = False  # every board starts opened, and logic alone clears it
    game = "minesweeper"
    keeps_rows = True  # for an agent that remembers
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
        board = self.board
        return "minesweeper-optimal" if in_reach(board.rows, board.columns, board.mines) else ""

    @property
    def layouts(self) -> int:
        return comb(self.board.cells, self.board.mines)

    def describe(self, agent: Any) -> dict[str, str]:
        about = {"board": str(self.board), "rules": f"{self.board.first_click} first click"}
        if self.no_guess:
            about["rules"] = "no-guess boards, already opened"
        elif self.board.first_click == "zero" and getattr(agent, "opens_by_rule", False):
            about["aid"] = "; ".join(filter(None, [agent.aid, "a rule picks the first click"]))
        return about

    def seen_in_training(self, recipe: Any, games: int) -> str:
        """In words, if up to so many training `games` may have met a good share of its boards."""
        own, trained = self.board, recipe.game.parsed()
        kinds = 1 + getattr(recipe.game, "extra_mines", 0)
        same_size = (own.rows, own.columns) == (trained.rows, trained.columns)
        if not same_size or not 0 <= own.mines - trained.mines < kinds:
            return ""
        share = 1 - exp(-(games / (kinds * self.layouts)))
        if share < 0.02:
            return ""
        met = "all" if share > 0.995 else f"{share:.0%}"
        return f"{own} has only {self.layouts:,} layouts, so training may have met {met} of them"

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
        groups = self.played(_as_ours(agent), numbers)
        return [game.outcome for games in groups for game in games.values()]

    def played(
        self, agent: MinesweeperAgent, numbers: Sequence[int], paid: bool = False
    ) -> Iterator[dict[int, Played]]:
        """The games by their numbers, in groups that fit in memory."""
        at_once = MOST_CELLS // self.board.cells
        for start in range(0, len(numbers), at_once):
            some = numbers[start : start + at_once]
            games = self.play_out(agent, list(map(self.new_game, some)), paid)
            yield dict(zip(some, games, strict=True))

    def play_out(
        self, agent: MinesweeperAgent, starts: Sequence[Minesweeper], paid: bool = False
    ) -> list[Played]:
        """If they are `paid`, the games pay the rewards that the agent's values count."""
        pays = rewards_of(agent) if paid else DEFAULT_REWARDS
        games, board = [restarted(start, pays) for start in starts], self.board
        clicks, rewards = [list[int]() for _ in games], [list[float]() for _ in games]
        for rows, views in islice(turns(agent, games, lambda game: game.view[:]), self.move_limit):
            boards = views.reshape(-1, board.rows, board.columns)
            plans = agent.plan_under(boards, np.full(len(rows), board.mines), board.first_click)
            for at, cells in zip(rows, plans, strict=True):
                for later, cell in enumerate(cells):  # an earlier click may have opened it
                    if not (games[at].done or (later and games[at].view[cell] != HIDDEN)):
                        agent.check_cell(cell, board.rows, board.columns)
                        rewards[at].append(games[at].step(cell))
                        clicks[at].append(cell)
        outcomes = [Outcome(game.won, game.score, self.details(game)) for game in games]
        return list(map(Played, starts, clicks, rewards, outcomes))

    def has_optimum(self, quick: bool = False) -> bool:
        """No-guess boards have none to measure by, as their layouts are not all equally likely."""
        slow = quick and self.layouts > QUICK_LAYOUTS
        return bool(self.optimal_agent) and not (self.no_guess or slow)

    def episodes(self, agent: MinesweeperAgent, numbers: Sequence[int]) -> list[Episode]:
        """For validation: as `play`, with one move of each game valued, and any cheap regret."""
        if self.has_optimum(quick=True):
            return self.diagnose(agent, numbers, most=1)
        groups = self.played(agent, numbers, paid=True)
        return [episode for games in groups for episode in valued(agent, games, most=1)]

    def picture(self, agent: MinesweeperAgent) -> Image:
        return picture(agent, self.board, self.has_optimum(quick=True))

    # The rest of the measures need the solvers, which are slow to import.

    def optimum(self) -> float | None:
        """The share of games that perfect play wins, if that is in reach."""
        from gridq.minesweeper.diagnosis import Optimum

        untouched = np.full((self.board.rows, self.board.columns), HIDDEN)
        return Optimum(self.board).truth(untouched).best()[1] if self.has_optimum() else None

    def diagnose(
        self, agent: MinesweeperAgent, numbers: Sequence[int], most: int | None = None
    ) -> list[Episode]:
        """As `play`, with each move's cost, and up to `most` moves of each game valued."""
        from gridq.minesweeper.diagnosis import Judge, Optimum

        judge = Optimum(self.board) if self.has_optimum() else Judge(self.board, self.no_guess)
        groups = self.played(agent, numbers, paid=True)
        return [episode for games in groups for episode in judge.episodes(agent, games, most)]

    def diagnose_every_layout(self, agent: MinesweeperAgent) -> list[Episode]:
        """None, unless they would give the exact regret."""
        from gridq.minesweeper.diagnosis import on_every_layout

        play = partial(self.play_out, agent, paid=True)
        return on_every_layout(agent, self.board, play) if self.has_optimum() else []

    def details(self, game: Minesweeper) -> dict[str, float]:
        """A loss was forced if the game ended on a mine while no cell was provably safe."""
        if not self.judge_losses:
            return {}
        from gridq.minesweeper.solvers.exact import has_safe_cell

        # A mine is never shown, so a lost game's view is the position of its last move.
        forced = game.lost and not has_safe_cell(self.observe([game])[0][0], self.board.mines)
        return {"forced_losses": float(forced), "avoidable_losses": float(not (game.won or forced))}

    def replay(self, agent: Any, number: int) -> Iterator[Frame]:
        agent, game = _as_ours(agent), self.new_game(number)
        for _ in range(self.move_limit):
            seen = *self.observe([game]), self.board.first_click
            cell = int(agent.act(*seen)[0])
            yield frame(game, agent.preferences(*seen)[0], cell)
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


def _as_ours(agent: Any) -> MinesweeperAgent:
    if isinstance(agent, MinesweeperAgent) and type(agent).act is MinesweeperAgent.act:
        return agent
    from gridq.minesweeper.agents import UserAgent  # a run's own agent never needs the adapter

    return UserAgent(agent)
