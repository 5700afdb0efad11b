"""Marking a class: agents from files, which may do anything but play."""

import json
import multiprocessing
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gridq as package
from gridq import InputError
from gridq._support.user_code import user_class
from gridq.evaluation.adapter import Adapter
from gridq.tools.marking import isolation

FIRST_HIDDEN = "return (boards < 0).reshape(len(boards), -1).argmax(axis=1)"


def submit(student, act=FIRST_HIDDEN, top="", more="", helper=None):
    folder = Path("class", student)
    folder.mkdir(parents=True)
    (folder / "agent.py").write_text(
        f"import os, sys, time; {top}\nclass Agent:\n"
        f"  def act(self, boards, mines, first_click=None):\n    {act}\n  {more}\n"
    )
    if helper:
        (folder / "helper.py").write_text(helper)
    return f"{folder / 'agent.py'}:Agent"


@pytest.mark.slow
def test_a_class_is_marked_whatever_its_agents_do():
    good = submit("good", f"assert first_click == 'safe'; {FIRST_HIDDEN}")
    submit("loud", f"print('{{'); os.write(1, b'['); {FIRST_HIDDEN}", "print('}')")
    submit("helped", "return helper.act(boards)", "import helper")
    Path("class/helped/helper.py").write_text(f"def act(boards): {FIRST_HIDDEN}")
    broken = {
        "a-raises": (["{}['key']"], "KeyError('key') (agent.py, line 4)"),
        "asks": (["input()"], "EOFError"),
        "crashes": (["os._exit(3)"], "status 3"),
        "exits": (["sys.exit(0)"], "SystemExit(0)"),
        "exits-early": (["pass", "sys.exit()"], "fails to import: SystemExit"),
        "far": (["return [99] * len(boards)"], "chose cell 99"),
        "no-helper": (["pass", "import helper"], "No module named 'helper'"),
        "nothing": (["pass"], "not None"),
        "other-game": (["pass", "", "game = 'sudoku'"], "plays Sudoku"),
        "short": (["return [0]"], "one whole number for each board"),
        "syntax": (["return ("], "SyntaxError"),
    }
    for student, (code, _) in broken.items():
        submit(student, *code)
    submit("deep/homework")
    Path("class/absent").mkdir()
    broken |= {"deep": ([], f"only {Path('homework/agent.py')}"), "absent": ([], "no agent.py")}
    # A script with no guard round its call, which the agents' processes must not run again.
    Path("mark.py").write_text("import sys, gridq.cli\nsys.exit(gridq.cli.main(sys.argv[1:]))")
    words = ["compare", "class/*/agent.py:Agent", "--board=8x8/3", "--games=50", "--json"]
    done = subprocess.run([sys.executable, "mark.py", *words], capture_output=True, text=True)
    assert done.returncode == 1
    rows = {Path(row["source"]).parent.name: row for row in json.loads(done.stdout)["results"]}
    assert all(row["agent"] == f"Agent ({Path('class', x)})" for x, row in rows.items())
    for student, (_, cause) in broken.items():
        assert cause in rows[student]["error"] and "win_rate" not in rows.pop(student)
    alone = package.evaluate(good, board="8x8/3", games=50)
    assert list(rows) == ["good", "helped", "loud"]
    for row in rows.values():
        assert (row["mean_score"], row["baseline"]) == (alone["mean_score"], rows["good"]["agent"])


@pytest.mark.slow
def test_one_submission_cannot_change_anothers_mark():
    submit("a-writes", f"open('table.json', 'w').write('a'); {FIRST_HIDDEN}", "# no torch here")
    submit("b-reads", f"assert open('table.json').read() == 'b'; {FIRST_HIDDEN}")
    Path("class/b-reads/table.json").write_text("b")
    submit("c-times", f"assert timeit.MINE; {FIRST_HIDDEN}", "import timeit")
    Path("class/c-times/timeit.py").write_text("MINE = True")
    submit("d-peeks", top="import importlib.util as u; assert not u.find_spec('solution')")
    Path("solution.py").touch()
    Path("random.py").write_text("raise SystemExit")
    mark = "import gridq.cli, sys; sys.exit(gridq.cli.main(sys.argv[1:]))"
    words = ["compare", "class/*/agent.py:Agent", "--board=8x8/3", "--games=5", "--json"]
    Path("bin").mkdir()
    Path("bin/mark.py").write_text(mark)
    done = subprocess.run([sys.executable, "bin/mark.py", *words], capture_output=True, text=True)
    assert [row.get("error") for row in json.loads(done.stdout)["results"]] == [None] * 4


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="needs fork")
def test_an_agent_may_use_a_pool():
    act = "with multiprocessing.Pool(1) as pool: return pool.map(first, boards)"
    top = "import multiprocessing\ndef first(board): return (board < 0).argmax()"
    (row,) = package.compare([submit("a", act, top)], board="1x17/16", games=1)["results"]
    assert row["wins"] == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always text")
