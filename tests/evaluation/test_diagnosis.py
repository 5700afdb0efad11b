"""`evaluate --diagnose` and its tags, against games that can be worked out by hand."""

import json
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TINY, count_solutions, curve, events, pattern_board

import gridq as package
from gridq import InputError, evaluate, train
from gridq.evaluation.diagnosis import diagnosis
from gridq.evaluation.episodes import Episode, means
from gridq.minesweeper import picture
from gridq.minesweeper.agents import as_agent
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.solvers.optimal import OptimalAgent
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Outcome
from gridq.sudoku.rules import legal_moves
from gridq.sudoku.task import make_task


class FirstHidden:
    game, discount, worth = "minesweeper", None, -0.25

    def act(self, boards, mines):
        return (boards < 0).reshape(len(boards), -1).argmax(axis=1)

    def values(self, boards, mines):
        return np.full((len(boards), boards[0].size), self.worth)


def clicker(**attributes):
    return type("Clicker", (FirstHidden,), attributes)()


def games_of_first_hidden(board):
    """Every layout that its first click allows, played by the rules alone."""
    spared = {"none": (), "safe": (0,), "zero": (0, 1, board.columns, board.columns + 1)}
    free = [cell for cell in range(board.cells) if cell not in spared[board.first_click]]
    for mines in combinations(free, board.mines):
        game, clicks = Minesweeper(board, mines), 0
        while not game.done:
            game.step(game.view.index(-1))
            clicks += 1
        yield game.won, clicks


@pytest.mark.parametrize("rule", ["safe", "zero", "none"])
def test_over_every_layout_regret_is_the_optimum_less_the_win_rate(rule):
    agent = clicker(discount=0.5, rewards={"mine": -2, "safe": 0.1, "win": 1})
    result = evaluate(agent, board="3x4/2", first_click=rule, diagnose=True)
    games = list(games_of_first_hidden(Board(3, 4, 2, rule)))
    assert result["regret"] == pytest.approx(result["optimum"] - np.mean([x for x, _ in games]))
    assert result["regret"] == pytest.approx(sum(result["regret_by"].values()))
    assert (result["diagnosed_games"], result["regret_ci"]) == (len(games), None)
    returns = []
    for won, clicks in games:
        rewards = [0.1] * (clicks - 1) + [1.1 if won else -2]
        returns += [np.polyval(rewards[at:][::-1], 0.5) for at in range(clicks)]
    assert result["value_bias"] == pytest.approx(-0.25 - np.mean(returns))
    assert "q_error" not in result


def test_no_more_layouts_are_played_than_games_asked_for():
    played = [evaluate(FirstHidden(), board="3x4/2", games=x, diagnose=True) for x in (65, 66)]
    assert [(x["diagnosed_games"], x["every_layout"]) for x in played] == [(65, False), (55, True)]


def test_regret_is_never_exact_for_an_agent_that_guesses_after_a_fixed_opening():
    def act(_, boards, mines):
        hidden = (boards < 0).reshape(len(boards), -1)
        return np.where(hidden.all(axis=1), 0, (hidden * np.random.rand(*hidden.shape)).argmax(1))

    result = evaluate(clicker(act=act), board="3x3/2", games=50, diagnose=True)
    assert result["regret_ci"] and not result["every_layout"]


@pytest.mark.slow
@pytest.mark.parametrize("board", ["4x4/2", "3x4/3"])
def test_a_random_players_interval_holds_its_regret(board):
    options = {"board": board, "first_click": "zero", "diagnose": True}
    many = evaluate("minesweeper-random", games=20_000, **options)
    truth = many["optimum"] - many["win_rate"]
    runs = [evaluate("minesweeper-random", games=250, seed=x, **options) for x in range(1, 61)]
    assert sum(low <= truth <= high for low, high in (x["regret_ci"] for x in runs)) >= 54


@pytest.mark.parametrize("rule", ["zero", "none"])
def test_an_agent_that_holds_the_true_q_has_no_error(rule):
    best = OptimalAgent()
    agent = SimpleNamespace(act=best.act, values=best.values, discount=1)
    result = evaluate(agent, board="3x4/2", first_click=rule, diagnose=True)
    assert result["q_error"] == pytest.approx(0)


@pytest.mark.parametrize("game", ["minesweeper", "sudoku"])
def test_validation_finds_the_value_bias_of_the_full_diagnosis_in_groups_of_any_size(game):
    if game == "minesweeper":
        task, agent = MinesweeperTask(Board(3, 8, 2)), as_agent(clicker(discount=0.5))
    else:
        task = make_task("test", 0, grid="4x4", givens=4)
        agent = SimpleNamespace(
            act=lambda boards: legal_moves(boards).argmax(axis=1),
            values=lambda boards: np.zeros((len(boards), 64)),
            discount=0.7,
        )

    def bias(episodes):
        return means(map(Episode.sums, episodes))["value_bias"]

    alone = bias(task.episodes(agent, [number])[0] for number in range(300))
    assert alone == pytest.approx(bias(task.episodes(agent, range(300))))
    full = diagnosis(task.diagnose(agent, range(300)), None, False)
    assert full["value_bias_ci"][0] < alone < full["value_bias_ci"][1]


