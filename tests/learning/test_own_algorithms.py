"""What a user's own algorithm can rely on: options, units, priorities, soft targets, rollouts."""

from pathlib import Path
from typing import NamedTuple

import pytest
import torch
import torch.nn.functional as F
from helpers import TINY, batch_of, by_hand, last, learner, same
from torch import nn

import gridq
from gridq import InputError
from gridq.config.recipes import explained_settings, find_config, recipe_for
from gridq.learning.algorithm import Choice
from gridq.learning.data import ReplayData
from gridq.learning.dqn import DQN
from gridq.learning.hindsight import Hindsight
from gridq.learning.on_policy import OnPolicy
from gridq.learning.recurrent import Recurrent
from gridq.learning.replay import LEAST_PRIORITY

MINES = "minesweeper-dqn-plain"
SQUASHED = """
kind: sudoku
method: squashed
game: {rules: reference, start: practice}
network: {name: conv}
values: {squash: 20}
learning: {loss: huber, gamma: 0.95, target_update_interval: 5, mask_actions: false}
"""


class Plain(DQN):
    pass


def squashed(algorithm):
    Path("squashed.yaml").write_text(SQUASHED)
    small = {"game.pool": 5, "network.channels": 4, "network.rounds": 1, "learning.batch_size": 4}
    small |= {"replay.games": 4, "replay.learning_starts": 4}
    module, data = gridq.build("squashed.yaml", small, algorithm=algorithm)
    data.build(torch.device("cpu"), rank=0)
    return module


# Options


class Warm(DQN):
    def __init__(self, recipe, network, warmth=0.5, *, kind="soft"):
        super().__init__(recipe, network)
        self.warmth, self.kind = warmth, kind


class Passing(Warm):
    def __init__(self, *given, depth, **others):
        super().__init__(*given, **others)


def test_options_reach_the_algorithm_and_stay_with_the_run():
    settings = TINY[MINES] | {"steps": 2, "learning.options.warmth": "1e-2"}
    run = gridq.train(MINES, settings, "a", algorithm=Warm)
    assert last(MINES, "a")["config"]["learning"]["options"] == {"warmth": 0.01}
    module = gridq.QLearner.load_from_checkpoint(run.folders.last, algorithm=Warm)
    assert (module.algorithm.warmth, module.algorithm.kind) == (0.01, "soft")
    with pytest.raises(InputError, match=r"learning\.options\.warmth"):
        gridq.train(MINES, {"learning.options.warmth": 1}, "a", resume=True, algorithm=Warm)


def test_options_are_listed_with_their_defaults():
    recipe, _ = recipe_for(find_config(MINES), {"learning.options.kind": "hard"}, None, Warm)
    shown = {key: value for key, value, _ in explained_settings(recipe, None, Warm)}
    assert (shown["learning.options.warmth"], shown["learning.options.kind"]) == (0.5, "hard")


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        (Warm, {"wramth": 1}, "did you mean 'warmth'"),
        (Warm, {"network": 1}, "unknown option 'network'"),
        (Warm, {"warmth": "0,5"}, "must be a number"),
        (Passing, {"depth": 1, "wramth": 1}, "unknown option 'wramth'"),
        (Passing, {"warmth": 1}, "needs a value for learning.options.depth"),
        (Plain, {"warmth": 1}, "unknown option 'warmth'"),
        (None, {"warmth": 1}, "--algorithm"),
    ],
)
def test_options_that_do_not_fit_are_refused(algorithm, options, message):
    with pytest.raises(InputError, match=message):
        gridq.train(MINES, TINY[MINES] | {"learning": {"options": options}}, algorithm=algorithm)
    assert not Path("checkpoints").exists()


# Soft targets and augmentation


def test_tau_moves_the_target_as_stable_baselines_does():
    from stable_baselines3.common.utils import polyak_update

    settings = {"learning.tau": 0.25, "learning.target_update_interval": 2}
    module = learner("sudoku-reference", settings)
    expected = [weight.clone() for weight in module.algorithm.target_network.parameters()]
    for update in range(4):
        for weight in module.network.parameters():
            weight.data += 0.01
        statistics = [x.clone() for x in module.network.buffers()]
        if update % 2 == 0:
            polyak_update(module.network.parameters(), expected, 0.25)
        by_hand(module)
        torch.testing.assert_close(list(module.algorithm.target_network.parameters()), expected)
        assert same(list(module.algorithm.target_network.buffers()), statistics) == (
            update % 2 == 0
        )


