"""The rules, and many training games at once."""

from functools import cache
from itertools import combinations

import numpy as np
import torch

from gridq.protocols import Step

MOVES = 5  # after which a game is given up
_rows, _columns = np.divmod(np.arange(9), 3)
_distance = abs(_rows - _rows[:, None]) + abs(_columns - _columns[:, None])
FLIPS = (_distance <= 1).astype(np.int8).reshape(9, 3, 3)  # what each press does


@cache
def starts(presses):
    """(boards, 3, 3): those that up to this many presses solve."""
    ways = [list(way) for count in range(presses) for way in combinations(range(9), count + 1)]
    return np.stack([np.bitwise_xor.reduce(FLIPS[cells]) for cells in ways])


class LightsOutGames:
    actions, totals = 9, ("score",)

    def __init__(self, count, generator, presses=3):
        self.count, self.generator, self.device = count, generator, generator.device
        self.flips = torch.tensor(FLIPS, device=self.device)
        self.starts = torch.tensor(starts(presses), device=self.device)
        moves = torch.zeros(count, device=self.device)
        self.state = {"boards": self.new_boards(), "moves": moves}  # all that a resume needs

    def new_boards(self):
        drawn = torch.randint(
            len(self.starts), (self.count,), generator=self.generator, device=self.device
        )
        return self.starts[drawn]

    def observe(self):
        return (self.state["boards"],)

    def legal(self, observation):
        return torch.ones_like(observation[0], dtype=torch.bool).flatten(1)

    def step(self, action):
        boards, moves = self.state["boards"] ^ self.flips[action], self.state["moves"] + 1
        won = ~boards.flatten(1).bool().any(dim=1)
        # The network cannot see the move count, so the limit cuts a game short and is no loss.
        cut = (moves >= MOVES) & ~won
        done = won | cut
        fresh = torch.where(done.view(-1, 1, 1), self.new_boards(), boards)
        self.state = {"boards": fresh, "moves": moves * ~done}
        one_each, totals = torch.ones_like(action), {"score": -moves}
        return Step(won.float(), done, won, one_each, totals, cut=cut, last=(boards,))

    def vary(self, batch, turn):
        return batch  # flips and rotations of the batch could go here
