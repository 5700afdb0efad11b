"""Learning Minesweeper's guesses from the look-ahead."""

import numpy as np
import pytest
import torch
from helpers import TINY
from torch import nn

import gridq
from gridq.errors import InputError
from gridq.minesweeper.methods import teacher
from gridq.minesweeper.solvers.exact import Position, has_safe_cell, mine_probabilities
from gridq.minesweeper.solvers.lookahead import LookaheadAgent
from gridq.protocols import Output


class Table(nn.Module):
    """Logits for each cell, whatever the board."""

    def __init__(self):
        super().__init__()
        self.safe, self.win = nn.Parameter(torch.zeros(16)), nn.Parameter(torch.zeros(16))

    def forward(self, boards, mines):
        return Output(*(part.expand(len(boards), -1) for part in (self.safe, self.win)))


def taught(turns, network=Table, **settings):
    """The algorithm and its data, after some turns."""
    kept = ("game", "replay", "learning")
    tiny = {
        key: x for key, x in TINY["minesweeper-hindsight-adviser"].items() if key.startswith(kept)
    }
    settings = tiny | {"replay.games": 16, "replay.buffer_size": 400} | settings
    settings["validation.board"] = settings["game.board"]
    module, data = gridq.build("minesweeper-hindsight-adviser", settings, network=network)
    data.build(torch.device("cpu"), rank=0)
    for _ in range(turns):
        module.algorithm.turn(module.algorithm.explore)
    return module.algorithm, data


def stored(data, *names):
    """The named columns of each position that was played after a first click."""
    columns = [data.buffer.data[name][: 16 * data.buffer.turns].numpy() for name in names]
    return [row for row in zip(*columns, strict=True) if (row[0] >= 0).any()]


@pytest.mark.slow
def test_the_targets_are_the_exact_risks_and_the_look_aheads_choice():
    rows = stored(taught(8)[1], "observation0", "observation1", "risk", "choice")
    guesses = 0
    for board, total, risk, choice in rows:
        exact, hidden = mine_probabilities(Position(board), int(total)), board < 0
        assert risk[hidden.ravel()] == pytest.approx(exact[hidden], abs=1e-6)
        if choice.any():
            guesses += 1
            assert not has_safe_cell(board, int(total)) and choice.sum() == pytest.approx(1)
            best = LookaheadAgent().act(board[None], int(total))[0]
            assert choice[best] == pytest.approx(choice.max())
    assert guesses > 20


@pytest.mark.parametrize("stop", [0, 1])
def test_a_turn_plays_the_safe_moves_up_to_the_next_guess_or_stop(stop, monkeypatch):
    monkeypatch.setattr(teacher, "STOP_OBVIOUS", stop)
    monkeypatch.setattr(teacher, "STOP_COUNTED", stop)
    data = taught(10)[1]
    boards, totals = (data.buffer.data[f"observation{n}"][:160].numpy() for n in (0, 1))
    begun = (boards >= 0).any(axis=(1, 2))
    later = np.flatnonzero(begun[16:] & begun[:-16]) + 16
    assert len(later) > 10
    assert any(has_safe_cell(boards[n], int(totals[n])) for n in later) == bool(stop)


def test_the_loss_is_least_at_the_teachers_risks_and_choice():
    algorithm, data = taught(20, **{"learning.win_weight": 0, "learning.batch_size": 64})
    batch = data.next_batch()
    row = int(
        ((batch.notes["choice"] > 0.1).sum(dim=1) * (batch.notes["risk"].sum(1) > 0)).argmax()
    )
    batch = batch.rows(torch.tensor([row]))
    optimizer = torch.optim.Adam(algorithm.network.parameters(), lr=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.001, 300)
    for _ in range(300):
        optimizer.zero_grad()
        algorithm.loss(batch, algorithm.target(batch)).backward()
        optimizer.step(), schedule.step()

    output, hidden = algorithm.ask(batch.observation), data.allowed(batch.observation)
    assert (output.q.sigmoid() + batch.notes["risk"] - 1)[hidden].abs().max() < 0.03
    ranks = (output.q.sigmoid() * output.win.sigmoid()).log()
    chances = (ranks.masked_fill(~hidden, -9) / teacher.TEMPERATURE).softmax(dim=1)
    torch.testing.assert_close(chances, batch.notes["choice"], atol=0.05, rtol=0)


def test_a_network_without_a_win_value_is_refused():
    class Plain(Table):
        def forward(self, boards, mines):
            return super().forward(boards, mines).q

    with pytest.raises(InputError, match="win value"):
        taught(0, Plain)
