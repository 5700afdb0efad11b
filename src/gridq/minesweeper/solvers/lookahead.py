"""`minesweeper-lookahead`: a search that chooses among the safest guesses. It learns nothing.

Every budget here is in units of work, about a nanosecond or two each, and none is in time. So the
same position always gets the same move. No budget makes it miss a safe cell that the exact solver
can prove: where the compiled count gives up, that solver takes over.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from gridq.minesweeper.player import hidden_cells
from gridq.minesweeper.solvers import counting, endgame
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities, rough_risks
from gridq.minesweeper.solvers.fifty_fifty import fifty_fifty_credit
from gridq.minesweeper.solvers.guess_scoring import WEIGHTS, Weights, look_ahead, shortlist

WORK = 25_000_000  # for each of a position's count, its end game and its look-ahead
END_GAME = 3000  # layouts, up to which all of them are played out
SLACK = 0.05  # end-game moves within this share of the best are valued exactly
FINALISTS, FINAL = 5, 0.975  # so many, with this share of the best score, get a second guess

# "estimate" is the lowest risk, in a position that is too hard to search.
Method = Literal["end game", "fifty-fifty", "look-ahead", "estimate"]


class Guesses(NamedTuple):
    """The candidates for a guess, the search's choice first. Every array is (candidates,)."""

    method: Method
    cells: np.ndarray  # `row * W + column`
    risks: np.ndarray
    survivals: np.ndarray  # of this move and the safest next one; NaN if it was not looked at
    credits: np.ndarray  # the factor in `scores` for fifty-fifties; see fifty_fifty.py
    scores: np.ndarray  # in an end game, the exact chance of winning


def best_first(scores: np.ndarray) -> np.ndarray:
    # Rounded, so that mirror images tie whatever order their sums were taken in.
    return np.asarray((-scores.round(10)).argsort(kind="stable"))


