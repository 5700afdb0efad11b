"""Each piece of the algorithms against values worked out by hand."""

import math

import numpy as np
import pytest
import torch
from helpers import TINY, batch_of, by_hand, last, learner
from torch import nn

import gridq
from gridq import checkpoints
from gridq.learning.algorithm import Choice
from gridq.learning.dqn import DQN
from gridq.learning.optimizers import make_optimizer
from gridq.learning.policy import dueling
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Batch, Outcome, Output

MINES = {"game.board": "2x2/1", "game.extra_mines": 0, "validation.board": "2x2/1"}
LINEAR = {"learning.loss": "mse", "learning.gamma": 0.5}
# Cell 0 is open, so it is never legal, though both networks rate it highest.
SEEN = torch.tensor([[[1, -1], [-1, -1]]] * 2, dtype=torch.int8), torch.ones(2, dtype=torch.long)


class Fixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.q = nn.Parameter(torch.tensor([9.0, -1.0, 2.0, 1.0]))

    def forward(self, boards, mines):
        return self.q.expand(len(boards), 4)


class FixedWithWin(Fixed):
    def forward(self, boards, mines):
        q = super().forward(boards, mines)
        return Output(q, 0 * q + torch.tensor([0.0, 0.0, -2.0, 2.0]), (0 * q,))


def algorithm(config="minesweeper-dqn-plain", network=Fixed, **settings):
    named = {key.replace("__", "."): value for key, value in settings.items()}
    return learner(config, MINES | named, network=network).algorithm


def batch(**parts):
    """Move 2 with reward 1 that goes on, and move 3 with reward -1 that ends its game."""
    ended, notes = torch.tensor([False, True]), {"value": torch.tensor([0.25, 0.75])}
    rewards, discounts = torch.tensor([1.0, -1.0]), torch.tensor([0.5, 0.0])
    plain = Batch(SEEN, torch.tensor([2, 3]), rewards, discounts, SEEN, ended, ended, {}, notes)
    return plain._replace(**parts)


@pytest.mark.parametrize(
    ("settings", "next_value"),
    [
        ({}, 7.0),  # the target network's best legal move
        ({"learning.double_dqn": True}, 4.0),  # its value of the online network's choice
        ({"learning.mask_actions": False}, 8.0),
        ({"learning.target_update_interval": 0, "learning.stored_values": False}, 2.0),
        ({"learning.target_update_interval": 0}, 0.25),  # as it was noted in play
    ],
)
def test_dqn_targets(settings, next_value):
    dqn = algorithm(**LINEAR | settings)
    if dqn.target_network is not None:
        dqn.target_network.q.copy_(torch.tensor([8.0, 7.0, 4.0, 3.0]))
    assert dqn.target(batch()).tolist() == [1 + 0.5 * next_value, -1]


def test_the_next_position_decides_both_the_values_and_the_legal_moves():
    class ByBoard(Fixed):
        def forward(self, boards, mines):
            return super().forward(boards, mines) + 5 * (boards >= 0).sum(dim=(1, 2))[:, None]

    dqn = algorithm(network=ByBoard, **LINEAR)
    after = torch.tensor([[[1, -1], [1, -1]]] * 2, dtype=torch.int8), SEEN[1]
    assert dqn.target(batch(next_observation=after))[0] == 1 + 0.5 * (1 + 10)


def test_only_a_game_that_was_cut_short_is_valued_afresh():
    """Its stored value belongs to the game that took its place."""
    dqn = algorithm(**LINEAR, learning__target_update_interval=0)
    assert dqn.target(batch(cut=torch.tensor([True, False]))).tolist() == [1 + 0.5 * 2, -1]
    assert dqn.target(batch(cut=torch.tensor([False, False]))).tolist() == [1 + 0.5 * 0.25, -1]


def test_the_stored_value_is_the_best_legal_moves_whatever_is_played():
    dqn = algorithm(exploration__random_start=1)
    action, notes = dqn.explore(SEEN, dqn.data.allowed(SEEN))
    assert notes["value"].tolist() == pytest.approx([1 / (1 + math.exp(-2)) - 1] * 2)
    assert 0 not in action


@pytest.mark.parametrize(("progress", "epsilon"), [(0, 0.9), (0.25, 0.6), (0.5, 0.3), (1, 0.3)])
def test_random_moves_are_legal_and_as_frequent_as_the_schedule_says(progress, epsilon):
    dqn = algorithm(exploration__random_start=0.9, exploration__random_end=0.3)
    dqn.data.progress, many = progress, tuple(part.repeat_interleave(3000, 0) for part in SEEN)
    shares = dqn.explore(many, dqn.data.allowed(many)).action.bincount() / 6000
    each = epsilon / 3
    assert shares.tolist() == pytest.approx([0, each, 1 - 2 * each, each], abs=0.02)


