import random
from math import inf

import numpy as np
import pytest
from helpers import last, same

import gridq
from gridq import InputError
from gridq.minesweeper.methods.table import Table
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.tabular.table import QTable
from gridq.minesweeper.tabular.tuned import TunedTable
from gridq.minesweeper.task import MinesweeperTask
from gridq.tools.table.inspection import chosen_window, windows_behind

TUNED = {"symmetries": True, "start_value": -0.2, "average": True}
EDGE = "0.0.-1.1.1.-1.E.E.-1"
QUICK = {"validation.games": 1, "validation.times": 1}


def recipe(**settings):
    return Table(kind="minesweeper-table", game={"board": "4x5/3"}, table=settings)


def trained(games=150, **settings):
    training = recipe(**settings).make_training(None, None)
    for number in range(games):
        training.step(number, number / games)
    return training.agent(0)


def positions(agent, games):
    """(4, 5) boards from the agent's own play."""
    for number in range(games):
        game = MinesweeperTask(Board(4, 5, 3)).new_game(number)
        while not game.done:
            yield np.reshape(game.view, (4, 5))
            game.step(agent.table.play(game.view, 4, 5))


def test_with_the_default_settings_it_is_the_reference():
    assert type(trained(games=1).table) is QTable
    tables = QTable(random.Random(0)), TunedTable(random.Random(0), 0.1, 0.1, 3, False, 0, False)
    for table in tables:
        for _ in range(100):
            table.learn_from_game(Minesweeper(Board(5, 5, 3), table.rng.sample(range(25), 25)), 0.5)
    assert tables[0].q == tables[1].q and tables[0].updates == tables[1].updates


def test_an_averaged_value_is_the_mean_of_its_start_and_its_targets():
    table = recipe(start_value=-0.2, average=True).make_table(None)
    for reward, future in [(-1, 0), (0, -0.5), (0, 0)]:
        table.update(EDGE, 6, reward, future)
    assert table.q[EDGE][6:] == pytest.approx([(-0.2 - 1 - 0.05 + 0) / 4, -0.2, -inf])
    assert table.tries[EDGE][6:] == [3, 0, 0]


@pytest.mark.parametrize("window", [3, 5])
def test_with_symmetries_the_values_turn_with_the_board(window):
    agent = trained(window=window, **TUNED)
    for board in positions(agent, 6):
        values = agent.values(board[None], 3).reshape(board.shape)
        for turn in (np.rot90, np.fliplr, np.transpose):
            turned = agent.values(turn(board)[None], 3)[0]
            np.testing.assert_array_equal(turned, turn(values).ravel())
    assert {len(values) for values in agent.table.q.values()} == {window * window}


@pytest.mark.parametrize("settings", [{}, TUNED, TUNED | {"window": 5}])
def test_the_window_shown_is_the_one_that_the_move_came_from(settings):
    agent, ties = trained(**settings), set()
    table = agent.table
    for board in list(positions(agent, 8)):
        view, moves = board.ravel().tolist(), set()
        for seed in range(4):
            agent.reseed(seed)
            cell, (_, cells) = table.decide(view, 4, 5)
            agent.reseed(seed)
            chosen = chosen_window(table, view, 4, 5)
            assert chosen["cell"] == cell and sorted(chosen["window"]["cells"]) == sorted(cells)
            moves.add(cell)
        assert moves <= set(chosen["tied"])
        ties.add(len(chosen["tied"]) > 1)

        values = agent.values(board[None], 3)[0]
        shown = [(cell, chosen["window"]), *enumerate(windows_behind(table, view, 4, 5))]
        for at, found in [(at, found) for at, found in shown if found and found["known"]]:
            on_board = [each for each in found["cells"] if each >= 0]
            assert on_board == sorted(on_board)
            assert found["values"][found["cells"].index(at)] == values[at]
        if chosen["window"]["known"]:
            assert chosen["tied"] == np.flatnonzero(values == np.nanmax(values)).tolist()
    assert True in ties and (False in ties or not settings)  # a young reference table is all 0


@pytest.mark.parametrize("window", [3, 5])
def test_a_resumed_table_equals_an_unbroken_one(window):
    name = "minesweeper-tabular-tuned"
    settings = QUICK | {"table.window": window, "table.greedy_increase": 0}
    gridq.train(name, settings | {"steps": 60}, "whole")
    gridq.train(name, settings | {"steps": 30}, "parts")
    gridq.train(name, {"steps": 60}, "parts", resume=True)
    assert same(last(name, "whole")["weights"], last(name, "parts")["weights"])


def test_a_table_with_other_keys_cannot_be_continued():
    weights = recipe().make_training(None, None)
    weights.step(0, 0)
    for settings in ({"symmetries": True}, {"window": 5}):
        with pytest.raises(InputError, match=r"window 3 and table\.symmetries false"):
            recipe(**settings).make_training(weights.weights(), None)
