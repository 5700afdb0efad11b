"""Users' agents, networks and starting weights, from Python and from the command line."""

import json
import random
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from helpers import TINY, flags, last, pattern_board, same, tiny

import gridq as package
from gridq import InputError, checkpoints
from gridq.evaluation import rollout
from gridq.games import PRETRAINED
from gridq.minesweeper.batched import band
from gridq.protocols import Outcome
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.puzzles.solver import solutions
from gridq.sudoku.rules import legal_moves
from gridq.sudoku.task import RandomGivens, SudokuTask


class Stubborn:
    def act(self, boards, **_):
        boards[:] = 0  # its own copy
        return np.zeros(len(boards), int)


class Pattern:
    """Writes one grid, cell by cell."""

    game = "sudoku"

    def act(self, boards):
        cells = (boards == 0).reshape(-1, 81).argmax(axis=1)
        return 9 * cells + pattern_board().flat[cells] - 1


@pytest.mark.parametrize(
    ("options", "game"),
    [
        ({"board": "5x5/20"}, "minesweeper"),
        ({"givens": 5}, "sudoku"),
        ({"game": "sudoku"}, "sudoku"),
    ],
)
def test_a_useless_move_for_ever_loses_in_the_game_that_the_options_imply(options, game):
    result = package.evaluate(Stubborn(), games=2, **options)
    assert (result["agent"], result["game"], result["wins"]) == ("Stubborn", game, 0)


def test_sudoku_is_strict_unless_the_agent_asks():
    agent = Pattern()
    result = package.evaluate(agent, games=3)
    assert (result["rules"], result["wins"], result["different_up_to_symmetry"]) == ("strict", 3, 1)
    agent.strict = False
    assert package.evaluate(agent, games=1)["rules"] == "reference"


def test_an_attribute_that_the_docs_do_not_list_changes_nothing():
    agent = Pattern()
    vars(agent).update(time_limit=2, rounds=1, network=SimpleNamespace(parameters=[]), rewards=[1])
    assert package.evaluate(agent, games=2, diagnose=True)["wins"] == 2


class Remembers:
    """Plays each row's first legal move, and fails if the row is not the game that it was."""

    before = None

    def act(self, boards, mines=None):
        empty = boards == (0 if mines is None else -1)
        if self.before is not None:
            assert boards.shape == self.before.shape
            assert (boards == self.before)[~self.empty].all()
        self.before, self.empty = boards, empty
        legal = legal_moves(boards) if mines is None else empty.reshape(len(boards), -1)
        return [np.flatnonzero(row)[0] for row in legal]


@pytest.mark.parametrize("options", [{"board": "5x5/3"}, {"grid": "6x6", "givens": 9}])
def test_a_row_stays_the_same_game_unless_the_agent_is_stateless(options):
    class Forgets(Remembers):
        stateless, sizes = True, set()

        def act(self, boards, mines=None):
            self.sizes.add(len(boards))
            return Remembers().act(boards, mines)

    kept, dropped = (package.evaluate(x(), games=60, **options) for x in (Remembers, Forgets))
    assert kept | {"agent": "Forgets"} == dropped and len(Forgets.sizes) > 3


def test_the_move_for_a_finished_game_is_ignored():
    class Script:
        before = None

        def act(self, boards, mines):
            over = (boards == self.before).all(axis=(1, 2))
            self.before = boards
            return np.where(over, 99, Remembers().act(boards, mines))

    assert package.evaluate(Script(), board="5x5/3", games=30)["wins"]


def test_a_row_stays_the_same_game_in_a_task_that_drops_finished_ones():
    class Countdowns:
        game = "countdown"

        def play(self, agent, numbers):
            for turn in range(max(numbers) + 1):
                agent.act(np.array([(x, turn) for x in numbers if x >= turn]))
            return [Outcome(True, 0, {})] * len(numbers)

        def describe(self, agent):
            return {"board": "", "rules": ""}

    def act(boards):
        rows.update({row: number for row, (number, turn) in enumerate(boards) if not turn})
        assert [rows[row] for row in range(len(boards))] == boards[:, 0].tolist()

    rows = {}
    assert sum(rollout.evaluate(Countdowns(), SimpleNamespace(act=act), 5).won) == 5


