import json
import os
import re
import subprocess
import sys
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from helpers import board_of, count_solutions, is_valid
from PIL import Image

from gridq.sudoku.grid import to_line
from gridq.sudoku.puzzles.formats import parse_puzzles
from gridq.sudoku.puzzles.generator import after_forced_moves
from gridq.sudoku.puzzles.grading import grade
from gridq.sudoku.puzzles.search_agent import SearchAgent
from gridq.sudoku.puzzles.solver import solutions
from gridq.sudoku.rules import Sudoku
from gridq.sudoku.task import GeneratedPuzzles, play_out
from gridq.tools.puzzles.solving import ROUNDS, solve

PUZZLES = [to_line(GeneratedPuzzles("test")[number]) for number in range(3)]
EASY = "..3.2.6..9..3.5..1..18.64....81.29..7.......8..67.82....26.95..8..2.3..9..5.1.3.."
CLASH = "5...5" + "." * 76
IMPOSSIBLE = "12345678." + "........9" + "." * 63


def solves(line, puzzle):
    return is_valid(board_of(line)) and re.fullmatch(puzzle, line)


@pytest.mark.parametrize("agent", ["sudoku-hindsight", "sudoku-search"])
def test_a_batch_keeps_its_lines_whatever_is_wrong_with_one(gridq, agent):
    several = "123" + "." * 78
    lines = [PUZZLES[0], CLASH, PUZZLES[1][:70], IMPOSSIBLE, several, PUZZLES[2]]
    Path("p.txt").write_text("\n".join(lines))
    status, out, err = gridq("solve", "p.txt", "--agent", agent)
    out = out.splitlines()
    assert status == 1 and len(out) == 6
    assert all(solves(out[at], lines[at]) for at in (0, 4, 5))
    assert out[1].startswith("# p.txt, line 2") and "row 1, column 1 and row 1, column 5" in out[1]
    assert out[2].startswith("# p.txt, line 3") and out[3] == "# p.txt, line 4: no solution"
    assert "line 5: several solutions" in err


def test_search_finishes_what_a_weak_agent_cannot_and_says_so(gridq):
    command = ["solve", PUZZLES[0], "--agent", "sudoku-random"]
    status, out, _ = gridq(*command, "--json")
    answer = json.loads(out)
    assert status == 0 and answer["searched"] and solves(answer["solution"], PUZZLES[0])
    status, out, _ = gridq(*command, "--no-search")
    assert status == 1 and out.startswith("#") and "stuck" in out
    assert not json.loads(gridq("solve", PUZZLES[0], "--json")[1])["searched"]


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("solve", EASY),
        ("hint --mines 3", "11??\n????\n????"),
        ("create --agent sudoku-search --difficulty easy", ""),
    ],
)
def test_a_command_that_needs_no_network_imports_no_torch(command, text):
    code = "import sys, gridq.cli; sys.exit(gridq.cli.main(sys.argv[1:]) or 'torch' in sys.modules)"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    words = [sys.executable, "-c", code, *command.split()]
    subprocess.run(words, input=text, env=env, text=True, check=True)


def test_easy_puzzles_are_answered_as_the_network_would_answer_them(gridq):
    for lines in ([EASY], [EASY, CLASH, PUZZLES[0], EASY]):
        Path("p.txt").write_text("\n".join(lines))
        assert gridq("solve", "p.txt", "--json") == gridq(
            "solve", "p.txt", "--json", "--device=cpu"
        )


def test_search_alone_imports_no_torch_and_names_the_solutions_that_it_skips():
    solution = to_line(solutions(board_of(PUZZLES[0]))[0])
    code = "import sys, gridq.cli; gridq.cli.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code, "solve", "--agent", "sudoku-search"],
        input="\n".join([PUZZLES[0], solution, *PUZZLES * 50]),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        check=True,
    )
    answers = zip(done.stdout.split(), [PUZZLES[0], *PUZZLES * 50], strict=True)
    assert all(solves(*pair) for pair in answers)
    assert done.stderr.splitlines() == [
        "Printed solutions skipped: 1, from stdin, line 2.",
        "Solved 151 of 151 by sudoku-search, a solver.",
    ]


def test_only_a_long_solve_mentions_search_alone(gridq):
    Path("p.txt").write_text(f"{CLASH}\n" * 150)
    assert gridq("solve", "p.txt", "--agent", "sudoku-random")[2].count("sudoku-search") == 1
    assert "sudoku-search" not in gridq("solve", PUZZLES[0], "--agent", "sudoku-random")[2]


def test_only_search_cuts_an_agents_effort_short(monkeypatch):
    allowed, right = [], SearchAgent.values

    def wrong(agent, boards, givens=None, grid=None):
        allowed.append(agent.rounds)
        return -right(agent, boards)

    stuck = to_line(after_forced_moves(board_of(PUZZLES[1])))
    entries, agent = list(parse_puzzles([stuck], "f")), SearchAgent()
    agent.rounds = 5000
    assert not next(solve(entries, agent)).searched
    monkeypatch.setattr(SearchAgent, "values", wrong)
    (answer,) = solve(entries, agent)
    assert answer.searched and solves(to_line(answer.solution), stuck)
    assert allowed == [ROUNDS[0]]
    assert next(solve(entries, agent, search=False)).status == "dead_end"
    assert len(allowed) > 2 and set(allowed[1:]) == {5000}


