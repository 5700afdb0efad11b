import random
from copy import deepcopy
from math import inf

import numpy as np
import pytest

from gridq.config.recipes import find_config, make_recipe
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.table import QTable, first_values, greedy_chance
from gridq.minesweeper.tabular.training import pack, unpack
from gridq.minesweeper.tabular.windows import states


def row_key(left, centre, right):
    return f"-1.-1.-1.{left}.{centre}.{right}.-1.-1.-1"


def row_values(left=-inf, centre=-inf, right=-inf):
    return [-inf] * 3 + [left, centre, right] + [-inf] * 3


def test_the_worked_example():
    key = "0.0.-1.1.1.-1.E.E.-1"
    assert (key, [0, 1, -1, 2, 3, -1, 4, 5, -1]) in states([0, 0, 1, 1, -1, -1], 3, 2)
    assert first_values(key) == [-inf, -inf, -inf, -inf, -inf, -inf, 0, 0, -inf]


def test_a_state_needs_a_hidden_neighbour_not_a_hidden_centre():
    keys = [key for key, _ in states([0, 1, -1, 1], 1, 4)]
    assert keys == [row_key(0, 1, "E"), row_key("E", 1, -1)]


def test_updates_by_hand():
    """On 1x3 with a mine on the left: the centre, then the mine."""
    table = QTable(random.Random(0))
    table.q = {
        row_key(-1, "E", "E"): row_values(centre=-0.9, right=-0.9),
        row_key("E", "E", -1): row_values(left=-0.9, centre=-0.9),
        row_key("E", "E", "E"): row_values(-0.8, -0.2, -0.8),
        row_key("E", 1, "E"): row_values(left=-0.5, right=-0.6),
    }
    assert table.learn_from_game(Minesweeper(Board(1, 3, 1), [0, 1, 2]), greedy=1.0) == 2
    # -0.2 + 0.1 * (0 + 0.1 * -0.5 + 0.2), then -0.5 + 0.1 * (-1 + 0.5) with nothing bootstrapped.
    assert table.q[row_key("E", "E", "E")] == pytest.approx(row_values(-0.8, -0.185, -0.8))
    assert table.q[row_key("E", 1, "E")] == pytest.approx(row_values(left=-0.55, right=-0.6))


def test_nothing_is_bootstrapped_after_a_win():
    table = QTable(random.Random(0))
    table.q = {
        row_key(-1, "E", "E"): row_values(centre=-0.5, right=-0.9),
        row_key("E", "E", -1): row_values(left=-0.9, centre=-0.9),
    }
    table.learn_from_game(Minesweeper(Board(1, 2, 1), [1, 0]), greedy=1.0)
    assert table.q[row_key(-1, "E", "E")][4] == pytest.approx(-0.45)


def test_the_schedule_is_the_specification():
    recipe = make_recipe(find_config("minesweeper-tabular-7x7").settings)
    assert (recipe.steps, recipe.game.board) == (90_000, "7x7/5")
    assert (recipe.table.learning_rate, recipe.table.gamma) == (0.1, 0.1)
    schedule = (recipe.table.greedy_start, recipe.table.greedy_increase, recipe.table.greedy_stages)
    for game in [*range(0, 90_000, 1000), *range(999, 90_000, 1000)]:
        assert greedy_chance(game / 90_000, *schedule) == pytest.approx(0.1 + game // 1000 / 100)


def test_epsilon_is_the_chance_of_the_greedy_action():
    table = QTable(random.Random(0))
    picks = [table.choose(row_values(left=-0.5, right=-0.1), greedy=0.8) for _ in range(3000)]
    assert set(picks) == {3, 5} and picks.count(5) / 3000 == pytest.approx(0.9, abs=0.02)


def test_in_play_an_unseen_window_ranks_last_and_the_table_stays():
    q = {row_key("E", "E", -1): row_values(left=-0.99, centre=-0.98)}
    table, boards = QTable(random.Random(0)), np.full((200, 1, 6), -1)
    assert set(TableAgent(table).act(boards, mines=1)) == set(range(6))
    assert (TableAgent(table).preferences(boards, mines=1) == 0).all()
    table.q = deepcopy(q)
    agent = TableAgent(table)
    assert set(agent.act(boards, mines=1)) == {5}
    assert set(np.nanargmax(agent.preferences(boards, mines=1), axis=1)) == {5}
    assert agent.table.q == q


def test_a_table_is_stored_exactly():
    table = QTable(random.Random(0))
    for _ in range(200):
        table.learn_from_game(Minesweeper(Board(5, 5, 3), table.rng.sample(range(25), 25)), 0.5)
    q, updates = unpack(pack(table))
    assert q == table.q and {key: n for key, n in updates.items() if n} == table.updates
