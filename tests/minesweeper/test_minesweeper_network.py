"""The quick ways in which the Minesweeper networks play, against the slow ones."""

import numpy as np
import pytest
import torch
from helpers import by_hand

import gridq
from gridq import load_agent
from gridq.minesweeper.neural import agent as neural_agent
from gridq.minesweeper.neural import sparse_forward
from gridq.minesweeper.neural.network import MinesweeperNetwork
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask


def started(board, count, clicks):
    """Games with some safe cells open, their boards and their mine totals."""
    task, rng = MinesweeperTask(Board.parse(board, "zero"), "validation"), np.random.default_rng(0)
    games = [task.new_game(number) for number in range(count)]
    for game in games:
        for cell in rng.choice(task.board.cells, clicks).tolist():
            if cell not in game.mines:
                game.step(cell)
    return games, *task.observe(games)


def test_a_skim_that_lets_no_cell_rest_is_the_whole_forward_pass(monkeypatch):
    monkeypatch.setattr(sparse_forward, "STIR", -1)
    torch.manual_seed(0)
    network = MinesweeperNetwork(12, 3, 0, False).eval()
    # Every cell is a hidden one beside a number, or a number beside such a cell.
    boards = torch.randint(1, 4, (3, 5, 7), dtype=torch.int8)
    boards[:, ::2] = -1
    mines = torch.tensor([4, 6, 9])
    for rounds in (1, 4, 8):
        whole = network(boards, mines, rounds).q
        torch.testing.assert_close(
            sparse_forward.skim(network, boards, mines, rounds), whole, atol=1e-4, rtol=0
        )


def test_a_quick_look_finds_nearly_all_the_sure_cells_and_no_mine():
    agent = load_agent("minesweeper-hindsight")
    games, boards, mines = started("intermediate", 30, 12)
    hidden = torch.from_numpy(boards < 0).flatten(1)
    quick, slow = (
        agent.sure_cells(look(boards, mines).q, hidden) for look in (agent.quick_look, agent.look)
    )
    assert (quick & slow).sum() > 0.85 * slow.sum() > 100
    assert not any(games[game].mines & {cell} for game, cell in quick.nonzero().tolist())


def test_equal_boards_with_other_mine_totals_are_not_confused():
    agent = load_agent("minesweeper-hindsight")
    boards = started("beginner", 2, 1)[1][[0, 1, 0, 0, 1]]
    mines = np.array([10, 10, 16, 10, 10])
    once, each = neural_agent._once_each(agent.look, boards, mines), agent.look(boards, mines)
    torch.testing.assert_close(once[:2], each[:2], atol=1e-3, rtol=0)
    assert not torch.allclose(once.q[0], once.q[2], atol=0.1)


def test_a_subclass_plays_by_its_own_forward_pass():
    class Contrary(MinesweeperNetwork):
        def forward(self, boards, mines, rounds=None):
            return 20.0 * (torch.arange(boards[0].numel()) == 80).expand(len(boards), -1) - 10

    agent = load_agent("minesweeper-hindsight")
    agent.network, agent.views = Contrary(32, 3, 8, False), 1
    _, boards, mines = started("beginner", 6, 1)
    boards[:, 8, 8] = -1
    assert agent.plan(boards, mines) == [[80]] * 6


def test_on_a_large_board_an_agent_without_sure_cells_opens_a_cell_in_each_region():
    agent = load_agent("minesweeper-dqn")
    agent.sure_risk = 0
    games, boards, mines = started("64x64/500", 1, 60)
    [cells] = agent.plan(boards, mines)
    places = np.array(np.divmod(cells, 64)).T
    apart = abs(places[:, None] - places).max(axis=2)[~np.eye(len(cells), dtype=bool)]
    assert len(cells) > 8 and apart.min() > 4 and not games[0].mines & set(cells)
    assert cells[0] == np.nanargmin(agent.parts(boards, mines)["risk"])
    assert [len(cells) for cells in agent.plan(*started("expert", 3, 20)[1:])] == [1, 1, 1]


@pytest.mark.parametrize("name", ["minesweeper-hindsight", "minesweeper-dqn"])
def test_the_networks_open_away_from_the_corner_under_the_zero_rule(name):
    agent, boards = load_agent(name), np.full((1, 16, 30), -1)
    assert agent.act(boards, 99, first_click="zero") == 3 * 30 + 3
    assert agent.act(boards, 99, first_click="safe") != 3 * 30 + 3


@pytest.mark.parametrize("name", ["minesweeper-hindsight", "minesweeper-dqn"])
def test_a_shipped_network_plays_its_best_q(name):
    agent = load_agent(name)
    _, boards, mines = started("9x9/14", 12, 1)
    values, moves = agent.values(boards, mines), agent.act(boards, mines)
    np.testing.assert_array_equal(agent.preferences(boards, mines), values)
    assert values[range(12), moves] == pytest.approx(np.nanmax(values, axis=1), abs=1e-4)
    assert not agent.aid


def test_a_dueling_network_centres_its_values_on_the_value_stream():
    module, data = gridq.build("minesweeper-dqn-plain", {"network.dueling": True})
    network, streams = module.network, []
    network.value.register_forward_hook(lambda layer, inputs, value: streams.append(value))
    _, boards, mines = started("beginner", 3, 1)
    q, hidden = network(torch.from_numpy(boards), torch.from_numpy(mines)).q, boards < 0
    means = [row[cells.ravel()].mean() for row, cells in zip(q, hidden, strict=True)]
    torch.testing.assert_close(torch.stack(means), streams[0][:, 0])

    data.build(torch.device("cpu"), rank=0)
    by_hand(module).backward()
    assert all(weight.grad.any() for weight in network.value.parameters())
