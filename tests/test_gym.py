"""Training on any Gymnasium environment, and judging agents in it."""

import json
import sys
from pathlib import Path

import gymnasium
import lightning as L
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import ROOT, TINY, events, flags, last, same
from lightning.pytorch.callbacks import LambdaCallback

import gridq as package
from gridq import InputError, checkpoints
from gridq.learning.dqn import DQN

SMALL = {key: x for key, x in TINY["gym-dqn"].items() if key != "game.env"} | {"steps": 6}
LIGHTS_OUT = f"{ROOT}/examples/lights_out.py:LightsOut"
RUN = "checkpoints/gym-dqn/a"


@pytest.fixture(autouse=True)
def as_in_a_new_process():
    def forget():
        for name in [name for name in gymnasium.registry if name.startswith("own/")]:
            del gymnasium.registry[name]

    yield forget
    forget()


class Counter(gymnasium.Env):
    """It shows the moves made, pays 1 for each, and never ends."""

    observation_space, action_space = spaces.Box(0, np.inf, (1,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.moves = np.zeros(1, np.float32)  # changed in place, as some environments do
        return self.moves, {}

    def step(self, action):
        self.moves += 1
        return self.moves, 1.0, False, False, {}


class Once(Counter):
    """One move from the only position back to it. The actions are 5, 6 and 7; 7 is illegal."""

    observation_space = spaces.Dict(at=spaces.Discrete(2), more=spaces.MultiBinary(2))
    action_space, ends = spaces.Discrete(3, start=5), False

    def reset(self, *, seed=None, options=None):
        return {"at": 0, "more": np.ones(2, np.int8)}, {"action_mask": np.int8([1, 1, 0])}

    def step(self, action):
        seen, info = self.reset()
        return seen, {5: 0.0, 6: -1.0}[action] - 1, self.ends, True, info


class OnceAndOver(Once):
    ends = True

    def reset(self, *, seed=None, options=None):
        return super().reset()[0], {}

    def action_masks(self):
        return [True, True, False]


class Tempted(torch.nn.Module):
    """A table, whose value for the illegal action stays the highest."""

    def __init__(self):
        super().__init__()
        self.q = torch.nn.Parameter(torch.tensor([0.0, 0.0, 50.0]))

    def forward(self, observations, mask):
        return self.q.expand(len(observations), 3)


@pytest.mark.parametrize(("env", "truth"), [(Once, [-2, -3]), (OnceAndOver, [-1, -2])])
def test_it_learns_the_true_values_of_the_legal_moves(env, truth):
    """At a discount of a half, -1 for ever is worth -2."""
    settings = {key: x for key, x in SMALL.items() if key != "network.width"} | {"steps": 150}
    settings |= {"learning.gamma": 0.5, "learning.learning_rate": 0.1, "learning.batch_size": 16}
    settings |= {"learning.target_update_interval": 1, "exploration.random_end": 0.8}
    settings |= {"learning.average": 0}
    run = package.train("gym-dqn", settings, env=env, network=Tempted)
    agent = package.load_agent(run.folders.last, network=Tempted)
    values = agent.values(np.zeros((1, 4)), np.array([[1, 1, 0]]))[0]
    assert values[:2] == pytest.approx(truth, abs=0.15) and np.isnan(values[2])
    assert package.evaluate(run.folders.last, network=Tempted, games=3)["mean_score"] == -1


def test_an_endless_episode_meets_a_stated_limit():
    class First:
        def act(self, observations):
            return [0] * len(observations)

    result = package.evaluate(First(), env=Counter, games=1)
    assert result["mean_score"] == 1000 and "1,000 moves" in result["rules"]
    run = package.train("gym-dqn", SMALL | {"game.max_moves": 7}, env=Counter)
    assert package.evaluate(run.folders.best, games=1)["mean_score"] == 7
    assert package.evaluate(run.folders.best, games=1, max_moves=9)["mean_score"] == 9


def test_training_validation_and_test_have_their_own_seeds():
    seeds = []

    class Noting(Counter):
        def reset(self, *, seed=None, options=None):
            seeds.append(seed)
            return super().reset()

    def used(call):
        seeds.clear()
        call()
        return set(seeds)

    run = package.train("gym-dqn", SMALL | {"game.max_moves": 2}, env=Noting)
    in_the_run, best = set(seeds), run.folders.best
    validation = used(lambda: package.evaluate(best, split="validation", games=3))
    test = used(lambda: package.evaluate(best, games=50))
    assert len(test) == 50 and not test & in_the_run and None not in in_the_run
    assert len(validation) == 3 and validation < in_the_run
    assert test == used(lambda: package.evaluate(best, games=50))


def test_a_resume_starts_new_episodes_and_joins_none_to_an_old_one():
    settings = SMALL | {"game.max_moves": 50, "replay.buffer_size": 400, "learning.n_steps": 2}
    package.train("gym-dqn", settings, "a", env=Counter)
    before = last("gym-dqn", "a")["resume"]["ranks"][0]["data"]["buffer"]
    package.train("gym-dqn", {"steps": 12}, "a", resume=True, env=Counter)
    module, data = package.build("gym-dqn", {"steps": 12} | _for_own_trainer(settings), env=Counter)
    data.build(torch.device("cpu"), 0)
    data.load_state_dict(last("gym-dqn", "a")["resume"]["ranks"][0]["data"])

    kept = before["turns"] * 4
    assert same(before["data"]["action"][:kept], data.buffer.data["action"][:kept])
    assert data.buffer.data["observation0"][kept].item() == 0
    batch = data.buffer.transitions(torch.arange(len(data.buffer)))
    moves = (batch.next_observation[0] - batch.observation[0])[:, 0]
    assert set(moves.tolist()) == {1, 2}
    assert torch.allclose(batch.discount, module.recipe.learning.gamma**moves)


def _for_own_trainer(settings):
    return {
        key: x for key, x in settings.items() if key not in ("log_every", "trainer.accelerator")
    }


def test_a_stage_cannot_change_the_environment_whatever_the_command_names():
    Path("two.yaml").write_text("extends: gym-dqn\nstages: [{steps: 1, game: {env: Acrobot-v1}}]")
    with pytest.raises(InputError, match="stage 1 cannot change"):
        package.train("two.yaml", env="CartPole-v1")


def test_a_random_move_is_held_for_so_many_moves():
    _, data = package.build("gym-dqn", {"exploration.hold": 5}, env=Counter)
    data.build(torch.device("cpu"), 0)
    moves = torch.stack([data.random_moves(torch.ones(32, 50, dtype=bool)) for _ in range(200)])
    assert (moves[1:] != moves[:-1]).float().mean() == pytest.approx(1 / 5, abs=0.02)


def test_your_own_trainer_and_algorithm():
    class Hopeful(DQN):
        def target(self, batch):
            return super().target(batch) + 1

    settings = _for_own_trainer(SMALL)
    module, data = package.build("gym-dqn", settings, env=LIGHTS_OUT, algorithm=Hopeful)
    trainer = L.Trainer(max_steps=4, logger=False, enable_progress_bar=False, accelerator="cpu")
    trainer.fit(module, data)
    assert {"val/win_rate", "val/score"} <= trainer.callback_metrics.keys()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"action_space": spaces.Box(0, 1)}, "Discrete actions"),
        ({"action_space": spaces.MultiDiscrete([2, 2])}, "Discrete actions"),
        ({"observation_space": spaces.Sequence(spaces.Discrete(2))}, "cannot be flattened"),
        ({"observation_space": spaces.Box(0, 1, (3,))}, "does not fit"),
        ({"action_masks": lambda self: [True]}, "mask needs 2"),
        ({"action_masks": lambda self: [False, False]}, "a legal action"),
        ({"step": lambda self, action: (0, 0, False, {})}, "first step"),
        ({"__init__": lambda self, size: None}, "cannot make"),
    ],
)
def test_what_it_cannot_train_on_is_refused_before_a_run_exists(changes, cause):
    with pytest.raises(InputError, match=cause):
        package.train("gym-dqn", env=type("Odd", (Counter,), changes))
    assert not Path("checkpoints").exists()


