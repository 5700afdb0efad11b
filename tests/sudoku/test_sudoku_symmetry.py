"""Telling full Sudoku boards apart up to symmetry."""

import numpy as np
from helpers import pattern_board

from gridq.sudoku.puzzles.solver import solutions
from gridq.sudoku.symmetry import canonical
from gridq.sudoku.task import GeneratedPuzzles


def test_the_canonical_form_ignores_the_symmetries_and_nothing_else():
    rng = np.random.default_rng(0)

    def shuffled_lines():
        return [3 * band + line for band in rng.permutation(3) for line in rng.permutation(3)]

    boards = [pattern_board(), *(solutions(GeneratedPuzzles("test")[n])[0] for n in range(4))]
    boards = [board.reshape(9, 9) for board in boards]
    assert len({canonical(board).tobytes() for board in boards}) == len(boards)
    for board in boards:
        for turned in (board, board.T):
            disguised = (rng.permutation(9) + 1)[turned - 1][shuffled_lines()][:, shuffled_lines()]
            assert (canonical(disguised) == canonical(board)).all()
