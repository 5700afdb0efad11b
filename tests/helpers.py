"""Shared by the tests: tiny training settings, and checks written apart from the source."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from gridq import build, checkpoints

ROOT = Path(__file__).parents[1]
NOT_SHIPPED = {"minesweeper-demo", "minesweeper-dqn-plain", "minesweeper-dqn-textbook", "gym-dqn"}
NOT_SHIPPED |= {"minesweeper-twin"}
GRIDQ = [sys.executable, "-m", "gridq"]

_RUN = {"validation.games": 3, "validation.times": 2, "log_every": 5}
_NEURAL = _RUN | {
    "trainer.accelerator": "cpu",
    "learning.batch_size": 4,
    "replay.games": 4,
    "replay.buffer_size": 48,
    "replay.learning_starts": 8,
}
_MINES = {"game.board": "5x5/3", "game.extra_mines": 2, "validation.board": "5x5/3"}
_SMALL = {"network.channels": 8, "network.rounds": 2}
_ADVISER = {"trainer.precision": "32-true", "network.free_rounds": 2, "network.adviser_channels": 4}
_ADVISER |= {"game.board": "4x4/3"}  # its solver searches each game to the end
TINY = {
    "gym-dqn": _NEURAL | {"game.env": "CartPole-v1", "network.width": 8},
    "minesweeper-tabular": _RUN,
    "minesweeper-dqn": _NEURAL | _MINES | _SMALL | {"network.free_rounds": 2},
    "minesweeper-dqn-plain": _NEURAL | _MINES | _SMALL | {"learning.target_update_interval": 7},
    "minesweeper-hindsight": _NEURAL | _MINES | _SMALL | {"network.free_rounds": 2},
    "minesweeper-hindsight-adviser": _NEURAL | _MINES | _SMALL | _ADVISER,
    "sudoku-reference": _NEURAL | {"game.time_limit": 12, "learning.target_update_interval": 7},
    "sudoku-dqn": _NEURAL | _SMALL | {"game.pool": 20, "learning.n_steps": 3},
    "sudoku-conv": _NEURAL | _SMALL | {"game.pool": 20, "game.time_limit": 20},
    "sudoku-selfplay": _NEURAL
    | _SMALL
    | {"game.pool": 20, "network.free_rounds": 2, "imitation.batch_size": 3}
    | {"replay.learning_starts": 48, "replay.turns_per_update": 3},
    "sudoku-hindsight": _NEURAL
    | _SMALL
    | {"game.pool": 10, "network.free_rounds": 2, "play.rounds": 8},
}


def flags(settings):
    return [f"--{key}={value}" for key, value in settings.items()]


def last(config, run):
    return checkpoints.load(Path("checkpoints", config, run, "last.ckpt"))


def same(a, b):
    """Bit for bit, through nested dicts and lists."""
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    return torch.equal(a, b) if isinstance(a, torch.Tensor) else a == b


def events(config, run):
    """Through TensorBoard's Python loader, which is the one that Windows and Apple Silicon get."""
    return EventAccumulator(f"logs/{config}/{run}", size_guidance={"tensors": 0}).Reload()


def curve(config, run, tag):
    points = events(config, run).Tensors(tag)
    return [(point.step, make_ndarray(point.tensor_proto).item()) for point in points]


def learner(config, settings=(), **own):
    """A tiny module with its data set up, outside any Trainer."""
    chosen = tiny(config, "network" in own) | dict(settings)
    chosen = {
        key: x for key, x in chosen.items() if key not in ("log_every", "trainer.accelerator")
    }
    module, data = build(config, chosen, **own)
    data.build(torch.device("cpu"), rank=0)
    return module


def batch_of(module):
    """The next batch, with no Trainer."""
    module.algorithm.fill_replay()
    return module.data.next_batch()


def by_hand(module):
    """One step's loss, with no Trainer."""
    batch = batch_of(module)
    module.algorithm.before_update()
    loss = module.training_step(batch, 0)
    module.algorithm.updates += 1
    return loss


def tiny(config, own_network=False):
    """Its tiny settings, less the sizes of the built-in network if that is not used."""
    return {k: x for k, x in TINY[config].items() if not (own_network and k.startswith("network."))}


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*GRIDQ, *map(str, words)], **pipes | options)


def wait_for(path, process):
    deadline = time.monotonic() + 120
    while not Path(path).exists():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def board_of(line):
    return np.array([0 if mark == "." else int(mark) for mark in line], np.int8).reshape(9, 9)


def pattern_board():
    """A valid full Sudoku, by the textbook shift pattern."""
    rows, columns = np.indices((9, 9))
    return ((rows * 3 + rows // 3 + columns) % 9 + 1).astype(np.int8)


def fits(board, row, column, digit):
    box = board[row // 3 * 3 :, column // 3 * 3 :][:3, :3]
    return digit not in {*board[row].tolist(), *board[:, column].tolist(), *box.ravel().tolist()}


def is_valid(board):
    boxes = [board[r : r + 3, c : c + 3].ravel() for r in (0, 3, 6) for c in (0, 3, 6)]
    return all(sorted(unit) == list(range(1, 10)) for unit in [*board, *board.T, *boxes])


def count_solutions(board, limit=2):
    """Plain backtracking on sets, fewest candidates first."""
    units = [[("r", r), ("c", c), ("b", r // 3, c // 3)] for r in range(9) for c in range(9)]
    free = {unit: set(range(1, 10)) for each in units for unit in each}
    for cell, digit in enumerate(board.ravel().tolist()):
        for unit in units[cell]:
            free[unit].discard(digit)

    def count(empty):
        if not empty:
            return 1
        choices = {at: set.intersection(*(free[unit] for unit in units[at])) for at in empty}
        cell = min(empty, key=lambda at: len(choices[at]))
        total = 0
        for digit in choices[cell]:
            for unit in units[cell]:
                free[unit].remove(digit)
            total += count(empty - {cell})
            for unit in units[cell]:
                free[unit].add(digit)
            if total >= limit:
                return limit
        return total

    return count(set(np.flatnonzero(board == 0).tolist()))
