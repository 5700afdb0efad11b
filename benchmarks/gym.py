"""gridq's DQN beside Stable-Baselines3's, on three of Gymnasium's environments."""

import argparse
import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import torch
from stable_baselines3 import DQN

import gridq
from benchmarks.common import ROOT, hardware, print_markdown

KEPT = ROOT / "sweeps" / "gym"  # so that no run is trained twice
EPISODES = 100
# From hyperparams/dqn.yml of DLR-RM/rl-baselines3-zoo: CartPole, Acrobot and MountainCar.
ENVIRONMENTS = ("CartPole-v1", "Acrobot-v1", "MountainCar-v0")
ZOO = {
    "moves": (50_000, 100_000, 120_000),
    "learning_rate": (2.3e-3, 6.3e-4, 4e-3),
    "batch_size": (64, 128, 128),
    "buffer_size": (100_000, 50_000, 10_000),
    "learning_starts": (1000, 0, 1000),
    "gamma": (0.99, 0.99, 0.98),
    "target_update_interval": (10, 250, 600),
    "train_freq": (256, 4, 16),
    "gradient_steps": (128, -1, 8),
    "exploration_fraction": (0.16, 0.12, 0.2),
    "exploration_final_eps": (0.04, 0.1, 0.07),
}


class Theirs:
    """A model of Stable-Baselines3, as an agent that gridq can play."""

    game, stateless = "gym", True

    def __init__(self, file: Path) -> None:
        self.model = DQN.load(file, device="cpu")

    def act(self, observations):
        return self.model.predict(observations, deterministic=True)[0]


def train_theirs(env: str, seed: int) -> tuple[object, int, float]:
    """The agent, and the moves and CPU seconds that it took."""
    file = Path(f"{env}-{seed}.zip")
    if not file.with_suffix(".json").exists():
        settings = {name: values[ENVIRONMENTS.index(env)] for name, values in ZOO.items()}
        moves, began = settings.pop("moves"), time.process_time()
        layers = {"net_arch": [256, 256]}
        model = DQN("MlpPolicy", env, policy_kwargs=layers, seed=seed, device="cpu", **settings)
        model.learn(moves)
        cost = {"moves": model.num_timesteps, "seconds": time.process_time() - began}
        model.save(file)
        file.with_suffix(".json").write_text(json.dumps(cost))
    return Theirs(file), *json.loads(file.with_suffix(".json").read_text()).values()


def train_ours(env: str, seed: int) -> tuple[object, int, float]:
    """As `train_theirs`. The time includes the usual validations."""
    began, cost = time.process_time(), Path(f"{env}-{seed}.seconds")
    run = gridq.train("gym-dqn", {"seed": seed}, f"{env}-{seed}", env=env, resume_or_start=True)
    if not cost.exists():
        cost.write_text(str(time.process_time() - began))
    return run.folders.last, run.progress.moves, float(cost.read_text())


def rows(environments: list[str], seeds: list[int], their_seeds: list[int]) -> Iterator[list[str]]:
    sides = {"`gym-dqn`": (train_ours, seeds), "Stable-Baselines3": (train_theirs, their_seeds)}
    for env in environments:
        for side, (train, chosen) in sides.items():
            agents, moves, seconds = zip(*(train(env, seed) for seed in chosen), strict=True)
            scores = [gridq.evaluate(x, games=EPISODES, env=env)["mean_score"] for x in agents]
            by_seed = ", ".join(f"{score:.0f}" for score in scores)
            costs = f"{fmean(moves):,.0f}", f"{fmean(seconds):.0f}"
            yield [env, side, f"{fmean(scores):.1f}", by_seed, *costs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", nargs="+", choices=ENVIRONMENTS, default=ENVIRONMENTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13, 14, 15])
    parser.add_argument("--their-seeds", nargs="+", type=int, default=[11, 12])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    KEPT.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(KEPT):
        header = ["environment", "learner", "mean score", "by seed", "moves", "CPU seconds"]
        print_markdown(header, rows(**vars(arguments)))


if __name__ == "__main__":
    main()
