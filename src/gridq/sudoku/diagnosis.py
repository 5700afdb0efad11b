"""Why a Sudoku was lost. The solver knows which move first left no solution."""

from copy import copy
from functools import partial

import numpy as np

from gridq.evaluation.diagnosis import LOST_BY
from gridq.evaluation.episodes import Episode, Mistake
from gridq.protocols import Frame
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import frame
from gridq.sudoku.episodes import Move, values_of
from gridq.sudoku.puzzles.solver import OutOfBudget, search, to_masks

BUDGET = 200_000  # positions for each proof; a game in which one is too hard has no verdict


def judged(episode: Episode, moves: list[Move], agent: SudokuAgent) -> Episode:
    """With the cause of its loss, and its first fatal digit if it has one."""
    lost_by = None if episode.outcome.won else _lost_by(moves)
    episode = episode._replace(costs={cause: float(cause == lost_by) for cause in LOST_BY})
    if not (lost_by and moves and (fatal := _first_fatal(moves))):
        return episode
    at, solution = fatal
    move = moves[at]
    *earlier, value = values_of(agent, moves[max(at - 1, 0) : at + 1])
    filled = int(np.count_nonzero(move.seen))
    figures = {"cells_filled": filled, "value": value, "value_before": [np.nan, *earlier][-1]}
    draw = partial(_draw, move, solution, agent)
    return episode._replace(
        mistakes=[Mistake((move.seen.tobytes(), move.action), 1.0, draw)],
        dead_end={key: figure for key, figure in figures.items() if np.isfinite(figure)},
    )


def _lost_by(moves: list[Move]) -> str:
    """A strict game ends at a dead end. Any other ran out of moves, by what wasted most of them."""
    if not moves or len(moves) < (game := moves[0].game).time_limit:
        return "dead_end"
    return "overwriting" if game.overwrites > game.refused else "refused_moves"


def _first_fatal(moves: list[Move]) -> tuple[int, np.ndarray] | None:
    """The number of the first move that left no solution, and a (cells,) solution before it."""
    game, solution = moves[0].game, None
    try:
        # Position k is the one that move k - 1 made.
        for at, board in enumerate([*(move.seen for move in moves), game.board], start=-1):
            if solution is None or board.ravel()[board.ravel() != solution].any():
                if not len(found := search(to_masks(board), None, 1, game.grid, BUDGET)):
                    return None if solution is None else (at, solution)
                solution = found[0]
    except OutOfBudget:
        pass
    return None


def _draw(move: Move, solution: np.ndarray, agent: SudokuAgent) -> tuple[Frame, Frame]:
    game, size = copy(move.game), move.game.grid.size
    game.board = move.seen
    cell, values = move.action // size, agent.values(game.board[None], game.givens[None], game.grid)
    sound = np.full(game.grid.actions, np.nan)
    sound[np.arange(solution.size) * size + solution - 1] = 0
    right = frame(game, sound, cell * size + int(solution[cell]) - 1)
    return (
        frame(game, values[0], move.action)._replace(caption="its move leaves no solution"),
        right._replace(caption="a solution that there was"),
    )
