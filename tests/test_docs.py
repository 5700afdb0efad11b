"""The docs' examples run, and their links lead somewhere."""

import inspect
import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

from benchmarks import python_reference

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
# The tutorial's commands, with less to do. A later option takes the place of an earlier one.
BRIEFLY = ["--steps=20", "--validation.games=2", "--validation.times=1"]
SHORTER = {"train": BRIEFLY, "sweep": [*BRIEFLY, "--jobs=1", "--seeds=0"]}
SHORTER |= {"compare": ["--games=4"], "watch": ["--delay=0"], "evaluate": ["--board=3x3/2"]}


@pytest.mark.parametrize(
    "name", ["tutorial", "training", "algorithms", "extending", "gymnasium", "puzzles"]
)
@pytest.mark.slow
def test_the_examples_run(gridq, name, swept_here):
    page = (DOCS / f"{name}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(python|sh)\n(.*?)```", page, re.DOTALL)
    assert blocks
    for language, code in blocks:
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.replace("\\\n", "").splitlines():
                words = shlex.split(line)[1:]
                shorter = SHORTER.get(words[0], []) if name == "tutorial" else []
                status, _, err = gridq(*words, *shorter)
                assert status == 0, (line, err)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_has_its_file_and_heading():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert not broken


def test_the_python_reference_is_what_help_tells():
    assert (DOCS / "python.md").read_text(encoding="utf-8") == python_reference.page()


def test_the_python_reference_names_every_argument():
    for things in python_reference.SECTIONS.values():
        for thing in things:
            _, text = python_reference.entry(thing).split("\n", 1)
            for name in inspect.signature(thing).parameters.keys() - {"self"}:
                assert re.search(rf"`\**{name}\b", text), (thing, name)
