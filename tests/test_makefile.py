"""Which Python the Makefile installs with. The Pythons here are stand-ins that install nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

STAND_IN = """#!/bin/sh
case "$1 $2" in
"-m venv") rm -rf .venv; mkdir -p .venv/bin; cp "$0" .venv/bin/python ;;
"-m pip") echo installed with {minor} ;;
*) "{python}" -Sc "import sys; sys.version_info = (3, {minor}, 0); {pip}
$2" ;;
esac
"""


def stand_in(path, minor, pip=True):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    has_pip = "sys.modules['pip'] = sys" * pip
    Path(path).write_text(STAND_IN.format(python=sys.executable, minor=minor, pip=has_pip))
    Path(path).chmod(0o755)


@pytest.mark.parametrize(
    ("venv", "given", "used"),
    [
        (None, 10, None),
        (None, 15, None),
        (None, 14, 14),
        ((15, True), 12, 12),
        ((11, False), 12, 12),
        ((11, True), 15, 11),  # it may hold torch's CPU build
    ],
)
def test_install_takes_a_python_that_torch_has_a_build_for(venv, given, used):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, name)
    stand_in("python", given)
    if venv:
        stand_in(".venv/bin/python", *venv)
    command = ["make", "install", "PYTHON=./python"]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    if used:
        assert done.returncode == 0 and f"installed with {used}" in done.stdout
    else:
        assert done.returncode and "3.11 to 3.14" in done.stderr and not Path(".venv").exists()