class Search:
    """One (H, W) board with its mine total, after all that can be proven about it."""

    def __init__(self, board: np.ndarray, mines: int, weights: Weights = WEIGHTS) -> None:
        self.board, self.total, self.weights = board, mines, weights
        rows, columns = board.shape
        self.stride = columns + 2
        self.grid = np.full((rows + 2, self.stride), counting.SETTLED, np.int8)
        self.grid[1:-1, 1:-1] = board
        self.state = self.grid.ravel()
        self._slow_risks: np.ndarray | None = None
        self.mines = counting.deduce(self.state, self.stride, mines)
        if self.mines < 0:
            self.count_slowly()

    def count_slowly(self) -> np.ndarray:
        """(H * W,) risks by the exact solver, which refuses an impossible position with its cause.

        It has no deadline here, so it proves at least what `minesweeper-exact` does.
        """
        if self._slow_risks is None:
            position = Position(self.board)
            position.check_total(self.total)
            try:
                self._slow_risks = mine_probabilities(position, self.total, math.inf).ravel()
            except TooHardError:
                self._slow_risks = rough_risks(position, self.total)
        return self._slow_risks

    def safe_cells(self) -> list[int]:
        """Cells that are proven safe, by the cheapest proof that finds any."""
        if safe := self.cleared():
            return safe
        if not self.count():
            return list(np.flatnonzero(self.count_slowly() == 0).tolist())
        self.mines = counting.settle(self.state, self.stride, self.mines, self.counted)
        return self.cleared()

    def cleared(self) -> list[int]:
        """The cells that are known to be safe so far, without a new count."""
        return list((self.grid[1:-1, 1:-1] == counting.CLEAR).ravel().nonzero()[0].tolist())

    def count(self) -> bool:
        """Make the compiled count, `counted`. False if the position is too hard for that."""
        self.counted = counting.count(self.state, self.stride, self.mines, np.array([WORK]))
        if self.counted.log_layouts == -math.inf:
            self.count_slowly()
        return math.isfinite(self.counted.log_layouts)

    def risks(self) -> np.ndarray:
        """(H * W,) exact, or by each cell's worst number if neither count can be made."""
        if not self.count():
            return self.count_slowly()
        risks = self.counted.risks + (self.state == counting.SETTLED)
        return np.asarray(risks.reshape(self.grid.shape)[1:-1, 1:-1].ravel())

    def guesses(self) -> Guesses:
        """For a position in which `safe_cells` found none."""
        if not self.count() or not len(self.counted.cells):
            risks = np.where(self.board.ravel() < 0, self.risks(), np.inf)
            cells = np.array([risks.argmin()])
            unseen = np.array([np.nan])
            return Guesses("estimate", cells, risks[cells], unseen, np.ones(1), 1 - risks[cells])
        return self.end_game() or self.look_ahead()

    def end_game(self) -> Guesses | None:
        """The guesses by their exact chance of winning; None if too many layouts are left."""
        counted = self.counted
        if counted.log_layouts > math.log(END_GAME) or len(counted.cells) > endgame.MOST_CELLS:
            return None
        order = counted.risks[counted.cells].argsort(kind="stable")
        bits, wins = endgame.layouts(counted, self.mines), np.zeros(len(order))
        near = endgame.neighbour_bits(counted.cells, self.stride)
        memo = np.zeros(256 if len(bits) < 30 else 65_536, np.int64)
        game = endgame.EndGame(bits, near, np.arange(len(near))[None], memo, WORK)
        for index, cell in enumerate(order.tolist()):
            to_beat = max(math.ceil(wins.max() * (1 - SLACK)) - 1, 0)
            won = game.wins(cell, to_beat)
            if game.out_of_work:
                return None
            wins[index] = won * (won > to_beat)
        wins /= len(bits)
        close = wins >= (1 - SLACK) * wins.max()
        close[0] = True  # the safest cell, for comparison
        cells = counted.cells[order[close]]
        unseen = np.full(len(cells), np.nan)
        return self.ranked("end game", cells, unseen, wins[close], np.ones(len(cells)))

    def look_ahead(self) -> Guesses:
        """The safest guesses by their scores, or else a fifty-fifty that cannot be avoided."""
        position, work = (self.state, self.stride, self.mines), np.array([WORK])
        credit, free = fifty_fifty_credit(*position, self.counted, work)

        def look(cells: np.ndarray, guesses: int) -> tuple[np.ndarray, np.ndarray]:
            layouts, weights = self.counted.log_layouts, self.weights
            seen = [look_ahead(*position, layouts, cell, guesses, work, weights) for cell in cells]
            survivals, log_scores = np.transpose(seen)
            scores = np.nan_to_num(np.exp(log_scores)) * credit[cells] ** weights.fifty_fifty
            return survivals, scores

        if free >= 0:
            cells = np.array([free])
            return self.ranked("fifty-fifty", cells, *look(cells, 1), credit[cells])
        cells = shortlist(self.state, self.stride, self.counted, credit, self.weights)
        survivals, scores = look(cells, 1)
        order = best_first(scores)[:FINALISTS]
        order = order[scores[order] >= FINAL * scores.max()]
        if len(order) > 1 and (deeper := look(cells[order], 2)[1]).all():
            # A second guess lowers every score, so the other cells' must fall too.
            scores *= min(deeper / scores[order])
            scores[order] = deeper
        return self.ranked("look-ahead", cells, survivals, scores, credit[cells])

    def ranked(
        self,
        method: Method,
        cells: np.ndarray,
        survivals: np.ndarray,
        scores: np.ndarray,
        credits: np.ndarray,
    ) -> Guesses:
        """The candidates, the best first."""
        order = best_first(scores)
        on_board, risks = self.on_board(cells[order]), self.counted.risks[cells[order]]
        return Guesses(method, on_board, risks, survivals[order], credits[order], scores[order])

    def on_board(self, cells: np.ndarray) -> np.ndarray:
        """From places in `state`, which has a border, to `row * W + column`."""
        row, column = np.divmod(cells, self.stride)
        return np.asarray((row - 1) * self.board.shape[1] + column - 1)


class LookaheadAgent(ExactAgent):
    """Opens what is provably safe. It guesses by looking ahead, and in an end game by
    playing out every layout. Under any rule but `zero` it starts in a corner."""

    aid = "a solver: exact mine probabilities, a look-ahead and an exact end game"
    opens_by_rule = True
    weights = WEIGHTS

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        plans = []
        for board, total in zip(boards, mines.tolist(), strict=True):
            search = Search(board, total, self.weights)
            safe = [0] if (board < 0).all() else search.safe_cells()
            plans.append(safe or [int(search.guesses().cells[0])])
        return plans

    def prefer(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """Its values, but where it must guess: there, the scores of the cells that it weighs."""
        ranks = self.judge(boards, mines)
        for row, board, total in zip(ranks, boards, mines, strict=True):
            search = Search(board, int(total), self.weights)
            if (board >= 0).any() and not search.safe_cells():
                guesses = search.guesses()
                row[:], row[guesses.cells] = np.nan, guesses.scores.round(10)
        return ranks

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        risks = [Search(b, int(m)).risks() for b, m in zip(boards, mines, strict=True)]
        return -np.reshape(risks, hidden_cells(boards).shape)
