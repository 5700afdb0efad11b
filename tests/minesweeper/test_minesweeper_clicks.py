"""Several clicks a look: each is paid as it would be alone, and nothing else is learned from."""

import numpy as np
import pytest
import torch
from helpers import TINY, last, same

import gridq
from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.methods.two_factor import FurtherClicks
from gridq.minesweeper.rules import Board, Minesweeper, Rewards
from gridq.protocols import Batch, Output

CONFIG = "minesweeper-dqn"
SETTINGS = TINY[CONFIG] | {"steps": 12, "exploration.sure_risk": 0.3}


@pytest.mark.parametrize("gamma", [1, 0.9, 0])
def test_each_click_is_paid_as_the_plain_game_pays_it(gamma):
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
            step, made, safe = games.click(torch.tensor(cells[:1]), further, gamma)
            expected = {cell: game.step(cell) for cell in cells if not game.done}
            went = {cell: safe[0, cell].item() for cell in np.flatnonzero(made)}
            assert went == {cell: paid != rewards.mine for cell, paid in expected.items()}
            # A cell that an earlier click has opened is not clicked again.
            paid = [each for each in expected.values() if each != rewards.repeat]
            total = sum(x * gamma**n for n, x in enumerate(paid))
            assert step.reward.item() == pytest.approx(total, abs=1e-5)
            assert gamma == 1 or step.discount.item() == pytest.approx(gamma ** len(paid))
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


def test_the_shipped_agent_learned_from_rewards_and_knows_the_risks():
    agent = gridq.load_agent("minesweeper-dqn")
    assert agent.recipe.method == "two_factor"
    board = np.full((1, 9, 9), -1)
    board[0, :2, :2], board[0, 2, :2], board[0, :2, 2] = [[0, 0], [0, 1]], 1, 1
    board[0, 2, 0] = board[0, 0, 2] = 0
    board[0, 3, :2], board[0, :2, 3] = [0, 1], [0, 1]
    parts = agent.parts(board, 10)
    risk = parts["risk"].reshape(9, 9)
    assert risk[2, 2] > 0.9 and risk[2, 3] < 0.05  # the 1 in the corner has no other cell
    whole = (1 - parts["risk"]) * parts["win_if_safe"] - 1
    np.testing.assert_allclose(agent.values(board, 10), whole, atol=1e-9)


class ByPosition(torch.nn.Module):
    """For 2x2/1, where only the number of open cells matters: both factors' logits for each."""

    def __init__(self):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.zeros(2, 4))

    def forward(self, boards, mines):
        return Output(*self.logits[:, (boards >= 0).sum(dim=(1, 2)), None].expand(-1, -1, 4))


@pytest.mark.parametrize(("gamma", "mine", "safe", "win"), [(1, -1, 0, 0), (0.5, -2, 1, 3)])
def test_two_factors_learn_the_true_q_for_any_rewards_and_discount(gamma, mine, safe, win):
    """After a safe first click on 2x2/1, the risks are 1/3 and then 1/2."""
    settings = {
        "steps": 120,
        "game": {"board": "2x2/1", "rewards": {"mine": mine, "safe": safe, "win": win}},
        "network.win_head": False,
        "learning": {"gamma": gamma, "learning_rate": 0.3, "batch_size": 1024, "n_steps": 1},
        "learning.optimizer": "adamw",
        "learning.weight_decay": 0,
        "replay": {"games": 512, "buffer_size": 4000},
        "validation": {"board": "2x2/1", "games": 1, "times": 1},
    }
    run = gridq.train(CONFIG, settings, network=ByPosition)
    third = (mine + safe + win) / 2
    second = mine / 3 + 2 / 3 * (safe + gamma * third)
    boards = np.array([[-1, -1, -1, -1], [1, -1, -1, -1], [1, 1, -1, -1]]).reshape(3, 2, 2)
    values = gridq.load_agent(run.folders.last, network=ByPosition).values(boards, 1)[:, 3]
    assert values == pytest.approx([safe + gamma * second, second, third], abs=0.03 * (win - mine))


def test_later_looks_stop_at_a_doubtful_click_that_may_be_tied_to_the_cell():
    """On one row of nine cells: a sure click, a guess beside it, and then a sure click far off."""
    boards = torch.full((1, 4, 1, 9), -1)
    for look, cell in enumerate([0, 1, 2, 8]):
        boards[0, look:, 0, cell] = 1
    risk = torch.tensor([[[0.01] * 9, [0, 0, 0.2, *[0.3] * 6], [0.01] * 9, [0.9] * 9]])
    clicked, no = torch.eye(9)[None, [1, 2, 8, 4]].bool(), torch.zeros(1, 4).bool()
    notes = {"risk": risk, "clicked": clicked, "safe": clicked}
    looks = Batch((boards,), no, no, no, (), no, no, notes, {}, no)
    batch = looks.map(lambda part: part[:, 0])._replace(following=looks)
    chance, news = FurtherClicks(sure_risk=0.02, later_looks=3).later(batch)
    # Cells 1 to 5 stop at the guess, when only those near cell 1 have news. The rest go on.
    assert news[0].nonzero().flatten().tolist() == [1, 2, 3, 6, 7, 8]
    assert chance[news].tolist() == pytest.approx([1, 1, 0.7, 0.1, 0.1, 1])
