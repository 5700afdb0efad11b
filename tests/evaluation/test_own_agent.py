"""Users' agents, networks and starting weights, from Python and from the command line."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from helpers import TINY, flags, last, pattern_board, same

import gridq as package
from gridq import InputError, checkpoints
from gridq.games import PRETRAINED
from gridq.minesweeper.batched import band
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.puzzles.solver import solutions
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
            *flags(TINY["minesweeper-dqn"]),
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
