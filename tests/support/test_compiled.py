"""Compiled code is kept between runs, but never past an edit to anything that it uses."""

import runpy
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

from gridq._support.compiled import _digest, compiled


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
        _digest.cache_clear()
        for name in files:
            sys.modules.pop(name, None)

    def run(before=lambda: None):
        forget()
        constants, _, outer = map(import_module, files)
        before()
        return outer.total(constants.Pair(low=2, high=5)), bool(outer.total.stats.cache_misses)

    yield run
    forget()


def test_an_edit_to_the_file_or_to_any_that_it_imports_recompiles(run_again):
    assert run_again() == (130, True)
    assert run_again() == (130, False)
    for name, old, new, expected in [
        ("inner", "x + STEP", "x - STEP", 110),
        ("constants", "= 1, 10", "= 2, 10", 100),
        ("constants", "low: int\n    high", "high: int\n    low", 100),
    ]:
        edit(name, old, new)
        assert run_again() == (expected, True), new


def test_code_that_was_imported_before_an_edit_does_not_reach_the_next_run(run_again):
    assert run_again(lambda: edit("constants", "= 1, 10", "= 3, 10"))[0] == 130
    assert run_again()[0] == 150


def edit(name, old, new):
    path = Path(f"edited_{name}.py")
    path.write_text(path.read_text().replace(old, new))
