"""Stable-Baselines3's DQN on gridq's Minesweeper: `python examples/stable_baselines.py`."""

import argparse

import gymnasium
import torch.nn.functional as F
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import gridq

BOARD = "5x5/3"
# It has no action mask, and if that cost nothing it would learn to click an open cell for ever.
REWARDS = {"win": 1, "repeat": -0.5}


class Convolutions(BaseFeaturesExtractor):
    """(batch, H, W) boards -> (batch, H * W). A dense layer would have to learn each cell apart."""

    def __init__(self, space: gymnasium.spaces.Box, width=32):
        super().__init__(space, space.shape[0] * space.shape[1])
        self.stem = nn.Conv2d(10, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(3))
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, boards):
        x = self.stem(F.one_hot(boards.long() + 1, 10).permute(0, 3, 1, 2).float())
        for layer in self.layers:
            x = x + layer(F.relu(x))
        return self.head(x).flatten(1)


class Player:
    """Lets gridq judge the model on its own test boards."""

    stateless = True  # it remembers nothing from one move to the next

    game = "minesweeper"

    def __init__(self, model):
        self.model = model

    def act(self, boards, mines):
        return self.model.predict(boards, deterministic=True)[0]


def main(steps, seed=0, games=1000):
    env = make_vec_env(
        lambda: gymnasium.make("gridq/Minesweeper-v0", board=BOARD, rewards=REWARDS), 32, seed
    )
    model = DQN(
        "MlpPolicy",
        env,
        policy_kwargs={"features_extractor_class": Convolutions, "net_arch": []},
        learning_rate=lambda left: 3e-3 * left,
        buffer_size=50_000,
        batch_size=64,
        gamma=0.3,
        train_freq=1,
        target_update_interval=1000,
        exploration_final_eps=0.03,
        seed=seed,
        device="cpu",
    )
    for network in (model.q_net, model.q_net_target):
        network.q_net = nn.Identity()  # the convolutions give each cell's Q themselves
    model.learn(steps)
    result = gridq.evaluate(Player(model), board=BOARD, games=games)
    print(f"It wins {result['win_rate']:.1%} of {games:,} test games on {BOARD}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=80_000, help="moves to play")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
