"""Marking a class: agents from files, which may do anything but play."""

import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gridq as package
from gridq import InputError
from gridq._support.user_code import user_class
from gridq.evaluation.adapter import Adapter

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
    Path("class/absent").mkdir()
    # A script with no guard round its call, which the agents' processes must not run again.
    Path("mark.py").write_text("import sys, gridq.cli\nsys.exit(gridq.cli.main(sys.argv[1:]))")
    words = ["compare", "class/*/agent.py:Agent", "--board=8x8/3", "--games=50", "--json"]
    done = subprocess.run([sys.executable, "mark.py", *words], capture_output=True, text=True)
    assert done.returncode == 1 and "absent has no agent.py" in done.stderr
    rows = {Path(row["source"]).parent.name: row for row in json.loads(done.stdout)["results"]}
    assert all(row["agent"] == f"Agent ({Path('class', x)})" for x, row in rows.items())
    for student, (_, cause) in broken.items():
        assert cause in rows[student]["error"] and "win_rate" not in rows.pop(student)
    alone = package.evaluate(good, board="8x8/3", games=50)
    assert list(rows) == ["good", "helped", "loud"]
    for row in rows.values():
        assert (row["mean_score"], row["baseline"]) == (alone["mean_score"], rows["good"]["agent"])


def test_the_time_limit_is_for_all_of_an_agents_moves_on_each_kind_of_board(gridq):
    slow = submit("slow", "time.sleep(0.1 * (boards.shape[1] == 9)); return [0] * len(boards)")
    words = ["--board=9x9/10", "--board=3x3/1", "--games=20", "--time-limit=1"]
    status, out, _ = gridq("compare", slow, "minesweeper-random", *words)
    assert status == 1 and out.count("Failed") == out.count("more than the 1 seconds") == 1
    assert not multiprocessing.active_children()


def test_an_agent_plays_as_it_would_in_this_process():
    act = "return self.rng.integers(9, size=len(boards))"
    source = submit(
        "a", act, "import numpy as np", "def reseed(s, n): s.rng = np.random.default_rng(n)"
    )
    options = {"board": "3x3/1", "games": 200, "seed": 5}
    apart, here, best = package.compare([source, user_class(source, "agent")()], **options)[
        "results"
    ]
    assert apart["mean_score"] == here["mean_score"] and "error" not in apart
    assert best["agent"] == "minesweeper-optimal" and best["difference"] > 0


def test_the_report_has_every_agent_even_one_that_hangs_only_there(gridq):
    submit("good")
    submit("broken", "return (")
    submit("hangs", f"time.sleep(999 * (boards.shape[1] != 8)); {FIRST_HIDDEN}")
    submit("no-values", more="def values(self, boards, mines): os._exit(1)")
    words = ["--board=8x8/3", "--games=2", "--time-limit=1", "--report=marks", "--json"]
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
        return adapter.values_for(np.zeros((1, 1, 2)), 2, dict, adapter.ranks_by)

    adapter = Adapter(agent := Agent())
    assert adapter.discount == 0.5 and np.array_equal(ranks(), [[1, np.nan]], equal_nan=True)
    agent.preferences = lambda boards: [[2, 3]]
    assert ranks().tolist() == [[2, 3]]
    agent.preferences = lambda boards: [2, 3]
    with pytest.raises(InputError, match=r"Agent\.preferences must return one number for each"):
        ranks()
