"""`DQN` trains each winner, and what the docs say of it holds on all three."""

import re
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import ROOT, batch_of, by_hand, learner, same
from scipy.stats import spearmanr

import gridq
from gridq import InputError
from gridq.config.recipes import find_config, recipe_for
from gridq.learning.dqn import DQN
from gridq.learning.replay import ReplayBuffer
from gridq.protocols import Step

WINNERS = ["minesweeper-dqn", "sudoku-conv", "sudoku-selfplay"]
each_winner = pytest.mark.parametrize("config", WINNERS)


def trained(config, settings=(), steps=4, **own):
    """A tiny module after a few updates, in a loop written by hand."""
    small = {"game.grid": "4x4", "validation.givens": 0} if "sudoku" in config else {}
    module = learner(config, small | dict(settings), **own)
    optimizer = torch.optim.SGD(module.network.parameters(), 0.01)
    for _ in range(steps):
        loss = by_hand(module)
        assert loss.isfinite() and loss >= 0
        optimizer.zero_grad(), loss.backward(), optimizer.step()
    return module


def weights(*arguments, **named):
    return trained(*arguments, **named).network.state_dict()


@each_winner
def test_a_subclass_is_called_for_each_documented_method_and_learns_the_same(config):
    calls, names = (
        Counter(),
        ["warm_up", "explore", "epsilon_greedy", "next_value", "target", "loss"],
    )

    def counted(name):
        return lambda self, *given: calls.update([name]) or getattr(DQN, name)(self, *given)

    spy, built_in = type("Spy", (DQN,), {name: counted(name) for name in names}), trained(config)
    assert type(built_in.algorithm) is DQN
    assert same(weights(config, algorithm=spy), built_in.network.state_dict())
    assert calls.keys() == set(names)


@each_winner
def test_the_docs_munchausen_trains_and_its_targets_are_clipped(config):
    page = (ROOT / "docs/algorithms.md").read_text(encoding="utf-8")
    exec(re.search(r"# mine\.py\n(.*?)```", page, re.DOTALL)[1], names := {"__name__": "mine"})
    module = trained(config, algorithm=names["Munchausen"])
    assert not same(module.network.state_dict(), weights(config))
    assert {"bonus", "clipped"} <= module.algorithm.drain().keys()


@each_winner
def test_a_target_beyond_the_outputs_is_clipped_and_counted(config):
    module = trained(config, {"learning.batch_size": 64})
    algorithm, batch = module.algorithm, batch_of(module)
    algorithm.drain()
    output = algorithm.network(*batch.observation)
    far, further = (
        algorithm.q_head.loss(
            output, batch, algorithm.q_head.clip(0 * batch.reward + x, batch), module.data
        )
        for x in (1e4, 1e6)
    )
    assert (far >= 0).all() and far.equal(further)
    algorithm.loss(batch, 0 * batch.reward + 1e4)
    counted = batch.notes["safe"].gather(1, batch.action[:, None]) if "mine" in config else None
    counted = ~batch.notes["refused"] if "conv" in config else counted
    share = 1 if counted is None else counted.float().mean().item()
    assert algorithm.drain()["clipped"] == pytest.approx(share) and share > 0


@each_winner
def test_ask_gives_the_whole_q_that_the_agent_shows(config):
    one_view = {"play.symmetries": False} if "mine" in config else {}
    module = trained(config, {"learning.average": 0, "play.rounds": None} | one_view)
    seen = module.data.games.observe()
    module.network.eval()
    q = module.recipe.to_values(module.algorithm.ask(seen).q).detach().numpy()
    shown = module.agent().values(*(part.numpy() for part in seen))
    np.testing.assert_allclose(q[~np.isnan(shown)], shown[~np.isnan(shown)], rtol=1e-3, atol=1e-3)


@each_winner
def test_each_addition_to_dqn_changes_what_is_learned_and_nothing_else(config):
    base = {"learning.target_update_interval": 50, "learning.batch_size": 32}
    reward = "game.rewards.safe" if "mine" in config else "game.rewards.move"
    changes = [{"learning.gamma": 0.8}, {reward: -0.1}, {"learning.n_steps": 1}]
    changes += [{"learning.target_update_interval": 0}, {"learning.double_dqn": True}]
    changes += [{"replay.prioritized": True}]

    def parts(module):
        algorithm = module.algorithm
        kinds = algorithm, algorithm.q_head, algorithm.explorer, algorithm.lessons, module.network
        return [*map(type, kinds), *module.network.state_dict()]

    usual = trained(config, base)
    for change in changes:
        varied = trained(config, base | change)
        assert parts(varied) == parts(usual), change
        assert not same(varied.network.state_dict(), usual.network.state_dict()), change


