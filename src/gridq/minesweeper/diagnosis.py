"""Minesweeper games, measured move by move against the true answer.

Where perfect play is in reach, a move costs the chance of winning that it gives away, and a game's
costs add up, on average, to the optimum less the win rate. Elsewhere a move costs its exact risk,
and those add up to the share of games lost.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from gridq.evaluation.diagnosis import RISK
from gridq.evaluation.episodes import AT_ONCE, REGRET, Episode, Mistake
from gridq.minesweeper.drawing import position_frame
from gridq.minesweeper.episodes import Move, Played, learns_to_win, rewards_of, valued, values_of
from gridq.minesweeper.player import MinesweeperAgent
from gridq.minesweeper.rules import HIDDEN, Board, Minesweeper
from gridq.minesweeper.solvers.lookahead import Search
from gridq.minesweeper.solvers.optimal import Truth
from gridq.protocols import Frame

VALUED_CELLS = 2600  # for each game; of a long game on a large board, a sample of moves is valued
TINY = 1e-9  # a cost below it is rounding


def on_every_layout(
    agent: MinesweeperAgent, board: Board, play: Callable[[list[Minesweeper]], list[Played]]
) -> list[Episode]:
    """A game for each layout that the agent's first click allows. None at all for an agent that
    leaves anything to chance, since one game on each layout then gives no exact figure."""
    untouched = np.full((AT_ONCE, board.rows, board.columns), HIDDEN)
    first, *others = set(agent.act(untouched, board.mines, board.first_click).tolist())
    if others:
        return []
    free = [cell for cell in range(board.cells) if cell not in board.spared(first)]
    # The other cells follow the mines, in case it opens elsewhere after all.
    orders = ([*x, *({*range(board.cells)} - {*x})] for x in combinations(free, board.mines))
    starts = [Minesweeper(board, order) for order in orders]
    games, again = play(starts), play(starts[::-1])[::-1]
    if any(x.clicks != y.clicks or x.clicks[0] != first for x, y in zip(games, again, strict=True)):
        return []
    return Optimum(board).episodes(agent, dict(enumerate(games)))


class Judge:
    """Costs each move by its exact risk. With `no_guess` layouts are not all equally likely, but
    some cell is always safe, so the click that lost a game bears its whole cost."""

    causes: Sequence[str] = RISK

    def __init__(self, board: Board, no_guess: bool = False) -> None:
        self.board, self.no_guess = board, no_guess

    def episodes(
        self, agent: MinesweeperAgent, games: dict[int, Played], most: int | None = None
    ) -> list[Episode]:
        """The games, given by their numbers, with up to `most` moves of each valued."""
        most = most or max(VALUED_CELLS // self.board.cells, 2)
        pairs = zip(valued(agent, games, most, self.true_q(agent)), games.values(), strict=True)
        return [self.costed(episode, game, agent) for episode, game in pairs]

    def true_q(self, agent: MinesweeperAgent) -> Callable[[Move], float] | None:
        """For the agent's discount and rewards, if it is known."""
        return None

    def costed(self, episode: Episode, game: Played, agent: MinesweeperAgent) -> Episode:
        moves = list(game.moves(range(len(game.clicks))))
        costs, mistakes = dict.fromkeys(self.causes, 0.0), []
        for move in moves:
            last = move is moves[-1] and not game.outcome.won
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
        return episode._replace(costs=costs, mistakes=mistakes)

    def risks(self, seen: np.ndarray) -> np.ndarray:
        """(H * W,), NaN on open cells."""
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
        draw = partial(position_frame, self.board, move.seen)
        return (
            draw(own, f"its move {verdict}", move.cell),
            draw(-self.risks(move.seen), f"the best {best_verdict}", best),
        )


class Optimum(Judge):
    """Costs each move by the chance of winning that it gives away."""

    causes = REGRET

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.truth = partial(Truth.of, mines=board.mines, first_click=board.first_click)

    def true_q(self, agent: MinesweeperAgent) -> Callable[[Move], float] | None:
        mine, _, win, _ = rewards_of(agent)
        return (lambda x: mine + (win - mine) * self.chance(x)) if learns_to_win(agent) else None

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
