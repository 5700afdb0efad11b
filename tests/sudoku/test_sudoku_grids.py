"""Every size and variant, and a user's own units, against rules that are written out again here."""

import json
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from helpers import TINY, last, same
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

import gridq
from gridq._support.devices import gpu_path
from gridq.sudoku.batched import SudokuGames
from gridq.sudoku.grid import NAMES, Grid, as_grid
from gridq.sudoku.mix import joined, parse_grids
from gridq.sudoku.puzzles import generator, solver
from gridq.sudoku.puzzles.formats import read_puzzles
from gridq.sudoku.rules import Sudoku
from gridq.tools.puzzles import solving

BOXES = {4: (2, 2), 6: (2, 3), 8: (2, 4), 9: (3, 3), 10: (2, 5), 12: (3, 4), 16: (4, 4)}
JIGSAW = "AAABB AABBC DDBCC DDECC DEEEE"


def units_of(name):
    size = int(name.split("x")[0])
    cells, (tall, wide) = np.arange(size * size).reshape(size, size), BOXES[size]
    corners = product(range(0, size, tall), range(0, size, wide))
    units = [*cells, *cells.T, *(cells[r : r + tall, c : c + wide] for r, c in corners)]
    units += [cells.diagonal(), cells[::-1].diagonal()] if "diagonal" in name else []
    units += [cells[r : r + 3, c : c + 3] for r in (1, 5) for c in (1, 5) if "windoku" in name]
    return [unit.ravel() for unit in units]


def is_full(board, units):
    return all(sorted(np.ravel(board)[unit]) == [*range(1, len(unit) + 1)] for unit in units)


def by_integer_program(puzzle, units, other_than=None):
    """A solution from SciPy's MILP solver, or None."""
    size = len(units[0])
    moves = np.arange(size**3).reshape(-1, size)
    groups = np.array([*moves, *(moves[unit, digit] for unit in units for digit in range(size))])
    once = csr_array((np.ones(groups.size), groups.ravel(), np.arange(len(groups) + 1) * size))
    rules = [LinearConstraint(once, 1, 1)]
    marks = np.eye(size + 1)[:, 1:]
    if other_than is not None:
        rules.append(LinearConstraint(marks[other_than.ravel()].ravel(), ub=size**2 - 1))
    given = Bounds(marks[puzzle.ravel()].ravel(), 1)
    found = milp(np.zeros(size**3), constraints=rules, integrality=1, bounds=given).x
    return None if found is None else found.reshape(-1, size).argmax(axis=1) + 1


@pytest.mark.parametrize("name", NAMES)
def test_the_solver_counts_as_an_integer_program_does(name):
    units, rng, counts = units_of(name), np.random.default_rng(0), set()
    assert {frozenset(x) for x in as_grid(name).units} == {frozenset(x) for x in units}
    full = generator.full_board(rng, name)
    assert is_full(full, units)
    one = generator.make_puzzle(full, rng, int(0.55 * len(full)), as_grid(name)).ravel()
    several = np.where(full > 2, full, 0)  # the 1s and the 2s can change places
    none, cell = one.copy(), np.flatnonzero(one == 0)[0]
    none[cell] = full[cell] % len(units[0]) + 1
    for puzzle in (one, several, none):
        first = by_integer_program(puzzle, units)
        count = 0 if first is None else 1 + (by_integer_program(puzzle, units, first) is not None)
        found = solver.solutions(puzzle, grid=name)
        assert len(found) == count and all(is_full(board, units) for board in found)
        assert all((board.ravel() == puzzle)[puzzle > 0].all() for board in found)
        counts.add(count)
    assert counts == {0, 1, 2}


