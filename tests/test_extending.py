"""The Gymnasium environments and a user's own network."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import flags, tiny
from stable_baselines3 import DQN


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Sudoku", {}),
        ("Sudoku", {"rules": "strict"}),
        ("Minesweeper", {"board": "4x6/3", "first_click": "zero"}),
    ],
)
def test_environments_pass_the_checker_and_mask_what_is_refused(name, options):
    env = gymnasium.make(f"gridq/{name}-v0", render_mode="ansi", **options)
    check_env(env.unwrapped)
    observation, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(200):
        mask, action = info["action_mask"], env.action_space.sample()
        after, _, done, truncated, info = env.step(action)
        lost_at_a_mine = name == "Minesweeper" and done and not info["is_success"]
        assert mask.dtype == np.int8 and mask[action] == (
            (after != observation).any() or lost_at_a_mine
        )
        observation, info = env.reset() if done or truncated else (after, info)
    assert len(env.render().splitlines()) > 4


def test_clicking_an_open_cell_for_ever_is_truncated():
    env = gymnasium.make("gridq/Minesweeper-v0", board="2x2/1")
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(8)] == [(False, False)] * 7 + [(False, True)]


@pytest.mark.parametrize("name", ["Sudoku", "Minesweeper"])
def test_stable_baselines_trains_on_them(name):
    env = gymnasium.make(f"gridq/{name}-v0", time_limit=20)
    model = DQN("MlpPolicy", env, buffer_size=200, learning_starts=20, seed=0, device="cpu")
    before = model.q_net.q_net[0].weight.clone()
    model.learn(100)
    assert len(model.ep_info_buffer) >= 5 and not model.q_net.q_net[0].weight.equal(before)


NETWORK = """
from torch import nn

class Net(nn.Module):
    def __init__(self, outputs=25):
        super().__init__()
        self.layer = nn.Linear(25, outputs)

    def forward(self, boards, mines):
        return self.layer(boards.flatten(1).float())
"""


def test_a_wrong_output_shape_is_explained_before_a_run_exists(gridq):
    Path("net.py").write_text(NETWORK)
    command = [
        "train",
        "minesweeper-dqn",
        *flags(tiny("minesweeper-dqn", own_network=True)),
        "--network",
        "net.py:Net",
    ]
    status, _, err = gridq(*command, "--network.options.outputs", 7)
    assert status == 2 and "(batch, 25)" in err and "(2, 7)" in err
    status, _, err = gridq(*command, "--validation.board", "beginner")
    assert status == 2 and "validation" in err
    assert not Path("checkpoints").exists()


def test_a_checkpoint_never_brings_in_the_users_file_by_itself(gridq):
    Path("net.py").write_text(NETWORK + "open('imported', 'w').close()")
    network = ["--network", "net.py:Net"]
    gridq(
        "train",
        "minesweeper-dqn",
        *flags(tiny("minesweeper-dqn", own_network=True)),
        *network,
        "--steps=2",
        "--run=a",
    )
    Path("imported").unlink()
    evaluate = ["evaluate", "checkpoints/minesweeper-dqn/a", "--games", 2, "--board"]
    status, _, err = gridq(*evaluate, "5x5/3")
    assert status == 2 and "--network" in err and not Path("imported").exists()
    words = ["--latest", "minesweeper-dqn", "--games=1", "--board=beginner"]
    assert "shipped" in gridq("compare", *words)[1]
    assert gridq(*evaluate, "5x5/3", *network)[0] == 0
    assert gridq(*evaluate, "beginner", *network)[0] == 2  # it fits one size only
    assert gridq("train", "minesweeper-dqn", "--resume", "--steps", 4, *network)[0] == 0
