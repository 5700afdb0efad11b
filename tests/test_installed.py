"""The command as a process, and the package as a wheel."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_wheel
from helpers import ROOT, pattern_board, start

from gridq.sudoku.grid import to_line

SOLVED = to_line(pattern_board())


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_help_does_not_import_torch():
    code = "import sys, gridq.cli\ntry: gridq.cli.main(['--help'])\nexcept SystemExit: pass\n"
    assert "solve" in python(code + "assert 'torch' not in sys.modules")


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_a_mistyped_setting_is_refused_without_lightning(command):
    code = (
        f"import sys, gridq.cli; status = gridq.cli.main(['{command}', 'sudoku-dqn', '--gama=1'])"
    )
    assert python(code + "; print(status, 'lightning' in sys.modules)") == "2 False\n"


@pytest.mark.slow
def test_the_wheel_trains_and_plays_outside_the_checkout(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        wheel = build_wheel(str(tmp_path))
    zipfile.ZipFile(wheel).extractall("site")
    out = python("""
import sys
sys.path.insert(0, "site")
from gridq import cli, games
assert "site" in games.CONFIGS.parts and "site" in games.PRETRAINED.parts
assert not cli.main("compare sudoku-dqn --games 1 --report out".split())
assert "lightning" not in sys.modules
assert not cli.main("train minesweeper-demo --steps 2 --validation.games 1".split())
""")
    assert "shipped" in out and "minesweeper-demo: 2 steps" in out


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [("solve --json", f".{SOLVED[1:]}", SOLVED), ("hint --mines 1", "1 ?\n? ?\n", "33")],
    ids=["solve", "hint"],
)
def test_piped_input_needs_no_dash(command, text, expected, gridq, monkeypatch):
    Path("input").write_text(text)
    with open("input") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        status, out, _ = gridq(*command.split())
    assert status == 0 and expected in out
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert "required" in gridq(*command.split())[2]


def test_stdin_in_and_a_closed_pipe_out():
    process = start("solve", "-", stdin=subprocess.PIPE)
    process.stdin.write(f".{SOLVED[1:]}\n" * 500)
    process.stdin.flush()
    assert process.stdout.readline().strip() == SOLVED
    process.stdout.close()
    process.stdin.write(f".{SOLVED[1:]}\n" * 200)
    process.stdin.close()
    complaints = [line for line in process.stderr if "sudoku-search" not in line]  # that is advice
    assert not complaints and process.wait() == 0
