"""Paths that a release had and that have since moved. They all still import.

To move a module, add a row to `MODULES`. To move or rename one name, add a row to `NAMES`; if its
module stays, give that module `__getattr__ = released_names(__name__)`.
"""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# Old path -> new path, both below `gridq.`.
MODULES = {
    "budget": "_support.budget",
    "cli.watching": "display.watching",
    "compiled": "_support.compiled",
    "config": "config.parsing",
    "constants": "_support.tensor_cache",
    "devices": "_support.devices",
    "evaluation.judging": "evaluation.api",
    "evaluation.play": "evaluation.rollout",
    "folders": "_support.folders",
    "gif": "display.gif",
    "guest": "adapter",
    "learning.train": "runs.train",
    "minesweeper.advice": "minesweeper.hints.analysis",
    "minesweeper.adviser": "minesweeper.neural.guess_head",
    "minesweeper.counting": "minesweeper.solvers.counting",
    "minesweeper.endgame": "minesweeper.solvers.endgame",
    "minesweeper.exact": "minesweeper.solvers.exact",
    "minesweeper.formats": "minesweeper.hints.formats",
    "minesweeper.formats.layout": "minesweeper.hints.formats.layout",
    "minesweeper.formats.lines": "minesweeper.hints.formats.lines",
    "minesweeper.formats.marks": "minesweeper.hints.formats.marks",
    "minesweeper.hints": "minesweeper.hints.wording",
    "minesweeper.hybrid": "minesweeper.solvers.hybrid",
    "minesweeper.inspection": "minesweeper.tabular.inspection",
    "minesweeper.layers": "minesweeper.neural.layers",
    "minesweeper.lookahead": "minesweeper.solvers.lookahead",
    "minesweeper.network": "minesweeper.neural.network",
    "minesweeper.neural": "minesweeper.neural.agent",
    "minesweeper.outlook": "minesweeper.solvers.guess_scoring",
    "minesweeper.outside": "minesweeper.agents",
    "minesweeper.skim": "minesweeper.neural.sparse_forward",
    "minesweeper.table": "minesweeper.tabular.table",
    "minesweeper.table_settings": "minesweeper.tabular.settings",
    "minesweeper.table_training": "minesweeper.tabular.training",
    "minesweeper.teaching": "minesweeper.neural.distillation",
    "minesweeper.twins": "minesweeper.solvers.fifty_fifty",
    "output": "protocols",
    "policy": "learning.policy",
    "progress": "display.progress",
    "recipes": "config.recipes",
    "recurrent": "learning.recurrent",
    "render": "display.render",
    "runs.journal": "runs.tensorboard",
    "runs.plain": "runs.table_loop",
    "starting": "config.recipes",
    "sudoku.advantage": "sudoku.neural.advantage",
    "sudoku.conv_network": "sudoku.neural.conv_network",
    "sudoku.creating": "sudoku.puzzles.creating",
    "sudoku.formats": "sudoku.puzzles.formats",
    "sudoku.formats.cells": "sudoku.puzzles.formats.cells",
    "sudoku.formats.grids": "sudoku.puzzles.formats.grids",
    "sudoku.formats.rows": "sudoku.puzzles.formats.rows",
    "sudoku.formats.structured": "sudoku.puzzles.formats.structured",
    "sudoku.formats.text": "sudoku.puzzles.formats.text",
    "sudoku.generator": "sudoku.puzzles.generator",
    "sudoku.grading": "sudoku.puzzles.grading",
    "sudoku.network": "sudoku.neural.constraint_network",
    "sudoku.outside": "sudoku.agents",
    "sudoku.reference": "sudoku.neural.reference",
    "sudoku.searching": "sudoku.puzzles.search_agent",
    "sudoku.selfplay": "sudoku.neural.selfplay",
    "sudoku.selfplay_games": "sudoku.neural.selfplay_games",
    "sudoku.selfplay_network": "sudoku.neural.selfplay_network",
    "sudoku.selfplay_recipe": "sudoku.neural.selfplay_recipe",
    "sudoku.sheet": "sudoku.puzzles.sheet",
    "sudoku.solver": "sudoku.puzzles.solver",
    "sudoku.solving": "sudoku.puzzles.solving",
    "textfiles": "_support.textfiles",
    "user_code": "_support.user_code",
}
NAMES = {
    "cli.table:PLACES": "minesweeper.tabular.inspection:PLACES",
    "cli.table:TOP": "minesweeper.tabular.inspection:TOP",
    "cli.table:csv_row": "minesweeper.tabular.inspection:csv_row",
    "cli.table:draw": "minesweeper.tabular.text:draw",
    "cli.table:overview": "minesweeper.tabular.inspection:overview",
    "guest:Guest": "adapter:Adapter",
    "minesweeper.agents:ExactAgent": "minesweeper.solvers.agent:ExactAgent",
    "minesweeper.agents:TableAgent": "minesweeper.tabular.agent:TableAgent",
    "minesweeper.neural:HybridAgent": "minesweeper.solvers.hybrid:HybridAgent",
    "minesweeper.outside:OutsideAgent": "minesweeper.agents:UserAgent",
    "starting:initial_weights": "catalog:initial_weights",
    "sudoku.outside:OutsideAgent": "sudoku.agents:UserAgent",
}
PACKAGES = ("config", "minesweeper.hints", "minesweeper.neural")  # folders under a module's name


def released_names(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for `module`, which finds each of its released names where that is now."""
    old = module.removeprefix("gridq.")

    def find(name: str) -> Any:
        if f"{old}:{name}" in NAMES:
            return resolve_name(f"gridq.{NAMES[f'{old}:{name}']}")
        if old in MODULES and not _is_module(old, name):
            home = import_module(f"gridq.{MODULES[old]}")
            if name == "__all__":  # for `import *`
                return [*(x for x in vars(home) if x[0] != "_"), *_moved_from(old)]
            if not name.startswith("__") and hasattr(home, name):
                return getattr(home, name)
        raise AttributeError(f"module '{module}' has no attribute '{name}'")

    return find


def _is_module(old: str, name: str) -> bool:
    """`from PACKAGE import MODULE` asks for an attribute first, which must load nothing else."""
    return old in PACKAGES and find_spec(f"gridq.{old}.{name}") is not None


def _moved_from(old: str) -> list[str]:
    return [key.partition(":")[2] for key in NAMES if key.startswith(f"{old}:")]


class OldPaths(MetaPathFinder, Loader):
    """Answers an import of an old path. `gridq/__init__.py` installs it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        old = name.removeprefix("gridq.")
        return ModuleSpec(name, self) if old != name and old in MODULES.keys() - PACKAGES else None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix("gridq.")
        if _moved_from(old):
            vars(module)["__getattr__"] = released_names(module.__name__)
        else:  # the module itself, so that setting one of its names still takes effect
            sys.modules[module.__name__] = import_module(f"gridq.{MODULES[old]}")
