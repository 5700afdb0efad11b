"""What only a CUDA device can show. `make gpu-check` runs these."""

import warnings

import lightning as L
import numpy as np
import pytest
import torch
from helpers import TINY, by_hand, learner
from lightning.pytorch.callbacks import LambdaCallback

from gridq import QLearner, evaluate, load_agent, train
from gridq._support.devices import cuda_problem
from gridq.config.recipes import shipped_configs
from gridq.learning.optimizers import make_optimizer

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(bool(cuda_problem()), reason="no CUDA device")]
NEURAL = [config for config in TINY if "tabular" not in config]


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("config", NEURAL)
def test_a_gpu_run_resumes_there_and_then_on_a_cpu(config, precision):
    on_gpu = {"trainer.accelerator": "cuda", "trainer.precision": precision, "steps": 10}
    on_the_card = []

    def look(trainer, module):
        on_the_card.extend(tensor.is_cuda for tensor in module.data.buffer.data.values())

    train(config, TINY[config] | on_gpu, "a", callbacks=[LambdaCallback(on_train_end=look)])
    assert on_the_card and all(on_the_card)
    train(config, {"steps": 20}, "a", resume=True)
    on_cpu = {"trainer.accelerator": "cpu", "trainer.precision": "32-true", "steps": 30}
    assert train(config, on_cpu, "a", resume=True).progress.steps == 30


@pytest.mark.slow
@pytest.mark.parametrize("config", [name for name in shipped_configs() if name.endswith("-gpu")])
def test_a_config_for_a_gpu_trains_compiled(config):
    settings = {"steps": 120, "validation.times": 1, "validation.games": 1, "trainer.compile": True}
    small = {"game.pool": 2000} if config.startswith("sudoku") else {}
    assert train(config, settings | small).progress.steps == 120


@pytest.mark.parametrize("name", ["minesweeper-hindsight", "sudoku-dqn"])
def test_a_gpu_gives_the_values_of_a_cpu(name):
    agent = load_agent(name)
    board = np.zeros((1, 9, 9), int) if agent.game == "sudoku" else np.full((1, 9, 9), -1)
    board[0, 0, 0] = 1
    seen = (board,) if agent.game == "sudoku" else (board, 10)
    expected = agent.values(*seen)
    agent.network.cuda()
    np.testing.assert_allclose(agent.values(*seen), expected, atol=1e-2)


@pytest.mark.parametrize(
    ("name", "boards"),
    [
        ("minesweeper-hindsight", {"board": "beginner"}),
        ("sudoku-hindsight", {"puzzles": "generated"}),
    ],
)
def test_agents_play_on_a_gpu(name, boards):
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    assert evaluate(name, games=30, device="cuda", **boards)["win_rate"] >= 0.7
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before + 100


def test_a_plain_trainer_fits_resumes_and_tests_on_a_gpu():
    settings = {"replay.prioritized": True}
    options = {"accelerator": "cuda", "devices": 1, "logger": False, "enable_progress_bar": False}
    trainer = L.Trainer(max_steps=10, **options)
    trainer.fit(learner("minesweeper-dqn", settings))
    path = trainer.checkpoint_callback.best_model_path
    trainer = L.Trainer(max_steps=20, **options)
    trainer.fit(learner("minesweeper-dqn", settings), ckpt_path=path)
    assert trainer.global_step == 20
    assert "test/win_rate" in trainer.test(QLearner.load_from_checkpoint(path))[0]


@pytest.mark.parametrize(
    ("config", "most"),
    [("minesweeper-dqn", 1), ("minesweeper-hindsight", 1), ("sudoku-reference", 0)],
)
def test_the_waits_that_cuda_itself_counts(config, most):
    module = learner(config).cuda()
    module.data.build(torch.device("cuda"), rank=0)
    optimizer = make_optimizer(
        module.parameters(), module.recipe.learning, "32-true", module.device
    )

    def step():
        by_hand(module).backward()
        optimizer.step()

    step()
    with warnings.catch_warnings(record=True, action="always") as seen:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            step()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    waits = [f"{x.filename}:{x.lineno}" for x in seen if "called a synchronizing" in str(x.message)]
    assert most <= len(waits) <= 2 * most, waits