@pytest.mark.parametrize(
    ("name", "board", "panels"),
    [("optimal", "5x5/3", 2), ("exact", "5x5/3", 2), ("exact", "9x9/10", 2), ("", "9x9/10", 1)],
)
def test_the_picture_shows_a_truth_only_if_a_perfect_agent_would_match_it(
    name, board, panels, monkeypatch
):
    monkeypatch.setattr(picture, "side_by_side", lambda frames, span: frames)
    agent = package.load_agent(f"minesweeper-{name}") if name else as_agent(clicker(discount=1))
    frames = MinesweeperTask(Board.parse(board)).picture(agent)
    values = [[x.value for row in each.cells for x in row if x.text == "·"] for each in frames]
    assert len(frames) == panels and values[0] == pytest.approx(values[-1])


def test_regret_names_each_cause():
    """A corner of 4x4/4 wins 949 of 1,365 layouts, and the best opening 961."""
    costs = {
        name: evaluate(f"minesweeper-{name}", board="4x4/4", games=300, diagnose=True)["regret_by"]
        for name in ("lookahead", "exact")
    }
    assert list(costs["lookahead"].values()) == pytest.approx([12 / 1365, 0, 0])
    assert costs["exact"]["missed_safe_cell"] == 0 and costs["exact"]["worse_guess"] > 0.01
    # On 1x4/1 it sees "1???", so the mine is next, and it opens that with two safe cells in sight.
    result = evaluate(FirstHidden(), board="1x4/1", diagnose=True)
    assert result["regret_by"]["missed_safe_cell"] == pytest.approx(2 / 3)
    assert "value_bias" not in result
    stuck = clicker(act=lambda _, boards, mines: np.zeros(len(boards), int))
    assert evaluate(stuck, board="1x4/1", diagnose=True)["regret"] == pytest.approx(2 / 3)


def test_q_error_is_the_distance_from_the_true_q(gridq):
    """On 2x2/1 every number is 1, so each click wins a third of the time, and then a half."""
    result = evaluate(clicker(discount=1, worth=-0.6), board="2x2/1", diagnose=True)
    errors = [-0.6 + 2 / 3] * 6 + [-0.6 + 1 / 2] * 2
    assert (result["q_error"], result["q_bias"]) == pytest.approx(
        (np.abs(errors).mean(), np.mean(errors))
    )
    words = ["evaluate", "minesweeper-optimal", "--board", "3x3/2", "--diagnose", "--games", 36]
    result = json.loads(gridq(*words, "--json")[1])
    assert result["optimum"] == 24 / 28
    assert [result[x] for x in ("regret", "q_error", "value_bias")] == pytest.approx([0, 0, 0])
    assert "optimum 85.71%" in gridq(*words)[1]
    with pytest.raises(InputError, match="from 0 to 1"):
        evaluate(clicker(discount="0.9"), board="2x2/1", diagnose=True)


def test_on_a_large_board_the_risks_add_up_to_the_losses():
    result = evaluate("minesweeper-tabular-tuned", board="6x8/3", games=300, diagnose=True)
    assert sum(result["risk_by"].values()) == pytest.approx(1 - result["win_rate"], abs=0.06)
    assert result["risk_by"]["missed_safe_cell"] > 0.1 and "optimum" not in result


@pytest.mark.parametrize(("lost", "games"), [(0.01, 100), (0.1, 100), (0.02, 300), (0.6, 100)])
def test_the_intervals_hold_the_truth(lost, games):
    """All of a game's moves share its ending, and lost games are shorter."""
    rng, outcome = np.random.default_rng(0), Outcome(True, 0, {})
    costs = dict.fromkeys(("opening", "missed_safe_cell"), 0.0)
    kinds = [
        Episode(
            outcome, np.zeros(moves), np.full(moves, paid), costs=costs | {"worse_guess": -paid / 2}
        )
        for moves, paid in ((20, 0.0), (12, -1.0))
    ]
    truths = {"value_bias": 12 * lost / (12 * lost + 20 * (1 - lost)), "regret": lost / 2}
    counts = np.bincount(rng.binomial(games, lost, 5000))
    held = dict.fromkeys(truths, 0)
    for losses in np.flatnonzero(counts):
        found = diagnosis([kinds[0]] * (games - losses) + [kinds[1]] * losses, 1.0, False)
        for key, truth in truths.items():
            low, high = found[f"{key}_ci"]
            held[key] += counts[losses] * (low <= truth <= high)
    assert min(held.values()) >= 0.93 * counts.sum()


