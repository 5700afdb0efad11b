"""`sudoku-conv` and `sudoku-selfplay`: their formulas, their games, and proof that they learn."""

import math

import numpy as np
import pytest
import torch
from helpers import by_hand, curve, fits, is_valid, learner, pattern_board
from torch import nn

import gridq
from gridq.protocols import Batch, Output
from gridq.sudoku.batched import PracticeGames, Starts
from gridq.sudoku.constraints import layout_for
from gridq.sudoku.methods.selfplay import WonBoards
from gridq.sudoku.neural.focus import Focus
from gridq.sudoku.puzzles import generator, solver
from gridq.sudoku.scattered import scattered_boards

QUICK = {"validation.times": 1, "validation.games": 1}
SQUASHED = {
    "network.bounded": False,
    "imitation": {"weight": 0, "order": 0},
    "learning.backup": "max",
}
FULL = torch.from_numpy(pattern_board())


class Fixed(nn.Module):
    """The same answer on every board: 1 for action 0, 0.8 for action 1, and -3 for the rest."""

    def __init__(self):
        super().__init__()
        self.q = nn.Parameter(torch.tensor([1.0, 0.8] + [-3.0] * 727))

    def forward(self, boards):
        q = self.q.expand(len(boards), -1)
        return Output(q, None, (torch.full_like(q, math.log(3)),))


def batch_of(actions, rewards, discounts, next_values=None):
    boards = (torch.zeros(len(actions), 9, 9, dtype=torch.int8),)
    action, reward, discount = map(torch.tensor, (actions, rewards, discounts))
    notes = {"value": torch.tensor(next_values)} if next_values else {}
    return Batch(boards, action, reward, discount, boards, discount == 0, reward > 0, {}, notes)


def test_conv_plays_the_originals_game():
    ours, original = (gridq.build(name)[0].recipe for name in ("sudoku-conv", "sudoku-reference"))
    for name in ("rules", "rewards", "time_limit", "forced_moves"):
        assert getattr(ours.game, name) == getattr(original.game, name)
    assert ours.learning.gamma == original.learning.gamma and not ours.learning.mask_actions
    assert np.isfinite(gridq.load_agent("sudoku-conv").values(pattern_board()[None])).all()


def test_advantage_learning_by_hand():
    algorithm = learner("sudoku-conv", SQUASHED, network=Fixed).algorithm
    batch = batch_of([0, 1, 2], [999.0, -1.0, -101.0], [0.0, 0.95, 0.95])
    best = 20 * math.sinh(1) - 20
    targets = [999, -1 + 0.95 * best, -101 + 0.95 * best]
    assert algorithm.target(batch).tolist() == pytest.approx(targets)

    # The moves trail the best by 0, 0.2 and 4, of which 0.5 counts.
    wanted = [math.asinh((q + 20) / 20) for q in targets] - 0.6 * np.array([0, 0.2, 0.5])
    errors = abs(wanted - [1.0, 0.8, -3.0])
    expected = np.where(errors < 0.5, errors**2 / 2, (errors - 0.25) / 2).mean()
    assert algorithm.loss(batch, torch.tensor(targets)).item() == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(("shift", "bound"), [(-9, -20), (9, 1000)])
def test_a_next_value_stays_within_what_the_rewards_allow(shift, bound):
    algorithm = learner("sudoku-conv", SQUASHED, network=Fixed).algorithm
    algorithm.target_network.q += shift
    assert algorithm.target(batch_of([0], [0.0], [1.0])).item() == pytest.approx(bound)


def test_a_practice_game_may_overwrite_its_start_and_is_cut_short_without_a_penalty():
    start = FULL.clone()
    start[0], start[:, 0] = 0, 0  # 17 cells to fill, so 17 + 3 + 20 moves
    games = PracticeGames(1, torch.Generator(), starts=Starts(start[None]))
    board = start.numpy()
    row, column, digit = next(
        (r, c, d + 1) for r, c, d in np.ndindex(9, 9, 9) if board[r, c] and fits(board, r, c, d + 1)
    )
    steps = [games.step(torch.tensor([row * 81 + column * 9 + digit - 1])) for _ in range(40)]
    assert [step.reward.item() for step in steps] == [-1] + [-151] * 39
    assert [step.cut.item() for step in steps] == [step.done.item() for step in steps]
    assert [step.cut.item() for step in steps] == [False] * 39 + [True]
    assert steps[-1].last[0][0, row, column] == digit
    assert torch.equal(games.observe()[0][0], start)


