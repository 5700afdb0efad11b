"""The layers that docs/architecture.md claims."""

import ast
import re
from graphlib import TopologicalSorter

from helpers import ROOT

SOURCE = ROOT / "src"
# From the bottom up. A part imports only itself and the layers below its own.
LAYERS = [
    {"errors", "seeds", "protocols", "scales"},
    {"display"},
    {"_support"},
    {"settings"},
    {"games"},
    {"config"},
    {"evaluation"},
    {"learning"},
    {"envs", "catalog"},
    {"runs", "minesweeper", "sudoku"},
    {"tools"},
    {"cli"},
    {"__main__"},
]
PART_OF = {"migration": "config", "checkpoints": "config"}  # all three read what is stored


def part_of(module):
    return PART_OF.get(module.split(".")[1], module.split(".")[1])


def module_name(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in SOURCE.rglob("*.py")}


def imports(module):
    """All that a module imports, inside functions and for annotations too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            paths = [f"{node.module}.{each.name}" for each in node.names]
            found |= {path if path in FILES else node.module for path in paths}
    return found


IMPORTS = {module: imports(module) for module in FILES if module != "gridq"}


def test_each_part_imports_only_the_layers_below_it():
    height = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    upward = [
        (module, other)
        for module, others in IMPORTS.items()
        for other in others & IMPORTS.keys()
        if (mine := part_of(module)) != (theirs := part_of(other))
        and height[theirs] >= height[mine]
    ]
    assert upward == [("gridq.runs.run", "gridq.tools.results.notebook")]  # only in a notebook


def named(module):
    """The modules that it imports by a string, such as "gridq.sudoku.task:make_task"."""
    nodes = ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8")))
    strings = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    return {match[1] for x in strings if (match := re.fullmatch(r"(gridq[\w.]+):[\w.]+", x))}


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: x & IMPORTS.keys() for module, x in IMPORTS.items()})
    assert set(order.static_order()) == set(IMPORTS)


def test_no_circle_is_hidden_in_a_string():
    assert "gridq.sudoku.task" in named("gridq.sudoku.game")
    graph = {module: (x | named(module)) & IMPORTS.keys() for module, x in IMPORTS.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(IMPORTS)


def test_the_games_do_not_import_lightning():
    games = [x for x in IMPORTS if x.split(".")[1] in ("minesweeper", "sudoku")]
    assert not [x for x in games if any(other.startswith("lightning") for other in IMPORTS[x])]


def test_a_folder_can_be_seen_at_once():
    folders = {path.parent for path in FILES.values()}
    assert [x for x in folders if len(list(x.glob("*.py"))) > 20] == []