@pytest.mark.parametrize("draw", [random.random, np.random.rand, lambda: float(torch.rand(()))])
def test_the_seed_decides_the_global_generators_and_then_they_go_on_as_before(draw):
    def drawn(seed):
        numbers = []
        agent = SimpleNamespace(act=lambda boards, mines: numbers.append(draw()) or [0])
        package.evaluate(agent, board="5x5/20", games=1, seed=seed)
        return numbers, draw()

    (first, after), (again, later), (other, _) = map(drawn, (1, 1, 2))
    assert first == again != other and len(set(first)) == len(first) > 1 and after != later


@pytest.mark.slow
def test_a_class_in_a_file_is_evaluated_watched_and_reported(gridq, monkeypatch):
    monkeypatch.setattr("gridq.minesweeper.task.MinesweeperTask.variations", lambda _: {})
    Path("mine.py").write_text("class A:\n  def act(self, boards, **_): return [0] * len(boards)")
    status, _, err = gridq("evaluate", "mine.py:A")
    assert status == 2 and "--game" in err
    assert "move 1" in gridq("watch", "mine.py:A", "--game=sudoku", "--delay=0")[1]
    for other, board in (("sudoku-random", []), ("minesweeper-random", ["--board=4x4/3"])):
        assert gridq("compare", "mine.py:A", other, "--games=1", "--report=out", *board)[0] == 0
        assert json.loads(Path("out/results.json").read_text())["results"][0]["agent"] == "A"


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        (5, {}, "an act method"),
        (None, {}, "an act method"),
        (Pattern, {}, "an act method"),
        (Pattern(), {"game": "minesweeper"}, "plays Sudoku"),
        (Pattern(), {"games": 0}, "games"),
        (Pattern(), {"givens": 81}, "givens"),
        (Pattern(), {"bord": "expert"}, "no option"),
        ("minesweeper-dqn", {"device": "tpu"}, "unknown device"),
        ("minesweeper-exact", {"as_validated": True}, "not trained"),
    ],
)
def test_bad_arguments_raise_input_error(agent, options, cause):
    with pytest.raises(InputError, match=cause):
        package.evaluate(agent, **options)


def test_ragged_boards_raise_input_error():
    with pytest.raises(InputError, match="ragged"):
        package.load_agent("sudoku-random").act([[[0] * 9] * 8 + [[0] * 8]])


def test_random_givens_come_from_a_grid_and_each_split_has_its_own():
    boards = {x: [RandomGivens(17, x)[n] for n in range(20)] for x in ("test", "validation")}
    assert all(np.count_nonzero(x) == 17 and len(solutions(x)) for x in boards["test"])
    assert len({board.tobytes() for each in boards.values() for board in each}) == 40