def test_a_file_never_brings_in_an_environment(gridq, as_in_a_new_process, monkeypatch):
    source = (ROOT / "examples" / "lights_out.py").read_text()
    source += "\ngymnasium.register('own/Mine-v0', LightsOut)\nopen('imported', 'w').close()"
    Path("my_lights.py").write_text(source)
    monkeypatch.syspath_prepend(".")
    env = "--env=my_lights:own/Mine-v0"
    assert "my_lights:own/Mine-v0" in gridq("train", "gym-dqn", env, *flags(SMALL), "--run=a")[1]
    Path("imported").unlink()
    del sys.modules["my_lights"]
    as_in_a_new_process()

    saved = checkpoints.load(f"{RUN}/best.ckpt")
    saved["config"]["game"]["env"] = "my_lights:own/Mine-v0"
    checkpoints.save(saved, Path("edited.ckpt"))
    Path("mine.yaml").write_text("extends: gym-dqn\ngame: {env: 'my_lights.py:LightsOut'}")
    resume = "train gym-dqn --resume --steps 9"
    for words in (f"evaluate {RUN}", "evaluate edited.ckpt", "train mine.yaml", resume):
        status, _, err = gridq(*words.split())
        assert status == 2 and "--env" in err
    assert package.load_agent(RUN).act(np.ones((2, 9))).shape == (2,)
    assert not Path("imported").exists()
    assert gridq("evaluate", RUN, env, "--as-validated")[0] == 0
    del sys.modules["my_lights"]


