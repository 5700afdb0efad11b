"""Writing a file over an old one."""

import os
from pathlib import Path

import pytest

from gridq._support.files import write_whole


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(mode):
    (path := Path("marks.csv")).touch()
    path.chmod(mode)
    write_whole(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)
