"""Peng's Q(lambda) (Peng and Williams, 1996): a blend of the 1-step, 2-step, ... targets.

gridq train minesweeper-dqn --algorithm examples/q_lambda.py:QLambda
gridq train sudoku-selfplay --algorithm examples/q_lambda.py:QLambda --learning.options.trace 0.8
"""

import torch

from gridq.learning.dqn import DQN


class QLambda(DQN):
    def __init__(self, recipe, network, trace=0.65, moves=4):
        super().__init__(recipe, network)
        self.trace = trace  # lambda: 0 is the 1-step target, and 1 trusts the rewards alone
        self.moves_ahead = moves  # each sample now comes with its game's next moves

    def target(self, batch):
        moves = batch.following  # a Batch whose tensors are (batch, moves, ...)
        every_move = moves.map(lambda part: part.flatten(0, 1))
        value = self.next_value(every_move).view_as(moves.reward)

        later = value[:, -1]  # from the last move back to the sample's own
        for turn in reversed(range(self.moves_ahead)):
            blend = torch.lerp(value[:, turn], later, self.trace)
            # After a cut the moves are another game's. At a game's end the discount is 0.
            ahead = torch.where(moves.cut[:, turn], value[:, turn], blend)
            later = moves.reward[:, turn] + moves.discount[:, turn] * ahead
        return later