def test_a_search_that_runs_out_never_says_that_there_is_no_solution():
    answer = solving.verdict(np.zeros((16, 16), np.int8), budget=3)
    assert answer.status == "out_of_budget" and "no solution" not in answer.message


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", ["4x4", "6x6/diagonal", "9x9/windoku", "16x16/diagonal"])
def test_both_engines_refuse_what_the_units_forbid(name, strict):
    units, rng = units_of(name), np.random.default_rng(0)
    size, game = len(units[0]), Sudoku(strict=strict, grid=name)
    games = SudokuGames(1, torch.Generator(), strict, grid=name)
    for action in rng.integers(size**3, size=250):
        (cell, below), before = divmod(action, size), game.board.ravel().copy()
        clash = any(cell in unit and below + 1 in before[unit] for unit in units)
        fits = not (clash or (strict and before[cell]))
        assert games.legal(games.observe())[0, action] == fits
        reward, step = game.step(action), games.step(torch.tensor([action]))
        assert (game.board.flat[cell] != before[cell]) == fits
        assert (step.reward.item(), step.done.item()) == (reward, game.done)
        game = Sudoku(strict=strict, grid=name) if game.done else game
        assert games.observe()[0][0].tolist() == game.board.tolist()


@pytest.mark.parametrize("agent", ["sudoku-selfplay", "sudoku-conv"])
@torch.no_grad()
def test_a_board_has_the_same_values_alone_in_a_mix_and_as_a_gpu_works_them_out(agent):
    mix, rng = parse_grids("6x6/diagonal,9x9/windoku,12x12"), np.random.default_rng(0)
    boards = [
        (generator.full_board(rng, x) * (rng.random(x.cells) < 0.3)).reshape(1, *x.shape)
        for x in mix.grids
    ]
    network = gridq.load_agent(agent).network

    def q(boards, **told):
        output = network(torch.from_numpy(np.int8(boards)), **told)
        return getattr(output, "q", output)

    network.grid = mix
    mixed = q(joined(mix, boards)).view(3, 12, 12, 12)
    for grid, board, padded in zip(mix.grids, boards, mixed, strict=True):
        alone, size = q(board, grid=grid), grid.size
        with gpu_path():
            torch.testing.assert_close(q(board, grid=grid), alone, atol=2e-3, rtol=1e-3)
        cut = padded[:size, :size, :size].reshape(1, -1)
        torch.testing.assert_close(cut, alone, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["4x4", "6x6/diagonal", "9x9/windoku", "12x12"])
def test_a_created_puzzle_is_solved_and_printed(name, gridq):
    status, out, err = gridq("create", "--grid", name, "--seed=1", "--sheet=sheet.html")
    assert status == 0, err
    Path("p.txt").write_text(out)
    (entry,), units = read_puzzles("p.txt", grid=name), units_of(name)
    solution = by_integer_program(entry.board, units)
    assert by_integer_program(entry.board, units, solution) is None
    out = gridq("solve", "p.txt", "--grid", name, "--agent=sudoku-search")[1]
    assert [int(mark, 17) for mark in out.strip()] == solution.tolist()
    assert Path("sheet.html").read_text(encoding="utf-8").count("<td") == 2 * len(solution)
    if not name.startswith("9x9"):
        status, out, err = gridq("solve", "p.txt", "--agent=sudoku-search")
        assert status == 2 and f"--grid {name.split('/')[0]}" in err


@pytest.mark.parametrize(
    "write",
    [
        lambda digits: "".join(".123456789ABCDEFG"[x] for x in digits.flat),
        lambda digits: "".join(".0123456789abcdef"[x] for x in digits.flat),
        lambda digits: "\n".join("".join(".ABCDEFGHIJKLMNOP"[x] for x in row) for row in digits),
        lambda digits: "\n".join(" ".join(f"{x:2}" for x in row) for row in digits),
        lambda digits: "\r\n".join(",".join(str(x or "") for x in row) for row in digits),
        lambda digits: json.dumps(digits.tolist()),
    ],
)
def test_the_notations_of_a_large_grid(write):
    rng = np.random.default_rng(0)
    digits = (generator.full_board(rng, "16x16") * (rng.random(256) < 0.5)).reshape(16, 16)
    Path("p.txt").write_text(write(digits))
    (entry,) = read_puzzles("p.txt", grid="16x16")
    assert not entry.problem and entry.board.tolist() == digits.tolist()
    with pytest.raises(gridq.InputError, match="--grid 16x16"):
        list(read_puzzles("p.txt"))


