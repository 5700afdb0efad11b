from itertools import product

import gymnasium
import numpy as np
import pytest
import torch

import gridq
from gridq import InputError
from gridq.config.recipes import find_config, recipe_for
from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.rules import Board, Minesweeper, Rewards

PAY = Rewards(mine=-8, safe=0.25, win=4, repeat=-0.0625)


def recipe(config="minesweeper-dqn-5x5", **settings):
    return recipe_for(find_config(config), settings)[0]


def test_each_click_is_paid_by_its_kind():
    game = Minesweeper(Board(3, 4, 2), [3, 10], PAY)
    assert [game.step(cell) for cell in (0, 0, 7, 11, 3)] == [0.25, -0.0625, 0.25, 4.25, 0]
    game = Minesweeper(Board(3, 4, 2), [3, 10], PAY)
    assert [game.step(cell) for cell in (0, 3)] == [0.25, -8]


@pytest.mark.parametrize("together", [False, True])
def test_the_batched_engine_pays_what_the_clicks_would_one_by_one(together):
    board, rng = Board(4, 4, 2), np.random.default_rng(0)
    batch = MinesweeperGames(board, 300, torch.Generator().manual_seed(0), rewards=PAY)
    first = batch.step(torch.zeros(300, dtype=torch.long))
    mines = batch.state["mines"].flatten(1).numpy()
    sure = together & (rng.random(mines.shape) < np.where(mines, 0.1, 0.5))
    actions = rng.integers(16, size=300)
    step = batch.step(torch.from_numpy(actions), torch.from_numpy(sure) if together else None)
    for at in np.flatnonzero(~first.done.numpy()):
        game = Minesweeper(board, np.flatnonzero(mines[at]).tolist(), PAY)
        assert first.reward[at] == game.step(0)
        paid = game.step(int(actions[at]))
        paid += sum(game.step(int(x)) for x in np.flatnonzero(sure[at]) if game.view[x] == -1)
        assert step.reward[at] == paid
    assert step.won.any() and len(set(step.reward.tolist())) >= 4


@pytest.mark.parametrize("gamma", [0, 0.5, 1])
@pytest.mark.parametrize("masked", [True, False])
def test_every_return_lies_in_the_range_that_the_sigmoid_covers(gamma, masked):
    repeats = [0] if gamma == 1 or masked else [-3, 0, 2]
    for mine, safe, win, repeat in product([-10, -1], [-2, 0, 0.1], [0, 1], repeats):
        rewards = {"mine": mine, "safe": safe, "win": win, "repeat": repeat}
        learning = {"gamma": gamma, "mask_actions": masked, "loss": "cross_entropy"}
        made = recipe(game={"board": "1x5/1", "rewards": rewards}, learning=learning)
        returns = [
            sum(gamma**turn * reward for turn, reward in enumerate([*run, ending]))
            for length in range(4)
            for run in product([safe] if masked else [safe, repeat], repeat=length)
            for ending in (mine, safe + win)
        ]
        low, high = made.to_values(torch.tensor([-30.0, 30.0])).tolist()
        assert low <= min(returns) + 1e-5 and high >= max(returns) - 1e-5
        if masked:
            assert (low, high) == pytest.approx((min(returns), max(returns)), abs=1e-5)


@pytest.mark.parametrize(
    ("rewards", "learning", "cause"),
    [
        ({"mine": 0}, {}, "same value"),
        ({"repeat": -0.1}, {"gamma": 1, "mask_actions": False}, "without end"),
        ({"win": 1e30}, {}, "game.rewards.win"),
    ],
)
def test_rewards_that_cannot_be_learned_are_refused(rewards, learning, cause):
    with pytest.raises(InputError, match=cause):
        recipe(game={"rewards": rewards}, learning=learning)


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("minesweeper-tabular", "repeat"),
        ("minesweeper-dqn-plain", "repeat"),
        *(("minesweeper-hindsight", name) for name in Rewards._fields),
    ],
)
def test_a_reward_that_would_never_be_used_is_refused(config, name):
    with pytest.raises(InputError, match=r"game\.rewards"):
        recipe(config, game={"rewards": {name: -0.5}})


class ValuesByPosition(torch.nn.Module):
    """For 1x3/1: one output for each click, with nothing open, the middle open, or an end."""

    def __init__(self):
        super().__init__()
        self.outputs = torch.nn.Parameter(torch.zeros(3, 3))

    def forward(self, boards, mines):
        return self.outputs[
            torch.where(boards[:, 0, 1] >= 0, 1, 2 * (boards >= 0).any(dim=2)[:, 0])
        ]


@pytest.mark.parametrize("loss", ["cross_entropy", "mse"])
def test_a_network_learns_the_values_that_the_rewards_imply(loss):
    """After a click in the middle of 1x3/1, each end is a mine or a win with equal chance."""
    settings = {
        "steps": 150,
        "game": {"board": "1x3/1", "rewards": {"mine": -2, "safe": 1, "win": 3, "repeat": -1}},
        "learning": {"loss": loss, "gamma": 0.5, "mask_actions": False, "stored_values": False},
        "learning.optimizer": "adamw",
        "learning.learning_rate": 0.1,
        "learning.weight_decay": 0,
        "learning.batch_size": 512,
        "exploration": {"random_start": 1, "random_end": 1},
        "validation": {"board": "1x3/1", "games": 1, "times": 1},
    }
    gridq.train("minesweeper-dqn-5x5", settings, "x", network=ValuesByPosition)
    agent = gridq.load_agent("checkpoints/minesweeper-dqn-5x5/x", network=ValuesByPosition)
    first, second = agent.judge(np.array([[[-1, -1, -1]], [[-1, 1, -1]]], np.int8), np.ones(2, int))
    guess = (-2 + 1 + 3) / 2
    assert second == pytest.approx([guess, -1 + 0.5 * guess, guess], abs=0.2)
    assert first[1] == pytest.approx(1 + 0.5 * guess, abs=0.2)


def test_the_table_learns_the_rewards_that_it_is_given():
    """On 1x2 with one mine, the first click always wins."""
    game = {"board": "1x2/1", "rewards": {"safe": 0.5, "win": 2}}
    training = recipe("minesweeper-tabular", game=game).make_training(None, None)
    for number in range(200):
        training.step(number, 0.0)
    assert max(map(max, training.table.q.values())) == pytest.approx(2.5, abs=1e-3)


def test_gymnasium_pays_the_rewards_that_it_is_given():
    env = gymnasium.make("gridq/Minesweeper-v0", board="1x3/1", rewards={"win": 1, "repeat": -0.1})
    seen = set()
    for number in range(12):
        env.reset(options={"number": number}) if number % 2 else env.reset(seed=number)
        seen.add(tuple(env.step(cell)[1] for cell in (1, 1, 0)))
    assert seen == {(0, -0.1, 1), (0, -0.1, -1)}


@pytest.mark.parametrize(
    "rewards", [{"wins": 1}, {"win": "1"}, {"win": np.nan}, [1], {"win": True}]
)
def test_gymnasium_refuses_wrong_rewards(rewards):
    with pytest.raises(InputError, match="reward"):
        gymnasium.make("gridq/Minesweeper-v0", rewards=rewards)
