"""The server of `gridq play`, without a browser."""

import json
import shutil
import socket
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hatchling.build import build_wheel
from helpers import NOT_SHIPPED, ROOT, TINY, board_of, count_solutions, fits, pattern_board

from gridq import checkpoints, load_agent, train
from gridq.games import PRETRAINED, named_agents
from gridq.minesweeper.rules import Board
from gridq.minesweeper.tabular.windows import states
from gridq.minesweeper.task import MinesweeperTask
from gridq.seeds import derive_seed
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.grid import NAMES, as_grid, is_solution
from gridq.sudoku.puzzles.generator import full_board
from gridq.sudoku.rules import legal_moves
from gridq.tools.page.app import create_app
from gridq.tools.page.roster import Roster
from gridq.tools.page.sudoku import Question, next_move

BEGINNER = {"rows": 9, "columns": 9, "mines": 10, "first_click": "zero", "seed": "3"}
EMPTY = [0] * 81


@pytest.fixture(scope="module")
def client():
    return create_app().test_client()


@pytest.fixture
def ask(client):
    return lambda path, **body: client.post(f"/api/{path}", json=body).json


def around(cell):
    return [x for x in range(81) if max(abs(x // 9 - cell // 9), abs(x % 9 - cell % 9)) == 1]


@pytest.fixture
def opened():
    """The game of BEGINNER after a click in the middle."""
    game = MinesweeperTask(Board(9, 9, 10, "zero"), "test", 3).new_game(0)
    game.step(40)
    return game


def test_flags_stop_a_click_but_not_an_agent_and_mines_stay_secret(ask, opened):
    mine = min(opened.mines)
    turns = [["open", [40]], ["flag", [mine]], ["open", [mine]], ["flag", [40]]]
    state = ask("minesweeper/game", **BEGINNER, turns=turns)
    assert (state["view"], state["flags"], state["turns"]) == (opened.view, [mine], 2)
    assert (state["hit"], state["mine_cells"]) == (None, [])
    state = ask("minesweeper/game", **BEGINNER, turns=[*turns, ["agent", [mine]]])
    assert (state["hit"], state["flags"], state["mine_cells"]) == (mine, [], sorted(opened.mines))


def test_a_chord_needs_exactly_its_flags_and_a_wrong_flag_loses(ask, opened):
    def hidden(cell):
        return [x for x in around(cell) if opened.view[x] < 0]

    def chord(flags):
        turns = [["open", [40]], ["flag", flags], ["chord", [one]]]
        return ask("minesweeper/game", **BEGINNER, turns=turns)

    one = next(x for x in range(81) if opened.view[x] == 1 and len(hidden(x)) == 3)
    *safe, mine = sorted(hidden(one), key=opened.mines.__contains__)
    assert chord([])["view"] == chord([mine, safe[0]])["view"] == opened.view
    assert min(chord([mine])["view"][x] for x in safe) >= 0 and chord([mine])["hit"] is None
    assert chord(safe[:1])["hit"] == mine


def test_a_lost_chord_keeps_the_position_and_the_flag_that_the_player_saw(ask):
    """On this board the chord opens a zero, which spreads over the flag, and then a mine."""
    for seed in range(100):
        game = MinesweeperTask(Board(9, 9, 10), "test", seed).new_game(0)
        game.step(40)
        if game.view[40] == 1 and not game.mines & {30, *around(30)}:
            break
    body = BEGINNER | {"first_click": "safe", "seed": seed}
    turns = [["open", [40]], ["flag", [31]], ["chord", [40]], ["open", [0]]]
    state = ask("minesweeper/game", **body, turns=turns)
    assert state["hit"] in game.mines and state["view"][31] >= 0
    assert (state["seen"], state["flags"], state["turns"]) == (game.view, [31], 3)


def test_a_no_guess_game_is_that_of_watch_and_playing_it_leaves_no_trace(ask):
    game = MinesweeperTask(Board(9, 9, 10), "test", 3, no_guess=True).new_game(0)
    body = BEGINNER | {"no_guess": True}
    safe = [cell for cell in range(81) if cell not in game.mines]
    assert ask("minesweeper/game", **body, turns=[["open", safe]])["won"]
    assert ask("minesweeper/game", **body, turns=[])["view"] == game.view


def test_every_listed_agent_answers_with_its_own_numbers_and_repeats_itself(client, ask):
    listed = {each["name"]: each["game"] for each in client.get("/api/setup").json["agents"]}
    assert listed.keys() == named_agents().keys() - NOT_SHIPPED
    board = np.array([[[1, -1, -1, -1], [-1, -1, -1, -1], [-1, -1, 2, -1]]])
    puzzle = pattern_board() * (np.arange(81).reshape(9, 9) < 9)
    digits = puzzle.ravel().tolist()
    for name, game in listed.items():
        agent = load_agent(name)
        if game == "minesweeper":
            seen, expected = (board, 3), agent.parts(board, 3)
            body = {"rows": 3, "columns": 4, "mines": 3, "view": board.ravel().tolist()}
        else:
            seen, expected = (puzzle[None], puzzle[None]), {}
            body = {"givens": digits, "board": digits, "moves": 0, "numbers": True}
        expected |= {"preferences": agent.preferences(*seen), "values": agent.values(*seen)}
        answer = ask(f"{game}/think", agent=name, **body)
        layers = answer.get("layers", answer)
        for layer, numbers in expected.items():
            shown = layers.get(layer) or layers["values"] or layers["preferences"]
            assert np.allclose(np.array(shown, float), numbers[0], 0, 1e-4, True), (name, layer)
        assert ask(f"{game}/think", agent=name, **body) == answer


@pytest.mark.parametrize("name", ["minesweeper-dqn", "sudoku-conv"])
def test_a_move_and_all_its_numbers_take_one_look(name, ask, monkeypatch):
    game, agent, looks = name.split("-")[0], load_agent(name), []
    method = "think" if game == "minesweeper" else "ask"
    real = getattr(type(agent), method)
    monkeypatch.setattr(type(agent), method, lambda *x: looks.append(x) or real(*x))
    for shown in (1, 2):
        body = {"rows": 2, "columns": 4, "mines": 3, "view": [shown] + [-1] * 7}
        if game == "sudoku":
            body = {"givens": EMPTY, "board": [0] * 80 + [shown], "moves": 1, "numbers": True}
        assert "move" in ask(f"{game}/think", agent=name, **body)
        assert len(looks) == shown


@pytest.mark.parametrize("name", ["tabular", "dqn", "hindsight", "exact", "lookahead", "optimal"])
def test_the_move_is_the_best_of_the_numbers_on_the_card(ask, name):
    side, mines = (4, 3) if name == "optimal" else (9, 10)
    for seed, rule in enumerate(["safe", "zero", "none"]):
        game = MinesweeperTask(Board(side, side, mines, rule), "test", 42 + seed).new_game(0)
        body = {"rows": side, "columns": side, "mines": mines, "first_click": rule}
        for _ in range(3):
            answer = ask("minesweeper/think", **body, agent=f"minesweeper-{name}", view=game.view)
            layers, move = answer["layers"], answer["move"]
            ranks = np.array(layers.get("preferences", layers["values"]), float)
            ruled = rule == "zero" and not game.score and name in ("dqn", "hindsight", "lookahead")
            assert answer["by_rule"] == ruled
            assert np.isnan(ranks).all() if ruled else ranks[move] > np.nanmax(ranks) - 1e-4
            game.step(move if game.score else game.board.cells // 2)
            if game.done:
                break


def test_the_true_chances_and_the_cost_of_a_move_are_those_worked_out_by_hand(ask):
    """On 1x3/1 an end always wins, and the middle leaves a 50/50."""
    board = {"rows": 1, "columns": 3, "mines": 1}
    wins = ask("minesweeper/truth", **board, view=[-1] * 3)["wins"]
    assert wins == [1, 0.5, 1]
    assert ask("minesweeper/cost", **board, turns=[]) == {}
    paid = ask("minesweeper/cost", **board, turns=[["agent", [1]], ["flag", [0]]])
    assert paid == {"by": "agent", "cell": 1, "chance": 0.5, "best": 1}
    assert ask("minesweeper/truth", **BEGINNER, view=[-1] * 81) == {"wins": None}
    assert ask("minesweeper/cost", **BEGINNER, turns=[["open", [40]]]) == {}
    sure = {"rows": 5, "columns": 5, "mines": 3, "seed": 2, "no_guess": True}
    assert ask("minesweeper/cost", **sure, turns=[["open", [7]]]) == {}


def test_the_window_behind_a_cell_is_on_the_board_and_holds_its_value(ask, opened):
    body = BEGINNER | {"agent": "minesweeper-tabular"}
    answer = ask("minesweeper/think", **body, view=opened.view)
    marks = ["E" if shown < 0 else str(shown) for shown in opened.view] + ["-1"]
    for cell, found in enumerate(answer["windows"]):
        assert (found is None) == (opened.view[cell] >= 0)
        if found:
            assert found["key"] == ".".join(marks[x] for x in found["cells"])
            value = found["values"][found["cells"].index(cell)]
            assert value == pytest.approx(answer["layers"]["values"][cell], abs=1e-6)
    assert max(found["updates"] for found in answer["windows"] if found) > 0

    body |= {"rows": 3, "columns": 3, "mines": 1}
    found = ask("minesweeper/think", **body, view=[7] * 4 + [-1] + [7] * 4)["windows"][4]
    assert (found["known"], found["values"], found["updates"]) == (False, None, 0)


def test_a_tables_move_comes_with_the_window_that_it_chose_from(ask):
    """By the specification it takes a window with the best value, and then that value's cell."""
    table = load_agent("minesweeper-tabular").table
    for seed in range(45, 60):
        game = MinesweeperTask(Board(9, 9, 10), "test", seed).new_game(0)
        game.step(40)
        body = BEGINNER | {"seed": seed, "agent": "minesweeper-tabular", "view": game.view}
        answer = ask("minesweeper/think", **body)
        table.rng.seed(derive_seed("play", seed, game.view.count(-1)))
        options = states(game.view, 9, 9)
        worth = [max(table.q.get(key, [-np.inf])) for key, _ in options]
        key, cells = table.rng.choice(
            [x for x, y in zip(options, worth, strict=True) if y == max(worth)]
        )
        used = answer["windows"][answer["move"]]
        assert (used["key"], used["cells"]) == (key, list(cells))
        values = load_agent("minesweeper-tabular").values(np.reshape(game.view, (1, 9, 9)), 10)
        assert answer["ties"] == (values == np.nanmax(values)).sum()


@pytest.mark.parametrize(
    "text",
    ["4x3x3\n01??\n12F?\n????", "2x2x1\n1?\n?<b>", "2x2x1\n3?\n??", "2x2x9\n1?\n??", "1?\n??", " "],
)
def test_a_position_gets_the_analysis_or_the_message_of_hint(ask, gridq, text):
    Path("the position").write_text(text)
    status, out, error = gridq("hint", "the position", "--json")
    refusal = {
        "error": error.removeprefix("gridq: ")
        .strip()
        .replace("add --mines N", "give the mine total")
    }
    answer = ask("minesweeper/read", text=text)
    if answer.pop("warnings", None) is not None:
        answer = ask("minesweeper/analyse", **answer)
    assert answer == (refusal if status else json.loads(out))


def test_a_new_puzzle_is_the_one_that_create_makes(ask, gridq):
    puzzle = board_of(gridq("create", "--difficulty", "easy", "--seed", 5)[1].strip())
    assert ask("sudoku/new", level="easy", seed="5")["givens"] == puzzle.ravel().tolist()
    assert count_solutions(puzzle) == 1


def test_pasted_text_is_never_taken_for_a_file(ask):
    line = "." + "".join(map(str, pattern_board().ravel()))[1:]
    Path("puzzle.txt").write_text(line)
    assert "error" in ask("sudoku/read", text="puzzle.txt")
    assert ask("sudoku/read", text=f"{line}\n{line}")["more"]
    assert "twice" in ask("sudoku/read", text="55" + "." * 79)["error"]


def test_clashes_are_the_cells_that_share_a_unit_and_a_digit(ask):
    rng = np.random.default_rng(0)
    for _ in range(10):
        board = (rng.integers(1, 10, 81) * (rng.random(81) < 0.2)).tolist()
        units = [{("r", x // 9), ("c", x % 9), (x // 27, x % 9 // 3)} for x in range(81)]
        expected = [
            a
            for a in range(81)
            if any(a != b and board[a] == board[b] != 0 and units[a] & units[b] for b in range(81))
        ]
        assert ask("sudoku/check", board=board)["clashes"] == expected


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_moves_on_every_grid_and_a_clash_is_found_in_every_unit(ask, name):
    grid = as_grid(name)
    board, unit = [0] * grid.cells, grid.units[-1]
    board[unit[0]] = grid.size
    body = {"grid": name, "givens": board, "board": board, "moves": 0, "numbers": True}
    answer = ask("sudoku/think", **body, agent="sudoku-fewest")
    assert len(answer["preferences"]) == grid.actions and not answer["move"]["refused"]
    assert answer["preferences"][unit[-1] * grid.size + grid.size - 1] is None
    refusal = ask("sudoku/agent", agent="sudoku-reference", grid=name).get("error", "")
    assert ("9x9 by specification" in refusal) == (name != "9x9")
    board[unit[-1]] = grid.size
    assert ask("sudoku/check", grid=name, board=board)["clashes"] == [unit[0], unit[-1]]


def test_a_dead_end_names_its_cell_or_its_digit(ask):
    def stuck(rows):
        board = [int(digit) for digit in rows.replace(" ", "")]
        return ask("sudoku/check", grid="4x4", board=board)["stuck"]

    assert stuck("1200 0000 0000 0000") is None
    no_digit = {"cells": [3], "message": "no digit fits row 1, column 4"}
    assert stuck("1230 0004 0000 0000") == no_digit
    no_place = {"cells": [2, 3], "message": "row 1 has no place left for its 4"}
    assert stuck("1200 0040 0000 0000") == no_place


def test_the_digit_that_left_no_solution_is_named(ask):
    rng, found = np.random.default_rng(0), set()
    givens = pattern_board() * (rng.random((9, 9)) < 0.45)
    for _ in range(8):
        board, order, first = givens.copy(), [], None
        for cell in rng.permutation(np.flatnonzero(givens == 0))[:3].tolist():
            fitting = [digit for digit in range(1, 10) if fits(board, *divmod(cell, 9), digit)]
            board.flat[cell] = rng.choice(fitting or [0])
            order.append(cell)
            first = cell if first is None and not count_solutions(board) else first
        body = {"givens": givens.ravel().tolist(), "board": board.ravel().tolist(), "order": order}
        answer = ask("sudoku/solutions", **body)
        assert answer["puzzle"] == ("solved", "several")[count_solutions(givens) - 1]
        assert (answer["spoiler"] or {}).get("cell") == first
        found.add(first and order.index(first))
    assert len(found) > 2


@pytest.mark.parametrize("name", NAMES)
def test_the_search_finishes_any_dead_end_and_keeps_the_players_right_digits(ask, name):
    grid = as_grid(name)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        full = full_board(rng, grid).ravel()
        givens = full * (rng.random(grid.cells) < (0, 0.6)[seed % 2])
        own = rng.permutation(np.flatnonzero(givens == 0))[:2].tolist()
        board, order = givens.copy(), []
        board[own] = full[own]
        while len(legal := np.flatnonzero(legal_moves(board.reshape(grid.shape), grid))):
            cell, digit = divmod(int(rng.choice(legal)), grid.size)
            board[cell] = digit + 1
            order.append(cell)
        body = {"grid": name, "givens": givens.tolist(), "board": board.tolist()}
        answer = ask("sudoku/finish", **body, order=order + own, own=own)
        for move in answer["search"]:
            board[move["cell"]] = move["digit"]
        assert is_solution(board, givens, grid)
        assert (board[own] == full[own]).all() and not answer["replaced"]


def test_the_search_replaces_only_the_players_wrong_digits(ask):
    givens = [1, 2, 0, 0] + [0] * 12
    board = [1, 2, 0, 0, 0, 0, 4, 0, 2] + [0] * 7  # the 4 leaves row 1 no place for its own
    answer = ask("sudoku/finish", grid="4x4", givens=givens, board=board, own=[6, 8])
    assert answer["replaced"] == 1 and {6, 8} & {x["cell"] for x in answer["search"]} == {6}
    assert (
        "no solution"
        in ask("sudoku/finish", grid="4x4", givens=board, board=board, own=[])["error"]
    )


@pytest.mark.parametrize(
    ("name", "level", "seeds"),
    [("6x6", "hard", 3), ("6x6/diagonal", "expert", 3), ("9x9", "hard", 2)],
)
def test_the_preselected_agent_finishes_the_pages_puzzles(ask, name, level, seeds):
    finished = 0
    for seed in range(seeds):
        made = ask("sudoku/new", grid=name, level=level, seed=seed)
        game = {"grid": name, "givens": made["givens"], "board": [*made["givens"]], "moves": 0}
        while move := ask("sudoku/think", **game, agent=made["suited"]).get("move"):
            game["board"][move["cell"]] = move["digit"]
            game["moves"] += 1
        finished += is_solution(np.array(game["board"]), np.array(made["givens"]), as_grid(name))
    assert finished >= seeds - 1
    open_board = "1" + "." * (len(made["givens"]) - 1)
    assert ask("sudoku/read", grid=name, text=open_board)["suited"] == "sudoku-selfplay"


class Scripted(SudokuAgent):
    """Plays one move, and has no values to give."""

    def __init__(self, cell, digit, strict):
        self.action, self.strict = 4 * cell + digit - 1, strict

    def act(self, boards, givens, grid):
        return [self.action]


@pytest.mark.parametrize(
    ("move", "moves", "why", "notes"),
    [
        ((0, 3, False), 0, "the cell is a given", []),
        ((1, 2, False), 0, "the cell already holds that digit", []),
        ((1, 3, True), 0, "the cell is filled, and its rules allow no overwriting", []),
        ((4, 1, True), 0, "the 1 is already in column 1 and box 1", []),
        ((1, 1, False), 0, "the 1 is already in row 1 and box 1, so it cannot overwrite the 2", []),
        ((1, 3, False), 0, None, ["overwrites the 2"]),
        ((2, 3, False), 499, None, ["time-out: that was the last of its 500 moves"]),
        ((6, 4, True), 0, None, ["leads to a dead end, which ends its game"]),
    ],
)
def test_a_move_is_explained_and_unwanted_values_are_not_computed(move, moves, why, notes):
    boards = {"givens": [1] + [0] * 15, "board": [1, 2] + [0] * 14}
    asked = Question(grid="4x4", **boards, agent="", moves=moves)
    said = next_move(Scripted(*move), asked)["move"]
    assert (said["why"], said["notes"]) == (why, notes)


def test_a_move_that_a_rule_plays_comes_without_the_networks_values(ask):
    def think(agent, board):
        body = {"givens": board, "board": board, "moves": 0, "numbers": True}
        return ask("sudoku/think", agent=agent, **body)

    row = [*range(1, 9)] + [0] * 73
    answer = think("sudoku-hindsight", row)
    assert (answer["move"]["cell"], answer["forced"]) == (8, "no other digit fits that cell")
    assert "preferences" not in answer
    ones = [int(cell in (12, 24, 28, 56)) for cell in range(81)]
    assert think("sudoku-hindsight", ones)["forced"] == "row 1 has no other place for its 1"
    for answer in (think("sudoku-hindsight", EMPTY), think("sudoku-random", row)):
        assert answer["preferences"] and not answer["forced"]


def test_reference_moves_are_paid_and_refused_as_the_specification_says(ask):
    body = {"agent": "sudoku-reference", "givens": EMPTY}
    move = ask("sudoku/think", **body, board=EMPTY, moves=0)["move"]
    assert (move["reward"], move["refused"]) == (-1, [])
    board = [move["digit"] * (cell == move["cell"]) for cell in range(81)]
    again = ask("sudoku/think", **body, board=board, moves=1)["move"]  # it only has one idea
    assert (again["reward"], len(again["refused"])) == (-151, 2)
    assert ask("sudoku/think", **body, board=board, moves=499)["move"]["reward"] == -1151
    assert ask("sudoku/think", **body, board=board, moves=500)["ending"] == "out of time"
    given = ask("sudoku/think", **body | {"givens": board}, board=board, moves=1)["move"]
    assert given["reward"] == -201


def test_runs_are_listed_by_name_and_no_request_can_name_a_file(opened):
    def think(agent):
        body = BEGINNER | {"view": opened.view, "agent": agent}
        return client.post("/api/minesweeper/think", json=body).status_code

    client = create_app().test_client()
    train("minesweeper-tabular", TINY["minesweeper-tabular"] | {"steps": 10}, "mine")
    Path("checkpoints/broken/run").mkdir(parents=True)
    Path("checkpoints/broken/run/last.ckpt").write_text("not a checkpoint")
    custom = checkpoints.load(PRETRAINED / "minesweeper-dqn.ckpt")
    custom["config"]["network"]["name"] = "custom"
    Path("checkpoints/custom/run").mkdir(parents=True)
    checkpoints.save(custom, Path("checkpoints/custom/run/last.ckpt"))
    Path("own.py").write_text("open('imported', 'w')")
    own = [x["name"] for x in client.get("/api/setup").json["agents"] if x["own"]]
    assert own == ["minesweeper-tabular/mine"] and think(own[0]) == 200
    shipped = str(PRETRAINED / "minesweeper-dqn.ckpt")
    for name in (f"checkpoints/{own[0]}", shipped, "own.py:Agent", "sudoku-random"):
        assert think(name) == 400
    assert not Path("imported").exists()


def test_an_agent_in_use_keeps_no_request_waiting_and_is_used_again():
    roster, agent = Roster(None), ("minesweeper", "minesweeper-random")
    with roster.borrow(*agent) as first, roster.borrow(*agent) as second:
        assert first is not second
    with roster.borrow(*agent) as third:
        assert third in (first, second)


def test_a_run_that_another_games_replaces_is_refused_and_then_listed_anew(opened):
    (run := Path("checkpoints/config/run")).mkdir(parents=True)
    shutil.copy(PRETRAINED / "minesweeper-dqn.ckpt", run / "best.ckpt")
    client = create_app().test_client()
    shutil.copy(PRETRAINED / "sudoku-selfplay.ckpt", run / "best.ckpt")
    body = BEGINNER | {"view": opened.view, "agent": "config/run"}
    answer = client.post("/api/minesweeper/think", json=body)
    assert answer.status_code == 400 and "another game" in answer.json["error"]
    assert client.get("/api/setup").json["agents"][-1]["game"] == "sudoku"


NETWORKS = """
import torch

class Left(torch.nn.Module):
    sign, size = -1, 1

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(self.size))

    def forward(self, boards, mines):
        return self.sign * self.weight * torch.arange(boards[0].numel())[None] / 100

class Right(Left):
    sign = 1

class Other(Left):
    size = 2
"""


def test_runs_that_need_a_class_are_listed_with_each_given_one_that_fits(capsys):
    Path("own.py").write_text(NETWORKS)
    saved = checkpoints.load(PRETRAINED / "minesweeper-dqn.ckpt")
    saved["config"]["network"] |= {"name": "custom", "win_head": False}
    saved["weights"] = {"weight": torch.ones(1)}
    Path("checkpoints/config/run").mkdir(parents=True)
    checkpoints.save(saved, Path("checkpoints/config/run/last.ckpt"))

    def moves(*classes):
        client = create_app(None, [f"own.py:{name}" for name in classes]).test_client()
        body = {"rows": 1, "columns": 5, "mines": 2, "view": [-1, -1, 2, -1, -1]}
        return {
            x["name"]: client.post("/api/minesweeper/think", json=body | {"agent": x["name"]}).json
            for x in client.get("/api/setup").json["agents"]
            if x["own"]
        }

    assert not moves() and list(moves("Other", "Left")) == ["config/run"]
    assert "fits your network Other" in capsys.readouterr().err
    assert list(moves("Left", "Right")) == ["config/run #1", "config/run #2"]
    assert all("layers" in answer for answer in moves("Left", "Right").values())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "other.example:8765"}, 400),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Host": "127.0.0.1:8765", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:9000"}, 403),
        ({"Host": "127.0.0.1:8765", "Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers, status):
    for path in ("/", "/static/main.js", "/api/setup"):
        assert client.get(path, headers=headers).status_code == status
    sent = client.post("/api/sudoku/check", json={"board": EMPTY}, headers=headers)
    assert sent.status_code == status


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("minesweeper/game", BEGINNER | {"rows": 51, "turns": []}, "rows"),
        ("minesweeper/game", BEGINNER | {"mines": 80, "turns": []}, "impossible"),
        ("minesweeper/game", BEGINNER | {"mines": 9999, "turns": []}, "9x9 holds 1 to 72 mines"),
        ("minesweeper/game", BEGINNER | {"mines": 2.5, "turns": []}, "mines must be a whole"),
        ("minesweeper/game", BEGINNER | {"rows": 1, "columns": 2, "turns": []}, "no room"),
        ("sudoku/check", {"board": EMPTY, "grid": "6x6"}, "36 numbers"),
        ("sudoku/check", {"board": [10] * 81}, "0 to 9"),
        ("sudoku/read", {"text": "1234" + "." * 12}, "4x4 Sudoku: choose"),
        ("minesweeper/game", BEGINNER | {"seed": "1" * 5000, "turns": []}, "seed"),
        ("minesweeper/game", BEGINNER | {"turns": [["flag", [-1]]]}, "not on"),
        ("minesweeper/game", BEGINNER | {"turns": [["flag", [0]]] * 10_001}, "turns"),
        ("minesweeper/think", BEGINNER | {"agent": "minesweeper-dqn", "view": [-1]}, "view"),
        ("minesweeper/read", {"text": "?" * 51, "mines": 1}, "up to 50"),
        ("minesweeper/read", {"text": "?" * 300_000}, "too long"),
        ("sudoku/check", {"board": [2.5] * 81}, "board"),
        ("sudoku/check", [], "request"),
        ("sudoku/new", {"level": "eazy", "seed": 0}, "easy"),
        (
            "sudoku/think",
            {"agent": "sudoku-random", "givens": EMPTY, "board": [1] * 81, "moves": 0},
            "twice",
        ),
    ],
)
def test_a_bad_request_is_told_its_cause(client, path, body, cause):
    answer = client.post(f"/api/{path}", json=body)
    assert answer.status_code in (400, 413) and cause in answer.json["error"]


def test_a_busy_port_gets_a_clear_message(gridq):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, out, error = gridq("play", "--port", port, "--no-browser")
    assert (status, out) == (2, "") and f"port {port}" in error and "--port" in error


@pytest.mark.parametrize("option", ["--device", "--network"])
def test_a_bad_device_or_network_is_refused_before_the_server_starts(gridq, option):
    status, out, error = gridq("play", "--port", 0, "--no-browser", option, "abacus")
    assert (status, out) == (2, "") and "abacus" in error


def test_the_wheel_has_every_file_of_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    packed = zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))).namelist()
    static = Path("src/gridq/tools/page/static")
    files = [x.relative_to("src").as_posix() for x in static.rglob("*.*")]
    assert len(files) > 10 and {*files} <= {*packed}


def test_the_server_listens_on_loopback_alone(gridq, monkeypatch):
    bound = []
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda seconds: None)
    serve = "werkzeug.serving.BaseWSGIServer.serve_forever"
    monkeypatch.setattr(serve, lambda server: bound.append(server.socket.getsockname()))
    out = gridq("play", "--port", 0, "--no-browser")[1]
    assert bound[0][0] == "127.0.0.1" and out == f"http://127.0.0.1:{bound[0][1]}/\n"