def test_the_temperature_draws_from_the_softmax():
    dqn = algorithm(exploration__random_start=0, exploration__temperature=2)
    many = tuple(part.repeat_interleave(3000, 0) for part in SEEN)
    shares = dqn.explore(many, dqn.data.allowed(many)).action.bincount()[1:] / 6000
    assert shares.tolist() == pytest.approx(
        torch.tensor([-0.5, 1, 0.5]).softmax(0).tolist(), abs=0.02
    )


def entropy(logit, chance):
    return math.log1p(math.exp(logit)) - chance * logit


@pytest.mark.parametrize(
    ("loss", "each"),
    [
        ("mse", [2.25**2, 2**2]),
        ("huber", [1.75, 1.5]),
        ("cross_entropy", [entropy(2, 0.75), entropy(1, 0)]),
    ],
)
def test_dqn_losses_and_their_importance_weights(loss, each):
    dqn, target = algorithm(learning__loss=loss), torch.tensor([-0.25, -1.0])
    assert dqn.loss(batch(), target).item() == pytest.approx(sum(each) / 2)
    weighted = dqn.loss(batch(weight=torch.tensor([1.0, 0.5])), target)
    assert weighted.item() == pytest.approx((each[0] + each[1] / 2) / 2)


def test_dqn_gives_prioritized_replay_its_errors():
    dqn = algorithm(**LINEAR, replay__prioritized=True)
    dqn.loss(batch(weight=torch.ones(2), number=torch.tensor([5, 6])), torch.tensor([5.0, 0.5]))
    assert dqn.data.buffer.priority[5:7].tolist() == pytest.approx([3, 0.5], abs=1e-3)


def test_the_dueling_formula():
    """Wang et al. (2016), equation 9."""
    advantage, legal = torch.tensor([[50.0, 1, 2, 6]]), torch.tensor([[False, True, True, True]])
    assert dueling(torch.tensor([[10.0]]), advantage, legal)[0, 1:].tolist() == [8, 9, 13]


@pytest.mark.parametrize(("safe", "won"), [(True, True), (True, False), (False, False)])
def test_hindsight_losses(safe, won):
    hindsight = algorithm("minesweeper-hindsight", FixedWithWin, learning__win_weight=0.5)
    good = torch.tensor([[True, False, True, True], [True, True, True, safe]])
    played = batch(notes={"good": good}, won=torch.tensor([False, won]))
    risks = [entropy(q, float(x)) for row in good for q, x in zip((-1, 2, 1), row[1:], strict=True)]
    with_draft = (sum(risks) / 6 + math.log(2)) / 2
    wins = (entropy(-2, 0.25) + safe * entropy(2, float(won))) / 2
    loss = hindsight.loss(played, hindsight.target(played))
    assert loss.item() == pytest.approx(with_draft + 0.5 * wins)


@pytest.mark.parametrize(("risk", "sure"), [(0.005, []), (0.2, [2]), (0.3, [2, 3])])
def test_hindsight_plays_the_sure_moves_or_else_the_best_chance_of_winning(risk, sure):
    hindsight = algorithm("minesweeper-hindsight", FixedWithWin, exploration__sure_risk=risk)
    action, notes = hindsight.explore(SEEN, hindsight.data.allowed(SEEN))
    chances = torch.tensor([9.0, -1, 2, 1]).sigmoid() * torch.tensor([0.0, 0, -2, 2]).sigmoid()
    assert notes["sure"][0].nonzero().flatten().tolist() == sure
    assert action[0] == (2 if sure == [2] else 3)
    assert notes["value"][0].item() == pytest.approx(chances[sure or [3]].mean().item())


def test_the_win_value_learns_nothing_from_a_game_that_was_cut_short():
    hindsight, good = algorithm("minesweeper-hindsight", FixedWithWin), torch.ones(2, 4).bool()
    played = batch(notes={"good": good}, cut=torch.tensor([True, False]))
    loss = hindsight.win_loss(hindsight.ask(SEEN).win, played)
    assert loss.item() == pytest.approx(entropy(2, 1) / 2)


def test_hindsight_opens_its_sure_cells_in_training():
    hindsight = algorithm("minesweeper-hindsight", FixedWithWin, exploration__sure_risk=0.3)
    games = hindsight.data.games
    games.state["view"] = SEEN[0].repeat(2, 1, 1)
    games.state["mines"] = torch.tensor([[[False, True], [False, False]]] * 4)
    hindsight.play()
    assert hindsight.data.finished.compute()["win_rate"] == 1


