"""Sweeps, and their methods compared across seeds."""

import csv
import io
import json
import lzma
import re
import shutil
from pathlib import Path
from statistics import fmean

import pytest
import torch
from helpers import ROOT, TINY, events, flags, last, pattern_board, same

import gridq as package
from gridq import InputError, checkpoints
from gridq.config.methods import settings_of
from gridq.migration.checkpoints import _with_origin as with_origin
from gridq.sudoku.grid import to_line
from gridq.tools.results.sweeps import read_run

TABLE = {"steps": 60, "validation.board": "4x4/2", "validation.games": 40, "validation.times": 2}
COMMAND = ["sweep", "minesweeper-tabular", *flags(TABLE)]
FOLDER = "sweeps/minesweeper-tabular/sweep"
NET = "minesweeper-dqn-sprint"
SHORT = TINY["minesweeper-dqn"] | {"steps": 2, "validation.times": 1}
UNSIZED = {key: x for key, x in SHORT.items() if not key.startswith("network.")}
CLASSES = """
from torch import nn
from gridq.learning.dqn import DQN

class Cool(DQN):
    def __init__(self, recipe, network, temperature=1.0):
        super().__init__(recipe, network)

class Narrow(nn.Conv2d):
    def __init__(self, size=1):
        super().__init__(1, 1, size, padding="same")

    def forward(self, boards, mines):
        return super().forward(boards[:, None].float()).flatten(1)

class Wide(Narrow):
    def __init__(self):
        super().__init__(3)
"""


@pytest.fixture
def trained(swept_here):
    Path("mine.py").write_text(CLASSES)
    return swept_here


