"""A method has only its own settings, and each has an effect or is refused."""

import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import yaml
from helpers import TINY, same

import gridq
from gridq import InputError, checkpoints
from gridq.config.methods import methods_of, settings_of
from gridq.config.parsing import describe
from gridq.config.recipes import explained_settings, find_config, recipe_for, shipped_configs

SMALL_GRID = {"game.grid": "4x4/diagonal", "game.time_limit": 14, "validation.givens": 0}
BUSY = {"steps": 6, "learning.batch_size": 16, "replay.learning_starts": 40, "validation.times": 1}
BUSY |= {"learning.learning_rate": 0.05}  # so that a few steps tell the moves apart
TARGET = {"learning.target_update_interval": 3, "learning.n_steps": 1}
UNSURE = {"exploration.sure_risk": 0.3}
WIDER = {"network.channels": 12}  # with 8, a new network rates all cells alike
EACH_METHOD = {
    "minesweeper-tabular": {"steps": 100, "game.board": "4x4/2", "validation.board": "4x4/2"}
    | {"game.rewards.safe": 1},  # or the best next value is nearly always 0
    "minesweeper-dqn-plain": BUSY | TARGET | WIDER | {"exploration.random_start": 0.6},
    "minesweeper-dqn": BUSY | UNSURE | WIDER | {"steps": 12},
    "minesweeper-hindsight": BUSY | UNSURE,
    "minesweeper-hindsight-adviser": BUSY | {"game.board": "3x3/2", "game.extra_mines": 1},
    "gym-dqn": BUSY | TARGET | {"learning.loss": "mse", "learning.learning_rate": 0.3},
    "sudoku-dqn": BUSY | SMALL_GRID | TARGET | {"game.forced_moves": 0.1, "game.time_limit": 16},
    "sudoku-selfplay": BUSY | SMALL_GRID,
    "sudoku-conv": BUSY
    | SMALL_GRID
    | TARGET
    | {"replay.learning_starts": 400, "replay.buffer_size": 400}
    | {"learning.batch_size": 128, "learning.n_steps": 2, "game.time_limit": 8},  # for rare events
    "sudoku-conv --method squashed": {"method": "squashed"},
    "sudoku-hindsight": BUSY | {"game.grid": "6x6"},
}
EACH_METHOD["sudoku-conv --method squashed"] |= EACH_METHOD["sudoku-conv"]
# These say where a run trains, and what it shows and keeps. Other tests hold them.
HOUSEKEEPING = ("threads", "log_every", "trainer.", "validation.keep", "validation.puzzles")
HOUSEKEEPING += ("validation.games", "method")  # one method may have another as a special case
OTHER_VALUES = {
    "game.board": ["3x4/2"],
    "validation.board": ["3x4/2"],
    "game.grid": ["4x4"],
    "game.puzzles": ["missing.txt"],
    "game.time_limit": [1],
    "game.pool": [1],
    "game.env": ["Acrobot-v1"],
    "game.max_moves": [2],
    "stages": [[{"steps": 3}, {"steps": 3, "game": {"first_click": "none", "time_limit": 1}}]],
    "minutes": [1e-9],
    "episodes": [1],
    "replay.buffer_size": [40, 400, 800],
    "replay.learning_starts": [4],
    "learning.max_grad_norm": [1e-4],
    "learning.target_update_interval": [2, 0],
    "exploration.fraction": [0.01, 1.0],
    "learning.tau": [0.01],
    "lessons.later_looks": [0],
    "play.sure_risk": [0.5],
    "play.opening": [200, 0],
}


def other_values(key, value, field):
    if key in OTHER_VALUES:
        return OTHER_VALUES[key]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, str):
        return get_args(field.annotation)
    if isinstance(value, float):
        limits = [x.le for x in field.metadata if hasattr(x, "le")]
        return [x for x in (value / 2, 0.45, 0.9, -0.5, 5.0) if all(x <= most for most in limits)]
    return [value + 1, value + 8] if value is not None else [9]


def outcome(config, settings):
    """All that a user gets of a run: its weights, its curves, and how its agent plays."""
    run = gridq.train(config, settings)
    agent, saved = gridq.load_agent(run.folders.last), checkpoints.load(run.folders.last)
    task = run.recipe.task("test")
    played = task.play(agent, range(4))
    values = [cell.value for x in task.replay(agent, 0) for row in x.cells for cell in row]
    if agent.game == "sudoku":  # as on a puzzle, where it thinks for longer
        grid = run.recipe.grid
        values += [*agent.values(np.diag(np.arange(grid.size))[None], grid=grid)[0]]
    return [saved["weights"], saved["history"], played, np.array(values, float).tobytes()]