def test_a_masked_agent_under_reference_rules_leaves_the_givens_alone():
    settings = TINY["sudoku-reference"] | {"learning.mask_actions": True, "steps": 1}
    agent = package.load_agent(package.train("sudoku-reference", settings).folders.best)
    boards = np.stack([RandomGivens(25, "test")[n].reshape(9, 9) for n in range(20)])
    assert (boards.reshape(20, 81)[np.arange(20), agent.act(boards) // 9] > 0).any()
    played = SudokuTask(boards).play(agent, range(20))
    assert not any(game.details["refused_moves"] for game in played)


@pytest.mark.parametrize("config", ["minesweeper-tabular", "minesweeper-hindsight", "sudoku-dqn"])
def test_as_validated_repeats_the_logged_figure(config, gridq):
    games = 120 if "minesweeper" in config else 10
    run = package.train(config, TINY[config] | {"steps": 10, "validation.games": games})
    again = json.loads(gridq("evaluate", run.folders.last, "--as-validated", "--json")[1])
    assert again["mean_score"] == pytest.approx(run.history["val/score"][-1][1], abs=1e-6)


NETWORK = """
from torch import nn

class Net(nn.Conv2d):
    def __init__(self):
        super().__init__(1, 1, SIZE, padding="same")

    def forward(self, boards, mines):
        return super().forward(boards[:, None].float()).flatten(1)
"""


def test_two_custom_networks_are_compared_in_one_command(gridq):
    runs, networks = [], []
    for size in "35":
        Path(f"net{size}.py").write_text(NETWORK.replace("SIZE", size))
        networks.append(f"--network=net{size}.py:Net")
        gridq(
            "train",
            "minesweeper-dqn",
            *flags(tiny("minesweeper-dqn", own_network=True)),
            networks[-1],
            "--steps=1",
            f"--run={size}",
        )
        runs.append(f"checkpoints/minesweeper-dqn/{size}")
    command = ["compare", runs[0], "minesweeper-random", runs[1], "--games=2", "--board=5x5/3"]
    assert gridq(*command, *networks)[0] == 0
    assert "does not fit" in gridq(*command, *networks[::-1])[2]
    assert "3 networks" in gridq(*command, *networks, networks[0])[2]


def test_init_starts_from_trained_weights_on_another_board(gridq):
    still = ["--steps=1", "--learning.learning_rate=1e-9", "--validation.games=1", "--run=a"]
    start = ["--init", "minesweeper-dqn", *still]
    assert gridq("train", "minesweeper-dqn", "--game.board=6x11/9", *start)[0] == 0
    saved, shipped = (
        last("minesweeper-dqn", "a"),
        checkpoints.load(PRETRAINED / "minesweeper-dqn.ckpt"),
    )
    assert saved["init"] == "minesweeper-dqn"
    for name, tensor in saved["weights"].items():
        torch.testing.assert_close(tensor, shipped["weights"][name])
    assert "Taking network.channels 32" in gridq("train", "minesweeper-demo", *start)[2]
    assert "a minesweeper agent" in gridq("train", "sudoku-dqn", *start)[2]

    settings = TINY["minesweeper-tabular"] | {"steps": 2, "game.board": "6x6/4"}
    package.train("minesweeper-tabular", settings, "a", init="minesweeper-tabular")
    assert len(last("minesweeper-tabular", "a")["weights"]["updates"]) >= 18_180


def test_an_environment_can_be_reset_to_the_test_boards():
    class FirstHidden:
        def act(self, boards, mines):
            return (boards < 0).reshape(len(boards), -1).argmax(axis=1)

    env, scores = gymnasium.make("gridq/Minesweeper-v0", board="5x5/3"), []
    for number in range(30):
        board, done = env.reset(options={"number": number, "seed": 4})[0], False
        while not done:
            board, _, done, _, info = env.step(FirstHidden().act(board[None], 3)[0])
        scores.append(info["score"])
    played = package.evaluate(FirstHidden(), board="5x5/3", games=30, seed=4)
    assert played["mean_score"] == pytest.approx(np.mean(scores))

    seen, _ = gymnasium.make("gridq/Sudoku-v0").reset(options={"number": 3, "givens": 17})
    assert (seen @ np.arange(1, 10) == RandomGivens(17, "test")[3].reshape(9, 9)).all()


@pytest.mark.parametrize("kind", [{"givens": 8}, {"puzzles": "generated"}, {"puzzles": "p.txt"}])
def test_a_vector_environment_goes_on_dealing_puzzles(kind):
    Path("p.txt").write_text("1234341200000000\n0000000021434321")
    envs = gymnasium.make_vec("gridq/Sudoku-v0", 1, grid="4x4", rules="strict", **kind)
    info, ended, starts = envs.reset(seed=0)[1], False, []
    while len(starts) < 8:
        seen, _, done, _, info = envs.step(info["action_mask"].argmax(axis=1))
        starts += [seen] if ended else []
        ended = done[0]
    assert all(x.sum() >= 4 for x in starts) and len({x.tobytes() for x in starts}) > 1


@pytest.mark.parametrize("name", ["Sudoku", "Minesweeper"])
def test_environments_refuse_what_they_would_misread(name):
    env = gymnasium.make(f"gridq/{name}-v0").unwrapped
    for options in ({"puzle": "."}, {"numbr": 1}, {"number": -1}, {"number": 1, "split": "train"}):
        with pytest.raises(InputError):
            env.reset(options=options)
    env.reset(seed=0)
    for action in (2.7, "3", None, float("nan"), (1, 2.5, 3)):
        with pytest.raises(InputError):
            env.step(action)
    assert env.step(np.array(2))[4]["score"] != 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["minesweeper-dqn", "sudoku-reference"])
def test_an_agent_still_acts_after_its_network_is_exported(name):
    agent = package.load_agent(name)
    example = agent.recipe.example()[0]
    band.cache_clear()
    layout_of.cache_clear()
    exported = torch.export.export(agent.network, example).module()
    agent.act(*(part.numpy() for part in example))
    ours, theirs = (getattr(x, "q", x) for x in (agent.network(*example), exported(*example)))
    assert same(ours, theirs)