def test_the_agent_that_is_kept_has_the_best_score():
    class Tiring(Counter):
        """It pays most in the middle of the run."""

        steps = 0

        def step(self, action):
            return self.moves, -abs(Tiring.steps - 4), True, False, {}

    def note(trainer, *_):
        Tiring.steps = trainer.global_step

    settings, noting = SMALL | {"validation.times": 3}, [LambdaCallback(on_train_batch_end=note)]
    run = package.train("gym-dqn", settings, env=Tiring, callbacks=noting)
    assert checkpoints.load(run.folders.best)["progress"]["steps"] == 4


@pytest.mark.slow
def test_without_is_success_no_win_rate_is_shown(gridq, swept_here):
    words = [*flags(SMALL | {"steps": 30}), "--env=CartPole-v1"]
    shown = [gridq("train", "gym-dqn", *words, "--run=a")]
    shown.append(gridq("sweep", "gym-dqn", *words, "--seeds=0,1", "--learning.gamma=0.5,0.9"))
    shown += [gridq("evaluate", RUN, "--games=3", *more) for more in ([], ["--json"])]
    for at, agents in enumerate(([RUN], [RUN, f"{RUN}/last.ckpt"], ["sweeps/gym-dqn/sweep", RUN])):
        shown.append(gridq("compare", *agents, "--games=3", f"--report=reports/{at}"))
    assert [status for status, *_ in shown] == [0] * 7
    texts = [text for _, *both in shown for text in both] + [str(events("gym-dqn", "a").Tags())]
    for file in [*Path("reports").rglob("*.*"), *Path("sweeps").rglob("*.csv")]:
        texts += [file.name, "" if file.suffix == ".pdf" else file.read_text("utf-8")]
    for word in ("win rate", "win_rate", "win-rate", "wins", " won "):
        assert not [text[:200] for text in texts if word in text.lower()]


@pytest.mark.slow
def test_wins_that_are_told_only_when_they_happen_still_count():
    class Late(OnceAndOver):
        def step(self, action):
            return *super().step(action)[:4], {"is_success": True} if action == 5 else {}

    class Always:
        def __init__(self, action):
            self.name, self.action = str(action), action

        def act(self, observations, mask):
            return [self.action] * len(mask)

    rows = package.compare([Always(1), Always(0)], env=Late, games=5)["results"]
    assert [row["win_rate"] for row in rows] == [0, 1]
    swept = package.sweep("gym-dqn", SMALL | {"steps": 40}, seeds=[0, 1], env=Late)
    assert swept["results"][0]["win_rate"] == swept["results"][0]["mean_score"] + 2


@pytest.mark.slow
def test_an_export_plays_as_the_agent_does_and_needs_no_environment(as_in_a_new_process):
    run = package.train("gym-dqn", SMALL, env=LIGHTS_OUT)
    as_in_a_new_process()
    program = torch.export.load(package.export(run.folders.best, "a.pt2")).module()
    seen, mask = torch.rand(5, 9).round(), torch.ones(5, 9, dtype=torch.bool)
    values = package.load_agent(run.folders.best).values(seen.numpy())
    assert program(seen, mask).numpy() == pytest.approx(values, abs=1e-5)


@pytest.mark.slow
def test_the_example_is_learned_by_the_command_in_the_docs(gridq):
    assert gridq("train", "gym-dqn", "--env", LIGHTS_OUT, "--run=a", "--learning.gamma=0.8")[0] == 0
    assert json.loads(gridq("evaluate", RUN, "--env", LIGHTS_OUT, "--json")[1])["win_rate"] > 0.97
    assert "won" in gridq("watch", RUN, "--env", LIGHTS_OUT)[1]
