"""The reference Q-table, in plain Python. docs/specification.md says the same in words."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf
from operator import itemgetter

from gridq.minesweeper.rules import HIDDEN, Minesweeper

Table = dict[str, list[float]]  # a window's key -> the values of opening its nine cells
State = tuple[str, list[int]]  # a window's key, and the board cells that it covers

OFF_BOARD = -1  # as a cell number; it picks the "-1" that `states` appends to the board
SYMBOLS = {HIDDEN: "E"} | {number: str(number) for number in range(9)}


def greedy_chance(progress: float, start: float, increase: float, stages: int) -> float:
    """The original's "epsilon": the chance of the *best* action, `progress` into training."""
    stage = min(int(progress * stages + 1e-9), stages - 1)
    return min(start + increase * stage, 1.0)


def states(view: Sequence[int], rows: int, columns: int) -> list[State]:
    """The 3x3 window round every square that has a hidden neighbour."""
    symbols = [SYMBOLS[cell] for cell in view] + ["-1"]
    found = []
    for cells, read in _windows(rows, columns):
        window = read(symbols)
        if window.count("E") > (window[4] == "E"):
            found.append((".".join(window), cells))
    return found


def first_values(key: str) -> list[float]:
    """A new state's values: 0 for a hidden cell, -inf for an open or off-board one."""
    return [0.0 if symbol == "E" else -inf for symbol in key.split(".")]


def argmax(values: list[float], rng: random.Random) -> int:
    """Index of the highest value, with ties broken at random."""
    best = max(values)
    return rng.choice([index for index, value in enumerate(values) if value == best])


class QTable:
    """The table, how it learns and how it plays."""

    def __init__(self, rng: random.Random, learning_rate: float = 0.1, gamma: float = 0.1) -> None:
        self.rng, self.learning_rate, self.gamma = rng, learning_rate, gamma
        self.q: Table = {}
        self.updates: dict[str, int] = {}  # per state; a record only, the algorithm never reads it

    def learn_from_game(self, game: Minesweeper, greedy: float) -> int:
        """Play one game, updating after each move. Returns the number of moves."""
        moves = 0
        options = self.look(game)
        while not game.done:
            key, cells = options[argmax([max(self.q[key]) for key, _ in options], self.rng)]
            action = self.choose(self.q[key], greedy)
            reward = game.step(cells[action])
            options = [] if game.done else self.look(game)
            future = max((max(self.q[key]) for key, _ in options), default=0.0)
            self.update(key, action, reward, future)
            moves += 1
        return moves

    def look(self, game: Minesweeper) -> list[State]:
        """List the board's states and add the new ones to the table."""
        options = states(game.view, game.board.rows, game.board.columns)
        for key, _ in options:
            if key not in self.q:
                self.q[key] = first_values(key)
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
        """The greedy cell. A window that training never saw ranks below every known one."""
        options = states(view, rows, columns)
        worth = [max(self.q[key]) if key in self.q else -inf for key, _ in options]
        key, cells = options[argmax(worth, self.rng)]
        return cells[argmax(self.q.get(key) or first_values(key), self.rng)]


@lru_cache(maxsize=32)
def _windows(rows: int, columns: int) -> list[tuple[list[int], Callable[..., tuple[str, ...]]]]:
    """Each square's nine cells in row order, and a function that picks them from a board."""
    windows = [
        [
            r * columns + c if 0 <= r < rows and 0 <= c < columns else OFF_BOARD
            for r in (row - 1, row, row + 1)
            for c in (column - 1, column, column + 1)
        ]
        for row in range(rows)
        for column in range(columns)
    ]
    return [(cells, itemgetter(*cells)) for cells in windows]
