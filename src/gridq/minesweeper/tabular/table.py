"""The reference Q-table, in plain Python. docs/specification.md says the same in words.

A state is the 3x3 window round any square that has a hidden neighbour. Its key is its nine cells,
as in "0.0.-1.1.1.-1.E.E.-1": E is hidden, and -1 is off the board. A `State` is that key, and where
the nine cells are on the board. The best window is always taken, and only the cell is explored.
"""

import random
from collections.abc import Sequence
from math import inf

from gridq.minesweeper.rules import DEFAULT_REWARDS, HIDDEN, Minesweeper
from gridq.minesweeper.tabular.windows import State, states

Table = dict[str, list[float]]  # a window's key -> the values of opening each of its cells


def greedy_chance(progress: float, start: float, increase: float, stages: int) -> float:
    """The original's "epsilon": the chance of the *best* action, `progress` into training."""
    stage = min(int(progress * stages + 1e-9), stages - 1)
    return min(start + increase * stage, 1.0)


def first_values(key: str, start: float = 0.0) -> list[float]:
    """A new state's values: `start` for a hidden cell, -inf for an open or off-board one."""
    return [start if symbol == "E" else -inf for symbol in key.split(".")]


def argmax(values: list[float], rng: random.Random) -> int:
    """Index of the highest value, with ties broken at random."""
    best = max(values)
    return rng.choice([index for index, value in enumerate(values) if value == best])


class QTable:
    """The table, how it learns and how it plays."""

    # These are fixed in the reference, and settings in tuned.py.
    side, symmetries, start_value = 3, False, 0.0
    rewards = DEFAULT_REWARDS  # a record only, for those who read the values

    def __init__(self, rng: random.Random, learning_rate: float = 0.1, gamma: float = 0.1) -> None:
        self.rng, self.learning_rate, self.gamma = rng, learning_rate, gamma
        self.q: Table = {}
        self.updates: dict[str, int] = {}  # per state; a record only, the algorithm never reads it

    def learn_from_game(self, game: Minesweeper, greedy: float) -> int:
        """Play one game, updating after each move. Returns the number of moves."""
        moves = 0
        options = self.look(game)
        while not game.done:
            key, cells = options[argmax(self.worth(options, self.start_value), self.rng)]
            action = self.choose(self.values(key), greedy)
            reward = game.step(cells[action])
            options = [] if game.done else self.look(game)
            future = max(self.worth(options, self.start_value), default=0.0)
            self.update(key, action, reward, future)
            moves += 1
        return moves

    def look(self, game: Minesweeper) -> list[State]:
        """List the board's states and add the new ones to the table."""
        options = self.states(game.view, game.board.rows, game.board.columns)
        for key, _ in options:
            if key not in self.q:
                self.q[key] = self.values(key)
        return options

    def choose(self, values: list[float], greedy: float) -> int:
        if self.rng.random() < greedy:
            return argmax(values, self.rng)
        return self.rng.choice([action for action, value in enumerate(values) if value > -inf])

    def update(self, key: str, action: int, reward: float, future: float) -> None:
        values = self.q[key]
        values[action] += self.learning_rate * (reward + self.gamma * future - values[action])
        self.updates[key] = self.updates.get(key, 0) + 1

    def play(self, view: Sequence[int], rows: int, columns: int) -> int:
        """The greedy cell."""
        return self.decide(view, rows, columns)[0]

    def decide(self, view: Sequence[int], rows: int, columns: int) -> tuple[int, State | None]:
        """The greedy cell, and the state that it was chosen from.

        A window that training never saw ranks below every known one.
        """
        options = self.states(view, rows, columns)
        if not options:  # a board of one cell
            return view.index(HIDDEN), None
        key, cells = state = options[argmax(self.worth(options, -inf), self.rng)]
        return cells[argmax(self.values(key), self.rng)], state

    def states(self, view: Sequence[int], rows: int, columns: int) -> list[State]:
        return states(view, rows, columns, self.side, self.symmetries)

    def values(self, key: str) -> list[float]:
        """A state's values, or those that it would start with."""
        return self.q.get(key) or first_values(key, self.start_value)

    def worth(self, options: list[State], unknown: float) -> list[float]:
        """Each state's best value, or `unknown` for one that is not in the table."""
        q = self.q
        return [max(q[key]) if key in q else unknown for key, _ in options]
