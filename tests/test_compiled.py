"""Compiled code runs whether or not its cache can be written."""

import runpy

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
