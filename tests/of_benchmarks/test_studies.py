"""A study's rows must lead to the configs that they name, or its table would mislead."""

from itertools import pairwise

from benchmarks import sudoku_study, truth_studies
from gridq.config.parsing import flatten
from gridq.config.recipes import find_config, recipe_for


def settings_of(config, overrides=None):
    seeded = (overrides or {}) | {"seed": 11}  # as a study does
    return flatten(recipe_for(find_config(config), seeded)[0].model_dump())


def test_each_sweep_trains_on_the_studys_board_and_the_two_dqns_differ_in_one_setting():
    sweeps = {
        name: settings_of(config, truth_studies.SHARED | settings)
        for name, (config, settings) in truth_studies.SWEEPS.items()
    }
    assert {(x["game.board"], x.get("game.extra_mines", 0)) for x in sweeps.values()} == {
        ("5x5/3", 0)
    }
    for before, after in ("tuned", "wide"), ("plain", "double"):
        assert sum(x != sweeps[after][key] for key, x in sweeps[before].items()) == 1


def test_the_sudoku_rows_differ_and_end_at_the_config():
    rows = [settings_of(config, settings) for _, config, settings in sudoku_study.rows()]
    assert all(a != b for a, b in pairwise(rows)) and rows[-1] == settings_of("sudoku-conv")
