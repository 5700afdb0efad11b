"""Proof that the agents learn, and learn the right values."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import TINY, curve, events, last, same
from lightning.pytorch.callbacks import LambdaCallback
from torch import nn

from gridq import load_agent
from gridq.evaluation.rollout import evaluate
from gridq.learning.callbacks import budget
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.runs.train import train
from gridq.sudoku.task import GeneratedPuzzles, SudokuTask

QUICK = {"validation.times": 1, "validation.games": 1}
NO_TARGET = {"learning.target_update_interval": 0}


class Lookup(nn.Module):
    """A row of values for each position of a four-cell board."""

    def __init__(self):
        super().__init__()
        self.rows = nn.Embedding.from_pretrained(torch.zeros(81, 4), freeze=False)

    def forward(self, boards, mines):
        return self.rows(((boards.flatten(1) + 1) * 3 ** torch.arange(4).to(boards.device)).sum(1))


def win_rate(agent, task, games):
    return evaluate(task, agent, games).summary()["win_rate"]


@pytest.mark.parametrize(
    "settings",
    [
        {"learning.loss": "mse", **NO_TARGET, "learning.stored_values": False},
        {"learning.loss": "mse", **NO_TARGET, "replay.buffer_size": 2048},  # stored values
        {"learning.loss": "huber", "learning.double_dqn": True},
        {"learning.loss": "cross_entropy", "learning.n_steps": 2},
        {
            "learning.loss": "mse",
            "replay": {"prioritized": True, "priority_alpha": 0.3, "priority_beta": 1},
        },
    ],
)
def test_q_values_converge_to_the_known_ones(settings):
    """On 2x2 with one mine every number is 1, so the risks are 1/4, then 1/3, then 1/2."""
    task = {"game.board": "2x2/1", "game.extra_mines": 0, "game.first_click": "none"}
    learning = {"learning.gamma": 0.9, "learning.learning_rate": 0.03, "learning.batch_size": 1024}
    learning |= {"learning.target_update_interval": 10, "replay.games": 256, "steps": 300}
    learning |= {"learning.optimizer": "adamw"}
    explore = {"exploration.random_start": 1, "exploration.random_end": 1}
    settings = QUICK | task | learning | explore | {"validation.board": "2x2/1"} | settings
    run = train("minesweeper-dqn-plain", settings, network=Lookup)

    third = -1 / 2
    second = -1 / 3 + 0.9 * 2 / 3 * third
    first = -1 / 4 + 0.9 * 3 / 4 * second
    boards = np.array([[-1, -1, -1, -1], [1, -1, -1, -1], [1, 1, -1, -1]]).reshape(3, 2, 2)
    values = load_agent(run.folders.best, network=Lookup).values(boards, mines=1)
    for row, expected in zip(values, (first, second, third), strict=True):
        np.testing.assert_allclose(row[~np.isnan(row)], expected, atol=0.05)


@pytest.mark.parametrize(
    ("config", "steps", "board", "least"),
    [
        ("minesweeper-tabular", 15_000, "5x5/3", 0.2),
        ("minesweeper-dqn-plain", 400, "5x5/3", 0.45),
        ("minesweeper-demo", 100, "beginner", 0.5),
    ],
)
@pytest.mark.slow
def test_a_short_minesweeper_run_beats_chance(config, steps, board, least):
    small = {"game.board": board, "game.extra_mines": 0, "network.channels": 16}
    run = train(config, QUICK | {"steps": steps} | (small if "dqn" in config else {}))
    task = MinesweeperTask(Board.parse(board))
    assert win_rate(load_agent("minesweeper-random"), task, 300) < 0.08
    assert win_rate(load_agent(run.folders.best), task, 300) > least


@pytest.mark.slow
def test_a_short_sudoku_run_on_rewards_beats_chance():
    run = train("sudoku-dqn", QUICK | {"steps": 250, "game.pool": 500, "network.rounds": 3})
    agent = load_agent(run.folders.best)
    agent.opening = 8  # or all forty games would be one game
    # So short a run wins a share that swings with the CPU's rounding; its cells filled do not.
    chance, trained = (
        evaluate(SudokuTask(), player, 40).summary()["mean_cells_filled"]
        for player in (load_agent("sudoku-random"), agent)
    )
    assert trained > 2 * chance


@pytest.mark.slow
def test_a_short_sudoku_run_with_hindsight_beats_the_rule_alone():
    settings = {"steps": 200, "game.pool": 500, "network.free_rounds": 6, "play.rounds": 16}
    run = train("sudoku-hindsight", QUICK | settings | {"replay.learning_starts": 200})
    task = SudokuTask(GeneratedPuzzles("test"))
    fewest = win_rate(load_agent("sudoku-fewest"), task, 100)
    assert win_rate(load_agent(run.folders.best), task, 100) > fewest + 0.2


def test_the_target_network_is_a_whole_copy_made_on_schedule():
    def target(saved):
        tensors = saved["resume"]["ranks"][0]["algorithm"]["tensors"]
        return {name.removeprefix("target_network."): x for name, x in tensors.items()}

    settings = TINY["sudoku-reference"]  # copies before updates 1, 8, 15, ...
    for steps in (7, 8):
        constant = {"exploration.random_end": 1, "steps": steps}
        train("sudoku-reference", settings | constant, str(steps))
    after_seven, after_eight = last("sudoku-reference", "7"), last("sudoku-reference", "8")
    assert not same(target(after_seven), after_seven["weights"])
    assert same(target(after_eight), after_seven["weights"])
    assert after_seven["weights"]["norm1.num_batches_tracked"] == 7  # acting does not count


@pytest.mark.parametrize(
    ("config", "extra"),
    [
        ("minesweeper-tabular", {"table_size", "greedy_chance"}),
        ("minesweeper-hindsight", {"loss", "mean_q"}),
        ("sudoku-reference", {"loss", "mean_q", "cells_filled", "refused_moves"}),
    ],
)
def test_tensorboard_has_the_shared_tags_against_moves(config, extra):
    run = train(config, TINY[config] | {"steps": 20}, "a")
    tags = events(config, "a").PluginTagToContent
    names = {"score", "win_rate", "epsilon", "moves_per_second", *extra}
    assert {f"train/{name}" for name in names} | {"val/score", "val/win_rate"} <= {*tags("scalars")}
    game = config.split("-")[0]
    assert min(tags("scalars")).startswith(f"scores-{game}/")  # TensorBoard opens the first groups
    (again,) = (tag for tag in tags("scalars") if "training score on" in tag)
    assert curve(config, "a", again) == curve(config, "a", "train/score")
    assert [*tags("images")] == ["val/q_values"] and "settings/text_summary" in tags("text")
    assert curve(config, "a", "val/win_rate")[-1][0] == run.progress.moves > 20


def test_runs_share_a_leading_chart_only_if_they_share_its_boards():
    def charts(run, settings):
        train("minesweeper-tabular", TINY["minesweeper-tabular"] | {"steps": 20} | settings, run)
        tags = events("minesweeper-tabular", run).PluginTagToContent("scalars")
        return sorted(tag for tag in tags if tag.startswith("scores-"))

    small, large = charts("a", {}), charts("b", {"game.board": "7x7/5"})
    shared = [tag.split(maxsplit=1)[1] for tag in small if tag in large]
    beginner = "on 9x9\N{DIVISION SLASH}10, safe first click"
    assert shared == [f"win rate {beginner}", f"score {beginner}"] and small[0] == large[0]
    assert "win rate on 5x5" in small[1] and all(tag.count("/") == 1 for tag in small)


def test_a_time_budget_stretches_the_schedules(monkeypatch):
    """By a clock on which every step takes one second."""
    now = [0.0]
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: now[0]))
    tick = LambdaCallback(on_before_backward=lambda *_: now.__setitem__(0, now[0] + 1))
    settings = TINY["minesweeper-dqn-plain"] | {"minutes": 1 / 6, "log_every": 1}
    assert train("minesweeper-dqn-plain", settings, "a", callbacks=[tick]).progress.steps == 10
    epsilon, rate = (
        [value for _, value in curve("minesweeper-dqn-plain", "a", f"train/{name}")]
        for name in ("epsilon", "learning_rate")
    )
    assert epsilon == pytest.approx([0.05 - 0.008 * min(step, 5) for step in range(10)])
    assert rate[1:] == pytest.approx([0.001 * (10 - step) for step in range(1, 10)])


def test_the_tables_schedule_follows_a_time_budget_too():
    settings = TINY["minesweeper-tabular"] | {"minutes": 0.005, "log_every": 1}
    train("minesweeper-tabular", settings, "a")
    greedy = [value for _, value in curve("minesweeper-tabular", "a", "train/greedy_chance")]
    assert greedy[0] == pytest.approx(0.1) and greedy[-1] > 0.5
