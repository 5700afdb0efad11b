"""The boards that training games start from: generated ones, or a user's own puzzles."""

import os
from collections.abc import Iterator
from itertools import compress, islice
from math import ceil

import numpy as np
import torch

from gridq.display.progress import ProgressBar, say
from gridq.errors import InputError
from gridq.sudoku.batched import Starts
from gridq.sudoku.grid import Grid, find_clash
from gridq.sudoku.mix import Mix, grids_of, joined
from gridq.sudoku.puzzles import generator
from gridq.sudoku.puzzles.formats import Entry, read_puzzles
from gridq.sudoku.puzzles.solver import first_solutions
from gridq.sudoku.symmetry import fingerprints
from gridq.sudoku.task import HELD_OUT, is_for, read_boards

THREADS_FROM = 20_000  # threads pay only for the large pools that would leave a GPU waiting


def generated_starts(
    kind: str, count: int, grid: Grid | Mix, seed: int, nearly_empty: float = 0.0
) -> Starts:
    """About `count` boards of one kind of `game.start`, shared equally among a mix's grids."""
    rng, grids = np.random.default_rng(seed), grids_of(grid)
    share = max(count // len(grids), 1)
    pools: list[np.ndarray] = []
    with ProgressBar("making training boards") as bar:
        for each in grids:
            pool = np.zeros((2, share, each.cells), np.int8)
            for index, pair in enumerate(_boards(kind, share, each, rng, nearly_empty)):
                pool[:, index] = pair
                bar.update((len(pools) + index / share) / len(grids))
            pools.append(pool.reshape(2, share, *each.shape))
    boards, solutions = (joined(grid, [pool[part] for pool in pools]) for part in (0, 1))
    return Starts(torch.from_numpy(boards), torch.from_numpy(solutions))


def read_data_set(
    path: str, count: int, grid: Grid, validation: str | None, games: int
) -> tuple[list[Entry], np.ndarray | None]:
    """Up to `count` of a file's puzzles to train on, and up to `games` to validate on.

    Those come from the file `validation`, or else are held out of this one. No puzzle is in both,
    even in disguise. They are (N, size, size), or None if `validation` is "generated".
    """
    entries = iter(read_puzzles(path, grid=grid))
    training = list(islice(entries, count if validation else count + ceil(count / (HELD_OUT - 1))))
    for entry in training:
        if problem := entry.problem or find_clash(entry.board, grid):
            raise InputError(f"{entry.place}: {problem}")
    if next(entries, None) is not None:
        say(f"Using the first {len(training):,} puzzles of {path}. Raise game.pool to use more.")
    if validation == "generated":
        return training, None
    boards = np.array([entry.board for entry in training], np.int8)
    prints = fingerprints(boards, grid)
    if validation:
        held = read_boards(validation, None, grid)
        apart = np.isin(prints, fingerprints(held, grid))
    else:
        apart = np.isin(prints, list(dict.fromkeys(prints))[::HELD_OUT])
        held = boards[apart]
    training = list(compress(training, ~apart))
    if not training:
        raise InputError(
            f"every puzzle of {path} is needed for validation: give more, or other "
            "validation.puzzles, which may be 'generated'"
        )
    spread = np.linspace(0, len(held) - 1, min(games, len(held))).astype(int)  # it may be sorted
    return training[:count], held[spread].reshape(-1, *grid.shape)


def solved_starts(entries: list[Entry], grid: Grid) -> Starts:
    """A file's puzzles, each of which must have exactly one solution."""
    pairs = []
    with ProgressBar("solving the training puzzles") as bar:
        for entry in entries:
            puzzle = entry.board.ravel()
            if puzzle.all():
                raise InputError(f"{entry.place}: this board is full, so there is nothing to solve")
            (solution,), (found,) = first_solutions(puzzle[None], grid)
            if found != 1:
                what = {0: "has none", 2: "has several"}.get(found, "is too hard for the solver")
                raise InputError(f"{entry.place}: training needs one solution, and this {what}")
            pairs.append((_at_first_choice(puzzle, grid), solution))
            bar.update(len(pairs) / len(entries))
    boards, solutions = np.array(pairs, np.int8).swapaxes(0, 1).reshape(2, -1, *grid.shape)
    return Starts(torch.tensor(boards, device="cpu"), torch.tensor(solutions, device="cpu"))


def usable_cores() -> int:
    """Under SLURM, this job's share of the machine."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _boards(
    kind: str, count: int, grid: Grid, rng: np.random.Generator, nearly_empty: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Flat boards with their solutions, which are all 0 where a board has several."""
    unknown = np.zeros(grid.cells, np.int8)
    if kind == "puzzles":
        threads = usable_cores() if count > THREADS_FROM else 1
        while count:
            for puzzle, solution in generator.stuck_puzzles(rng, count, threads, grid):
                start = _at_first_choice(puzzle, grid)
                if is_for("training", puzzle, grid) and is_for("training", start, grid):
                    count -= 1
                    yield start, solution
        return
    for _ in range(count):
        if kind == "practice":
            # Short games are a little commoner, as all values spread from the win.
            kept = rng.permutation(grid.cells) > grid.cells * rng.random() ** 1.3
            if nearly_empty and rng.random() < nearly_empty:
                kept = rng.permutation(grid.cells) < rng.integers(grid.cells // 6 + 1)
            yield generator.full_board(rng, grid) * kept, unknown
        else:
            yield generator.partial_board(rng, grid), unknown


def _at_first_choice(puzzle: np.ndarray, grid: Grid) -> np.ndarray:
    """The puzzle after its forced moves; or as it is, if they would leave nothing to learn."""
    board = generator.after_forced_moves(puzzle, grid)
    return puzzle if board.all() else board
