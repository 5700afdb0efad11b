"""Compiled code is kept between runs, but never past an edit to anything that it uses."""

import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

from gridq._support.compiled import compiled


@pytest.mark.parametrize("writable", [True, False])
def test_compiled_code_is_cached_only_where_a_folder_can_be_written(
    writable, tmp_path, monkeypatch
):
    (tmp_path / "loop.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    if not writable:

        def refuse(*_, **__):
            raise PermissionError

        monkeypatch.setattr("os.makedirs", refuse)
    double = compiled(runpy.run_path(str(tmp_path / "loop.py"))["double"])
    assert double(21) == 42
    assert double.signatures
    assert any(tmp_path.rglob("*.nbi")) == writable


CONSTANTS = """
from typing import NamedTuple
import numpy as np
STEP, SCALE, START, UNUSED = 1, 10, 0, 0
TABLE = np.zeros(2000, int)  # too long for its repr to show the middle
TABLE[1000] = 100
class Pair(NamedTuple):
    low: int
    high: int
"""
INNER = """
from edited_constants import START, STEP
from gridq._support.compiled import compiled
@compiled
def step(x, start=START):
    return start + x + STEP
"""
OUTER = """
import edited_constants
from edited_constants import TABLE
from edited_inner import step
from gridq._support.compiled import compiled
@compiled
def total(pair):
    return step(pair.low) * edited_constants.SCALE + TABLE[1000]
"""


@pytest.fixture
def run_again(tmp_path, monkeypatch):
    """Import the three files as a new process would: (the answer, whether it was compiled)."""
    files = {"edited_constants": CONSTANTS, "edited_inner": INNER, "edited_outer": OUTER}
    for name, text in files.items():
        Path(f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in files:
            sys.modules.pop(name, None)

    def run(before=lambda: None):
        forget()
        constants, _, outer = map(import_module, files)
        before()
        return outer.total(constants.Pair(low=2, high=5)), bool(outer.total.stats.cache_misses)

    yield run
    forget()


def test_an_edit_recompiles_exactly_when_it_changes_what_the_code_uses(run_again):
    assert [run_again(), run_again()] == [(130, True), (130, False)]
    for name, old, new, expected in [
        ("constants", "1, 10, 0, 0", "1, 10, 0, 7", (130, False)),
        ("inner", "    return", "    # a remark\n    return", (130, False)),
        ("inner", "x + STEP", "x - STEP", (110, True)),
        ("constants", "= 1, 10", "= 2, 10", (100, True)),
        ("constants", "10, 0, 7", "10, 1, 7", (110, True)),
        ("constants", "2, 10, 1", "2, 20, 1", (120, True)),
        ("constants", "= 100", "= 200", (220, True)),
        ("constants", "low: int\n    high", "high: int\n    low", (220, True)),
    ]:
        path = Path(f"edited_{name}.py")
        path.write_text(path.read_text().replace(old, new))
        assert run_again() == expected, new


def test_a_constant_that_is_set_for_a_while_does_not_reach_the_next_run(run_again):
    def compile_with_another_step():
        inner = sys.modules["edited_inner"]
        inner.STEP = 3
        inner.step.compile((numba.int64, numba.types.Omitted(0)))
        inner.STEP = 1

    assert run_again(compile_with_another_step)[0] == 150
    assert run_again()[0] == 130


def test_our_own_code_has_the_same_keys_in_every_process():
    program = """
from gridq._support.compiled import _digest
from gridq.minesweeper.solvers import counting, endgame, fifty_fifty, guess_scoring
from gridq.sudoku import symmetry
from gridq.sudoku.puzzles import generator, solver
for module in counting, endgame, fifty_fifty, guess_scoring, symmetry, generator, solver:
    print(*(_digest(x.py_func) for x in vars(module).values() if hasattr(x, "py_func")))
"""
    ours, other = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(2))
    assert ours == other and len(set(ours.split())) > 20
