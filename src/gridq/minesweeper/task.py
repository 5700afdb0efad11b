"""Fixed Minesweeper boards to judge an agent on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb, exp
from typing import Any

import numpy as np
from PIL.Image import Image

from gridq.evaluation.diagnosis import MOST_GAMES, Exam
from gridq.minesweeper import diagnosis
from gridq.minesweeper.agents import as_agent
from gridq.minesweeper.diagnosis import Judge, Optimum, Played
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.rules import HIDDEN, NAMED_BOARDS, Board, Minesweeper, neighbours
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.solvers.exact import has_safe_cell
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
    hasty: bool = False  # measure by the exact risks where perfect play would take a minute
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

    def on(self, board: str) -> "MinesweeperTask":
        """Its like on one of a report's other boards."""
        other = Board.parse(board, self.board.first_click)
        return self if other == self.board else replace(self, board=other, hasty=True)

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
        games = (list(map(self.new_game, some)) for some in self.in_groups(numbers))
        return [played.outcome for group in games for played in self.play_out(agent, group)]

    def in_groups(self, games: Sequence[Any]) -> Iterator[Sequence[Any]]:
        at_once = MOST_CELLS // self.board.cells
        return (games[start : start + at_once] for start in range(0, len(games), at_once))

    def play_out(self, agent: Any, starts: Sequence[Minesweeper]) -> list[Played]:
        player, games = as_agent(agent), list(map(diagnosis.restarted, starts))
        clicks: list[list[int]] = [[] for _ in games]
        for _ in range(self.move_limit):
            if not (playing := [at for at, game in enumerate(games) if not game.done]):
                break
            seen = self.observe([games[at] for at in playing])
            plans = player.plan_under(*seen, self.board.first_click)
            for at, cells in zip(playing, plans, strict=True):
                for later, cell in enumerate(cells):  # an earlier click may have opened it
                    if not (games[at].done or (later and games[at].view[cell] != HIDDEN)):
                        games[at].step(cell)
                        clicks[at].append(cell)
        outcomes = [Outcome(game.won, game.score, self.details(game)) for game in games]
        return list(map(Played, starts, clicks, outcomes))

    def has_optimum(self, quick: bool = False) -> bool:
        """No-guess boards have none to measure by, as their layouts are not all equally likely."""
        slow = (quick or self.hasty) and self.layouts > QUICK_LAYOUTS
        return bool(self.optimal_agent) and not (self.no_guess or slow)

    def optimum(self) -> float | None:
        """The share of games that perfect play wins, if that is in reach."""
        untouched = np.full((self.board.rows, self.board.columns), HIDDEN)
        return Optimum(self.board).truth(untouched).best()[1] if self.has_optimum() else None

    def examine(self, agent: Any, numbers: Sequence[int], quick: bool = False) -> list[Exam]:
        """As `play`, with each game measured. `quick` is for validation, and measures less."""
        by_risk = None if quick else Judge(self.board, self.no_guess)
        judge = Optimum(self.board) if self.has_optimum(quick) else by_risk
        exams = []
        for some in self.in_groups(numbers):
            played = self.play_out(agent, list(map(self.new_game, some)))
            exams += diagnosis.examine(as_agent(agent), played, judge, quick)
        return exams

    def examine_every_layout(self, agent: Any) -> list[Exam]:
        """A game for each layout that the agent's first click allows; none if they are too many."""
        if not self.has_optimum() or self.layouts > MOST_GAMES:
            return []
        board, cells = self.board, range(self.board.cells)
        orders = [[*x, *({*cells} - {*x})] for x in combinations(cells, board.mines)]
        played = self.play_out(agent, [Minesweeper(board, order) for order in orders])
        around, kept, weights = neighbours(board.rows, board.columns), [], []
        for game in played:
            first = game.clicks[0]
            spared = {"none": [], "safe": [first], "zero": [first, *around[first]]}
            clear = spared[board.first_click]
            if not {*clear} & {*game.start.order[: board.mines]}:
                kept.append(game)
                weights.append(self.layouts / comb(board.cells - len(clear), board.mines))
        exams = diagnosis.examine(as_agent(agent), kept, Optimum(board), False) if kept else []
        return [exam._replace(weight=x) for exam, x in zip(exams, weights, strict=True)]

    def picture(self, agent: Any) -> Image:
        """Its values beside the truth, in positions that are the same for every agent."""
        starts = list(map(self.new_game, range(3 if self.board.cells <= 256 else 1)))
        games = self.play_out(ExactAgent(), starts)
        return diagnosis.picture(as_agent(agent), games, self.has_optimum(quick=True))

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
            yield frame(game, player.preferences(*seen)[0], cell)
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
