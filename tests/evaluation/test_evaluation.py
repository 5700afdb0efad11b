import json
from pathlib import Path

import numpy as np
import pytest
from helpers import NOT_SHIPPED, TINY, flags

from gridq import checkpoints, load_agent
from gridq.evaluation.statistics import mean_interval, wilson_interval
from gridq.games import PRETRAINED, named_agents
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.runs.train import train

SHIPPED = [name for name in named_agents() if name not in NOT_SHIPPED]


@pytest.mark.parametrize(("wins", "games"), [(0, 20), (81, 263), (915, 1000), (50, 50)])
def test_wilson_limits_solve_the_score_equation(wins, games):
    low, high = wilson_interval(wins, games)
    assert 0 <= low <= wins / games <= high <= 1 and low < high
    for limit in (low, high):
        assert (wins / games - limit) ** 2 == pytest.approx(3.841459 * limit * (1 - limit) / games)


@pytest.mark.parametrize(("seeds", "t"), [(2, 12.706), (3, 4.303), (12, 2.201), (31, 2.042)])
def test_the_interval_over_seeds_is_students(seeds, t):
    values = np.arange(seeds, dtype=float)
    low, high = mean_interval(values.tolist())
    assert (high - low) / 2 == pytest.approx(t * values.std(ddof=1) / seeds**0.5, rel=1e-3)


def test_short_games_are_not_over_counted(gridq):
    """Random play on 2x2/1 wins 1 game in 3, and its wins are its longest games."""
    out = gridq("evaluate", "minesweeper-random", "--board", "2x2/1", "--games", 4001, "--json")[1]
    result = json.loads(out)
    assert result["games"] == 4001 and result["win_rate"] == result["wins"] / 4001
    assert result["win_rate"] == pytest.approx(1 / 3, abs=0.02)
    assert result["mean_score"] == pytest.approx((1 + 2 + 5) / 3, abs=0.08)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_agent_acts_on_a_batch_and_repeats_with_its_seed(name):
    sudoku = name.startswith("sudoku")
    boards = np.zeros((3, 9, 9), int) if sudoku else np.full((3, 4, 7), -1)
    boards[:, 0, 0] = 1
    extra = {} if sudoku else {"mines": 3}
    actions = load_agent(name).act(boards, **extra)
    assert actions.shape == (3,) and actions.dtype == np.int64
    assert name == "sudoku-reference" or (actions >= (9 if sudoku else 1)).all()
    assert (load_agent(name).act(boards, **extra) == actions).all()
    assert load_agent(name).act(boards[:0], **extra).shape == (0,)


@pytest.mark.parametrize("path", sorted(PRETRAINED.glob("*.ckpt")), ids=lambda path: path.stem)
def test_shipped_checkpoints_are_small_and_say_what_made_them(path):
    saved = checkpoints.load(path)
    assert path.stat().st_size < 5_000_000 and "resume" not in saved
    assert not named_agents()[path.stem][1].make
    assert saved["name"].startswith(path.stem) and saved["progress"]["steps"] > 0


@pytest.mark.parametrize(
    ("command", "least"),
    [
        ("minesweeper-tabular --board 5x5/3 --games 300", 0.4),
        ("minesweeper-dqn --games 100", 0.75),
        ("minesweeper-hindsight --games 100", 0.8),
        ("minesweeper-optimal --board 5x5/3 --games 100", 0.8),
        ("minesweeper-exact --games 300", 0.85),
        ("sudoku-dqn --games 30", 0.95),
        ("sudoku-conv --games 12", 0.7),
        ("sudoku-selfplay --givens 17 --games 20", 0.9),
        ("sudoku-hindsight --puzzles generated --games 30", 0.9),
        ("sudoku-fewest --games 60", 0.65),
    ],
)
@pytest.mark.slow
def test_shipped_agents_win(gridq, command, least):
    result = json.loads(gridq("evaluate", *command.split(), "--json")[1])
    assert result["win_rate"] >= least
    assert result.get("different_boards", result["wins"]) == result["wins"]


