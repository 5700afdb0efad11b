"""Minesweeper games, measured move by move against the true answer.

Where perfect play is in reach, a move costs the chance of winning that it gives away, and a game's
costs add up, on average, to the optimum less the win rate. Elsewhere a move costs its exact risk,
and those add up to the share of games lost.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from gridq.display.render import tiled, to_image
from gridq.evaluation.diagnosis import REGRET, RISK, Exam, Mistake, discount_of, returns_of, said
from gridq.minesweeper.agents import MinesweeperAgent
from gridq.minesweeper.drawing import frame
from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN, Board, Minesweeper, Rewards
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.protocols import Frame, Outcome

VALUED_CELLS = 2600  # for each game; of a long game on a large board, a sample of moves is valued
TINY = 1e-9  # a cost below it is rounding


class Played(NamedTuple):
    start: Minesweeper  # as it was dealt
    clicks: list[int]
    outcome: Outcome


class Move(NamedTuple):
    seen: np.ndarray  # (H, W), before the click
    cell: int
    reward: float


def restarted(start: Minesweeper) -> Minesweeper:
    """A copy that can be played without changing `start`."""
    game = copy(start)
    game.view = list(start.view)
    return game


def rewards_of(agent: Any) -> Rewards:
    rewards = said(agent, "rewards") or DEFAULT_REWARDS
    return rewards if isinstance(rewards, Rewards) else Rewards.parse(rewards)


def values_of(agent: MinesweeperAgent, boards: Sequence[np.ndarray], board: Board) -> np.ndarray:
    """(N, H * W) for N (H, W) positions, of which equal ones are asked about once."""
    distinct = {seen.tobytes(): seen for seen in boards}
    told = "first_click" in signature(agent.values).parameters
    rule = {"first_click": board.first_click} if told else {}
    values = agent.values(np.stack(list(distinct.values())), board.mines, **rule)
    rows = dict(zip(distinct, values, strict=True))
    return np.array([rows[seen.tobytes()] for seen in boards], float)


def examine(
    agent: MinesweeperAgent, games: list[Played], judge: "Judge | None", quick: bool
) -> list[Exam]:
    """A `quick` exam values one move of each game."""
    board, discount, rewards = games[0].start.board, discount_of(agent), rewards_of(agent)
    # With a reward for each safe click, the best play is no longer the one that wins most.
    has_truth = discount == 1 and not rewards.safe and rewards.win > rewards.mine
    exams, valued, counts, rng = [], list[Move](), [], np.random.default_rng(0)
    for game in games:
        moves, exam = _moves(game, rewards), Exam(game.outcome)
        if judge:
            exam = judge.costed(exam, moves, agent)
        if discount is not None:
            count = min(len(moves), 1 if quick else max(VALUED_CELLS // board.cells, 2))
            sample = ((np.arange(count) + rng.random()) * len(moves) / count).astype(int)
            returns = returns_of([move.reward for move in moves], discount)[sample]
            exam = exam._replace(returns=returns, stands_for=len(moves) / count)
            if has_truth and isinstance(judge, Optimum):
                chances = np.array([judge.chance(moves[at]) for at in sample])
                exam = exam._replace(truths=rewards.mine + (rewards.win - rewards.mine) * chances)
            valued += [moves[at] for at in sample]
            counts.append(count)
        exams.append(exam)
    if not valued:
        return exams
    values = values_of(agent, [move.seen for move in valued], board)
    played = values[np.arange(len(valued)), [move.cell for move in valued]]
    by_game = np.split(played, np.cumsum(counts)[:-1])
    return [exam._replace(values=own) for exam, own in zip(exams, by_game, strict=True)]


def _moves(played: Played, rewards: Rewards) -> list[Move]:
    """The game again, as it was seen and paid."""
    game, moves = restarted(played.start), []
    game.rewards = rewards
    for cell in played.clicks:
        seen = np.array(game.view, np.int8).reshape(game.board.rows, game.board.columns)
        moves.append(Move(seen, cell, game.step(cell)))
    return moves


class Judge:
    """Costs each move by its exact risk. With `no_guess` layouts are not all equally likely, but
    some cell is always safe, so the click that lost a game bears its whole cost."""

    causes: Sequence[str] = RISK

    def __init__(self, board: Board, no_guess: bool = False) -> None:
        self.board, self.no_guess = board, no_guess

    def costed(self, exam: Exam, moves: list[Move], agent: MinesweeperAgent) -> Exam:
        costs, mistakes = dict.fromkeys(self.causes, 0.0), []
        for move in moves:
            last = move is moves[-1] and not exam.outcome.won
            if move.seen.flat[move.cell] != HIDDEN and not last:
                continue  # a click on an open cell costs nothing, until the turns run out
            found: Mapping[str, float]
            if self.no_guess:
                found = {"missed_safe_cell": float(last)}
            else:
                found = self.costs(move, last and move.seen.flat[move.cell] != HIDDEN)
            for cause, cost in found.items():
                costs[cause] += cost
                if cost > TINY and cause != "least_risk":
                    mistakes.append(
                        Mistake(_in_any_turn(move), cost, partial(self.draw, move, agent))
                    )
        return exam._replace(costs=costs, mistakes=mistakes)

    def risks(self, seen: np.ndarray) -> np.ndarray:
        """(H * W,), NaN on open cells."""
        from gridq.minesweeper.solvers.lookahead import Search  # Numba is slow to import

        hidden = seen.ravel() == HIDDEN
        spared = hidden.all() and self.board.first_click != "none"
        return np.where(hidden, Search(seen, self.board.mines).risks() * (not spared), np.nan)

    def costs(self, move: Move, stalled: bool) -> Mapping[str, float]:
        risks = self.risks(move.seen)
        risk, least = 1.0 if stalled else float(risks[move.cell]), float(np.nanmin(risks))
        if not least:
            return {"missed_safe_cell": risk}
        return {"riskier_guess": risk - least, "least_risk": least}

    def verdicts(self, move: Move) -> tuple[str, int, str]:
        """What the move comes to, the best cell, and what that comes to."""
        risks = self.risks(move.seen)
        best = int(np.nanargmin(risks))
        return f"risks {risks[move.cell]:.1%}", best, f"risks {risks[best]:.1%}"

    def draw(self, move: Move, agent: MinesweeperAgent) -> tuple[Frame, Frame]:
        verdict, best, best_verdict = self.verdicts(move)
        verdict = verdict if move.seen.flat[move.cell] == HIDDEN else "is on an open cell"
        own = values_of(agent, [move.seen], self.board)[0]
        return (
            _frame(self.board, move.seen, own, f"its move {verdict}", move.cell),
            _frame(self.board, move.seen, -self.risks(move.seen), f"the best {best_verdict}", best),
        )


class Optimum(Judge):
    """Costs each move by the chance of winning that it gives away."""

    causes = REGRET

    def __init__(self, board: Board) -> None:
        from gridq.minesweeper.solvers.optimal import Truth  # Numba is slow to import

        super().__init__(board)
        self.truth = partial(Truth.of, mines=board.mines, first_click=board.first_click)

    def chance(self, move: Move) -> float:
        """Of winning, by this move and then perfect play. One on an open cell changes nothing."""
        truth = self.truth(move.seen)
        return truth.chance(move.cell) if move.seen.flat[move.cell] == HIDDEN else truth.best()[1]

    def costs(self, move: Move, stalled: bool) -> Mapping[str, float]:
        truth, opening = self.truth(move.seen), (move.seen == HIDDEN).all()
        if not opening and truth.risk(move.cell) == 0:
            return {}
        cause = "missed_safe_cell" if truth.has_safe_cell() else "worse_guess"
        cost = truth.best()[1] - (0.0 if stalled else truth.chance(move.cell))
        return {"opening" if opening else cause: cost}

    def verdicts(self, move: Move) -> tuple[str, int, str]:
        best, chance = self.truth(move.seen).best()
        return f"wins {self.chance(move):.1%}", best, f"wins {chance:.1%}"


def _in_any_turn(move: Move) -> bytes:
    """The same for a position and a move as for their flips and rotations."""
    marked = move.seen.copy()
    marked.flat[move.cell] += 16
    images = [marked, marked[::-1], marked[:, ::-1], marked[::-1, ::-1]]
    images += [image.T for image in images if image.shape == image.T.shape]
    return min(image.tobytes() for image in images)


def _frame(
    board: Board, seen: np.ndarray, values: np.ndarray, caption: str, cell: int | None = None
) -> Frame:
    game = Minesweeper(board, ())
    game.view = seen.ravel().tolist()
    return frame(game, values, cell)._replace(caption=caption)


def picture(agent: MinesweeperAgent, games: list[Played], in_reach: bool) -> Image:
    """The agent's values in a position from each game, above the truth. All colours run from a
    mine to a safe win, so that any two runs' pictures can be compared."""
    board, rewards = games[0].start.board, rewards_of(agent)
    early = [_moves(game, rewards)[: 2 + len(game.clicks) // 4] for game in games]
    positions = [moves[-1].seen for moves in early]
    worst, best = sorted((rewards.mine, rewards.safe + rewards.win))
    rows = {
        "the agent's values": (values_of(agent, positions, board), (worst, best)),
        "true Q, discount 0: minus the risk": (
            values_of(ExactAgent(), positions, board),
            (-1.0, 0.0),
        ),
    }
    if in_reach:
        from gridq.minesweeper.solvers.optimal import OptimalAgent  # Numba is slow to import

        rows["true Q, discount 1"] = values_of(OptimalAgent(), positions, board), (-1.0, 0.0)
    return tiled(
        [
            [
                to_image(_frame(board, *x, caption), span)
                for x in zip(positions, values, strict=True)
            ]
            for caption, (values, span) in rows.items()
        ]
    )
