"""`minesweeper-lookahead`: a search that chooses among the safest guesses. It learns nothing.

Every budget here is in units of work, about a nanosecond or two each, and none is in time. So the
same position always gets the same move.
"""

import math
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from gridq.minesweeper.agents import ExactAgent, hidden_cells
from gridq.minesweeper.solvers import counting, endgame
from gridq.minesweeper.solvers.exact import Position, TooHardError, mine_probabilities, rough_risks
from gridq.minesweeper.solvers.fifty_fifty import twin_credit
from gridq.minesweeper.solvers.guess_scoring import CREDIT, look_ahead, shortlist

WORK = 25_000_000  # for each of a position's count, its end game and its look-ahead
END_GAME = 3000  # layouts, up to which all of them are played out
SLACK = 0.05  # end-game moves within this share of the best are valued exactly
FINALISTS, FINAL = 5, 0.975  # so many, with this share of the best score, get a second guess

Method = Literal["end game", "fifty-fifty", "look-ahead", "estimate"]


class Guesses(NamedTuple):
    """The candidates for a guess, the search's choice first. Every array is (candidates,)."""

    method: Method
    cells: np.ndarray  # `row * W + column`
    risks: np.ndarray
    survivals: np.ndarray  # of this move and the safest next one; NaN if it was not looked at
    credits: np.ndarray  # the factor in `scores` for fifty-fifties; see twins.py
    scores: np.ndarray  # in an end game, the exact chance of winning


def best_first(scores: np.ndarray) -> np.ndarray:
    # Rounded, so that mirror images tie whatever order their sums were taken in.
    return np.asarray((-scores.round(10)).argsort(kind="stable"))


class Search:
    """One (H, W) board with its mine total, after all that can be proven about it."""

    def __init__(self, board: np.ndarray, mines: int) -> None:
        self.board, self.total = board, mines
        rows, columns = board.shape
        self.stride = columns + 2
        self.grid = np.full((rows + 2, self.stride), counting.SETTLED, np.int8)
        self.grid[1:-1, 1:-1] = board
        self.state = self.grid.ravel()
        self.mines = counting.deduce(self.state, self.stride, mines)
        if self.mines < 0:
            self.count_slowly()

    def count_slowly(self) -> None:
        """For an impossible position, as the exact solver's refusal names the cause."""
        position = Position(self.board)
        position.check_total(self.total)
        with suppress(TooHardError):
            mine_probabilities(position, self.total, math.inf)

    def safe_cells(self) -> list[int]:
        """Some of the cells that are proven safe; it counts only if single numbers prove none."""
        if not (safe := self.cleared()) and self.count():
            self.mines = counting.settle(self.state, self.stride, self.mines, self.counted)
            safe = self.cleared()
        return safe

    def cleared(self) -> list[int]:
        return list((self.grid[1:-1, 1:-1] == counting.CLEAR).ravel().nonzero()[0].tolist())

    def count(self) -> bool:
        """False if the position is too hard."""
        self.counted = counting.count(self.state, self.stride, self.mines, np.array([WORK]))
        if self.counted.log_layouts == -math.inf:
            self.count_slowly()
        return math.isfinite(self.counted.log_layouts)

    def risks(self) -> np.ndarray:
        """(H * W,) exact, or by each cell's worst number if the position is too hard."""
        if not self.count():
            return rough_risks(Position(self.board), self.total)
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
        counted = self.counted
        if counted.log_layouts > math.log(END_GAME) or len(counted.cells) > endgame.MOST_CELLS:
            return None
        order = counted.risks[counted.cells].argsort(kind="stable")
        shows = endgame.outcomes(counted, self.stride, self.mines)
        wins = endgame.winning_chances(shows, order, SLACK, np.array([WORK]))
        if np.isnan(wins).any():
            return None
        close = wins >= (1 - SLACK) * wins.max()
        close[0] = True  # the safest cell, for comparison
        cells = counted.cells[order[close]]
        unseen = np.full(len(cells), np.nan)
        return self.ranked("end game", cells, unseen, wins[close], np.ones(len(cells)))

    def look_ahead(self) -> Guesses:
        position, work = (self.state, self.stride, self.mines), np.array([WORK])
        credit, free = twin_credit(*position, self.counted, work)

        def look(cells: np.ndarray, guesses: int) -> tuple[np.ndarray, np.ndarray]:
            layouts = self.counted.log_layouts
            seen = np.array([look_ahead(*position, layouts, c, guesses, work) for c in cells])
            return seen[:, 0], np.nan_to_num(np.exp(seen[:, 1])) * credit[cells] ** CREDIT

        if free >= 0:
            cells = np.array([free])
            return self.ranked("fifty-fifty", cells, *look(cells, 1), credit[cells])
        cells = shortlist(self.state, self.stride, self.counted, credit)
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
        order = best_first(scores)
        row, column = np.divmod(cells[order], self.stride)
        on_board = (row - 1) * self.board.shape[1] + column - 1
        risks = self.counted.risks[cells[order]]
        return Guesses(method, on_board, risks, survivals[order], credits[order], scores[order])


class LookaheadAgent(ExactAgent):
    """Opens what is provably safe. It guesses by looking ahead, and in an end game by
    playing out every layout. Under any rule but `zero` it starts in a corner."""

    aid = "a solver: exact mine probabilities, a look-ahead and an exact end game"
    opens_by_rule = True

    def plan(self, boards: np.ndarray, mines: np.ndarray) -> list[list[int]]:
        plans: list[list[int]] = []
        stuck = {}
        for number, untouched in enumerate(np.asarray(hidden_cells(boards).all(axis=1))):
            search = Search(boards[number], int(mines[number]))
            plans.append([0] if untouched else search.safe_cells())
            if not plans[-1]:
                stuck[number] = search.guesses()
        numbers = list(stuck)
        picks = self.pick(boards[numbers], mines[numbers], list(stuck.values()))
        for number, pick in zip(numbers, picks, strict=True):
            plans[number] = [int(stuck[number].cells[pick])]
        return plans

    def pick(self, boards: np.ndarray, mines: np.ndarray, guesses: list[Guesses]) -> list[int]:
        """Which of each board's candidates to open."""
        return [0] * len(guesses)

    def judge(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        risks = [Search(b, int(m)).risks() for b, m in zip(boards, mines, strict=True)]
        return -np.reshape(risks, hidden_cells(boards).shape)