def test_tau_needs_a_target_network():
    with pytest.raises(InputError, match="a target network"):
        learner(MINES, {"learning.tau": 0.1, "learning.target_update_interval": 0})


@pytest.mark.parametrize("augment", [False, True])
def test_without_augmentation_boards_are_replayed_as_they_stood(augment):
    module = learner(MINES, {"replay.augment": augment, "learning.batch_size": 32})
    data, batch = module.data, batch_of(module)
    stored = data.buffer.transitions(batch.number)
    assert batch.observation[0].equal(stored.observation[0]) != augment
    assert batch.action.equal(stored.action) != augment


# Prioritised replay


class Each(DQN):
    def loss(self, batch, target):
        self.each = 1 + batch.action + 0 * self.ask(batch.observation).q[:, 0]
        return self.each


class Mean(Each):
    def loss(self, batch, target):
        return super().loss(batch, target).mean()


class Regularised(DQN):
    def loss(self, batch, target):
        return super().loss(batch, target) + 0.1


def test_an_own_loss_is_weighted_and_gives_the_priorities():
    module = learner(MINES, {"replay.prioritized": True}, algorithm=Each)
    batch = batch_of(module)._replace(weight=torch.tensor([1.0, 0.5, 0.25, 0.0]))
    loss, each = module.training_step(batch, 0), 1.0 + batch.action
    assert loss.item() == pytest.approx((each[0] + each[1] / 2 + each[2] / 4) / 4)
    torch.testing.assert_close(module.data.buffer.priority[batch.number], each + LEAST_PRIORITY)


def test_a_loss_that_leaves_no_priorities_is_refused():
    with pytest.raises(InputError, match=r"replay\.prioritized.*Mean\.loss"):
        by_hand(learner(MINES, {"replay.prioritized": True}, algorithm=Mean))
    assert by_hand(learner(MINES, algorithm=Mean)) == by_hand(learner(MINES, algorithm=Each))
    module = learner(MINES, {"replay.prioritized": True}, algorithm=Regularised)
    by_hand(module)
    assert len(module.data.buffer.priority.unique()) > 2


# Any subclass of DQN learns, or is refused


@pytest.mark.parametrize("config", [MINES, "sudoku-dqn", "sudoku-reference", "squashed.yaml"])
def test_from_values_undoes_to_values(config):
    Path("squashed.yaml").write_text(SQUASHED)
    recipe, outputs = recipe_for(find_config(config), {})[0], torch.linspace(-4, 4, 9)
    torch.testing.assert_close(
        recipe.from_values(recipe.to_values(outputs)), outputs, atol=1e-4, rtol=0
    )


def test_a_plain_subclass_compares_squashed_outputs_with_squashed_targets():
    module = squashed(Plain)
    algorithm, batch = module.algorithm, batch_of(module)
    made = algorithm.ask(batch.observation).q.gather(1, batch.action[:, None])[:, 0].detach()
    half_above = 20 * (made + 0.5).sinh() - 20
    assert algorithm.loss(batch, half_above).item() == pytest.approx(0.5**3, rel=1e-3)


@pytest.mark.parametrize(("estimate", "bound"), [(-1e9, -20), (1e9, 1000)])
def test_any_next_value_is_held_within_what_the_game_allows(estimate, bound):
    module = squashed(Plain)
    module.algorithm.next_value = lambda batch: torch.full_like(batch.reward, estimate)
    batch = batch_of(module)
    expected = batch.reward + batch.discount * bound
    torch.testing.assert_close(module.algorithm.target(batch), expected)


class RawLoss(DQN):
    def loss(self, batch, target):
        made = self.ask(batch.observation).q.gather(1, batch.action[:, None])[:, 0]
        return F.smooth_l1_loss(made, target)


class RawValue(DQN):
    def next_value(self, batch):
        return self.ask(batch.next_observation).q.logsumexp(dim=1)


class RightLoss(RawLoss):
    def loss(self, batch, target):
        return super().loss(batch, self.recipe.from_values(target))


class RightValue(RawValue):
    def next_value(self, batch):
        return self.recipe.to_values(self.ask(batch.next_observation).q).logsumexp(dim=1)


