"""Your own agent beside ours: `python examples/own_agent.py`, or

gridq compare examples/own_agent.py:LocalRisk minesweeper-tabular --report reports
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import gridq


def windows(planes):
    """Each cell's 3x3 window: (N, H, W) -> (N, H, W, 3, 3)."""
    return sliding_window_view(np.pad(planes, ((0, 0), (1, 1), (1, 1))), (3, 3), axis=(1, 2))


class LocalRisk:
    """Opens the cell whose worst neighbouring number asks least of it. Only `act` is required."""

    game = "minesweeper"
    stateless = True  # it remembers nothing, so it need not be shown finished games

    def values(self, boards, mines):
        """(N, H * W), higher is better. `watch` and the report draw them."""
        hidden = boards < 0
        asked = boards.clip(0) / windows(hidden).sum(axis=(3, 4)).clip(1)
        worst = windows(asked).max(axis=(3, 4))
        density = (mines / hidden.sum(axis=(1, 2)))[:, None, None]
        risk = np.where(worst > 0, worst, density)
        return np.where(hidden, -risk, np.nan).reshape(len(boards), -1)

    def act(self, boards, mines):
        """(N, H, W) boards with -1 for hidden, and (N,) mine totals -> (N,) cells."""
        return np.nanargmax(self.values(boards, mines), axis=1)


if __name__ == "__main__":
    results = gridq.compare([LocalRisk(), "minesweeper-random"], board="5x5/3", games=300)
    for row in results["results"]:
        print(f"{row['agent']} wins {row['win_rate']:.0%}")
