import numpy as np
import pytest
import torch

from gridq.learning.data import GameMeans
from gridq.learning.replay import LEAST_PRIORITY, PrioritizedReplay, ReplayBuffer
from gridq.protocols import Step

CPU, GAMES = torch.device("cpu"), 3


def fill(buffer, turns, cuts=False):
    """A position's board is its number; a game that is cut short stops on minus that."""
    live, log = torch.zeros(GAMES, dtype=torch.long), []
    for _ in range(turns):
        live.copy_(buffer.turns * GAMES + torch.arange(GAMES))  # in place: the buffer must copy
        done = torch.rand(GAMES) < 0.3
        step = Step(torch.rand(GAMES), done, done & (live % 2 == 0), live, {})
        if cuts:
            step = step._replace(cut=done & (live % 4 == 1), last=(-live,))
        buffer.add((live,), live + 1000, step, {"value": live / 1000})
        log.append(step)
    return log


@pytest.mark.parametrize("cuts", [False, True])
@pytest.mark.parametrize("n_steps", [1, 3])
@pytest.mark.parametrize("turns", [6, 47])
def test_samples_match_a_plain_list_of_turns(n_steps, turns, cuts):
    torch.manual_seed(0)
    gamma = 0.9
    buffer = ReplayBuffer(30, GAMES, n_steps, gamma, CPU)
    log = fill(buffer, turns, cuts)

    batch = buffer.sample(600, torch.Generator().manual_seed(0))
    newest = (turns - n_steps) * GAMES
    assert set(batch.observation[0].tolist()) == set(range(max(newest - 30, 0), newest))
    for at, position in enumerate(batch.observation[0].tolist()):
        turn, game = divmod(position, GAMES)
        reward, discount, won, after = 0.0, 1.0, False, position + n_steps * GAMES
        assert batch.next_notes["value"][at] == pytest.approx(after / 1000)
        for step in log[turn : turn + n_steps]:
            reward, discount = reward + discount * step.reward[game].item(), discount * gamma
            if cuts and step.cut[game]:
                after = step.last[0][game]
                break
            if step.done[game]:
                discount, won = 0.0, step.won[game]
                break
        got = [batch.reward[at].item(), batch.discount[at].item(), batch.notes["value"][at].item()]
        assert got == pytest.approx([reward, discount, position / 1000], abs=1e-5)
        assert (batch.ended[at], batch.won[at]) == (discount == 0, won)
        assert (batch.action[at], batch.next_observation[0][at]) == (position + 1000, after)
    assert batch.cut is None if not cuts else turns < 47 or batch.cut.any()


@pytest.mark.parametrize(("progress", "beta"), [(0.0, 0.4), (0.5, 0.7), (1.0, 1.0)])
def test_prioritized_replay_follows_its_paper(progress, beta):
    """Schaul et al. (2016): P(i) = p_i^a / sum p^a, and w_i = (N P(i))^-b / max w."""
    buffer = PrioritizedReplay(0.6, 0.4, 9, GAMES, 1, 0.9, CPU)
    fill(buffer, 9)  # the ring has wrapped: positions 15 to 23 can be drawn
    errors = torch.tensor([0.5, -2.0, 0.0, 1.0, 3.0, -0.1, 0.2, 0.7, -1.5])
    buffer.prioritize(buffer.transitions(torch.arange(15, 24)), errors)
    batch = buffer.sample(40_000, torch.Generator().manual_seed(0), progress)

    chances = (errors.abs().numpy() + LEAST_PRIORITY) ** 0.6
    chances /= chances.sum()
    drawn = batch.observation[0].numpy() - 15
    np.testing.assert_allclose(np.bincount(drawn) / 40_000, chances, atol=0.006)
    weights = (9 * chances) ** -beta
    np.testing.assert_allclose(batch.weight, (weights / weights.max())[drawn], rtol=1e-4)


def test_a_new_position_gets_the_highest_priority_and_keeps_it():
    buffer = PrioritizedReplay(1.0, 0.4, 6, GAMES, 1, 0.9, CPU)
    fill(buffer, 3)
    batch = buffer.transitions(torch.arange(6))
    buffer.prioritize(batch, torch.tensor([5.0, 1, 1, 1, 1, 1]))
    fill(buffer, 1)  # takes the slots of positions 0 to 2
    buffer.prioritize(batch, torch.zeros(6))
    assert buffer.priority[:6].tolist() == pytest.approx([5, 5, 5, 0, 0, 0], abs=1e-3)


def test_only_finished_games_are_counted():
    means = GameMeans(["score"])
    means.update(torch.tensor([False]), {"score": torch.tensor([7.0])})
    assert means.compute() == {}
    means.update(torch.tensor([True, False, True]), {"score": torch.tensor([1.0, 9.0, 2.0])})
    means.update(torch.tensor([True]), {"score": torch.tensor([6.0])})
    assert means.compute() == {"score": 3.0}
