import numpy as np
import pytest
from helpers import count_solutions, is_valid, pattern_board

from gridq.sudoku.grid import is_solution
from gridq.sudoku.puzzles import grading
from gridq.sudoku.puzzles.generator import full_board, make_puzzle, stuck_puzzle, stuck_puzzles
from gridq.sudoku.puzzles.solver import solutions
from gridq.sudoku.rules import legal_moves


def test_counts_agree_with_plain_backtracking():
    rng, seen = np.random.default_rng(0), set()
    for trial in range(45):
        puzzle = make_puzzle(full_board(rng), rng, clues=30).reshape(9, 9)
        if trial % 3 == 1:
            puzzle *= rng.random((9, 9)) < 0.9
        elif trial % 3 == 2:
            cell, digit = divmod(rng.choice(np.flatnonzero(legal_moves(puzzle))), 9)
            puzzle.flat[cell] = digit + 1
        found = solutions(puzzle)
        assert len({board.tobytes() for board in found}) == len(found) == count_solutions(puzzle)
        assert all(is_valid(board) and (board == puzzle)[puzzle > 0].all() for board in found)
        seen.add(len(found))
    assert seen == {0, 1, 2}


def test_generated_puzzles_have_one_solution_and_no_spare_clue():
    puzzle, solution = (part.reshape(9, 9) for part in stuck_puzzle(np.random.default_rng(1)))
    assert is_valid(solution) and count_solutions(puzzle) == 1
    for cell in np.flatnonzero(puzzle):
        fewer = puzzle.copy()
        fewer.flat[cell] = 0
        assert count_solutions(fewer) == 2


def test_threads_make_the_same_puzzles_and_leave_the_same_random_state():
    one, many = np.random.default_rng(5), np.random.default_rng(5)
    expected = [stuck_puzzle(one) for _ in range(30)]
    assert np.array_equal(list(stuck_puzzles(many, 30, threads=3)), expected)
    assert one.random() == many.random()


@pytest.mark.parametrize("digits", [3, 4])
def test_a_small_contradiction_on_an_open_board_is_found(digits):
    """More digits than cells are left for them in the last box; all else is free."""
    puzzle = np.zeros((9, 9), np.int8)
    for index in range(digits):
        puzzle[6, index] = puzzle[index, 6] = index + 1
    puzzle[8, 8] = 9
    if digits == 3:
        puzzle[7, 7] = 8
    assert len(solutions(puzzle)) == 0


def test_the_search_follows_the_preference():
    wanted = pattern_board()
    preference = (wanted[..., None] == np.arange(1, 10)).ravel()
    assert (solutions(np.zeros((9, 9)), preference)[0] == wanted).all()


def test_verification_refuses_a_wrong_answer():
    board = pattern_board()
    assert is_solution(board, board * (board < 4))
    assert not is_solution(board % 9 + 1, board * (board < 4))
    assert not is_solution(board[[3, 1, 2, 0, 4, 5, 6, 7, 8]], board * 0)


def test_techniques_never_rule_out_the_solution_and_every_level_occurs():
    rng, levels = np.random.default_rng(2), set()
    for _ in range(80):
        solution = full_board(rng)
        puzzle = make_puzzle(solution, rng)
        right = (solution[:, None] == np.arange(1, 10)).ravel()
        possible = legal_moves(puzzle.reshape(9, 9)) | (right & (puzzle > 0).repeat(9))
        for technique in (grading._locked_candidates, grading._subsets_and_fish):
            assert not (technique(possible) & right).any()
        levels.add(grading.grade(puzzle))
    assert levels == set(grading.LEVELS)


def test_each_technique_on_a_textbook_pattern():
    def ruled_out(technique, possible):
        found = technique(possible.ravel()).reshape(9, 9, 9) & possible
        return {tuple(candidate) for candidate in np.argwhere(found).tolist()}

    pointing = np.ones((9, 9, 9), bool)
    pointing[1:3, :3, 0] = False
    assert ruled_out(grading._locked_candidates, pointing) == {(0, c, 0) for c in range(3, 9)}

    pair = np.ones((9, 9, 9), bool)
    pair[0, [0, 4], 2:] = False
    others = {(0, c, d) for c in (1, 2, 3, 5, 6, 7, 8) for d in (0, 1)}
    assert ruled_out(grading._subsets_and_fish, pair) == others

    wing = np.ones((9, 9, 9), bool)
    wing[[0, 4], :, 0] = np.isin(range(9), [1, 7])
    others = {(r, c, 0) for r in (1, 2, 3, 5, 6, 7, 8) for c in (1, 7)}
    assert ruled_out(grading._subsets_and_fish, wing) == others
