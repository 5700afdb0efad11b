"""Everything in examples/ runs as its docstring says."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hatchling.build import build_wheel
from helpers import ROOT, TINY, curve, flags, last, same

from gridq.games import all_games

EXAMPLES = ROOT / "examples"


@pytest.mark.slow
def test_own_trainer(capsys):
    runpy.run_path(EXAMPLES / "own_trainer.py")
    out = capsys.readouterr().out
    assert "test/win_rate" in out and int(re.search(r"wins (\d+)%", out)[1]) > 50


def test_own_agent(capsys):
    runpy.run_path(EXAMPLES / "own_agent.py", run_name="__main__")
    mine, chance, best = map(int, re.findall(r"wins (\d+)%", capsys.readouterr().out))
    assert best > mine > 2 * chance


def test_own_algorithm_has_its_state_resumed_and_its_statistic_logged(gridq):
    config, own = "minesweeper-dqn", f"--algorithm={EXAMPLES}/own_algorithm.py:AdvantageLearning"
    steady = {"learning.schedule": "constant", "exploration.random_end": 0.05}
    command = ["train", config, *flags(TINY[config] | steady)]
    assert gridq(*command, own, "--steps=20", "--run=whole")[0] == 0
    assert gridq(*command, "--steps=20", "--run=plain")[0] == 0
    assert gridq(*command, own, "--steps=8", "--run=broken")[0] == 0
    status, _, err = gridq("train", config, "--resume", "--steps=20")
    assert status == 2 and "--algorithm" in err
    assert gridq("train", config, own, "--resume", "--steps=20")[0] == 0

    whole, broken, plain = (last(config, run) for run in ("whole", "broken", "plain"))
    assert same(whole["weights"], broken["weights"]) and not same(
        whole["weights"], plain["weights"]
    )
    assert broken["resume"]["ranks"][0]["algorithm"]["fields"]["usual_gap"] > 0
    assert len(curve(config, "whole", "train/gap")) == 4
    assert gridq("evaluate", f"checkpoints/{config}/whole", "--games=1")[0] == 0


@pytest.mark.parametrize(
    ("name", "algorithm", "network", "option"),
    [
        ("qr_dqn", "QRDQN", "QuantileNetwork", "kappa=0.5"),
        ("ppo", "PPO", "ActorCritic", "turns=4"),  # so step 6 is in the middle of a rollout
    ],
)
def test_other_algorithms_resume_bit_for_bit_and_play(name, algorithm, network, option, gridq):
    own = f"--network={EXAMPLES / name}.py:{network}"
    command = ["train", EXAMPLES / f"{name}.yaml", f"--algorithm={EXAMPLES / name}.py:{algorithm}"]
    small = {"learning.batch_size": 4, "replay.games": 4, "replay.learning_starts": 8}
    small |= {"validation.games": 3, "validation.times": 1, "network.options.width": 8}
    small |= {"learning.schedule": "constant", "exploration.random_start": 0.02}
    small |= {"exploration.random_end": 0.02, "trainer.accelerator": "cpu"}
    start = [*command, own, *flags(small), f"--learning.options.{option}"]
    assert gridq(*start, "--steps=14", "--run=whole")[0] == 0
    assert gridq(*start, "--steps=6", "--run=broken")[0] == 0
    assert not same(last(name, "whole")["weights"], last(name, "broken")["weights"])
    assert gridq(*command, own, "--steps=14", "--resume")[0] == 0
    assert same(last(name, "whole")["weights"], last(name, "broken")["weights"])
    assert gridq("evaluate", f"checkpoints/{name}/whole", own, "--games=2")[0] == 0
    assert gridq("watch", f"checkpoints/{name}/whole", own, "--delay=0")[0] == 0


def test_qr_dqn_finds_the_quantiles_of_its_targets():
    example = runpy.run_path(EXAMPLES / "qr_dqn.py")
    guesses = torch.zeros(1, 1, 4, requires_grad=True)
    algorithm = SimpleNamespace(
        network=lambda: example["Quantiles"](None, guesses), record=dict, kappa=1e-3
    )
    batch = SimpleNamespace(observation=(), action=torch.tensor([0]))
    for _ in range(150):
        loss = example["QRDQN"].loss(algorithm, batch, torch.linspace(0, 1, 201)[None])
        guesses.data -= 0.2 * torch.autograd.grad(loss.sum(), guesses)[0]
    assert guesses.flatten().tolist() == pytest.approx([0.125, 0.375, 0.625, 0.875], abs=0.01)


def test_ppo_returns_stop_where_a_game_ends_or_is_cut():
    """Every position is worth 1. In the first turn one game goes on, one ends and one is cut."""
    ones, no = torch.ones(3), torch.zeros(3, dtype=torch.bool)
    turn = partial(SimpleNamespace, next_observation=(), notes={"value": ones})
    first = turn(reward=0 * ones, discount=torch.tensor([0.5, 0, 0.5]), cut=torch.arange(3) == 2)
    second = turn(reward=8 * ones, discount=0.5 * ones, cut=no)
    ppo = SimpleNamespace(policy=lambda _: (None, ones), gae_lambda=1.0)
    returns = runpy.run_path(EXAMPLES / "ppo.py")["PPO"].rollout_targets(ppo, [first, second])
    assert returns.tolist() == [[4.25, 0, 0.5], [8.5, 8.5, 8.5]]


@pytest.mark.parametrize(("name", "budget"), [("table", {"games": 2500}), ("dqn", {"steps": 120})])
@pytest.mark.slow
def test_an_example_from_scratch_saves_an_agent_that_beats_chance(name, budget, gridq):
    file = shutil.copy(EXAMPLES / f"{name}_from_scratch.py", "agent.py")
    runpy.run_path(file)["main"](**budget)
    out = gridq("evaluate", "agent.py:Agent", "--board=5x5/3", "--games=300", "--json")[1]
    assert json.loads(out)["win_rate"] > 0.15  # chance: under 0.08


@pytest.mark.slow
def test_stable_baselines_learns_to_win_and_not_to_stall(capsys):
    runpy.run_path(EXAMPLES / "stable_baselines.py")["main"](steps=9000, games=300)
    assert float(re.search(r"wins ([\d.]+)%", capsys.readouterr().out)[1]) > 15


@pytest.fixture
def lights_out(tmp_path, monkeypatch):
    """Installed from its wheel, so that only the entry point leads to it."""
    with monkeypatch.context() as patch:
        patch.chdir(EXAMPLES / "own_game")
        wheel = build_wheel(str(tmp_path))
    zipfile.ZipFile(wheel).extractall("site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    all_games.cache_clear()
    yield
    all_games.cache_clear()


@pytest.mark.slow
def test_own_game_works_in_every_command(gridq, lights_out):
    assert "lights-out-dqn" in gridq("agents")[1]
    assert gridq("train", "lights-out-dqn", "--run=a")[0] == 0
    run = "checkpoints/lights-out-dqn/a"
    status, out, err = gridq("evaluate", run, "--games=200", "--json")
    assert status == 0 and json.loads(out)["win_rate"] > 0.8, err

    Path("mine.py").write_text("class Middle:\n  def act(self, boards): return [4] * len(boards)")
    players = [run, "lights-out-random", "mine.py:Middle"]
    out = gridq("compare", *players, "--games=100", "--report=out", "--json")[1]
    trained, chance, middle = (row["win_rate"] for row in json.loads(out)["results"])
    assert trained > 0.8 > 0.2 > max(chance, middle)
    assert "lights-out-dqn" in Path("out/index.html").read_text(encoding="utf-8")
    assert "move 1" in gridq("watch", run, "--delay=0")[1]
    assert gridq("watch", "mine.py:Middle", "--game=lights-out", "--gif=a.gif")[0] == 0
    assert gridq("evaluate", run, "--as-validated")[0] == 0
    assert "plays Lights-Out" in gridq("evaluate", "lights-out-random", "--game=sudoku")[2]
    assert "for Minesweeper" in gridq("evaluate", run, "--board=beginner")[2]


@pytest.mark.skipif(sys.platform != "linux", reason="SLURM runs on Linux")
@pytest.mark.parametrize(("status", "requeued"), [(0, False), (1, False), (138, True)])
def test_the_slurm_script_requeues_only_after_the_warning_signal(status, requeued, gridq):
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/activate").write_text(
        f'srun() {{ echo "$@" > command; return {status}; }}\nscontrol() {{ echo "$@"; }}'
    )
    job = {"SLURM_JOB_ID": "7", "SLURM_NNODES": "2", "SLURM_NTASKS_PER_NODE": "4"}
    done = subprocess.run(
        ["bash", EXAMPLES / "slurm.sh"], env=os.environ | job, capture_output=True, text=True
    )
    assert (done.stdout, done.returncode) == (("requeue 7\n", 0) if requeued else ("", status))
    settings = gridq(*Path("command").read_text().split()[1:], "--settings")[1]
    assert re.search(r"--trainer.devices +4 ", settings)
