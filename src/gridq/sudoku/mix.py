"""Several grids in one training run.

Replay and the networks want every board in one shape. So each board of a mix lies in the top left
corner of the largest grid, and has one more row, which holds minus the number of its own grid.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import cycle, islice
from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.protocols import Agent, Frame, Outcome, Task
from gridq.sudoku.grid import Grid, as_grid

MOST_GRIDS = 100  # a grid's number must fit in a board's bytes


class _Union(Grid):
    """No solver sees it, so it may have any number of units."""

    def __init__(self, size: int, units: list[tuple[int, ...]]) -> None:
        lines = Grid(size, []).units
        vars(self).update(size=size, units=tuple(dict.fromkeys([*lines, *units])))


@dataclass(frozen=True)
class Mix:
    """A grid that is listed twice starts twice as many games."""

    grids: tuple[Grid, ...]

    def __getstate__(self) -> dict[str, object]:
        return {"grids": self.grids}  # the rest is worked out when it is needed

    @cached_property
    def size(self) -> int:
        return max(grid.size for grid in self.grids)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.size + 1, self.size

    @cached_property
    def union(self) -> Grid:
        """A grid of the largest size with the units of them all. A board obeys only its own."""
        return _Union(self.size, [unit for grid in self.grids for unit in self._units(grid)])

    def candidates(self, grid: Grid) -> np.ndarray:
        """Which of the union's candidates are on `grid`: (actions,) booleans."""
        return np.asarray((np.indices([self.size] * 3) < grid.size).all(axis=0).ravel())

    def constraints(self, grid: Grid) -> np.ndarray:
        """Which of the union's constraints hold on `grid`: (constraints,) booleans."""
        own = self._units(grid)
        units = np.repeat([unit in own for unit in self.union.units], self.size)
        listed = np.concatenate([np.ones(self.union.cells, bool), units])
        return np.asarray(listed & self.candidates(grid)[self.union.constraints].any(axis=1))

    def _units(self, grid: Grid) -> list[tuple[int, ...]]:
        """The grid's units on the large board, each made up to size with cells off the grid."""
        cells = np.arange(self.size**2).reshape(self.size, self.size)
        inside = cells[: grid.size, : grid.size].ravel()
        spare = cycle(np.setdiff1d(cells, inside).tolist())
        lines = [line.tolist() for line in (*cells[: grid.size], *cells.T[: grid.size])]
        others = [
            [*inside[unit].tolist(), *islice(spare, self.size - grid.size)]
            for unit in grid.unit_cells[2 * grid.size :]
        ]
        return [tuple(sorted(unit)) for unit in lines + others]


def grids_of(grid: Grid | Mix) -> tuple[Grid, ...]:
    return grid.grids if isinstance(grid, Mix) else (grid,)


def joined(grid: Grid | Mix, pools: Sequence[np.ndarray]) -> np.ndarray:
    """Each grid's (N, size, size) boards in one array, padded if they are a mix's."""
    if isinstance(grid, Grid):
        return pools[0]
    boards = [np.zeros((len(pool), *grid.shape), np.int8) for pool in pools]
    for number, (padded, pool) in enumerate(zip(boards, pools, strict=True)):
        padded[:, : pool.shape[1], : pool.shape[2]], padded[:, -1] = pool, -number
    return np.concatenate(boards)


def empty_boards(grid: Grid | Mix) -> np.ndarray:
    """One for each grid."""
    return joined(grid, [np.zeros((1, *each.shape), np.int8) for each in grids_of(grid)])


@lru_cache(maxsize=64)
def parse_grids(names: str) -> Grid | Mix:
    """One grid, or the mix of several with commas between them."""
    grids = tuple(map(as_grid, names.split(",")))
    if len(grids) > MOST_GRIDS:
        raise InputError(f"a mix has at most {MOST_GRIDS} grids, not {len(grids)}")
    return Mix(grids) if len(set(grids)) > 1 else grids[0]


@dataclass(frozen=True)
class MixedTask:
    """The boards of several tasks in turn, on which a mix is validated."""

    tasks: tuple[Task, ...]
    label: str
    game = "sudoku"

    def describe(self, agent: Agent) -> dict[str, str]:
        return self.tasks[0].describe(agent) | {"board": self.label}

    def play(self, agent: Agent, numbers: Sequence[int]) -> list[Outcome]:
        return self.in_turn(numbers, lambda task, own: task.play(agent, own))

    def episodes(self, agent: Agent, numbers: Sequence[int]) -> list[Any]:
        return self.in_turn(numbers, lambda task, own: task.episodes(agent, own))

    def in_turn(self, numbers: Sequence[int], play: Callable[[Any, list[int]], Any]) -> list[Any]:
        results: dict[int, Any] = {}
        for turn, task in enumerate(self.tasks):
            if own := [number for number in numbers if number % len(self.tasks) == turn]:
                results |= dict(zip(own, play(task, own), strict=True))
        return [results[number] for number in numbers]

    def replay(self, agent: Agent, number: int) -> Iterator[Frame]:
        return self.tasks[number % len(self.tasks)].replay(agent, number)

    def variations(self) -> dict[str, dict[float, Task]]:
        return {}
