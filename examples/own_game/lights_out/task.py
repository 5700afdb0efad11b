"""Numbered boards to judge any agent on. With so few boards, the splits overlap."""

from dataclasses import dataclass

import numpy as np

from gridq.protocols import Cell, Frame, Outcome
from gridq.seeds import derive_seed

from .rules import FLIPS, MOVES, starts


@dataclass(frozen=True)
class LightsOutTask:
    split: str
    seed: int = 0
    presses: int = 3
    game = "lights-out"

    def describe(self, agent):
        return {"board": f"3x3, up to {self.presses} presses", "rules": f"{MOVES} moves"}

    def boards(self, numbers):
        boards = starts(self.presses)
        return boards[[derive_seed(self.split, self.seed, n) % len(boards) for n in numbers]]

    def play(self, agent, numbers):
        boards, moves = self.boards(numbers), np.zeros(len(numbers))
        for _ in range(MOVES):
            if (lit := boards.any(axis=(1, 2))).any():
                boards[lit] ^= FLIPS[agent.act(boards[lit])]
                moves += lit
        return [Outcome(not x.any(), -used, {}) for x, used in zip(boards, moves, strict=True)]

    def replay(self, agent, number):
        """Optional: the frames for `watch`, the report and TensorBoard."""
        boards = self.boards([number])
        for move in range(MOVES):
            if boards.any():
                action = int(agent.act(boards.copy())[0])
                values = agent.values(boards.copy())[0] if hasattr(agent, "values") else None
                yield frame(boards[0], values, f"move {move + 1}", divmod(action, 3))
                boards ^= FLIPS[action]
        yield frame(boards[0], None, "out of moves" if boards.any() else "won", None)


def frame(board, values, caption, chosen):
    cells = [
        Cell("O" if on else "", None if values is None else float(values[at]))
        for at, on in enumerate(board.flat)
    ]
    return Frame([cells[:3], cells[3:6], cells[6:]], caption, chosen)
