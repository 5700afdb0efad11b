"""Fit the look-ahead's nine weights to play-outs, and compare them with the shipped ones.

The look-ahead plays training boards. Wherever it looks ahead, a few rival guesses are each played
to the end on the same mines. A score stands for the log of the chance of winning, so least squares
finds the weights whose scores best explain which rivals won. See docs/agents.md.
"""

import argparse
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.solvers.fifty_fifty import fifty_fifty_credit
from gridq.minesweeper.solvers.guess_scoring import WEIGHTS, Weights, look_ahead, shortlist
from gridq.minesweeper.solvers.lookahead import WORK, LookaheadAgent, Search
from gridq.minesweeper.task import MinesweeperTask

RIVALS = 3


class Trial(NamedTuple):
    """One position, and how each of its rival guesses fared."""

    game: int
    progress: float  # the share of the safe cells that are open
    search: Search
    cells: np.ndarray  # (RIVALS,) in the search's own numbering
    credits: np.ndarray  # (RIVALS,) for fifty-fifties
    wins: np.ndarray  # (RIVALS,) 1 or 0
    luck: np.ndarray  # (RIVALS,) 1 if the cell was safe, less its chance of being so


def searches(game: Minesweeper) -> Iterator[tuple[Search, str]]:
    """Play `game` to its end as the shipped agent does. Yields before each guess, with its kind."""
    while not game.done:
        board = np.array(game.view, np.int8).reshape(game.board.rows, game.board.columns)
        search = Search(board, game.board.mines)
        if not (cells := search.safe_cells()):
            guesses = search.guesses()
            yield search, guesses.method
            cells = [int(guesses.cells[0])]
        for cell in cells:
            game.step(cell)


def wins_after(game: Minesweeper, cell: int) -> bool:
    """Play a copy of `game` to its end, starting with `cell`."""
    game = copy(game)
    game.view = game.view.copy()
    game.step(cell)
    for _ in searches(game):
        pass
    return game.won


def trials(task: MinesweeperTask, games: int) -> Iterator[Trial]:
    rng = np.random.default_rng(task.seed)
    for number in range(games):
        game = task.new_game(number)
        game.step(0)
        for search, method in searches(game):
            if method != "look-ahead":
                continue
            state, stride, counted = search.state, search.stride, search.counted
            credit, _ = fifty_fifty_credit(state, stride, search.mines, counted, np.array([WORK]))
            candidates = shortlist(state, stride, counted, credit, WEIGHTS)
            if len(candidates) < RIVALS:
                continue
            cells = rng.choice(candidates, RIVALS, replace=False)
            on_board = search.on_board(cells).tolist()
            wins = np.array([wins_after(game, cell) for cell in on_board], float)
            luck = [cell not in game.mines for cell in on_board] - (1 - counted.risks[cells])
            progress = 1 - game.safe_cells_left / (task.board.cells - task.board.mines)
            trial = Trial(number, progress, search, cells, credit[cells], wins, luck)
            if np.isfinite(log_scores(trial, WEIGHTS)).all():
                yield trial


def log_scores(trial: Trial, weights: Weights) -> np.ndarray:
    """(RIVALS,) by a look one guess ahead."""
    search, work = trial.search, np.array([WORK])
    position = search.state, search.stride, search.mines, search.counted.log_layouts
    scores = [look_ahead(*position, cell, 1, work, weights)[1] for cell in trial.cells]
    return np.asarray(scores + weights.fifty_fifty * np.log(trial.credits))


def fit(found: list[Trial]) -> tuple[Weights, np.ndarray]:
    """The weights, each from 0 to 1, and their standard errors."""
    wins, progress = np.array([x.wins for x in found]), np.array([x.progress for x in found])
    # Scores give only the ratios between rivals. The level comes from how far the game has got.
    level = np.polyval(np.polyfit(progress, wins.mean(axis=1), 1), progress)[:, None]
    # Luck is 0 on average, so taking it out adds no bias, and it is much of the noise.
    wins = wins - level * np.array([x.luck for x in found])

    def residuals(values: np.ndarray) -> np.ndarray:
        chances = np.exp([log_scores(trial, Weights(*values.tolist())) for trial in found])
        error = level * chances / chances.mean(axis=1, keepdims=True) - wins
        return np.asarray(error - error.mean(axis=1, keepdims=True)).ravel()

    best = least_squares(residuals, WEIGHTS, bounds=(0, 1), method="dogbox", ftol=1e-5, max_nfev=6)
    # The trials of one game share its mines, so a game is the unit of the standard errors.
    games = np.repeat([x.game for x in found], RIVALS)
    gradients = np.zeros((games.max() + 1, len(WEIGHTS)))
    np.add.at(gradients, games, best.jac * best.fun[:, None])
    influence = gradients @ np.linalg.pinv(best.jac.T @ best.jac)
    return Weights(*best.x.tolist()), np.linalg.norm(influence, axis=0)


def won(board: Board, weights: Weights, games: int) -> np.ndarray:
    """(games,) 1 for each validation board that these weights win."""
    agent = LookaheadAgent()
    agent.weights = weights
    outcomes = MinesweeperTask(board, "validation").play(agent, range(games))
    return np.array([outcome.won for outcome in outcomes], float)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", type=Board.parse, default="expert")
    parser.add_argument("--games", type=int, default=20_000, help="training boards to fit on")
    parser.add_argument("--validation", type=int, default=20_000, help="boards to compare on")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(words)

    found = list(trials(MinesweeperTask(arguments.board, "train", arguments.seed), arguments.games))
    if len(found) < 2 * len(WEIGHTS) or arguments.validation < 2:
        parser.error(f"{len(found)} positions to fit on: raise --games or --validation")
    fitted, errors = fit(found)
    print(f"{len(found):,} positions from {arguments.games:,} training games on {arguments.board}")
    print("\n| weight | shipped | fitted | standard error |\n|---|---|---|---|")
    for name, old, new, error in zip(Weights._fields, WEIGHTS, fitted, errors, strict=True):
        print(f"| `{name}` | {old} | {new:.3f} | {error:.3f} |", flush=True)

    before, after = (won(arguments.board, x, arguments.validation) for x in (WEIGHTS, fitted))
    gain = 100 * (after - before)
    margin = 1.96 * gain.std(ddof=1) / np.sqrt(len(gain))
    print(
        f"\nOn {len(gain):,} validation games the shipped weights win {before.mean():.1%} and the "
        f"fitted ones {after.mean():.1%}: {gain.mean():+.1f} points "
        f"(95%: {gain.mean() - margin:+.1f} to {gain.mean() + margin:+.1f})."
    )


if __name__ == "__main__":
    main()
