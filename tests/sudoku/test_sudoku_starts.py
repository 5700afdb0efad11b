"""The puzzles that a run trains on are never those that it is judged on."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY

import gridq
from gridq.config.recipes import find_config, recipe_for
from gridq.sudoku.grid import as_grid, to_line
from gridq.sudoku.starts import read_data_set
from gridq.sudoku.task import GeneratedPuzzles

CONFIG, SMALL = "sudoku-hindsight", {"game.grid": "4x4", "validation.games": 50}


def lines(boards):
    return {to_line(board.reshape(4, 4)) for board in boards}


def generated(split, count):
    return lines(GeneratedPuzzles(split, grid=as_grid("4x4"))[n] for n in range(count))


def sides(settings):
    recipe = recipe_for(find_config(CONFIG), SMALL | settings)[0]
    games = recipe.make_games(torch.Generator())
    return lines(games.starts.numpy()), recipe.validation_task(games.state).puzzles


def test_a_small_grids_splits_share_no_puzzle():
    training, test = sides({"game.pool": 3000})[0], generated("test", 300)
    validation = generated("validation", 300)
    assert len(training) > 2500 and not training & (test | validation) and not test & validation


@pytest.fixture
def puzzles():
    made = sorted(generated("test", 45))[:40]
    Path("all.txt").write_text("\n".join(made + made[:1]))  # a repeat stays on one side
    Path("some.txt").write_text("\n".join(made[:3]))
    return made


def test_a_tenth_of_a_file_is_held_out_unless_another_is_given(puzzles):
    training, held = sides({"game.puzzles": "all.txt"})
    assert lines(held) == set(puzzles[::10]) and training == set(puzzles) - lines(held)
    training, held = sides({"game.puzzles": "all.txt", "validation.puzzles": Path("some.txt")})
    assert lines(held) == set(puzzles[:3]) and training == set(puzzles[3:])
    with pytest.raises(gridq.InputError, match="needed for validation"):
        sides({"game.puzzles": "some.txt", "validation.puzzles": "all.txt"})


def test_shuffled_copies_of_a_puzzle_stay_on_one_side():
    rng, sources = np.random.default_rng(0), {}

    def shuffled_lines():
        return [3 * band + line for band in rng.permutation(3) for line in rng.permutation(3)]

    for number in range(20):
        puzzle = GeneratedPuzzles("test")[number].reshape(9, 9)
        for turned in (puzzle, puzzle.T) * 3:
            copy = np.r_[0, rng.permutation(9) + 1][turned][shuffled_lines()][:, shuffled_lines()]
            sources[to_line(copy)] = number
    Path("copies.txt").write_text("\n".join(sources))
    training, held = read_data_set("copies.txt", 1000, as_grid("9x9"), None, 1000)
    assert {sources[to_line(board)] for board in held} == {0, 10}
    assert {sources[to_line(entry.board)] for entry in training} == {*range(20)} - {0, 10}


def test_a_run_validates_on_its_own_puzzles_and_resumes_without_their_file(puzzles):
    settings = TINY[CONFIG] | SMALL | {"game.puzzles": "all.txt", "game.pool": 100, "steps": 2}
    run = gridq.train(CONFIG, settings, "a")
    again = gridq.evaluate(run.folders.last, as_validated=True)
    assert again["games"] == 5 and again["win_rate"] == run.history["val/win_rate"][-1][1]
    Path("all.txt").unlink()
    assert gridq.train(CONFIG, {"steps": 4}, "a", resume=True).progress.steps == 4
