"""A whole DQN for Minesweeper in one file: `python examples/dqn_from_scratch.py`.

It takes only the game from gridq. Read it from the top: the network, the replay, then how the
agent acts, stores, makes its targets and learns. docs/architecture.md finds each part in gridq.

It saves the weights beside this file, for `gridq evaluate examples/dqn_from_scratch.py:Agent`.
"""

import argparse
from copy import deepcopy
from pathlib import Path

import lightning as L
import torch
import torch.nn.functional as F
from torch import nn

from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.rules import HIDDEN, Board

BOARD = Board.parse("5x5/3")
GAMES = 64  # played side by side
BATCH_SIZE = 64
REPLAY_SIZE = 500 * GAMES
GAMMA = 0.5  # a mine costs 1 and no other move pays, so Q is about minus the risk ahead
LEARNING_RATE = 3e-3
TARGET_EVERY = 20  # updates between copies into the target network
SAVED = Path(__file__).with_name("dqn.pt")


class QNetwork(nn.Module):
    """(batch, H, W) boards, with -1 for a hidden cell -> (batch, H * W) Q-values."""

    def __init__(self, width=32, depth=4):
        super().__init__()
        self.stem = nn.Conv2d(10, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(depth))
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, boards):
        # A cell is one of ten kinds: hidden, or a number from 0 to 8.
        x = self.stem(F.one_hot(boards.long() + 1, 10).permute(0, 3, 1, 2).float())
        for layer in self.layers:
            x = x + layer(F.relu(x))
        return self.head(x).flatten(1)


def only_hidden(q, boards):
    """Rule out the open cells, so that a max never picks one: (batch, H * W)."""
    return q.masked_fill(boards.flatten(1) != HIDDEN, -torch.inf)


class Replay:
    """A ring of the latest moves. Drawing at random breaks up the runs of one game's moves."""

    def __init__(self):
        self.columns, self.added = [], 0

    def add(self, *columns):
        """One move of every game: the board, the action, the reward, the next board and the end."""
        self.columns = self.columns or [x.new_zeros(REPLAY_SIZE, *x.shape[1:]) for x in columns]
        start = self.added % REPLAY_SIZE
        for stored, new in zip(self.columns, columns, strict=True):
            stored[start : start + GAMES] = new
        self.added += GAMES

    def sample(self):
        rows = torch.randint(min(self.added, REPLAY_SIZE), (BATCH_SIZE,))
        return [column[rows] for column in self.columns]


class DQN(L.LightningModule):
    def __init__(self, seed):
        super().__init__()
        self.network = QNetwork()
        # Targets come from an older copy, so that the network does not chase its own changes.
        self.target_network = deepcopy(self.network).requires_grad_(False)
        self.games = MinesweeperGames(BOARD, GAMES, torch.Generator().manual_seed(seed))
        self.replay = Replay()

    @torch.no_grad()
    def act(self, boards, epsilon=0.0):
        """The hidden cell with the highest Q or, with chance epsilon, any hidden cell: (N,)."""
        best = only_hidden(self.network(boards), boards).argmax(dim=1)
        random = only_hidden(torch.rand(len(boards), BOARD.cells), boards).argmax(dim=1)
        return torch.where(torch.rand(len(boards)) < epsilon, random, best)

    def play(self, epsilon):
        """Make one move in every game, and store it. A game that ends starts again by itself."""
        boards, _ = self.games.observe()
        action = self.act(boards, epsilon)
        step = self.games.step(action)
        next_boards, _ = self.games.observe()
        self.replay.add(boards, action, step.reward, next_boards, step.done)

    @torch.no_grad()
    def target(self, reward, next_boards, done):
        """The Bellman equation: the reward, plus the discounted worth of the best next move."""
        next_value = only_hidden(self.target_network(next_boards), next_boards).amax(dim=1)
        return reward + GAMMA * next_value * ~done

    def train_dataloader(self):
        for _ in range(10):  # so that there is something to draw from
            self.play(epsilon=1.0)
        while True:
            yield self.replay.sample()

    def training_step(self, batch, index):
        # Explore much at first, and little once half the run is over.
        self.play(epsilon=max(0.02, 0.3 - 0.6 * self.global_step / self.trainer.max_steps))
        if self.global_step % TARGET_EVERY == 0:
            self.target_network.load_state_dict(self.network.state_dict())

        boards, action, reward, next_boards, done = batch
        q = self.network(boards).gather(1, action[:, None])[:, 0]  # of the moves that were made
        loss = F.mse_loss(q, self.target(reward, next_boards, done))
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.network.parameters(), LEARNING_RATE)
        falling = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, self.trainer.max_steps)
        return [optimizer], [{"scheduler": falling, "interval": "step"}]


class Agent:
    """The saved network, as gridq's commands play it: NumPy arrays in, and NumPy arrays out."""

    stateless = True  # it remembers nothing from one move to the next

    game, discount = "minesweeper", GAMMA

    def __init__(self):
        self.network = QNetwork().requires_grad_(False)
        self.network.load_state_dict(torch.load(SAVED))

    def values(self, boards, mines):
        boards = torch.from_numpy(boards)
        return only_hidden(self.network(boards), boards).numpy()

    def act(self, boards, mines):
        return self.values(boards, mines).argmax(axis=1)


def win_rate(agent, count, seed):
    """Over `count` new games. Those that replace them do not count, as most would be short."""
    games = MinesweeperGames(BOARD, count, torch.Generator().manual_seed(seed))
    playing, wins = torch.ones(count, dtype=torch.bool), 0
    while playing.any():
        step = games.step(agent.act(games.observe()[0]))
        wins += int((step.won & playing).sum())
        playing &= ~step.done
    return wins / count


def main(steps, seed=0, games=2000):
    torch.manual_seed(seed)
    agent = DQN(seed)
    trainer = L.Trainer(
        accelerator="cpu", max_steps=steps, logger=False, enable_checkpointing=False
    )
    trainer.fit(agent)
    torch.save(agent.network.state_dict(), SAVED)
    print(f"It wins {win_rate(agent, games, seed + 1):.1%} of {games:,} new games on {BOARD}.")
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a DQN on 5x5 Minesweeper with 3 mines.")
    parser.add_argument("--steps", type=int, default=2500, help="updates to make")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
