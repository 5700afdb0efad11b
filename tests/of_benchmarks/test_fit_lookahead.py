"""The script that fits the look-ahead's weights."""

import numpy as np
import pytest

from benchmarks import fit_lookahead
from benchmarks.fit_lookahead import fit, log_scores, trials, wins_after
from gridq.minesweeper.rules import Board
from gridq.minesweeper.solvers.guess_scoring import Weights
from gridq.minesweeper.solvers.lookahead import LookaheadAgent
from gridq.minesweeper.task import MinesweeperTask

TASK = MinesweeperTask(Board(8, 8, 12), "train")


def test_a_play_out_is_the_agents_own_game():
    played = [outcome.won for outcome in TASK.play(LookaheadAgent(), range(20))]
    assert [wins_after(TASK.new_game(number), 0) for number in range(20)] == played
    assert 0 < sum(played) < 20


def test_the_fit_finds_the_weights_that_made_the_results():
    true, found = Weights(0.9, 0.3, 0.2, 0.1, 0.2, 0.4, 0.3, 0.1, 0.02), []
    for trial in trials(TASK, 25):
        chances = np.exp(log_scores(trial, true))
        found.append(trial._replace(wins=0.5 * chances / chances.mean(), luck=0 * trial.luck))
    assert fit(found)[0] == pytest.approx(true, abs=0.01)


def test_the_command_fits_on_training_boards_and_compares_on_validation_boards(monkeypatch, capsys):
    splits, new_game = [], MinesweeperTask.new_game
    monkeypatch.setattr(
        MinesweeperTask, "new_game", lambda task, n: splits.append(task.split) or new_game(task, n)
    )
    fit_lookahead.main(["--board", "8x8/12", "--games", "20", "--validation", "5"])
    assert splits == ["train"] * 20 + ["validation"] * 10
    assert "| `safety` | 0.76 |" in capsys.readouterr().out
