"""Each shipped network beside its exported program, on the same test boards."""

import tempfile
from typing import Any

import numpy as np
import torch

import gridq
from benchmarks.common import print_markdown, run_parts
from gridq.sudoku.agents import options_of
from gridq.sudoku.grid import STANDARD

# A program has no noise, so all its games from an empty Sudoku are one game.
BOARDS: list[tuple[str, dict[str, Any]]] = [
    ("minesweeper-dqn", {"board": "beginner", "games": 300}),
    ("minesweeper-hindsight", {"board": "beginner", "games": 300}),
    ("sudoku-reference", {"games": 2}),
    ("sudoku-conv", {"games": 10}),
    ("sudoku-selfplay", {"givens": 10, "games": 50}),
    ("sudoku-dqn", {"givens": 10, "games": 50}),
    ("sudoku-hindsight", {"puzzles": "generated", "games": 100}),
]


class Exported:
    """Takes the best legal output of an agent's program."""

    stateless = True  # it remembers nothing from one move to the next

    def __init__(self, agent: Any) -> None:
        self.game, self.strict = agent.game, getattr(agent, "strict", True)
        # A batch thinks for as long as its hardest board needs.
        self.batch = 1 if self.game == "sudoku" and agent.rounds else None
        self.program = torch.export.load(gridq.export(agent, "agent.pt2")).module()

    @torch.no_grad()
    def act(self, boards: np.ndarray, mines: np.ndarray | None = None) -> np.ndarray:
        cells = torch.tensor(boards, dtype=torch.int8)
        if self.game == "minesweeper":
            q, legal = self.program(cells, torch.tensor(mines)), cells.flatten(1) < 0
        else:  # under the original's rules, any move may be tried
            legal = options_of(boards, STANDARD).legal | (not self.strict)
            q = torch.cat([self.program(part) for part in cells.split(self.batch or len(cells))])
        return q.masked_fill(~legal, -torch.inf).argmax(dim=1).numpy()


def exports() -> None:
    def row(name: str, options: dict[str, Any]) -> list[object]:
        agents = gridq.load_agent(name), Exported(gridq.load_agent(name))
        own, exported = (gridq.evaluate(agent, **options) for agent in agents)
        return [f"`{name}`", own["board"], own["games"], own["wins"], exported["wins"]]

    header = ["agent", "boards", "games", "its wins", "its program's"]
    print_markdown(header, (row(*each) for each in BOARDS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(__doc__, {"exports": exports}, folder=scratch)