def test_self_play_by_hand(monkeypatch):
    algorithm = learner("sudoku-selfplay", network=Fixed).algorithm
    allowed = (torch.arange(729) < 2)[None]
    choice = algorithm.explore((FULL[None] * 0,), allowed)
    first, sigmoid = 1 / (1 + math.exp(-0.2 / 0.22)), lambda x: 1 / (1 + math.exp(-x))
    worth = first * sigmoid(1) + (1 - first) * sigmoid(0.8)
    assert choice.notes["value"].item() == pytest.approx(worth)

    batch = batch_of([0, 1], [1.0, 0.0], [0.0, 1.0], [0.9, 0.25])
    assert algorithm.target(batch).tolist() == [1, 0.25]
    # An empty board has 729 moves, 81 of them in the whole; the network gives each 3 to 1.
    monkeypatch.setattr(WonBoards, "draw", lambda *_: (FULL[None] * 0, FULL[None]))
    imitation = -(math.log(0.75) + 8 * math.log(0.25)) / 9
    q = -(math.log(sigmoid(1)) + 0.25 * math.log(sigmoid(0.8)) + 0.75 * math.log(sigmoid(-0.8))) / 2
    loss = algorithm.loss(batch, algorithm.target(batch))
    assert loss.item() == pytest.approx(q + 2 * imitation, 1e-5)


def test_a_temperature_in_play_draws_moves_from_the_softmax():
    agent = learner("sudoku-selfplay", {"play.temperature": 0.2}, network=Fixed).agent()
    moves = agent.act(np.zeros((2000, 9, 9), np.int8))
    assert set(moves) == {0, 1}
    assert (moves == 0).mean() == pytest.approx(1 / (1 + math.exp(-1)), abs=0.04)


def test_scattered_starts_are_legal_and_of_every_size():
    boards = scattered_boards(300, torch.Generator().manual_seed(0)).numpy()
    assert set(np.count_nonzero(boards, axis=(1, 2))) == set(range(21))
    for board in boards[:40]:
        for row, column in np.argwhere(board):
            digit, board[row, column] = board[row, column], 0
            assert fits(board, row, column, digit)


def test_self_play_starts_from_and_imitates_only_boards_that_it_won():
    algorithm = learner("sudoku-selfplay", {"replay.games": 16, "game.forced_moves": 1}).algorithm
    data, games, wins = algorithm.data, algorithm.data.games, 0
    scattered, starts = {board.numpy().tobytes() for board in games.starts}, []
    while wins < 12:
        algorithm.turn(algorithm.warm_up)
        starts += games.observe()[0][games.state["moves"] == 0].numpy().tolist()
        wins = int(data.finished.sums[0])
    won = data.memory["won_boards"].view(-1, 9, 9).numpy()
    assert all(map(is_valid, won[:wins])) and not won[wins:].any()

    parts = [x for x in np.array(starts, np.int8) if x.any() and x.tobytes() not in scattered]
    assert parts and all(((won == x) | (x == 0)).all(axis=(1, 2)).any() for x in parts)
    for part, whole in zip(*(each.numpy() for each in algorithm.lessons.draw(data)), strict=True):
        assert is_valid(whole) and np.count_nonzero(part) >= 18
        assert ((part == whole) | (part == 0)).all()


def test_self_play_trains_without_a_solver_or_a_generated_grid(monkeypatch):
    module, other = learner("sudoku-selfplay"), learner("sudoku-dqn")
    for place, name in [(generator, "full_board"), (generator, "search"), (solver, "search")]:
        monkeypatch.setattr(place, name, None)
    for _ in range(3):
        assert by_hand(module).isfinite()
    with pytest.raises(TypeError):  # as a check on the check
        other.data.next_batch()


@pytest.mark.slow
def test_a_short_conv_run_learns_the_rules_and_its_score_climbs():
    small = {"network.rounds": 2, "learning.batch_size": 16, "replay.games": 8, "game.pool": 200}
    small |= {"network.channels": 8}
    small |= {"exploration.fraction": 0.5, "learning.learning_rate": 0.01, "log_every": 50}
    run = gridq.train("sudoku-conv", QUICK | small | {"steps": 200, "game.time_limit": 100})
    (_, first), *_, (_, last) = curve("sudoku-conv", run.folders.run, "train/score")
    assert last > first + 1000
    assert gridq.evaluate(run.folders.last, games=4)["mean_refused_moves"] < 5  # chance gives 60


