"""A study's rows must lead to the configs that they name, or its table would mislead."""

from itertools import pairwise

from benchmarks import studies, sudoku_study
from gridq.config.parsing import flatten
from gridq.config.recipes import find_config, recipe_for


def settings_of(config, overrides=None):
    seeded = (overrides or {}) | {"seed": 11}  # as a study does
    return flatten(recipe_for(find_config(config), seeded)[0].model_dump())


def test_the_tables_ladder_makes_one_change_a_row_and_passes_the_tuned_table():
    tables = [settings_of(*x) for x in studies.LADDER.values() if "tabular" in x[0]]
    assert tables[0] == settings_of("minesweeper-tabular")
    assert settings_of("minesweeper-tabular-tuned") in tables
    assert all(sum(a[key] != b[key] for key in a) == 1 for a, b in pairwise(tables))


def test_the_sudoku_rows_differ_and_end_at_the_config():
    rows = [settings_of(config, settings) for _, config, settings in sudoku_study.rows()]
    assert all(a != b for a, b in pairwise(rows)) and rows[-1] == settings_of("sudoku-conv")
