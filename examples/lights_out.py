"""A game of your own.

gridq train gym-dqn --env examples/lights_out.py:LightsOut --learning.gamma 0.8
"""

import gymnasium
import numpy as np


class LightsOut(gymnasium.Env):
    """Pressing a cell flips its light and its neighbours'. Put all nine out in five presses."""

    observation_space = gymnasium.spaces.MultiBinary((3, 3))
    action_space = gymnasium.spaces.Discrete(9)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # so that a numbered board is always the same
        self.lights, self.pressed = np.zeros((3, 3), np.int8), []
        for cell in self.np_random.choice(9, size=3, replace=False):
            self.flip(cell)
        return self.lights.copy(), {}

    def step(self, action):
        self.flip(action)
        self.pressed.append(action)
        won = not self.lights.any()
        # The agent cannot see how many presses are left, so running out is a truncation.
        truncated = len(self.pressed) == 5
        return self.lights.copy(), 0.0 if won else -1.0, won, truncated, {"is_success": won}

    def action_masks(self):
        """Optional. A second press of a cell would only undo the first."""
        return [cell not in self.pressed for cell in range(9)]

    def flip(self, cell):
        rows, columns = np.indices((3, 3))
        self.lights ^= abs(rows - cell // 3) + abs(columns - cell % 3) <= 1
