"""TensorBoard's `val/q_values`: an agent's values in a position that is the same in every run."""

import numpy as np
from PIL.Image import Image

from gridq.display.render import side_by_side
from gridq.minesweeper.drawing import position_frame
from gridq.minesweeper.episodes import learns_to_win, rewards_of, values_of
from gridq.minesweeper.player import SHORT_SIGHTED, MinesweeperAgent
from gridq.minesweeper.rules import HIDDEN, Board, Minesweeper


def picture(agent: MinesweeperAgent, board: Board, in_reach: bool) -> Image:
    """The truth is drawn beside them only where it is what they estimate."""
    seen, rewards = _position(board), rewards_of(agent)
    span = min(rewards.mine, rewards.safe), max(rewards.mine, rewards.safe + rewards.win)
    panels = {"its Q": values_of(agent, [seen], board)[0]}
    if in_reach and learns_to_win(agent):
        from gridq.minesweeper.solvers.optimal import winning_chances  # Numba is slow to import

        chances = winning_chances(seen, board.mines, board.first_click)
        panels["true Q"] = rewards.mine + (rewards.win - rewards.mine) * chances
    elif agent.discount is not None and agent.discount <= SHORT_SIGHTED:
        safety = _safety(seen, board)
        panels["true Q, discount 0"] = rewards.mine + (rewards.safe - rewards.mine) * safety
    elif (risks := agent.parts(seen[None], board.mines).get("risk")) is not None:
        panels, span = {"its P(safe)": 1 - risks[0], "true P(safe)": _safety(seen, board)}, (0, 1)
    return side_by_side([position_frame(board, seen, x, name) for name, x in panels.items()], span)


def _safety(seen: np.ndarray, board: Board) -> np.ndarray:
    """(H * W,) each hidden cell's exact chance of being safe."""
    from gridq.minesweeper.solvers.agent import ExactAgent  # only some agents have this truth

    return 1 + values_of(ExactAgent(), [seen], board)[0]


def _position(board: Board) -> np.ndarray:
    """(H, W): a fixed layout, opened from the top until a third of it is seen, or all but won."""
    game = Minesweeper(board, np.random.default_rng(0).permutation(board.cells).tolist())
    for cell in range(board.cells):
        seen = np.array(game.view, np.int8)
        if cell not in (game.mines or game.order[: board.mines]):
            game.step(cell)
        if game.done or np.mean(seen != HIDDEN) >= 1 / 3:
            break
    return seen.reshape(board.rows, board.columns)