@pytest.mark.slow
def test_a_short_self_play_run_completes_boards():
    run = gridq.train("sudoku-selfplay", QUICK | {"steps": 400})
    assert gridq.evaluate("sudoku-random", games=30)["wins"] == 0
    assert gridq.evaluate(run.folders.last, games=30)["win_rate"] > 0.5


def test_the_bounded_loss_by_hand(monkeypatch):
    """A win that keeps its stake, a move that keeps half and trails by 0.1, and a refusal."""
    algorithm = learner("sudoku-conv", {"imitation": {"weight": 0, "order": 0}}).algorithm
    grades = torch.tensor([0.8, 0.7] + [0.05] * 727).logit()
    monkeypatch.setattr(algorithm.network, "forward", lambda boards: grades.expand(3, -1))
    stake = 1019 * 0.95**80  # of an empty board: 1,000 for the win, less its move, above -20
    batch = batch_of([0, 1, 2], [0.0] * 3, [0.0] * 3)
    batch = batch._replace(notes={"refused": torch.tensor([False, False, True])})
    wanted, said = np.array([1, 0.1 + 0.9 * (0.5 - 0.6 * 0.1), 0]), np.array([0.8, 0.7, 0.05])
    expected = -wanted * np.log(said) - (1 - wanted) * np.log(1 - said)
    loss = algorithm.loss(batch, torch.tensor([stake - 20, stake / 2 - 20, 70.0]))
    assert loss.item() == pytest.approx(expected.mean(), 1e-4)


def test_the_shipped_conv_gives_q_in_reward_units():
    board = pattern_board()
    right, board[0, 0] = board[0, 0] - 1, 0
    values = gridq.load_agent("sudoku-conv").values(board[None])[0]
    assert values.argmax() == right and values[right] == pytest.approx(999, abs=50)
    # A refusal costs 101 and leaves the winning move to be made. Advantage learning, at 0.6,
    # widens that gap up to 1 / (1 - 0.6) times.
    gap = 999 - (-101 + 0.95 * 999)
    assert 0.9 * gap < values[right] - values[right + 1] < gap / (1 - 0.6)


def test_the_focus_is_the_log_of_the_chance_that_two_boards_agree():
    chances = torch.tensor([[1.0, 0, 0, 0], [0.5, 0.5, 0, 0], *[[0.25] * 4] * 14]).view(1, -1)
    boards, output = torch.zeros(1, 4, 4), Output(0 * chances, None, (chances.logit(1e-7),))
    expected = 2 * np.log(np.array([1.05, 0.55, 0.3]) / 1.05).repeat(4)
    lowered = Focus(2, 0)(output, boards, layout_for(boards)).q
    assert lowered[0, :12].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["sudoku-selfplay", "sudoku-hindsight"])
def test_a_rule_is_named_and_shows_in_the_preferences_alone(name):
    agent, rng = gridq.load_agent(name), np.random.default_rng(0)
    agent.temperature, agent.rounds = 0, None
    boards = pattern_board() * (rng.random((6, 9, 9)) < 0.3)
    values, preferences = agent.values(boards), agent.preferences(boards)
    chosen = preferences[range(6), agent.act(boards)]
    assert chosen == pytest.approx(np.nanmax(preferences, axis=1), rel=1e-3, abs=1e-3)
    assert "rule" in agent.aid and not np.allclose(values, preferences, equal_nan=True)
    agent.focus, agent.forced_by_rule = Focus(0, 0), False
    np.testing.assert_array_equal(agent.preferences(boards), values)


def test_the_order_lesson_raises_the_cells_of_the_moves_that_went_well():
    """Cell 0 has outputs 1, 0.8 and seven of -3. Each other cell has nine of -3."""
    algorithm = learner("sudoku-conv", {"imitation.order": 0.5}, network=Fixed).algorithm
    batch, better = batch_of([1, 9, 9], [0.0] * 3, [0.0] * 3), torch.tensor([True, True, False])
    output = algorithm.network(*batch.observation)
    first, other = math.exp(1) + math.exp(0.8) + 7 * math.exp(-3), 9 * math.exp(-3)
    expected = [-0.5 * math.log(cell / (first + 80 * other)) for cell in (first, other)]
    losses = algorithm.lessons.imitate(output, batch, better, algorithm.data)["order_loss"]
    assert losses.tolist() == pytest.approx([*expected, 0], 1e-5)


def test_self_play_is_tested_on_the_boards_that_evaluate_plays():
    recipe = learner("sudoku-selfplay").recipe
    assert recipe.task("test").puzzles is None and recipe.validation_task().puzzles[0].any()