@pytest.mark.parametrize(
    ("wrong", "cure", "right"),
    [(RawLoss, "from_values", RightLoss), (RawValue, "to_values", RightValue)],
)
def test_a_variant_that_mixes_outputs_and_values_is_refused(wrong, cure, right):
    for build in (squashed, lambda kind: learner("sudoku-dqn", algorithm=kind)):
        with pytest.raises(InputError, match=f"{wrong.__name__} cannot learn.*{cure}"):
            build(wrong)
        build(right)
    learner("sudoku-reference", algorithm=wrong)  # its outputs are Q-values


@pytest.mark.parametrize(
    ("config", "own"),
    [
        ("minesweeper-demo", "Hindsight"),
        ("minesweeper-hindsight", "Hindsight"),
        ("sudoku-hindsight", "Hindsight"),
    ],
)
def test_a_dqn_is_refused_where_it_cannot_learn(config, own):
    with pytest.raises(InputError, match=rf"Plain is a DQN.*Subclass gridq\S*\.{own}"):
        gridq.build(config, algorithm=Plain)


def test_hindsight_is_refused_where_its_logits_would_pass_for_values():
    with pytest.raises(InputError, match="method hindsight"):
        gridq.build("minesweeper-dqn-5x5", {"learning.loss": "mse"}, algorithm=Hindsight)


# Rollouts, and networks with more than Q


class Both(NamedTuple):
    q: torch.Tensor
    value: torch.Tensor


class TwoHeads(nn.Linear):
    def __init__(self):
        super().__init__(81, 730)

    def forward(self, boards):
        out = super().forward(boards.flatten(1).float())
        return Both(out[:, 1:], out[:, 0])


class Watcher(OnPolicy):
    network_outputs = ("value",)

    def explore(self, observation, allowed):
        return Choice(
            self.data.random_moves(allowed), {"played_at": torch.full((4,), self.updates)}
        )

    def rollout_targets(self, rollout):
        self.rollout, self.used = rollout, []
        return torch.arange(4.0 * len(rollout)).view(-1, 4)

    def loss(self, batch, target):
        for row, number in enumerate(target.long().tolist()):
            turn = self.rollout[number // 4]
            assert batch.observation[0][row].equal(turn.observation[0][number % 4])
            assert batch.action[row] == turn.action[number % 4]
            self.used.append(number)
        return self.network(*batch.observation).value


def test_an_on_policy_algorithm_gets_whole_rollouts_in_order():
    Path("squashed.yaml").write_text(SQUASHED)
    settings = {"game.pool": 5, "replay.games": 4, "learning.batch_size": 100}
    settings |= {"learning.options": {"turns": 90, "epochs": 2}}
    module, data = gridq.build("squashed.yaml", settings, network=TwoHeads, algorithm=Watcher)
    data.build(torch.device("cpu"), rank=0)
    for _ in range(6):
        by_hand(module)
    rollout = module.algorithm.rollout
    assert sorted(module.algorithm.used) == sorted([*range(360)] * 2) != module.algorithm.used
    assert data.moves == 360 and any(turn.cut.any() for turn in rollout)
    by_hand(module)
    assert module.algorithm.rollout[0].notes["played_at"][0] == 6

    for turn, then in zip(rollout, [*rollout[1:], module.algorithm.rollout[0]], strict=True):
        before, after = turn.observation[0].flatten(1), turn.next_observation[0].flatten(1)
        going = ~(turn.ended | turn.cut)
        assert after[going].equal(then.observation[0].flatten(1)[going])
        # At most the cell that was played has changed, also in a game that was cut short.
        others = torch.arange(81) != turn.action[:, None] // 9
        assert not ((before != after) & others)[~turn.ended].any()
        assert turn.discount.equal(0.95 * ~turn.ended)


def test_what_an_on_policy_algorithm_lacks_is_named():
    with pytest.raises(InputError, match="returns value beside q"):
        gridq.build("sudoku-dqn", algorithm=Watcher)
    with pytest.raises(InputError, match="on-policy"):
        gridq.build("sudoku-dqn", {"replay.prioritized": True}, network=TwoHeads, algorithm=Watcher)


# The algorithm and its data


def test_all_processes_draw_the_same_rounds_but_play_their_own_games():
    recipe, network = learner(MINES).recipe, Recurrent(1, 64)

    def draws(rank):
        data = ReplayData(recipe)
        data.build(torch.device("cpu"), rank)
        for data.batches in range(6):
            data.seed("step")
            yield network.plan_rounds(None), data.noise().item()

    (rounds, noise), (other_rounds, other_noise) = (zip(*draws(x), strict=True) for x in (0, 1))
    assert rounds == other_rounds and len(set(rounds)) > 3 and not set(noise) & set(other_noise)
