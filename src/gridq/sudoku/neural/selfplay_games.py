"""Training games that need no solver and no generated grid: the agent's wins supply the boards."""

import torch
from torch import Generator, Tensor

from gridq.sudoku.batched import Starts, SudokuGames
from gridq.sudoku.constraints import one_hot, options, play_forced_moves
from gridq.sudoku.grid import ACTIONS, CELLS
from gridq.sudoku.rules import Rewards

SCATTERED = 20  # most digits of a scattered start; with more, few can be completed
START = (10, 32)  # digits that a start keeps of a won board
LESSON = (18, 42)  # and that a lesson keeps
TIGHTER = 15  # digits placed in play order leave more open, so up to this many more are kept


def scattered_boards(count: int, generator: Generator) -> Tensor:
    """(count, 9, 9): up to 20 random legal digits each. Nothing says that they can be won."""
    device = generator.device
    boards = torch.zeros(count, CELLS, dtype=torch.int8, device=device)
    wanted = torch.randint(SCATTERED + 1, (count,), generator=generator, device=device)
    legal = ~one_hot(boards)
    for placed in range(SCATTERED):
        noise = torch.rand(count, ACTIONS, generator=generator, device=device)
        move = (noise + legal).argmax(dim=1, keepdim=True)
        after = boards.scatter(1, move // 9, (move % 9 + 1).to(torch.int8))
        then = options(after)
        keep = ((placed < wanted) & ~then.dead_end)[:, None]
        boards, legal = torch.where(keep, after, boards), torch.where(keep, then.legal, legal)
    return boards.view(-1, 9, 9)


class SelfPlayGames(SudokuGames):
    """Strict games. Half start from `starts`, and half from part of a board that was won here.

    It remembers as many won boards as it has `starts`, and the turn that filled each cell.
    """

    def __init__(
        self,
        count: int,
        generator: Generator,
        rewards: Rewards,
        time_limit: int,
        starts: Starts,
        forced_moves: float,
    ) -> None:
        super().__init__(count, generator, True, rewards, time_limit, starts, forced_moves)
        self.pool = len(self.starts)
        self.state |= {
            "turns": torch.zeros(count, CELLS, dtype=torch.int8, device=self.device),
            # The spare last row takes the games that were not won, so that no shape varies.
            "won_boards": torch.zeros(self.pool + 1, CELLS, dtype=torch.int8, device=self.device),
            "won_turns": torch.zeros(self.pool + 1, CELLS, dtype=torch.int8, device=self.device),
            "wins": torch.zeros((), dtype=torch.long, device=self.device),
        }

    def lessons(self, count: int) -> tuple[Tensor, Tensor]:
        """Parts of won boards, and those boards: (count, 9, 9) each.

        Half the parts are the first moves of their game, and half have their forced moves played.
        """
        in_order = self._noise(count, 1) < 0.5
        kept = self._between(*LESSON, count) + in_order * self._between(0, TIGHTER, count)
        parts, wholes = self._parts(kept, in_order)
        if self.forced_moves:
            parts = play_forced_moves(parts, self._noise(count) < 0.5)
        return parts, wholes

    def _go_on(self, board: Tensor, done: Tensor) -> dict[str, Tensor]:
        state, won = self.state, (board > 0).flatten(1).all(dim=1)
        turns = state["turns"] + (state["board"] == 0).flatten(1)
        row = torch.where(won, (state["wins"] + won.cumsum(0) - 1) % self.pool, self.pool)
        state["won_boards"][row] = board.flatten(1) * won[:, None]
        state["won_turns"][row] = turns * won[:, None]

        following = super()._go_on(board, done)
        parts, _ = self._parts(self._between(*START, self.count), in_order=False)
        replaced = (done & (self._noise(self.count) < 0.5)).view(-1, 1, 1)
        return following | {
            "board": torch.where(replaced, parts, following["board"]),
            "turns": turns * ~done[:, None],
            "wins": state["wins"] + won.sum(),
        }

    def _parts(self, kept: Tensor, in_order: Tensor | bool) -> tuple[Tensor, Tensor]:
        """`kept`, (N, 1), digits of random won boards, and those boards."""
        row = (self._noise(len(kept)) * self.state["wins"].clamp(max=self.pool)).long()
        order = self.state["won_turns"][row] * in_order + self._noise(len(kept), CELLS)
        wholes = self.state["won_boards"][row]
        parts = wholes * (order.argsort(dim=1).argsort(dim=1) < kept)
        return parts.view(-1, 9, 9), wholes.view(-1, 9, 9)

    def _between(self, least: int, most: int, count: int) -> Tensor:
        return least + (self._noise(count, 1) * (most + 1 - least)).long()