@each_winner
def test_priorities_rank_by_the_td_error(config):
    module = trained(config, {"replay.prioritized": True, "learning.batch_size": 64})
    algorithm, batch = module.algorithm, batch_of(module)
    module.network.eval()
    with torch.no_grad():
        target = algorithm.target(batch)
        q = module.recipe.to_values(algorithm.ask(batch.observation).q)
        algorithm.loss(batch, target)
    errors = (target - q.gather(1, batch.action[:, None])[:, 0]).abs()
    buffer = module.data.buffer
    assert spearmanr(errors, buffer.priority[batch.number % buffer.slots]).statistic > 0.98


def test_a_low_discount_keeps_the_bound_of_an_empty_board():
    """At 0.8, a win that is 81 moves off is worth 0.00002 beside the -5 that the moves cost."""
    module = learner("sudoku-conv", {"learning.gamma": 0.8, "game.start": "empty"})
    algorithm, batch = module.algorithm, batch_of(module)
    gain = algorithm.q_head.values(algorithm.network(*batch.observation), batch.observation) + 5
    empty = (batch.observation[0] == 0).sum(dim=(1, 2)).double()
    shares = gain.amax(dim=1) / (1004 * 0.8 ** (empty - 1))
    grades = algorithm.network(*batch.observation).q.amax(dim=1).sigmoid()
    assert shares.tolist() == pytest.approx(((grades - 0.1) / 0.9).tolist(), abs=1e-4)
    assert algorithm.target(batch).dtype == batch.reward.dtype == torch.float64


@pytest.mark.parametrize(
    ("config", "settings", "reason"),
    [
        ("sudoku-conv", {"game.rules": "strict"}, "--method squashed"),
        ("sudoku-conv", {"network.fit": False}, "need network.fit"),
        ("sudoku-conv", {"learning.gamma": 1}, "gamma below 1"),
        ("sudoku-dqn", {"values.squash": 20}, "belongs to bounded and squashed"),
        ("sudoku-selfplay", {"game.rules": "reference"}, "game.rules strict"),
        ("minesweeper-dqn", {"learning.loss": "huber"}, "two_factor decides"),
        ("minesweeper-dqn-plain", {"exploration.sure_risk": 0.02}, "textbook has no setting"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused_with_the_reason(config, settings, reason):
    with pytest.raises(InputError, match=reason):
        gridq.build(config, settings)


def test_a_board_that_is_given_is_the_board_that_is_dealt():
    def dealt(settings):
        recipe = recipe_for(find_config("minesweeper-dqn"), settings | {"replay.games": 200})[0]
        return set(
            recipe.make_games(torch.Generator()).observe()[1].tolist()
        ), recipe.training_boards()

    assert dealt({"game.board": "5x5/3"}) == ({3}, "5x5/3")
    totals, words = dealt({"game.board": "5x5/3", "game.extra_mines": 2})
    assert totals == {3, 4, 5} and "5x5 with 3 to 5 mines" in words


# Moves that follow a sample


@each_winner
def test_q_lambda_trains_and_is_the_one_step_target_at_0(config):
    source = f"{ROOT}/examples/q_lambda.py:QLambda"
    settings = {"learning.options.trace": 0, "learning.n_steps": 1, "learning.stored_values": False}
    module = trained(config, settings, algorithm=source)
    module.network.eval()
    batch = batch_of(module)
    torch.testing.assert_close(module.algorithm.target(batch), DQN.target(module.algorithm, batch))


def test_q_lambda_by_hand_across_an_end_and_a_cut():
    """Three games of four moves. A position is worth its number, and the discount is 0.5."""
    buffer = ReplayBuffer(30, 3, 1, 0.5, torch.device("cpu"))
    for turn in range(4):  # the second game ends at its second move, and the third is cut there
        done, cut = (
            torch.tensor(x) & (turn == 1) for x in ([False, True, True], [False, False, True])
        )
        step = Step(
            torch.full((3,), turn + 1.0), done, done, done, {}, {}, cut, (torch.full((3,), 40),)
        )
        buffer.add((torch.full((3,), 10 * turn),), done.long(), step, {})
    settings = {"learning.options": {"trace": 0.25, "moves": 3}}
    source = f"{ROOT}/examples/q_lambda.py:QLambda"
    algorithm = learner("minesweeper-dqn-plain", settings, algorithm=source).algorithm
    algorithm.next_value = lambda batch: batch.next_observation[0].float()

    numbers = torch.tensor([0, 1, 2, 3])  # the last has only two moves in the replay
    moves = buffer.following(numbers, 3).map(lambda part: part.unflatten(0, (4, 3)))
    targets = algorithm.target(buffer.transitions(numbers)._replace(following=moves))
    second = 2 + 0.5 * (0.75 * 20 + 0.25 * (3 + 0.5 * 30))
    expected = [1 + 0.5 * (0.75 * 10 + 0.25 * later) for later in (second, 2, 2 + 0.5 * 40)]
    assert targets.tolist() == pytest.approx([*expected, second])
