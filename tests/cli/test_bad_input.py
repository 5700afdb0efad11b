"""Bad input gets one line on stderr, exit status 2, and leaves nothing behind."""

import io
import os
import shlex
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY

from gridq import InputError, checkpoints, load_agent
from gridq.config.recipes import find_config, make_recipe, shipped_configs
from gridq.games import PRETRAINED
from gridq.runs.train import train


def assert_refused(gridq, command, cause):
    before = set(Path().rglob("*"))
    status, out, err = gridq(*shlex.split(command))
    assert (status, out, len(err.splitlines())) == (2, "", 1) and cause in err, err
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("trian", "did you mean 'train'"),
        ("train minesweper-dqn", "did you mean 'minesweeper-dqn'"),
        ("train minesweeper-exact", "nothing to train"),
        ("train missing.yaml", "cannot read missing.yaml"),
        ("evaluate minesweeper-dqn --network mine.py:Net", "not trained into minesweeper-dqn"),
        ("compare sudoku-dqn sudoku-random --network mine.py:Net", "not trained into"),
        ("evaluate minesweeper-dqn --opening 8", "for Sudoku networks"),
        ("evaluate sudoku-fewest --puzzles a.txt --split validation", "no --split"),
        ("train sudoku-dqn --learning.gama 0.5", "did you mean 'learning.gamma'"),
        ("train sudoku-dqn --batch_size 5", "did you mean 'learning.batch_size'"),
        ("train sudoku-dqn --learning.gamma 1.5", "learning.gamma"),
        ("train sudoku-dqn --learning.gamma nan", "learning.gamma"),
        ("train sudoku-dqn --learning.gamma", "needs a value"),
        ("train sudoku-dqn --learning 3", "learning"),
        ("train sudoku-dqn --steps 0", "steps"),
        ("train sudoku-dqn --steps true", "steps"),
        ("train sudoku-dqn --minutes -1", "minutes"),
        ("train sudoku-dqn --steps 5 --minutes 1", "not two"),
        ("train sudoku-conv --game.rewards.move 1", "--method squashed"),
        ("train sudoku-dqn --method hindsight", "game.start"),
        ("train sudoku-reference --learning.batch_size 1", "batch norm"),
        ("train minesweeper-dqn --learning.double_dqn true", "a target network"),
        ("train minesweeper-dqn --game.board 3x3/9", "impossible"),
        ("train minesweeper-dqn --game.extra_mines 99", "game.extra_mines is too large"),
        ("train minesweeper-dqn --network.channels 1024 --learning.batch_size 65536", "memory"),
        ("train minesweeper-dqn --algorithm nowhere.py:A", "FILE.py:CLASS"),
        ("train minesweeper-dqn --learning.algorithm A", "--algorithm"),
        ("train minesweeper-dqn --init minesweeper-exact", "no trained weights"),
        ("train minesweeper-tabular --algorithm a.py:A", "no network"),
        (
            "train minesweeper-dqn --network.win_value true --learning.loss mse",
            "two_factor decides",
        ),
        ("train minesweeper-dqn --replay.buffer_size 1e12", "memory"),
        ("train minesweeper-dqn --replay.buffer_size 1e30", "replay.buffer_size"),
        ("train minesweeper-dqn --trainer.accelerator cuda --trainer.devices 64", "GPU"),
        ("train minesweeper-dqn --trainer.num_nodes 2", "torchrun"),
        ("train minesweeper-dqn --run ../out", "cannot name a run"),
        ("train minesweeper-dqn --run /tmp/out", "cannot name a run"),
        ("train minesweeper-dqn --run ..", "cannot name a run"),
        ("train minesweeper-dqn --resume", "nothing to resume"),
        ("train minesweeper-dqn --network nowhere.py:Net", "FILE.py:CLASS"),
        ("train minesweeper-tabular --learning.gamma 0.5", "did you mean 'table.gamma'"),
        ("sweep minesweeper-dqn --learning.gamma 0.1,7", "learning.gamma"),
        ("sweep minesweeper-dqn minesweeper-tabular --learning.gama 0", "did you mean"),
        ("sweep minesweeper-dqn --algorithm built-in,Mine", "names no class"),
        ("sweep minesweeper-dqn --learning.options.heat 1", "your own algorithm"),
        ("sweep minesweeper-tabular --network a.py:A", "no network"),
        ("evaluate minesweeper-random --first-click saf", "did you mean 'safe'"),
        ("evaluate minesweeper-random --grid 6x6", "for Sudoku"),
        ("sweep minesweeper-dqn --seeds a", "--seeds"),
        ("sweep minesweeper-dqn --name ../x", "cannot name"),
        ("evaluate sudoku-dq", "did you mean 'sudoku-dqn'"),
        ("evaluate minesweeper-demo", "gridq train minesweeper-demo"),
        ("evaluate runs/none", "no checkpoint"),
        ("evaluate minesweeper-random --gmes 5", "did you mean '--games'"),
        ("evaluate minesweeper-random --games 0", "--games"),
        ("evaluate minesweeper-random --seed -1", "--seed"),
        ("evaluate minesweeper-random --board 1000x1000/5", "1 to 128"),
        ("evaluate minesweeper-random --board 3x3/1 --first-click zero", "impossible"),
        ("evaluate minesweeper-random --puzzles p.txt", "for Sudoku"),
        ("evaluate sudoku-random --board beginner", "for Minesweeper"),
        ("evaluate sudoku-random --puzzles p.txt", "cannot read p.txt"),
        ("compare sudoku-random minesweeper-random", "plays Minesweeper"),
        ("solve p.txt --agent minesweeper-random", "needs a Sudoku agent"),
        ("solve puzzles-2026-01-02.txt", "cannot read"),
        ("solve .", "cannot read"),
        ("create --agent sudoku-random", "completed none"),
        ("create --difficulty evil", "--difficulty"),
        ("watch minesweeper-random --gif .", "cannot write"),
    ],
)
def test_commands(gridq, command, cause):
    assert_refused(gridq, command, cause)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--run a", "exists already"),
        ("--run b --resume", "nothing to resume"),
        ("--resume --seed 5", "seed 5"),
        ("--resume --learning.gamma 0.7", "learning.gamma"),
        ("--resume --trainer.devices 2", "process"),
        ("--resume --steps 2", "already used 4 steps"),
    ],
)
def test_an_existing_run_is_protected(gridq, options, cause):
    run = train("minesweeper-dqn", TINY["minesweeper-dqn"] | {"steps": 4}, "a")
    before = run.folders.last.read_bytes()
    assert_refused(gridq, f"train minesweeper-dqn {options}", cause)
    assert run.folders.last.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold settings"),
        ("steps: 5", "extends"),
        ("kind: chess", "unknown kind"),
        ("extends: sudoku-dq", "did you mean"),
        ("kind: sudoku\nsteps: [1", "line 2"),
        ("kind: sudoku\nsteps: 1\nsteps: 2", "line 3: 'steps' is set twice"),
        ("kind: !!python/object/apply:os.getcwd []", "line 1"),
    ],
)
def test_config_files(gridq, text, cause):
    Path("c.yaml").write_text(text)
    assert_refused(gridq, "train c.yaml", cause)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_configs_from_windows_editors_work(encoding):
    text = "# café\r\nextends: sudoku-dqn\r\nsteps: 1e4\r\nlearning:\r\n\tlearning_rate: 1e-3\r\n"
    Path("c.yaml").write_bytes(text.encode(encoding))
    recipe = make_recipe(find_config("c.yaml").settings)
    assert (recipe.steps, recipe.learning.learning_rate) == (10_000, 0.001)