def read(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_real_processes_train_as_the_command_would_and_a_failure_is_reported(gridq):
    Path("logs/minesweeper-tabular/bad,steps=5,seed=1").mkdir(parents=True)
    status, out, err = gridq(*COMMAND[:2], "--name=bad", "--seeds=0,1", "--jobs=2", "--steps=5")
    assert status == 1 and "1 of 2 runs failed" in err and "exists already" in err
    assert re.search(r" 0: \S+%  1: failed", out)
    package.train("minesweeper-tabular", {"steps": 5, "validation.games": 1}, "alone")
    swept, alone = (last("minesweeper-tabular", x) for x in ("bad,steps=5,seed=0", "alone"))
    assert same(swept["weights"], alone["weights"])


def test_a_sweep_shows_every_seed_and_skips_what_is_finished(gridq, trained):
    assert gridq(*COMMAND, "--seeds=0,1", "--game.board=4x4/2")[0] == 0
    status, out, err = gridq(*COMMAND, "--seeds=0,1", "--game.board=4x4/2,3x3/1")
    assert status == 0 and "4 runs, of which 2 are finished" in err and len(trained) == 4
    assert "game.board 3x3/1" in out and "last.ckpt" in out and f"compare {FOLDER}" in err

    finals = {}
    for run in Path("checkpoints/minesweeper-tabular").iterdir():
        saved = last("minesweeper-tabular", run.name)
        key = saved["config"]["game"]["board"], saved["config"]["seed"]
        finals[key] = saved["history"]["val/win_rate"][-1][1]
    rows = read(f"{FOLDER}/results.csv")
    assert len(rows) == 2 and Path(FOLDER, "curves.png").exists()
    for row in rows:
        rates = [finals[row["game.board"], seed] for seed in (0, 1)]
        assert [float(row["seed_0"]), float(row["seed_1"])] == rates
        assert float(row["win_rate"]) == pytest.approx(sum(rates) / 2)
        assert float(row["win_rate_ci_low"]) <= min(rates)
    assert len(read(f"{FOLDER}/curves.csv")) == 4 * 3

    settings = TABLE | {"game.board": ["4x4/2", "3x3/1"]}
    again = package.sweep("minesweeper-tabular", settings, seeds=range(2))
    assert len(trained) == 4 and again["folders"] == [str(Path(FOLDER))]
    assert [x["win_rate"] for x in again["results"]] == [float(x["win_rate"]) for x in rows]
    assert "game.board 3x3/1" in again._repr_html_()


def test_compare_takes_a_settings_seeds_as_one_method_with_their_last_checkpoints(gridq, trained):
    gridq(*COMMAND, "--game.board=4x4/2,3x3/1", "--log_every=20")
    gridq(*COMMAND, "--name=sweep-2", "--seeds=7")  # a sweep whose name begins alike
    for best in Path("checkpoints").rglob("best.ckpt"):
        best.write_text("not this one")
    command = ["compare", FOLDER, "minesweeper-random", "--games=30"]
    small, large, chance, _ = json.loads(gridq(*command, "--json", "--report=out")[1])["results"]
    assert small["agent"] == "minesweeper-tabular, game.board 3x3/1" == large["baseline"]
    assert (small["board"], small["checkpoint"]) == ("4x4/2", "last.ckpt")
    rates = []
    for row in (small, large):
        alone = [package.evaluate(x["source"], board="4x4/2", games=30) for x in row["runs"]]
        rates.append([each["win_rate"] for each in alone])
        assert [run["training_seed"] for run in row["runs"]] == [0, 1, 2]
        assert (row["win_rate"], row["iqm"]) == (pytest.approx(fmean(rates[-1])), None)
        assert row["mean_score"] == pytest.approx(fmean(each["mean_score"] for each in alone))
        assert row["win_rate_ci"][0] < min(rates[-1]) < max(rates[-1]) < row["win_rate_ci"][1]
    better = fmean((y > x) + (y == x) / 2 for x in rates[0] for y in rates[1])
    assert large["probability_of_improvement"] == pytest.approx(better)
    assert small["improvements"][0]["probability"] == pytest.approx(1 - better)
    assert (len(chance["runs"]), chance["win_rate_ci"]) == (1, None)

    out = gridq(*command)[1]
    assert "(last.ckpt of seeds 0, 1, 2)" in out and "interquartile" not in out
    each_seed = ", ".join(f"{100 * rate:.1f}" for rate in rates[0])
    assert each_seed in out and each_seed in Path("out/index.html").read_text("utf-8")
    assert len(read("out/runs.csv")) == 8 and "iqm_ci_low" in read("out/results.csv")[0]
    run = Path(small["runs"][2]["source"]).parent.name
    logged = set(events("minesweeper-tabular", run).Tags()["tensors"])
    curves = {x["curve"] for x in read("out/curves.csv") if x["training_seed"] == "2"}
    assert "train/table_size" in curves and {x for x in logged if x[:6] == "train/"} < curves
    assert Path("out/curve-validation-win-rate.pdf").read_bytes().startswith(b"%PDF")
    assert "give it to compare" in gridq("evaluate", FOLDER)[2]
    assert "no sweep" in gridq("compare", f"{FOLDER}s")[2]


DIVERGING = """
from gridq.learning.dqn import DQN

class Unsteady(DQN):
    def __init__(self, recipe, network, lowest=1):
        super().__init__(recipe, network)
        self.scale = float("nan") if recipe.seed >= lowest else 1.0

    def loss(self, *arguments):
        return super().loss(*arguments) * self.scale
"""


@pytest.mark.slow
def test_a_diverged_seed_is_in_every_table_and_file_and_the_exit_status(gridq, trained):
    Path("mine.py").write_text(DIVERGING)
    command = ["sweep", NET, *flags(SHORT), "--algorithm=mine.py:Unsteady"]
    status, out, err = gridq(*command, "--learning.options.lowest=0,2,3")
    assert status == 1 and "not finite" in err and out.count(": failed") == 4
    folder = Path("sweeps", NET, "sweep")
    assert [x["failed"] for x in read(folder / "results.csv")] == ["3", "1", "0"]
    assert {x["failed"] for x in read(folder / "curves.csv")} == {"1", "0"}

    command = ["compare", folder, "--games=2", "--board=8x8/3"]
    status, out, _ = gridq(*command, "--json", "--report=out")
    one, none, all_three = json.loads(out)["results"]
    assert status == 1 and [x["failed"] for x in (one, none, all_three)] == [1, 0, 3]
    assert len(one["runs"]) == 2 and "win_rate" not in all_three
    for file in Path("out").glob("*.csv"):
        assert {x["failed"] for x in read(file) if x["agent"] == one["agent"]} == {"1"}, file
    assert "lowest 2 & 2 & 1 &" in Path("out/results.tex").read_text()
    page = Path("out/index.html").read_text("utf-8")
    assert '"failed"><span>1<' in page and "every run failed" in page
    assert len(re.findall(r"lowest 2 +2 +1 ", gridq(*command)[1])) == 2


@pytest.mark.slow
def test_a_failed_run_that_finishes_later_no_longer_counts(gridq, trained):
    blocked = Path("logs/minesweeper-tabular/sweep,steps=5,seed=1")
    blocked.mkdir(parents=True)
    for failed in (1, 0):
        assert gridq(*COMMAND[:2], "--steps=5", "--seeds=0,1")[0] == failed
        status, out, _ = gridq("compare", FOLDER, "--games=1", "--json")
        assert status == json.loads(out)["results"][0]["failed"] == failed
        shutil.rmtree(blocked)


def test_unfinished_and_unlike_runs_are_never_counted_as_seeds(gridq, trained):
    gridq(*COMMAND, "--seeds=0,1")
    file = sorted(Path("checkpoints").rglob("last.ckpt"))[1]
    saved = checkpoints.load(file)
    checkpoints.save(saved | {"progress": saved["progress"] | {"validated_steps": 30}}, file)
    _, out, err = gridq("compare", FOLDER, "--games=1", "--json")
    assert "has not finished" in err and len(json.loads(out)["results"][0]["runs"]) == 1
    saved["config"]["table"]["gamma"] = 0.5
    checkpoints.save(saved, file)
    assert "table.gamma 0.1 and 0.5" in gridq("compare", FOLDER, "--games=1")[2]


def test_one_sweep_takes_several_configs_algorithms_and_networks(gridq, trained):
    command = ["sweep", "minesweeper-tabular", NET, "--seeds=0", *flags(SHORT)]
    options = ["--algorithm=built-in,mine.py:Cool", "--learning.options.temperature=1,2"]
    assert "temperature'?" in gridq(*command, options[0], "--learning.options.temperatur=1")[2]
    status, out, err = gridq(*command, *options)
    assert status == 0 and f"For {NET} (algorithm=Cool) only: learning.options.temp" in err
    cool = f"{NET}, algorithm Cool, learning.options.temperature"
    names = ["minesweeper-tabular", f"{NET}, algorithm DQN", f"{cool} 1", f"{cool} 2"]
    assert [x for x in names if f"\n{x}  " in out] == names and len(trained) == 4
    compared = package.compare([FOLDER, f"sweeps/{NET}/sweep"], games=1)["results"]
    assert [row["agent"] for row in compared] == [*names, "minesweeper-optimal"]

    command = ["sweep", NET, "--seeds=0", "--name=nets", *flags(UNSIZED)]
    networks = ["--network=mine.py:Wide", "--network=mine.py:Narrow"]
    assert gridq(*command, networks[0])[0] == gridq(*command, *networks)[0] == 0
    assert len(trained) == 6  # the first's run is used again
    command = ["compare", f"sweeps/{NET}/nets", "--games=1"]
    assert "FILE.py:Narrow" in gridq(*command, networks[0])[2]
    for order in (networks, networks[::-1]):
        assert "network Narrow" in gridq(*command, *order)[1]


def test_a_class_from_a_notebook_trains_in_this_process(trained):
    scope = {}
    exec(CLASSES, scope)
    result = package.sweep(NET, SHORT, seeds=[0], algorithm=scope["Cool"])
    assert result["results"][0]["method"] == "algorithm Cool" and not trained
    with pytest.raises(InputError, match="a list"):
        package.sweep(NET, seeds=3)


def test_a_sweep_refuses_to_mix_runs_made_from_other_things(gridq, trained):
    command = ["sweep", NET, *flags(UNSIZED), "--seeds=0"]
    own = ["--network=mine.py:Narrow", "--algorithm=mine.py:Cool"]
    assert gridq(*command, *own)[0] == 0 and "1 are finished" in gridq(*command, *own)[2]
    Path("other.py").write_text(CLASSES.replace("size=1", "size=5"))
    start = f"--init={next(Path('checkpoints').rglob('last.ckpt'))}"
    for changed in (own[:1], own[1:], [*own, start], ["--network=other.py:Narrow", own[1]]):
        status, _, err = gridq(*command, *changed)
        assert status == 2 and "use another --name" in err
    Path("mine.py").write_text(CLASSES.replace("float()", "float() * 2"))
    assert "use another --name" in gridq(*command, *own)[2]
    assert "use another --name" in gridq(*command, *own, "--seeds=1")[2] and len(trained) == 1


def test_an_edited_config_is_refused_also_for_new_seeds(gridq, trained):
    Path("own.yaml").write_text("{extends: minesweeper-tabular, table: {gamma: 0.5}}")
    command = ["sweep", "own.yaml", *flags(TABLE)]
    assert gridq(*command, "--seeds=0")[0] == 0
    Path("own.yaml").write_text("{extends: minesweeper-tabular}")
    for seeds in ("--seeds=0", "--seeds=1"):
        assert "table.gamma 0.5, not 0.1" in gridq(*command, seeds)[2]


def test_a_sweep_and_its_comparison_refuse_runs_of_an_edited_puzzle_file(gridq, trained):
    solved = to_line(pattern_board())
    settings = TINY["sudoku-hindsight"] | {"steps": 1, "validation.times": 1, "play.rounds": 1}
    settings |= {"validation.games": 1, "game.puzzles": "p.txt"}
    command = ["sweep", "sudoku-hindsight", *flags(settings)]
    Path("p.txt").write_text("\n".join(f"{solved[:at]}.{solved[at + 1 :]}" for at in range(20)))
    assert gridq(*command, "--seeds=0")[0] == gridq(*command, "--seeds=0")[0] == 0
    Path("p.txt").write_text("\n".join(f"{solved[:at]}..{solved[at + 2 :]}" for at in range(20)))
    for seeds in ("--seeds=0", "--seeds=1"):
        status, _, err = gridq(*command, seeds)
        assert status == 2 and "another game.puzzles" in err and len(trained) == 1
    assert gridq(*(word.replace("seed=0", "seed=1") for word in trained[0]))[0] == 0
    assert "not seeds of one method" in gridq("compare", "sweeps/sudoku-hindsight/sweep")[2]


def test_a_sweeps_results_are_checked_before_it_trains(gridq, trained):
    Path(FOLDER, "results.csv").mkdir(parents=True)
    status, _, err = gridq(*COMMAND)
    assert status == 2 and "results.csv" in err and not trained


@pytest.mark.parametrize("config", ["minesweeper-dqn", "deleted"])
def test_an_earlier_releases_sweep_goes_on_with_its_own_settings(config, gridq, trained):
    def put(run, saved):
        Path("checkpoints", config, run).mkdir(parents=True)
        torch.save(saved, Path("checkpoints", config, run, "last.ckpt"))

    packed = ROOT / "tests/released/v2/minesweeper-dqn/last.ckpt.xz"
    saved = torch.load(io.BytesIO(lzma.decompress(packed.read_bytes())))
    saved["config"]["steps"] += 1  # so that it has not finished
    saved["config"]["seed"] = 5
    saved["resume"]["overridden"] = ["game.board", "seed"]
    put("sweep,game.board=5x5_3,seed=5", saved)
    own = read_run(Path("checkpoints", config, "sweep,game.board=5x5_3,seed=5")).recipe
    for board, seeds in (("5x5/3", "4,5"), ("6x6/3", "4")):
        status, _, err = gridq("sweep", config, f"--game.board={board}", f"--seeds={seeds}")
        assert status == 0 and "goes on with its own settings" in err, err
    for folder in Path("checkpoints", config).iterdir():
        run = read_run(folder)
        board = "6x6/3" if "6x6" in folder.name else "5x5/3"
        varied = {
            "seed": int(folder.name[-1]),
            "game": own.game.model_copy(update={"board": board}),
        }
        assert run.finished and settings_of(run.recipe) == settings_of(
            own.model_copy(update=varied)
        )
    rows = package.compare(f"sweeps/{config}/sweep", games=1)["results"]
    assert [len(row["runs"]) for row in rows if row["source"] != "baseline"] == [2, 1]


def test_a_run_without_a_record_of_its_class_is_not_called_edited(gridq, trained):
    command = ["sweep", NET, *flags(SHORT), "--algorithm=mine.py:Cool"]
    gridq(*command, "--seeds=0")
    (file,) = Path("checkpoints").rglob("last.ckpt")
    torch.save(with_origin(torch.load(file) | {"origin": {}}), file)
    status, _, err = gridq(*command, "--seeds=0,1")
    assert status == 0 and "no record of its algorithm" in err and len(trained) == 2
    assert "use another --name" in gridq(*command[:-1])[2]
