"""Several clicks a look: each is paid as it would be alone, and nothing else is learned from."""

import numpy as np
import pytest
import torch
from helpers import TINY, last, same

import gridq
from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.rules import Board, Minesweeper, Rewards

CONFIG = "minesweeper-dqn-long"
SETTINGS = TINY["minesweeper-dqn"] | {"network.free_rounds": 2, "steps": 12}
SETTINGS |= {"learning.target_update_interval": 0, "exploration.sure_risk": 0.3}


def test_each_click_is_paid_as_the_plain_game_pays_it():
    board, rewards, generator = Board.parse("5x6/4"), Rewards(-2, 0.5, 3, -0.25), torch.Generator()
    games, several, endings = MinesweeperGames(board, 1, generator, rewards=rewards), 0, set()
    rng = np.random.default_rng(0)
    for _ in range(60):
        done = games.step(torch.tensor([first := int(rng.integers(30))])).done.item()
        mines = games.state["mines"].flatten().numpy()
        game = Minesweeper(board, np.flatnonzero(mines).tolist())
        game.step(first)
        game.rewards = rewards
        while not done:
            hidden = np.flatnonzero((np.array(game.view) < 0) & (~mines | (rng.random(30) < 0.15)))
            cells = rng.permutation(hidden)[:5].tolist()
            further = torch.zeros(1, 30)
            further[0, cells[1:]] = torch.arange(len(cells) - 1, 0, -1.0)
            step, made, paid = games.click(torch.tensor(cells[:1]), further)
            expected = {cell: game.step(cell) for cell in cells if not game.done}
            assert {cell: paid[0, cell].item() for cell in np.flatnonzero(made)} == expected
            done = step.done.item()
            assert done == game.done and not step.revealed
            several += len(expected) > 1
        endings.add(game.won)
    assert several > 30 and endings == {True, False}


def test_it_learns_the_same_whatever_a_finished_game_would_reveal(monkeypatch):
    gridq.train(CONFIG, SETTINGS, "plain")
    settle = MinesweeperGames._settle

    def misleading(self, *parts):
        step, counted = settle(self, *parts)
        return step._replace(revealed={"good": ~step.revealed["good"]}), counted

    monkeypatch.setattr(MinesweeperGames, "_settle", misleading)
    gridq.train(CONFIG, SETTINGS, "misled")
    assert same(last(CONFIG, "plain")["weights"], last(CONFIG, "misled")["weights"])


def test_the_shipped_agent_learned_from_rewards_and_its_values_are_minus_the_risk():
    agent = gridq.load_agent("minesweeper-dqn")
    assert agent.recipe.learning.target == "rewards" and not agent.recipe.teacher
    board = np.full((1, 9, 9), -1)
    board[0, :2, :2], board[0, 2, :2], board[0, :2, 2] = [[0, 0], [0, 1]], 1, 1
    board[0, 2, 0] = board[0, 0, 2] = 0
    board[0, 3, :2], board[0, :2, 3] = [0, 1], [0, 1]
    values = agent.values(board, 10)[0].reshape(9, 9)
    assert values[2, 2] == pytest.approx(-1, abs=0.1)  # the 1 in the corner has no other cell
    assert values[2, 3] == pytest.approx(0, abs=0.05)
