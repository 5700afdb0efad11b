"""A whole Q-table for Minesweeper in one file: `python examples/table_from_scratch.py`.

Whole boards are too many to list, so a move is known by the 3x3 window round its cell. It saves
the table beside this file, for `gridq evaluate examples/table_from_scratch.py:Agent --board 5x5/3`.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from gridq.minesweeper.rules import HIDDEN, Board, Minesweeper

BOARD = Board.parse("5x5/3")
GAMMA = 0.1  # a mine costs 1 and no other move pays, so Q is about minus the risk
LEARNING_RATE = 0.05
EPSILON = 0.05  # the share of moves that are made at random
UNKNOWN = -0.15  # the Q of a window that it has never played
SAVED = Path(__file__).with_name("table.json")


def windows(board):
    """An (H, W) board -> {hidden cell: its window as text}. "?" is hidden, and "#" is outside."""
    edge = "#" * (len(board[0]) + 2)
    rows = [edge, *("#" + "".join("012345678?"[x] for x in row) + "#" for row in board), edge]
    return {
        r * len(row) + c: "".join(line[c : c + 3] for line in rows[r : r + 3])
        for r, row in enumerate(board)
        for c, number in enumerate(row)
        if number == HIDDEN
    }


def learn_from_a_game(table):
    game = Minesweeper(BOARD, order=random.sample(range(BOARD.cells), BOARD.cells))
    moves = windows(np.reshape(game.view, (BOARD.rows, -1)))
    while not game.done:
        best = max(moves, key=lambda cell: table.get(moves[cell], UNKNOWN))
        cell = random.choice(list(moves)) if random.random() < EPSILON else best
        window, reward = moves[cell], game.step(cell)
        moves = windows(np.reshape(game.view, (BOARD.rows, -1)))
        # The Bellman equation: the reward, plus the discounted worth of the best next move.
        next_value = 0 if game.done else max(table.get(x, UNKNOWN) for x in moves.values())
        q = table.get(window, UNKNOWN)
        table[window] = q + LEARNING_RATE * (reward + GAMMA * next_value - q)


class Agent:
    """The saved table, as gridq's commands play it: (N, H, W) boards -> (N,) cells."""

    stateless = True  # it remembers nothing from one move to the next

    game, discount = "minesweeper", GAMMA

    def __init__(self):
        self.table = json.loads(SAVED.read_text())

    def values(self, boards, mines):
        q = np.full((len(boards), boards[0].size), np.nan)
        for row, board in zip(q, boards.tolist(), strict=True):
            for cell, window in windows(board).items():
                row[cell] = self.table.get(window, UNKNOWN)
        return q

    def act(self, boards, mines):
        return np.nanargmax(self.values(boards, mines), axis=1)


def main(games, seed=0):
    random.seed(seed)
    table = {}
    for _ in range(games):
        learn_from_a_game(table)
    SAVED.write_text(json.dumps(table))
    print(f"It knows {len(table):,} windows after {games:,} games on {BOARD}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a Q-table on 5x5 Minesweeper with 3 mines.")
    parser.add_argument("--games", type=int, default=50_000, help="games to learn from")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
