"""What `make train-sudoku` runs."""

import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from helpers import last

from gridq.cli import train_sudoku
from gridq.cli.train_sudoku import CONFIGS, train_and_report
from gridq.errors import InputError
from gridq.tools.puzzles import creating

SHORT = train_sudoku.BRIEFLY[0]
SMALL = ["--validation.games=1", "--validation.times=1", "--game.time_limit=81"]


def planned(monkeypatch, *words):
    """The commands that these options lead to."""
    seen = []
    monkeypatch.setattr(train_sudoku, "run_all", lambda commands, _: seen.extend(commands) or 1)
    assert train_and_report(list(words)) == 1
    return seen


@pytest.mark.parametrize(
    ("words", "short"),
    [("--seed 1", True), ("--full", False), ("--steps 7", False), ("--minutes=1", False)],
)
def test_only_the_reference_is_cut_short_and_only_by_default(monkeypatch, words, short):
    commands = planned(monkeypatch, *words.split())
    assert [SHORT in command for command in commands] == [short, False, False]
    assert all(set(words.split()) - {"--full"} <= set(command) for command in commands)


@pytest.mark.parametrize(
    ("words", "message"),
    [("--resume", "no such run"), ("--learning.gama 1", "gamma"), ("--game.grid 6x6", "9x9")],
)
def test_bad_options_are_refused_before_anything_trains(monkeypatch, words, message):
    with pytest.raises(InputError, match=message):
        planned(monkeypatch, *words.split())


# Stands in for `gridq train`. The second to start presses Ctrl-C.
STAND_IN = """
import os, pathlib, signal, sys, time
run = pathlib.Path("checkpoints", sys.argv[2], "r")
signal.signal(signal.SIGTERM, lambda *_: (run / "last.ckpt").touch() or sys.exit("saved"))
run.mkdir(parents=True)
if sys.argv[2] == "sudoku-conv":
    while len([*pathlib.Path("checkpoints").glob("*/r")]) < 3:
        time.sleep(0.01)
    os.kill(os.getppid(), signal.SIGINT)
time.sleep(60)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_lets_every_run_save(monkeypatch, capsys):
    Path("gridq.py").write_text(STAND_IN)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        train_and_report(["--run=r"])
    signal.signal(signal.SIGINT, before)
    err = capsys.readouterr().err
    assert err.count("saved\n") == 3 and "--run r --resume" in err
    shutil.rmtree(Path("checkpoints", CONFIGS[0]))
    assert planned(monkeypatch, "--resume")[0][2:] == [
        *train_sudoku.BRIEFLY,
        "--resume-or-start",
        "--run=r",
    ]
    Path("checkpoints", CONFIGS[1]).rename(Path("checkpoints", CONFIGS[0]))
    for command in planned(monkeypatch, "--resume"):  # a reference that has begun keeps its budget
        assert command[2:] == ["--resume-or-start", "--run=r"]


def test_a_run_that_fails_ends_it_with_that_status(capsys):
    Path("gridq.py").write_text("import sys; print('the cause'); sys.exit(2)")
    assert train_and_report([]) == 2
    assert "the cause" in capsys.readouterr().err


def test_trained_agents_play_while_the_last_run_has_the_other_core():
    Path("gridq.py").write_text(
        "import os, sys, time\n"
        "while sys.argv[2] == 'long' and not os.path.exists('second'):\n"
        "    time.sleep(0.01)"
    )
    commands = [["train", name] for name in ("long", "first", "second")]
    assert train_sudoku.run_all(commands, lambda name: Path(name).touch()) == 0
    assert [Path(name).exists() for _, name in commands] == [True, True, True]


@pytest.mark.slow
def test_it_ends_with_a_table_a_board_and_an_explanation(gridq, monkeypatch, capsys):
    monkeypatch.setattr(train_sudoku, "GAMES", 2)
    monkeypatch.setattr(train_sudoku, "run_all", lambda all_, _: max(gridq(*x)[0] for x in all_))
    monkeypatch.setattr(creating, "PATIENCE", 8)
    tiny = [
        "--steps=2",
        "--replay.learning_starts=50",
    ]
    assert train_and_report(["--run=r", *tiny, *SMALL]) == 0
    out = capsys.readouterr().out
    assert all(last(name, "r")["progress"]["steps"] == 2 for name in CONFIGS)
    rows = re.findall(r"^(sudoku-\w+) +(?:reference|strict) ", out, re.MULTILINE)
    assert rows == [*CONFIGS, "sudoku-fewest"]
    board = out.split("tightest constraint first.")[1].split("made by the shipped")[0]
    assert sorted(re.findall(r"\d", board)) == sorted("123456789" * 9)
    assert "nothing is wrong with your install" in out


def test_the_report_varies_the_opening_and_counts_the_different_boards(monkeypatch, capsys):
    asked = {}

    def evaluate(source, givens=None, **options):
        asked[str(source), givens] = options.get("opening")
        counts = {"wins": 9, "different_boards": 9, "different_up_to_symmetry": 7}
        rate = {"win_rate": 0.9, "win_rate_ci": [0.6, 1]}
        return {"rules": "strict", "mean_refused_moves": 0} | counts | rate

    monkeypatch.setattr("gridq.tools.evaluate.evaluate", evaluate)
    monkeypatch.setattr(train_sudoku, "show_board", lambda *_: None)
    train_sudoku.report("r", None)
    assert list(asked.values()) == [10] * 6 + [None] * 2
    assert capsys.readouterr().out.count(" 7 of 9 ") == 4