def test_one_move_at_a_time_wins_too_and_the_largest_board_plays():
    agent, task = load_agent("minesweeper-hindsight"), MinesweeperTask(Board(9, 9, 10))
    games = [task.new_game(number) for number in range(20)]
    while playing := [game for game in games if not game.done]:
        for game, cell in zip(playing, agent.act(task.observe(playing)[0], mines=10), strict=True):
            game.step(cell)
    assert sum(game.won for game in games) >= 15
    assert MinesweeperTask(Board(128, 128, 200, "zero")).play(agent, [0])[0].score > 2


def test_compare_pairs_the_boards_and_prefers_the_latest_run(gridq):
    train("minesweeper-dqn", TINY["minesweeper-dqn"] | {"steps": 2}, "mine")
    out = gridq("compare", "--games", 20, "--board", "5x5/3", "--json")[1]
    rows = {row["agent"]: row for row in json.loads(out)["results"]}
    assert rows["minesweeper-dqn"]["source"] == str(Path("checkpoints/minesweeper-dqn/mine"))
    assert rows["minesweeper-hindsight"]["source"] == "shipped"
    exact, table = rows["minesweeper-exact"], rows["minesweeper-tabular"]
    assert exact["difference"] == pytest.approx(exact["win_rate"] - table["win_rate"])

    table_last = ["minesweeper-random", "minesweeper-tabular", "--games", 2, "--board=8x8/5"]
    assert "points over minesweeper-tabular" in gridq("compare", *table_last)[1]

    twice = ["minesweeper-dqn", "minesweeper-dqn", "--games", 20, "--board", "8x8/5", "--json"]
    first, second = json.loads(gridq("compare", *twice)[1])["results"]
    assert first["source"] == "shipped" and first["agent"] != second["agent"]
    assert (first["mean_score"], second["difference"]) == (second["mean_score"], 0)
    assert (
        "checkpoints/minesweeper-dqn/mine (best.ckpt)"
        in gridq("compare", "--latest", *twice[1:-1])[1]
    )


def test_the_latest_run_may_be_of_your_own_config_but_never_of_a_sweep(gridq):
    Path("own.yaml").write_text("{extends: minesweeper-tabular, steps: 10}")
    train("own.yaml", TINY["minesweeper-tabular"], "mine")
    train("own.yaml", TINY["minesweeper-tabular"], "sweep,seed=0")
    out = gridq("compare", "--latest", "own", "--games", 1, "--board=8x8/5", "--json")[1]
    assert json.loads(out)["results"][0]["source"] == str(Path("checkpoints/own/mine"))


def test_the_split_and_the_opening_change_the_games_on_empty_boards(gridq):
    def played(agent, *options):
        return json.loads(gridq("evaluate", agent, "--games", 30, "--json", *options)[1])

    test, validation = (played("sudoku-random", "--split", x) for x in ("test", "validation"))
    assert test["mean_score"] != validation["mean_score"] and validation["seed"] == 0
    assert played("sudoku-dqn", "--opening", 81)["wins"] < played("sudoku-dqn")["wins"]


def test_training_ends_with_the_command_for_the_task_it_validated_on(gridq):
    out = gridq("train", "sudoku-hindsight", *flags(TINY["sudoku-hindsight"]), "--steps", 2)[1]
    assert "on 9x9, generated puzzles" in gridq(*out.splitlines()[-1].split()[1:], "--games", 1)[1]


def test_a_name_is_an_agent_even_inside_a_folder_of_sweeps(gridq, monkeypatch):
    Path("sweeps/mine").mkdir(parents=True)
    monkeypatch.chdir("sweeps/mine")
    out = gridq("compare", "minesweeper-random", "--board=beginner", "--games=2", "--json")[1]
    assert json.loads(out)["results"][0]["agent"] == "minesweeper-random"