def test_a_folder_whose_name_is_not_utf_8_is_reported(gridq):
    sources = [submit(os.fsdecode(name)) for name in (b"Ren\xe9", b"Ren\xe8")]
    assert gridq("compare", *sources, "--board=8x8/3", "--games=2", "--report=marks")[0] == 0
    rows = json.loads(Path("marks/results.json").read_text(encoding="utf-8"))["results"]
    assert len({row["agent"].encode() for row in rows}) == 2


def test_the_time_limit_is_for_all_of_an_agents_moves_on_each_kind_of_board(gridq, monkeypatch):
    """On this clock each call takes 10 seconds. A game takes 2 for each cell, as it is stuck."""
    monkeypatch.setattr(isolation, "time", SimpleNamespace(monotonic=count(step=10).__next__))
    stuck = submit("stuck", "return [0] * len(boards)")
    words = ["--board=9x9/70", "--board=5x5/20", "--games=1", "--time-limit=1000"]
    status, out, _ = gridq("compare", stuck, "minesweeper-random", *words)
    assert status == 1 and out.count("Failed") == out.count("more than the 1000 seconds") == 1


def test_an_agent_that_hangs_is_ended():
    hangs = submit("hangs", "time.sleep(9999)")
    (row,) = package.compare([hangs], board="8x8/3", time_limit=0.5)["results"]
    assert "--time-limit" in row["error"] and not multiprocessing.active_children()


def test_an_agent_plays_as_it_would_in_this_process():
    act = "return (self.rng.integers(9, size=len(boards)) + np.random.randint(9)) % 9"
    source = submit(
        "a", act, "import numpy as np", "def reseed(s, n): s.rng = np.random.default_rng(n)"
    )
    options = {"board": "3x3/1", "games": 200, "seed": 5}
    apart, here, best = package.compare([source, user_class(source, "agent")()], **options)[
        "results"
    ]
    assert apart["mean_score"] == here["mean_score"] and "error" not in apart
    assert best["agent"] == "minesweeper-optimal" and best["difference"] > 0


@pytest.mark.slow
def test_the_report_has_every_agent_even_one_that_fails_only_there(gridq):
    submit("good")
    submit("broken", "return (")
    submit("narrow", f"assert boards.shape[1] == 8; {FIRST_HIDDEN}")
    submit("no-values", more="def values(self, boards, mines): os._exit(1)")
    words = ["--board=8x8/3", "--games=2", "--report=marks", "--json"]
    status, out, _ = gridq("compare", "class/*/agent.py:Agent", *words)
    failed = [row["agent"] for row in json.loads(out)["results"] if "error" in row]
    assert status == 1 and failed == [f"Agent ({Path('class/broken')})"]
    assert "SyntaxError" in Path("marks/index.html").read_text(encoding="utf-8")
    assert len(Path("marks/results.csv").read_text(encoding="utf-8").splitlines()) == 1 + 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nobody.py:Agent"], "cannot find"),
        (["*/nobody.py:Agent"], "no file matches"),
        *((["minesweeper-random", f"--time-limit={x}"], "--time-limit") for x in (0, "nan", "inf")),
    ],
)
def test_the_teachers_own_mistake_is_bad_input(words, cause, gridq):
    status, _, err = gridq("compare", *words)
    assert status == 2 and cause in err


def test_helpers_of_one_name_in_two_folders_stay_apart():
    act = "import helper as late; return helper.NAME, late.NAME, late is helper"
    sources = [submit(x, act, "import helper", helper=f"NAME = {x!r}") for x in "ab"]
    first, second = (user_class(source, "network")() for source in sources)
    for agent, name in ((first, "a"), (second, "b"), (first, "a")):
        assert agent.act(None, None) == (name, name, True)


def test_an_agent_ranks_by_its_preferences_or_else_by_its_values():
    class Agent:
        act, discount = id, 0.5

        def values(self, boards):
            return [[1, -np.inf]]

    def ranks():
        return adapter.values_for(adapter.ranks_by, np.zeros((1, 1, 2)), 2)

    adapter = Adapter(agent := Agent())
    assert adapter.discount == 0.5 and np.array_equal(ranks(), [[1, np.nan]], equal_nan=True)
    agent.preferences = lambda boards: [[2, 3]]
    assert ranks().tolist() == [[2, 3]]
    agent.preferences = lambda boards: [2, 3]
    with pytest.raises(InputError, match=r"Agent\.preferences must return one number for each"):
        ranks()
