"""What a user's game gets beside training: options of its own, and a Gymnasium environment."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import ROOT, curve

import gridq as package
from gridq import InputError
from gridq._support.registry import register_environments
from gridq.games import all_games

OTHERS = """
from dataclasses import replace
from gridq.games import Named, Option
from lights_out import GAME, RandomPresser

asked = []

def task(split, seed, games, **options):
    asked.append(options)
    return GAME.task(split, seed, games)

def game(name, *options):
    agents = {f"{name}-any": Named("", RandomPresser)}
    return replace(GAME, name=name, recipes={}, task=task, agents=agents, options=options)

NAMES = game("names", "board", "size", Option("wrap_round", "at 100% of the edges", bool))
CLASH = game("clash", "seed")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Register entry points, as pip would."""

    def install(**games):
        Path("games-1.dist-info").mkdir()
        Path("games-1.dist-info/METADATA").write_text("Name: games\nVersion: 1")
        points = [f"{name.replace('_', '-')} = {game}" for name, game in games.items()]
        Path("games-1.dist-info/entry_points.txt").write_text("\n".join(["[gridq.games]", *points]))
        Path("other_games.py").write_text(OTHERS)
        monkeypatch.syspath_prepend(ROOT / "examples" / "own_game")
        monkeypatch.syspath_prepend(tmp_path)
        all_games.cache_clear()

    yield install
    all_games.cache_clear()
    gymnasium.registry.pop("gridq/LightsOut-v0", None)


def test_a_games_option_is_a_flag_and_a_keyword(gridq, install):
    install(lights_out="lights_out:GAME")
    easy = json.loads(gridq("evaluate", "lights-out-random", "--presses", 1, "--json")[1])
    assert easy == package.evaluate("lights-out-random", presses=1) and "1 press" in easy["board"]
    assert easy["win_rate"] > 2 * package.evaluate("lights-out-random")["win_rate"]
    assert "up to 2 presses" in gridq("compare", "lights-out-random", "--presses=2", "--games=1")[1]
    assert gridq("watch", "lights-out-random", "--presses=2")[0] == 0
    for command, cause in {
        "lights-out-random --presses x": "whole number",
        "lights-out-random --presses 9": "choose from 1, 2",
        "lights-out-random --press 1": "did you mean '--presses'",
        "lights-out-random --first-click zero": "is for Minesweeper",
        "minesweeper-random --presses 1": "is for Lights-Out",
    }.items():
        status, _, err = gridq("evaluate", *command.split())
        assert status == 2 and cause in err


def test_a_name_alone_declares_an_option_and_a_clash_leaves_the_game_out(gridq, install, capsys):
    install(names="other_games:NAMES", clash="other_games:CLASH")
    err = gridq("evaluate", "names-any", "--board=7", "--size=4", "--wrap-round", "--games=1")[2]
    gridq("evaluate", "names-any", "--games=1")
    from other_games import asked

    assert asked == [{"board": "7", "size": 4, "wrap_round": True}, {}]
    assert "'clash' is left out" in err and "seed is taken" in err
    with pytest.raises(SystemExit):
        gridq("compare", "--help")
    assert "at 100% of the edges" in capsys.readouterr().out


@pytest.mark.filterwarnings("error")
def test_a_game_gets_an_environment_that_follows_its_rules(install):
    install(lights_out="lights_out:GAME")
    register_environments()
    env = gymnasium.make("gridq/LightsOut-v0", presses=1, render_mode="ansi")
    check_env(env.unwrapped)
    cells = np.indices((3, 3)).reshape(2, 9).T
    crosses = (abs(cells[:, None] - cells).sum(axis=2) <= 1).reshape(9, 3, 3)
    for seed in (0, None, None):
        board, info = env.reset(seed=seed)
        (press,) = np.flatnonzero((crosses == board).all(axis=(1, 2)))
        assert info["action_mask"].all() and env.render().count("1") == board.sum()
        board, reward, ended, cut, info = env.step(press)
        assert (board.any(), reward, ended, cut, info["is_success"]) == (
            False,
            1,
            True,
            False,
            True,
        )

    board, _ = env.reset()
    wrong = next(at for at in range(9) if (crosses[at] != board).any())
    steps = [env.step(wrong) for _ in range(5)]
    assert [step[2:4] for step in steps] == [(False, False)] * 4 + [(False, True)]
    assert (steps[-1][0] == board ^ crosses[wrong]).all() and steps[-1][4]["score"] == -5
    env.reset()
    with pytest.raises(InputError, match="0 to 8"):
        env.step(-1)
    with pytest.raises(InputError, match=r"game\.presses"):
        gymnasium.make("gridq/LightsOut-v0", preses=2)


def test_values_are_measured_against_the_returns_of_its_training_games(install):
    install(lights_out="lights_out:GAME")

    class Sure:
        """One press from won, it presses the right cell, so every return is 1."""

        game, discount = "lights-out", 0.8

        def act(self, boards):
            from lights_out.rules import FLIPS

            return (boards[:, None] == FLIPS).all(axis=(2, 3)).argmax(axis=1)

        def values(self, boards):
            return np.full((len(boards), 9), 1.25)

    assert package.evaluate(Sure(), presses=1, diagnose=True)["value_bias"] == 0.25
    run = package.train("lights-out-dqn", {"steps": 2, "validation.times": 1}, "a")
    bias = package.evaluate(run.folders.best, games=200, diagnose=True)["value_bias"]
    assert curve("lights-out-dqn", "a", "val/value_bias")[0][1] == pytest.approx(bias, abs=0.1)


@pytest.mark.slow
def test_the_default_agent_obeys_the_mask_and_a_task_needs_no_replay(gridq, install, monkeypatch):
    install(lights_out="lights_out:GAME")
    from lights_out.rules import LightsOutGames
    from lights_out.task import LightsOutTask

    monkeypatch.delattr(LightsOutTask, "replay")
    monkeypatch.setattr(LightsOutGames, "legal", lambda _, seen: seen[0].flatten(1) > 0)
    run = package.train("lights-out-dqn", {"steps": 2, "validation.times": 1}).folders.best
    lit_alone = np.eye(9, dtype=np.int8).reshape(9, 3, 3)
    assert package.load_agent(run).act(lit_alone).tolist() == list(range(9))
    assert "no replay" in gridq("watch", run)[2]
    assert "no --series" in gridq("compare", run, "--series")[2]
    assert gridq("compare", run, "--games=2", "--report=out")[0] == 0