@pytest.mark.parametrize("name", shipped_configs())
def test_every_shipped_config_is_valid(name):
    assert make_recipe(find_config(name).settings).game_name in name


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_checkpoints(gridq):
    good = PRETRAINED / "minesweeper-dqn.ckpt"
    data, saved = good.read_bytes(), checkpoints.load(good)
    Path("cut.ckpt").write_bytes(data[: len(data) // 2])
    Path("empty.ckpt").touch()
    middle = len(data) // 2
    Path("flipped.ckpt").write_bytes(data[:middle] + bytes(200) + data[middle + 200 :])
    torch.save({"state_dict": {}}, "foreign.ckpt")
    torch.save(saved | {"weights": Trap()}, "trap.ckpt")
    torch.save(saved | {"version": 99}, "newer.ckpt")
    torch.save(saved | {"weights": {}}, "hollow.ckpt")
    nan = {name: tensor * float("nan") for name, tensor in saved["weights"].items()}
    damaged = {
        "nan": {"weights": nan},
        "text": {"weights": dict.fromkeys(nan, "text")},
        "steps": {"progress": saved["progress"] | {"steps": "many"}},
        "partial": {"progress": {}},
        "curves": {"history": {"val/win_rate": [1, 2]}},
        "nameless": {"name": None},
    }
    for name, parts in damaged.items():
        torch.save(saved | parts, f"{name}.ckpt")
        assert_refused(
            gridq, f"evaluate {name}.ckpt", "does not fit" if name == "text" else "damaged"
        )
    named = saved["config"] | {"network": {"name": "os.mkdir", "class_path": "os.mkdir"}}
    torch.save(saved | {"config": named}, "named.ckpt")
    for name, cause in {
        "cut": "cut short",
        "empty": "cut short",
        "flipped": "damaged",
        "foreign": "not a gridq checkpoint",
        "trap": "not a gridq checkpoint",
        "newer": "upgrade",
        "hollow": "does not fit",
        "named": "cannot use",
    }.items():
        assert_refused(gridq, f"evaluate {name}.ckpt", cause)


@pytest.mark.parametrize("config", ["minesweeper-dqn", "minesweeper-tabular"])
def test_a_resume_with_any_part_missing_or_mistyped_is_refused(gridq, config):
    path = train(config, TINY[config] | {"steps": 4}, "a").folders.last
    good = path.read_bytes()

    def places(part, trail=()):
        for key in list(part if isinstance(part, dict) else range(len(part)))[:6]:
            yield (*trail, key)
            if isinstance(part[key], dict | list) and key in (
                "ranks",
                0,
                "data",
                "buffer",
                "tally",
            ):
                yield from places(part[key], (*trail, key))

    for *trail, key in places(torch.load(path)["resume"]):
        saved = torch.load(io.BytesIO(good))
        reduce(getitem, trail, saved["resume"])[key] = "damaged"
        torch.save(saved, path)
        status, out, err = gridq("train", config, "--resume", "--steps=6")
        assert (status, out) == (2, "") and "damaged" in err.splitlines()[-1]
        assert "Traceback" not in err


@pytest.mark.parametrize(
    ("agent", "arguments", "cause"),
    [
        ("sudoku-random", [np.zeros((9, 9))], "shape"),
        ("sudoku-random", [np.full((1, 9, 9), 10)], "digits"),
        ("minesweeper-random", [np.full((5, 5), -1), 3], "shape"),
        ("minesweeper-random", [np.full((1, 5, 5), 9), 3], "0 to 8"),
        ("minesweeper-random", [np.zeros((1, 5, 5)), 0], "no hidden cell"),
        ("minesweeper-random", [np.full((1, 5, 5), -1), 26], "mines"),
    ],
)
def test_act_checks_its_arguments(agent, arguments, cause):
    with pytest.raises(InputError, match=cause):
        load_agent(agent).act(*arguments)