def test_the_shipped_agent_completes_grids_of_other_shapes_and_the_reference_says_no(gridq):
    words = ["--grid=6x6/diagonal", "--games=40", "--json"]
    rows = json.loads(gridq("compare", "sudoku-fewest", "sudoku-selfplay", *words)[1])["results"]
    assert rows[1]["wins"] > rows[0]["wins"] + 8
    assert gridq("watch", "sudoku-selfplay", "--grid=4x4", "--delay=0")[0] == 0
    status, _, err = gridq("evaluate", "sudoku-reference", *words)
    assert status == 2 and "9x9 by specification" in err


def test_the_environment_takes_a_grid():
    env = gymnasium.make("gridq/Sudoku-v0", grid="6x6/diagonal", render_mode="ansi")
    check_env(env.unwrapped)
    observation, info = env.reset(options={"puzzle": "1" + "." * 35})
    assert observation.shape == (6, 6, 6) and not info["action_mask"].reshape(6, 6, 6)[5, 5, 0]
    assert env.step((5, 5, 1))[1] == -51
    assert env.reset(options={"number": 0, "givens": 5})[0].sum() == 5


@pytest.mark.parametrize(
    ("config", "grid"),
    [
        ("sudoku-selfplay", ["4x4", "6x6/diagonal"]),
        ("sudoku-selfplay", Grid.jigsaw(JIGSAW)),
        ("sudoku-conv", ["4x4", "6x6"]),
        ("sudoku-hindsight", "6x6"),
    ],
)
@pytest.mark.slow
def test_a_run_on_other_grids_resumes_bit_for_bit(config, grid):
    steady = {"game.grid": grid, "learning.schedule": "constant", "validation.givens": 0}
    settings = TINY[config] | steady | {"exploration.random_start": 0, "exploration.random_end": 0}
    gridq.train(config, settings | {"steps": 6}, "whole")
    gridq.train(config, settings | {"steps": 3}, "broken")
    gridq.train(config, {"steps": 6}, "broken", resume=True)
    assert same(last(config, "whole")["weights"], last(config, "broken")["weights"])


def test_a_users_own_units_hold_in_play_and_in_the_solver():
    grid, labels = Grid.jigsaw(JIGSAW), np.array(list(JIGSAW.replace(" ", "")))
    cells = np.arange(25).reshape(5, 5)
    units = [*cells, *cells.T, *(np.flatnonzero(labels == x) for x in "ABCDE")]
    assert all(is_full(x, units) for x in solver.solutions(np.zeros((5, 5), int), grid=grid))
    assert gridq.evaluate("sudoku-search", grid=grid, games=2)["wins"] == 2
    with pytest.raises(gridq.InputError):
        Grid(4, [[0, 1, 2]])


def test_hindsight_trains_on_a_users_file_and_resumes_without_it():
    rng = np.random.default_rng(0)
    pairs = [generator.stuck_puzzle(rng) for _ in range(3)]
    rows = [f"web,{''.join(map(str, x))},{''.join(map(str, y))},7" for x, y in pairs]
    Path("mine.csv").write_text("\n".join(["source,question,answer,rating", *rows]))
    config = "sudoku-hindsight"
    gridq.train(config, TINY[config] | {"game.puzzles": "mine.csv", "steps": 2}, "a")
    Path("mine.csv").unlink()
    gridq.train(config, {"steps": 4}, "a", resume=True)
    kept = last(config, "a")["resume"]["ranks"][0]["data"]["games"]["solutions"]
    assert kept.flatten(1).tolist() == [solution.tolist() for _, solution in pairs[1:]]
