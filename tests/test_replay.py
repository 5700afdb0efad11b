import pytest
import torch

from gridq.learning.losses import td_target
from gridq.learning.metrics import GameMeans
from gridq.learning.replay import ReplayBuffer
from gridq.protocols import Batch, Step


@pytest.mark.parametrize("n_steps", [1, 3])
@pytest.mark.parametrize("turns", [6, 47])
def test_samples_match_a_plain_list_of_turns(n_steps, turns):
    torch.manual_seed(0)
    games, gamma, generator = 3, 0.9, torch.Generator().manual_seed(0)
    live = torch.zeros(games, dtype=torch.long)
    buffer = ReplayBuffer(30, games, (live,), 2, n_steps, gamma, torch.device("cpu"))
    log = []
    for turn in range(turns):
        live.copy_(turn * games + torch.arange(games))  # changed in place: the buffer must copy
        done = torch.rand(games) < 0.3
        step = Step(
            torch.rand(games), done, done & (live % 2 == 0), live, {}, torch.rand(3, 2) < 0.5
        )
        buffer.add((live,), live + 1000, live / 1000, step)
        log.append(step)

    batch = buffer.sample(600, generator)
    newest = (turns - n_steps) * games
    assert set(batch.observation[0].tolist()) == set(range(max(newest - 30, 0), newest))
    for at, position in enumerate(batch.observation[0].tolist()):
        turn, game = divmod(position, games)
        reward, discount, value = 0.0, 1.0, (position + n_steps * games) / 1000
        for step in log[turn : turn + n_steps]:
            reward, discount = reward + discount * step.reward[game].item(), discount * gamma
            if step.done[game]:
                discount, value = 0.0, float(step.won[game])
                break
        got = [batch.reward[at].item(), batch.discount[at].item(), batch.next_value[at].item()]
        assert got == pytest.approx([reward, discount, value], abs=1e-5)
        assert batch.action[at] == position + 1000
        assert batch.next_observation[0][at] == position + n_steps * games
        assert torch.equal(batch.good[at], log[turn].good[game])


def test_targets_by_hand():
    batch = Batch((), None, torch.tensor([1.0, -1.0]), torch.tensor([0.5, 0.0]), (), None, None)
    target = torch.tensor([[9.0, 4.0, 2.0], [5.0, 5.0, 5.0]])
    online = torch.tensor([[9.0, 0.0, 1.0], [5.0, 5.0, 5.0]])
    legal = torch.tensor([[False, True, True], [False, False, False]])
    assert td_target(batch, target, target, legal).tolist() == [3.0, -1.0]
    assert td_target(batch, target, online, legal).tolist() == [2.0, -1.0]  # Double DQN
    assert td_target(batch, target, target, legal | True).tolist() == [5.5, -1.0]  # no mask


def test_only_finished_games_are_counted():
    means = GameMeans(["score"])
    means.update(torch.tensor([False]), {"score": torch.tensor([7.0])})
    assert means.compute() == {}
    means.update(torch.tensor([True, False, True]), {"score": torch.tensor([1.0, 9.0, 2.0])})
    means.update(torch.tensor([True]), {"score": torch.tensor([6.0])})
    assert means.compute() == {"score": 3.0}
