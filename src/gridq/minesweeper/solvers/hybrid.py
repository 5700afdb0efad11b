"""`minesweeper-hybrid`: the look-ahead's search, with a network's value for its close calls."""

from copy import copy
from typing import Any

import numpy as np
import torch.nn.functional as F

from gridq.errors import InputError
from gridq.minesweeper.solvers.lookahead import Guesses, LookaheadAgent

CLOSE = 0.97  # the network has a say among candidates with at least this share of the best score
WEIGHT = 0.3  # its share of a candidate's log score


class HybridAgent(LookaheadAgent):
    """Ranks close guesses by the search's score and by exact P(safe) x learned P(win | safe).

    `learned` is a network agent with a win value. An end game is exact, and needs no network.
    """

    aid = f"{LookaheadAgent.aid}; the network only chooses among close guesses"

    def __init__(self, learned: Any, seed: int = 0) -> None:
        super().__init__(seed)
        if not hasattr(learned, "look_harder"):
            raise InputError(
                "the hybrid needs a Minesweeper network, such as minesweeper-hindsight"
            )
        self.learned = learned
        if learned.recipe.network.name != "custom":  # which may play one size only
            self.learned_values(np.full((1, 3, 3), -1, np.int8), np.array([1]))

    def pick(self, boards: np.ndarray, mines: np.ndarray, guesses: list[Guesses]) -> list[int]:
        picks = [0] * len(guesses)
        close = [int((each.scores > CLOSE * each.scores[0]).sum()) for each in guesses]
        asked = [
            n for n, each in enumerate(guesses) if each.method == "look-ahead" and close[n] > 1
        ]
        if asked:
            values = self.learned_values(boards[asked], mines[asked])
            for number, value in zip(asked, values, strict=True):
                _, cells, risks, _, _, scores = guesses[number]
                learned = np.log1p(-risks) + value[cells]
                searched = np.log(scores[: close[number]])
                blend = (1 - WEIGHT) * searched + WEIGHT * learned[: close[number]]
                picks[number] = int(blend.argmax())
        return picks

    def learned_values(self, boards: np.ndarray, mines: np.ndarray) -> np.ndarray:
        """(N, H * W) log P(win | the cell is safe)."""
        quick = copy(self.learned)  # the risks are exact already, so one quick look will do
        quick.symmetries, quick.rounds = False, None
        win = quick.look_harder(boards, mines).win
        if win is None:
            raise InputError(
                "the hybrid needs a network with a win value, and this one has none: "
                "train minesweeper-hindsight, or set network.win_value"
            )
        return F.logsigmoid(win).double().numpy()