def test_the_importance_weights_follow_the_run():
    module = learner(
        "minesweeper-dqn-plain", {"replay.prioritized": True, "replay.priority_beta": 0}
    )
    by_hand(module)
    assert (batch_of(module).weight == 1).all()
    module.data.progress = 1.0
    assert (batch_of(module).weight < 1).any()


def test_the_optimiser_has_the_configs_settings():
    settings = {"weight_decay": 0.2, "adam_epsilon": 1e-5, "adam_beta2": 0.9}
    module = learner("sudoku-reference", {"learning": settings})
    (group,) = make_optimizer(
        module.parameters(), module.recipe.learning, "32-true", module.device
    ).param_groups
    assert (group["weight_decay"], group["eps"], group["betas"]) == (0.2, 1e-5, (0.9, 0.9))


@pytest.mark.parametrize(("keep", "steps"), [("score", 2), ("best", 4), ("last", 6)])
def test_best_ckpt_holds_the_validation_that_was_asked_for(keep, steps, monkeypatch):
    splits, wins, scores = set(), iter([9, 1, 3, 2]), iter([9999, 271, 192, 200])

    def play(task, agent, numbers):
        splits.add(task.split)
        return [Outcome(True, 0, {})] * next(wins) + [Outcome(False, next(scores), {})]

    monkeypatch.setattr(MinesweeperTask, "play", play)
    monkeypatch.delattr(MinesweeperTask, "episodes")
    monkeypatch.setattr("gridq.runs.monitor.AT_ONCE", 4)
    settings = {"steps": 6, "validation.times": 3, "validation.keep": keep}
    run = gridq.train("minesweeper-dqn-plain", TINY["minesweeper-dqn-plain"] | settings)
    assert checkpoints.load(run.folders.best)["progress"]["steps"] == steps
    assert splits == {"validation"}


def test_each_step_has_its_own_random_numbers_and_turns_the_board():
    module, turns = learner("minesweeper-dqn-plain", {"replay.turns_per_update": 3}), []
    data, vary = module.data, module.data.games.vary
    data.games.vary = lambda batch, turn: turns.append(turn) or vary(batch, turn)
    module.algorithm.fill_replay()
    first, stored = data.next_batch(), data.buffer.turns
    assert len(data.buffer) >= module.recipe.replay.learning_starts > 4
    assert not torch.equal(first.number, data.next_batch().number) and turns == [1, 2]
    module.training_step(first, 0)
    assert data.buffer.turns == stored + 3


def test_gradients_are_clipped_as_the_config_says():
    for norm in (0, 1e-3):
        settings = {"learning.max_grad_norm": norm, "learning.optimizer": "adamw", "steps": 1}
        gridq.train("minesweeper-dqn-plain", TINY["minesweeper-dqn-plain"] | settings, str(norm))
    lengths = [
        torch.cat(
            [x["exp_avg"].flatten() for x in saved["optimizer_states"][0]["state"].values()]
        ).norm()
        for saved in (last("minesweeper-dqn-plain", run) for run in ("0", "0.001"))
    ]
    assert lengths[0] > 0.01 and lengths[1].item() == pytest.approx(0.1 * 1e-3, rel=1e-3)


def test_every_replayed_position_has_the_notes_that_explore_takes():
    class Noting(DQN):
        def explore(self, observation, allowed):
            action = super().explore(observation, allowed).action
            return Choice(action, {"hidden": allowed.sum(dim=1)})

        def loss(self, batch, target):
            assert batch.notes["hidden"].equal((batch.observation[0] < 0).sum(dim=(1, 2)))
            assert (target != batch.reward).any()  # with no stored value it still bootstraps
            return super().loss(batch, target)

    settings = {"steps": 3, "learning.target_update_interval": 0, "learning.batch_size": 32}
    run = gridq.train(
        "minesweeper-dqn-plain", TINY["minesweeper-dqn-plain"] | settings, algorithm=Noting
    )
    assert run.progress.steps == 3


@pytest.mark.parametrize(
    ("next_value", "error", "cause"),
    [
        (lambda _, batch: batch.reward[:, None], gridq.InputError, "must be"),
        (lambda *_: np.load("prior.npy"), FileNotFoundError, "prior"),  # no talk of a full disk
    ],
)
def test_a_mistake_in_a_variant_is_named(next_value, error, cause):
    variant = type("Variant", (DQN,), {"next_value": next_value})
    with pytest.raises(error, match=cause):
        gridq.train("minesweeper-dqn-plain", TINY["minesweeper-dqn-plain"], algorithm=variant)