@pytest.mark.slow
@pytest.mark.parametrize("name", EACH_METHOD)
def test_each_setting_that_is_listed_has_an_effect_or_is_refused(name):
    config = name.split()[0]
    base = TINY[config] | EACH_METHOD[name]
    recipe, usual = recipe_for(find_config(config), base)[0], outcome(config, base)
    fields = dict(describe(type(recipe)))

    def matters(key, value):
        try:
            return not same(outcome(config, base | {key: value}), usual)
        except InputError:
            return None

    idle = []
    for key, value, _ in explained_settings(recipe):
        others = [x for x in other_values(key, value, fields[key]) if x != value]
        found = (matters(key, x) for x in others if not key.startswith(HOUSEKEEPING))
        accepted = (each for each in found if each is not None)
        if next(accepted, True) is False and not any(accepted):
            idle.append(key)
    assert not idle


def test_the_configs_of_that_test_cover_every_method():
    recipes = [recipe_for(find_config(x.split()[0]), EACH_METHOD[x])[0] for x in EACH_METHOD]
    kinds = ("minesweeper", "minesweeper-table", "sudoku", "gym")
    assert {(x.kind, x.method) for x in recipes} == {(k, m) for k in kinds for m in methods_of(k)}


def test_a_masked_sudoku_under_the_reference_rules_survives_a_board_with_no_legal_move():
    settings = TINY["sudoku-conv"] | EACH_METHOD["sudoku-conv"] | {"learning.mask_actions": True}
    settings |= SMALL_GRID | TARGET  # games that are long enough to get stuck
    assert gridq.train("sudoku-conv", settings).progress.steps == 6


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("sudoku-conv --learning.loss mse", "bounded decides"),
        ("sudoku-conv --learning.loss huber", "bounded decides"),
        ("sudoku-conv --game.rewards.box_clash -9 --learning.n_steps 1", "n_steps above 1"),
        ("sudoku-dqn --replay.augment true", "textbook decides"),
        ("sudoku-dqn --learning.stored_values true", "no target network"),
        ("sudoku-dqn --learning.backup softmax", "temperature"),
        ("sudoku-reference --network.channels 5", "conv or constraint"),
        ("minesweeper-dqn-plain --exploration.scouts 0.1 --learning.gamma 0", "two_factor"),
        ("minesweeper-dqn-plain --replay.priority_alpha 0.5", "replay.prioritized"),
        ("minesweeper-dqn --steps 5 --episodes 9", "minutes or "),
        ("minesweeper-hindsight --learning.gamma 0.5", "hindsight decides"),
        ("minesweeper-tabular --trainer.precision bf16-mixed", "a network"),
        ("minesweeper-dqn --method twofactor", "did you mean 'two_factor'"),
    ],
)
def test_a_setting_with_no_effect_is_refused_on_the_command_line_and_in_a_file(
    words, reason, gridq
):
    config, *flags = words.split()
    lines = [f"{key[2:]}: {value}" for key, value in zip(flags[::2], flags[1::2], strict=True)]
    Path("mine.yaml").write_text("\n".join([f"extends: {config}", *lines]))
    ways = [words.split()] + [["mine.yaml"]] * ("huber" not in words)  # the release's own value
    for status, _, err in (gridq("train", *way) for way in ways):
        assert status == 2 and reason in err


def test_what_a_config_inherits_gives_way_in_silence(capsys):
    Path("mine.yaml").write_text(
        "extends: minesweeper-dqn\nnetwork: {channels: 48}\n"
        "learning: {target_update_interval: 100, double_dqn: true}"
    )
    settings = settings_of(recipe_for(find_config("mine.yaml"), {}, network="a.py:A")[0])
    assert not settings.keys() & {"learning.stored_values", "network.channels"}
    assert not capsys.readouterr().err


def test_settings_lists_only_what_applies(gridq):
    listed = gridq("train", "sudoku-reference", "--settings")[1]
    assert "--learning.gamma" in listed and "Minesweeper" not in listed
    assert not any(x in listed for x in ("imitation", "channels", "focus", "sure_risk", "alpha"))


def test_settings_gives_no_one_value_for_what_the_stages_change(gridq):
    stages = "[{steps: 3, game: {board: 4x4/2}}, {steps: 5, game: {board: 6x6/4}}]"
    Path("mine.yaml").write_text(f"extends: minesweeper-dqn\nstages: {stages}")
    lines = gridq("train", "mine.yaml", "--settings")[1].splitlines()
    shown = dict(re.split(" {2,}", line)[:2] for line in lines)
    wanted = {"--stages": "2", "--steps": "8", "--game.board": "by stage", "--play.views": "2"}
    assert wanted.items() <= shown.items()


@pytest.mark.parametrize("name", shipped_configs())
def test_the_settings_that_a_run_writes_are_a_config_for_the_same_run(name):
    settings = settings_of(recipe_for(find_config(name), {})[0])
    Path("config.yaml").write_text(yaml.safe_dump(settings))
    assert settings_of(recipe_for(find_config("config.yaml"), {})[0]) == settings


def test_the_keys_that_chose_a_method_still_do():
    for config, key, value, method in [
        ("sudoku-conv", "network.bounded", "false", "squashed"),
        ("minesweeper-hindsight", "teacher", "true", "teacher"),
    ]:
        assert recipe_for(find_config(config), {key: value})[0].method == method