def test_in_sudoku_it_finds_the_first_digit_that_left_no_solution():
    class FirstLegal:
        game, discount = "sudoku", 1

        def act(self, boards):
            return legal_moves(boards).argmax(axis=1)

        def values(self, boards):
            return np.tile(np.count_nonzero(boards, axis=(1, 2))[:, None], 729)

    board = pattern_board() * (np.random.default_rng(2).random((9, 9)) < 0.33)
    puzzle, givens = "".join(map(str, board.ravel())), np.count_nonzero(board)
    result = evaluate(FirstLegal(), puzzles=puzzle, diagnose=True)
    while count_solutions(board, 1):
        cell, below = divmod(legal_moves(board).argmax(), 9)
        board.flat[cell] = below + 1
    filled, last = np.count_nonzero(board) - 1, round(result["mean_cells_filled"])
    assert (
        result["dead_end"].items() >= {"games": 1, "cells_filled": filled, "value": filled}.items()
    )
    assert filled < last - 1  # so the game went on past it
    errors = [seen - (-1000 - (last - seen)) for seen in range(givens, last)]
    assert result["value_bias"] == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    ("strict", "act", "cause", "overwrites"),
    [
        (False, lambda boards: np.zeros(len(boards), int), "refused_moves", 0),
        (False, lambda boards: (boards[:, 0, 0] == 1).astype(int), "overwriting", 499),
        (True, lambda boards: (boards[:, 0, 0] == 1).astype(int), "refused_moves", 0),
        (True, lambda boards: legal_moves(boards).argmax(axis=1), "dead_end", 0),
    ],
)
def test_a_lost_sudoku_has_its_cause(strict, act, cause, overwrites):
    agent = SimpleNamespace(game="sudoku", strict=strict, act=act)
    result = evaluate(agent, games=2, diagnose=True)
    assert result["lost_by"] == {"refused_moves": 0, "overwriting": 0, "dead_end": 0, cause: 1}
    assert result["mean_overwrites"] == overwrites


@pytest.mark.slow
def test_a_table_and_a_network_log_their_errors_and_a_picture():
    small = {"steps": 6, "validation.board": "3x3/2", "validation.games": 20}
    train("minesweeper-tabular", TINY["minesweeper-tabular"] | small, "a")
    train("minesweeper-dqn", TINY["minesweeper-dqn"] | small | {"learning.gamma": 1}, "a")
    for config, tags in (("tabular", ()), ("dqn", ("q_error",))):
        logged = events(f"minesweeper-{config}", "a")
        scalars = {x[4:] for x in logged.PluginTagToContent("scalars") if x.startswith("val/")}
        assert scalars == {"win_rate", "score", "value_bias", "regret", *tags}
        assert logged.Tensors("val/q_values")
        columns = logged.PluginTagToContent("hparams")["_hparams_/session_start_info"]
        assert f"minesweeper-{config}".encode() in columns and b"validation.board" in columns
        assert b"weight_decay" not in columns and b"greedy_start" not in columns
    assert 0 < curve("minesweeper-tabular", "a", "val/regret")[-1][1] < 2


def test_a_result_says_when_its_boards_are_not_unseen(gridq):
    assert (
        "met all" in gridq("evaluate", "minesweeper-tabular", "--board", "5x5/3", "--games", 1)[1]
    )
    for board in ("5x5/4", "beginner"):
        assert "not_unseen" not in evaluate("minesweeper-tabular", board=board, games=1)
    puzzles = [f"{x}\n" for x in gridq("create", "--count", 14, "--seed", 1)[1].split()]
    Path("train.txt").write_text("".join(puzzles[:12]))
    Path("mixed.txt").write_text("".join(puzzles[9:]).translate(str.maketrans("12", "21")))
    Path("new.txt").write_text("".join(puzzles[12:]))
    settings = {"steps": 1, "game.puzzles": "train.txt", "game.pool": 100}
    run = train("sudoku-hindsight", TINY["sudoku-hindsight"] | settings).folders.best
    assert evaluate(run, puzzles="mixed.txt")["not_unseen"].startswith("3 of these puzzles")
    assert "not_unseen" not in evaluate(run, puzzles="new.txt")


def test_a_run_plays_its_own_grid_and_every_result_names_it():
    settings = TINY["sudoku-dqn"] | {"steps": 1, "game.grid": "4x4"}
    run = train("sudoku-dqn", settings).folders.best
    assert evaluate(run, games=1)["board"] == "4x4, empty"
    assert evaluate(run, games=1, grid="6x6")["board"] == "6x6, empty"
    assert evaluate("sudoku-random", games=1)["board"] == "9x9, empty"
    rows = package.compare(["sudoku-dqn", run], games=1)["results"]
    assert {row["board"] for row in rows} == {"4x4, empty"}


def test_a_rule_for_the_first_click_is_named_only_where_it_applies():
    agent = package.load_agent("minesweeper-lookahead")
    for rule in ("safe", "zero", "none"):
        about = MinesweeperTask(Board(5, 5, 3, rule)).describe(agent)
        assert ("a rule picks" in about.get("aid", "")) == (rule == "zero")
    assert "a rule picks" in evaluate(agent, first_click="zero", games=1)["aid"]