def test_an_agent_from_a_file_solves(gridq):
    Path("mine.py").write_text(
        "from gridq.sudoku.puzzles.search_agent import SearchAgent\n"
        "class Mine:\n"
        "    def act(self, boards):\n"
        "        return SearchAgent().act(boards)\n"
    )
    status, out, _ = gridq("solve", PUZZLES[0], "--agent", "mine.py:Mine", "--no-search")
    assert status == 0 and solves(out.strip(), PUZZLES[0])


def test_the_solver_plays_as_an_agent():
    games = [Sudoku(board_of(line), strict=True) for line in [*PUZZLES, "." * 81]]
    play_out(SearchAgent(), games)
    assert all(is_valid(game.board) and not game.refused for game in games)
    assert np.nanmax(SearchAgent().values(board_of(IMPOSSIBLE)[None])) == 0


def test_puzzles_before_a_fatal_fault_are_still_answered(gridq):
    Path("p.xml").write_text(f'<opensudoku>\n<game data="{PUZZLES[0]}"/>\n<game data=')
    status, out, err = gridq("solve", "p.xml")
    assert status == 2 and solves(out.strip(), PUZZLES[0]) and "line 3" in err


def test_evaluate_reads_puzzles_and_refuses_a_bad_one(gridq):
    Path("p.csv").write_text("id,puzzle\n" + "".join(f"7,{puzzle}\n" for puzzle in PUZZLES))
    result = json.loads(gridq("evaluate", "sudoku-random", "--puzzles", "p.csv", "--json")[1])
    assert (result["games"], result["wins"]) == (3, 0)  # it never searches
    Path("p.csv").write_text(f"{PUZZLES[0]}\n{CLASH}")
    status, _, err = gridq("evaluate", "sudoku-random", "--puzzles", "p.csv")
    assert status == 2 and "line 2" in err


@pytest.mark.parametrize("level", ["easy", "medium", "hard", "expert"])
def test_created_puzzles_have_one_solution_at_their_level(gridq, level):
    lines = gridq("create", "--count", 2, "--difficulty", level, "--agent=sudoku-fewest")[1].split()
    assert [(count_solutions(board_of(x)), grade(board_of(x))) for x in lines] == [(1, level)] * 2


def test_a_seed_repeats_and_the_sheet_holds_puzzles_and_solutions(gridq):
    create = partial(gridq, "create", "--agent=sudoku-conv")  # which is quick
    made = create("--count", 2, "--seed", 4, "--json", "--sheet", "new/s.html")[1]
    made = [json.loads(line) for line in made.splitlines()]
    assert create("--seed", 4)[1].strip() == made[0]["puzzle"] != create()[1].strip()
    cells = re.findall(r"<td[^>]*>(\d?)</td>", Path("new/s.html").read_text())
    expected = "".join(each[key] for key in ("puzzle", "solution") for each in made)
    assert "".join(cell or "." for cell in cells) == expected


def test_created_boards_are_not_disguises_of_a_few(gridq):
    def fingerprint(board):
        """For each pair of digits, its 2x2 rectangles: no relabelling or shuffle changes these."""
        pairs = dict.fromkeys(combinations(range(1, 10), 2), 0)
        for (r, s), (c, d) in product(combinations(range(9), 2), repeat=2):
            if board[r, c] == board[s, d] and board[r, d] == board[s, c]:
                pairs[tuple(sorted((board[r, c], board[r, d])))] += 1
        per_digit = [sorted(n for pair, n in pairs.items() if x in pair) for x in range(1, 10)]
        return str(sorted(per_digit))

    lines = gridq("create", "--count", 24, "--difficulty", "full", "--seed", 0)[1].split()
    assert all(is_valid(board_of(line)) for line in lines)
    assert len({fingerprint(board_of(line)) for line in lines}) >= 22


@pytest.mark.parametrize(
    "command",
    [
        ["minesweeper-tabular", "--board", "5x5/3"],
        ["minesweeper-hindsight", "--board", "5x7/4"],
        ["sudoku-dqn", "--puzzle", PUZZLES[0]],
    ],
    ids=lambda command: command[0],
)
def test_watch_shows_and_saves_the_same_game(gridq, command):
    out = gridq("watch", *command)[1]
    assert "value" in out and "[" in out and "\x1b" not in out
    assert gridq("watch", *command, "--gif", "game.gif")[0] == 0
    with Image.open("game.gif") as gif:
        assert gif.n_frames == len(re.findall(r"^move \d+", out, re.MULTILINE)) + 1
        assert len(np.unique(gif.convert("RGB"))) > 10


@pytest.mark.parametrize("name", ["puzzles.txt", "sheet.pdf"])
def test_a_sheet_never_replaces_a_file_of_another_kind(gridq, name):
    Path(name).write_text("mine")
    status, out, err = gridq("create", "--agent=sudoku-fewest", "--sheet", name)
    assert (status, out) == (2, "") and ".html" in err and Path(name).read_text() == "mine"
